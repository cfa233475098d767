"""Folds an image's layers into one tree for all cells."""
