"""SAM 2.1 on a crop that follows the target: a `Segmenter` for other trackers, and the `sam2` tracker."""
