"""Scores trackers on sequences with ground truth, and writes reports."""

TASKS = ("once", "fill", "redraw", "review")
"""Each is a method of the simulated labeller in `tasks`."""
