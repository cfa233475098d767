"""All that differs between cells: a row for each key or item, and a column for each group of cells that agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from merge_core.base.cells import lowest, union, without
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.query.cell_differences import KeyRow, RowEntry, RowFinder
from merge_core.query.comparison import as_if_unset
from merge_core.query.keys import sections
from merge_core.query.lookup import find_keys


@dataclass
class CellTable:
    analysis: Analysis
    cells: int
    rows: list[KeyRow]
    columns: list[int]  # the cells of each, in the order of their first cells

    @property
    def unlisted(self) -> int:
        """The cells that no column has, because there were too many."""
        return without(self.cells, union(self.columns))

    def has_more_columns(self, limit: int) -> bool:
        """Return whether the rows split the cells into more groups than the limit, without listing the groups."""
        groups = [self.cells]
        for split in dict.fromkeys(map(_split_of, self.rows)):
            groups = list(islice((part for group in groups for own in split if (part := group & own)), limit + 1))
            if len(groups) > limit:
                return True
        return False

    def with_columns(self, limit: int) -> "CellTable":
        return replace(self, columns=list(islice(_columns(self.rows, self.cells), limit)))

    def grid(self) -> list[list[RowEntry]]:
        """Return for each row its entry in each column."""
        firsts = [1 << lowest(column) for column in self.columns]
        indexes: dict[tuple[int, ...], list[int]] = {}  # the rows of one layer split the cells alike
        grid = []
        for row in self.rows:
            split = _split_of(row)
            if split not in indexes:
                indexes[split] = [next(n for n, cells in enumerate(split) if cells & first) for first in firsts]
            grid.append([row.entries[index] for index in indexes[split]])
        return grid


def cell_table(
    analysis: Analysis, cells: int, max_values: int, *, key: str = "", text: str = "", with_equal: bool = False
) -> CellTable:
    """Return the rows at or below `key` whose path or one of whose values holds `text`, as yet without columns."""
    finder, rows = RowFinder(max_values, with_equal=with_equal), []
    if key:
        finder.wanted = [found.at for found in find_keys(analysis, key, cells)]
    for section in sections(analysis, cells):
        # A section that says what leaving it out would is no different from one that is left out.
        unset = as_if_unset(section.parts[0].slot, analysis.sections[str(section.at)], cells)
        rows += [row for row in finder.rows(section.within(without(cells, unset)), cells) if _holds(row, text)]
    return CellTable(analysis, cells, rows, [])


def _holds(row: KeyRow, text: str) -> bool:
    if not text:
        return True
    texts = [str(row.key.at), row.key.title, *(emit.inline(entry.value) for entry in row.entries if entry.value)]
    return any(text.casefold() in words.casefold() for words in texts)


def _split_of(row: KeyRow) -> tuple[int, ...]:
    return tuple(entry.cells for entry in row.entries)


def _columns(rows: Sequence[KeyRow], cells: int) -> Iterator[int]:
    """Yield lazily the first cell that is left, together with all that agree with it."""
    splits = list(dict.fromkeys(map(_split_of, rows)))
    while cells:
        first, column = 1 << lowest(cells), cells
        for split in splits:
            column &= next(own for own in split if own & first)
        yield column
        cells ^= column
