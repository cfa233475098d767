"""A part of a result that reads best as a table."""

from typing import NamedTuple


class Table(NamedTuple):
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]  # users' text, not escaped
    cells: int  # the cells that have this very table
