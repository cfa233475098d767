"""Sizes past which input is refused with `limit-exceeded`, so that no file can stall the editor."""

FILE_BYTES = 4 * 1024 * 1024
NESTING = 128
NODES = 1_000_000  # This counts all of an image's layers together.
STRING_LENGTH = 4 * 1024 * 1024  # This applies after interpolation.
CELL_TEXT_LENGTH = 64 * 1024 * 1024  # This counts all strings in one cell, after interpolation.
CELLS = 1_000_000
