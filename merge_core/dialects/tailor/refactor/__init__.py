"""Refactorings and fixes that change which layer sets a value."""
