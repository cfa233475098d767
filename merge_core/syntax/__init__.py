"""YAML text to nodes with positions, and the problems of text that does not parse."""
