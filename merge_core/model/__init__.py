"""The merged tree of all cells, and what can be read from it. Dialects build it and features read it."""
