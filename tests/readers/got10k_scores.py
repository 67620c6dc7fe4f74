"""Prints the report of got10k's OTB experiment on DATA for the results in RESULTS, writing into SCRATCH."""

import json
import sys
from pathlib import Path

import numpy as np
from got10k.experiments import ExperimentOTB


class Sequences(list):
    pass


class Experiment(ExperimentOTB):
    """The toolkit's own constructor wants all of OTB on disk."""

    def __init__(self, data, results, scratch):
        truths = sorted(data.glob("*/groundtruth_rect.txt"))
        self.dataset = Sequences((None, np.loadtxt(truth, delimiter=",")) for truth in truths)
        self.dataset.seq_names = [truth.parent.name for truth in truths]
        self.result_dir, self.report_dir = results.parent, scratch
        self.nbins_iou, self.nbins_ce = 21, 51

    def plot_curves(self, tracker_names):
        pass


data, results, scratch = map(Path, sys.argv[1:])
print(json.dumps(Experiment(data, results, scratch).report([results.name])[results.name]))
