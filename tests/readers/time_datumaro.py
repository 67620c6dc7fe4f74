"""Prints the processor seconds that datumaro takes to import a data set and to export it again.

Arguments: the path, datumaro's name to import it by, its name to export it by, and a folder to write to.
"""

import json
import sys
import time

from datumaro import Dataset
from datumaro.components.environment import DEFAULT_ENVIRONMENT

if __name__ == "__main__":
    path, importer, exporter, target = sys.argv[1:]
    # Its plug-ins load on first use, which is no part of either time.
    assert DEFAULT_ENVIRONMENT.importers[importer]
    assert DEFAULT_ENVIRONMENT.exporters[exporter]
    start = time.process_time()
    dataset = Dataset.import_from(path, importer)
    dataset.init_cache()
    boxes = sum(len(item.annotations) for item in dataset)
    imported = time.process_time()
    dataset.export(target, exporter, save_media=False)
    print(json.dumps({"boxes": boxes, "import": imported - start, "export": time.process_time() - imported}))
