"""Live pictures and plots of what a tracker sees. They draw `Diagnostics` and know no tracker."""
