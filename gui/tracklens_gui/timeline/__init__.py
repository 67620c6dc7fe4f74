"""A lane for each object, under a ruler that scrubs."""
