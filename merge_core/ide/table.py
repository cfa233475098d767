"""All that differs between cells: a row for each key or item, and a column for each group of cells that agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from merge_core.base.cells import lowest, union, without
from merge_core.ide.table_rows import Entry, Row, RowFinder
from merge_core.model.analysis import Analysis
from merge_core.query.keys import find_places

MOST_COLUMNS = 64


@dataclass
class Table:
    """It is whole for as long as the analysis is held."""

    analysis: Analysis
    cells: int
    rows: list[Row]
    columns: list[int]  # the cells of each, in the order of their first cells

    @property
    def unlisted(self) -> int:
        """The cells that no column has, as there were too many."""
        return without(self.cells, union(self.columns))

    def with_columns(self, most: int) -> "Table":
        return replace(self, columns=list(islice(_columns(self.rows, self.cells), most)))

    def grid(self) -> list[list[Entry]]:
        """For each row, its entry in each column."""
        firsts = [1 << lowest(column) for column in self.columns]
        indexes: dict[tuple[int, ...], list[int]] = {}  # the rows of one layer split the cells alike
        grid = []
        for row in self.rows:
            split = _split_of(row)
            if split not in indexes:
                indexes[split] = [next(n for n, cells in enumerate(split) if cells & first) for first in firsts]
            grid.append([row.entries[index] for index in indexes[split]])
        return grid


def table(
    analysis: Analysis,
    cells: int | None = None,
    *,
    key: str = "",
    text: str = "",
    most_columns: int = MOST_COLUMNS,
    most_values: int = MOST_COLUMNS,
) -> Table:
    """`text` keeps the rows whose path or one of whose values holds it, in any case.

    A template with more than `most_values` values is one entry, and splits no column.
    """
    cells = analysis.space.selected if cells is None else cells & analysis.space.selected
    finder = RowFinder(analysis, most_values)
    if key:
        finder.wanted = [place.at for place in find_places(analysis, key, cells)]
    rows = [row for row in finder.rows(cells) if _holds(row, text.casefold())]
    return Table(analysis, cells, rows, []).with_columns(most_columns)


def has_more_columns(rows: Sequence[Row], cells: int, most: int) -> bool:
    """This is much quicker than listing so many, where there are far more."""
    groups = [cells]
    for split in dict.fromkeys(map(_split_of, rows)):
        finer = (part for group in groups for own in split if (part := group & own))
        groups = list(islice(finer, most + 1))
        if len(groups) > most:
            return True
    return False


def _holds(row: Row, text: str) -> bool:
    return not text or any(text in words.casefold() for words in [str(row.at), *(entry.text for entry in row.entries)])


def _split_of(row: Row) -> tuple[int, ...]:
    return tuple(entry.cells for entry in row.entries)


def _columns(rows: Sequence[Row], cells: int) -> Iterator[int]:
    """Lazily: the first cell that is left, with all that agree with it."""
    splits = list(dict.fromkeys(map(_split_of, rows)))
    while cells:
        first, column = 1 << lowest(cells), cells
        for split in splits:
            column &= next(own for own in split if own & first)
        yield column
        cells ^= column
