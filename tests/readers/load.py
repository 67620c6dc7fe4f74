"""Loads exports with other people's readers, and prints what they find. It imports nothing of tracklens.

The argument is a JSON list of [reader, path]. The answer has, for each, a list of boxes as the reader gives
them: its name for the frame, the box, and whatever else it knows.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch


def found(frame, box, **rest):
    return {"frame": frame, "box": [float(side) for side in box], **rest}


def pycocotools(path):
    from pycocotools.coco import COCO

    coco = COCO(path)
    for each in coco.anns.values():
        label = coco.cats[each["category_id"]]["name"]
        yield found(coco.imgs[each["image_id"]]["file_name"], each["bbox"], label=label, **each["attributes"])


def motmetrics(path):
    from motmetrics.io import loadtxt

    for (frame, id), row in loadtxt(path, fmt="mot16", min_confidence=1).iterrows():
        yield found(int(frame), row[["X", "Y", "Width", "Height"]], track_id=int(id))


def datumaro(path, format):
    from datumaro import AnnotationType, Dataset

    options = {"coordinate_mode": "voc-one-based"} if format.startswith("voc") else {}
    dataset = Dataset.import_from(path, format, **options)
    labels = dataset.categories()[AnnotationType.label]
    for item in dataset:
        for each in item.annotations:
            if each.type is AnnotationType.bbox and not each.attributes.get("outside"):
                known = {"label": labels[each.label].name, "subset": item.subset}
                yield found(item.id, each.get_bbox(), **known | each.attributes)


def got10k(path):
    from got10k.datasets import GOT10k

    for number, (images, boxes, meta) in enumerate(GOT10k(path, "train", return_meta=True), 1):
        for image, box, absent in zip(images, boxes, meta["absence"], strict=True):
            if not absent:
                yield found(Path(image).name, box, track_id=number, label=meta["object_class"])


def got10k_otb(path):
    """That reader knows only OTB's own sequences, so the folder must have the name of one."""
    from got10k.datasets import OTB

    for number, (images, boxes) in enumerate(OTB(str(Path(path).parent), 2015, download=False), 1):
        yield from (
            found(Path(image).name, box, track_id=number)
            for image, box in zip(images, boxes, strict=True)
            if box[2]
        )


def got10k_lasot(path):
    """That reader's constructor fails in this release, and lists only LaSOT's own sequences."""
    from got10k.datasets import LaSOT

    with patch.object(LaSOT, "__init__", return_value=None):
        dataset = LaSOT()
    folders = sorted(Path(path).glob("*/*-*"))
    dataset.return_meta = True
    dataset.seq_dirs = [str(folder / "img") for folder in folders]
    dataset.anno_files = [str(folder / "groundtruth.txt") for folder in folders]
    for number, folder in enumerate(folders):
        images, boxes, meta = dataset[number]
        for image, box, absent in zip(
            images, boxes, meta["full_occlusion"] + meta["out_of_view"], strict=True
        ):
            if not absent:
                yield found(Path(image).name, box, track_id=int(folder.name.split("-")[1]), label=meta["nlp"])


def vot(path):
    from vot.dataset import load_sequence
    from vot.region import Rectangle

    sequence = load_sequence(path)
    assert sequence.frame(len(sequence) - 1).image() is not None
    for id in sequence.objects():
        for frame, region in enumerate(sequence.object(id)):
            if isinstance(region, Rectangle):
                yield found(frame, (region.x, region.y, region.width, region.height), track_id=int(id))


def load(reader, path):
    name, _, format = reader.partition(":")
    return list(globals()[name](path, format) if format else globals()[name](path))


if __name__ == "__main__":
    print(json.dumps([load(*request) for request in json.loads(sys.argv[1])]))
