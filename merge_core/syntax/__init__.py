"""YAML text to nodes with positions, and the faults of text that does not parse."""
