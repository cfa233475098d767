"""Edits that change which layer says what."""
