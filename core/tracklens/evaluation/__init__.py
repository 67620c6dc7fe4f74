"""Scores trackers on sequences with ground truth, and writes reports."""
