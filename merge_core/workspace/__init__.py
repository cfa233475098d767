"""Discovers and selects images and profiles, keeps their analyses current, and verifies edits."""
