"""The object list, the details of the selected object, and the label set."""
