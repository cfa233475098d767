"""Validates values against a schema: one traversal, for a single file or for the merged tree of all cells.

A dialect calls `tree_validator.validate_tree` for the standard checks. Where its tool decodes values or words errors
in its own way, it subclasses `TreeValidator` or `FileValidator` and overrides only that step.
"""
