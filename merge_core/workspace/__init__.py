"""Discovers and selects roots, keeps their analyses current, and verifies edits."""
