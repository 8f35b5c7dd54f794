"""Score an index against a ground truth."""
