"""The merge engine. It folds layers into one tree for all cells at once, as a dialect's policy directs."""
