"""The steps of an analysis that are the same for every dialect, and that a dialect's schema drives."""
