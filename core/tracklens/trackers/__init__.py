"""Trackers: each follows one box from frame to frame."""
