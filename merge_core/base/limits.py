"""Sizes past which input is refused with `limit-exceeded`, so that no file can stall the editor."""

FILE_BYTES = 4 * 1024 * 1024
NESTING = 128
NODES = 1_000_000
STRING_LENGTH = 4 * 1024 * 1024
CELLS = 1_000_000
