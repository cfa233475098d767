"""A whole number for some of the cells, with arithmetic on all of them at once.

Twenty sizes that each follow an axis of their own can have a million different sums, so the numbers are never listed.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from merge_core.base.cell_sums import CellSums
from merge_core.base.cells import lowest, without


class CellNumbers(NamedTuple):
    known: int  # The cells that have a number.
    sums: CellSums  # They mean nothing outside `known`.

    @staticmethod
    def of(numbers: Iterable[tuple[int, int]]) -> CellNumbers:
        """Build the numbers from pairs of a number and the cells that have it."""
        known = 0
        sums = CellSums()
        for number, cells in numbers:
            known |= cells
            sums = sums.plus(CellSums.of(number, cells))
        return CellNumbers(known, sums)

    def plus(self, other: CellNumbers, width: int) -> CellNumbers:
        """Return the sums, which wrap around past `width` binary digits."""
        return CellNumbers(self.known & other.known, CellSums(self.sums.plus(other.sums).digits[:width]))

    def replaced(self, cells: int, other: CellNumbers) -> CellNumbers:
        """Return these numbers, with the other's in their place in some cells."""
        if not cells:
            return self
        kept = without(self.known, cells)
        return CellNumbers(kept | (other.known & cells), self.sums.within(kept).plus(other.sums.within(cells)))

    def exceeds(self, other: CellNumbers) -> int:
        """Return the cells in which both numbers are known, and this one is the greater."""
        known = self.known & other.known
        if not known:
            return 0
        greater = 0
        for own, theirs in zip_longest(self.sums.digits, other.sums.digits, fillvalue=0):
            # Where the digits differ, they overrule all lower ones.
            differing = own ^ theirs
            greater = without(greater, differing) | (own & differing)
        return greater & known

    def at(self, cell: int) -> int | None:
        return self.sums.at(cell) if self.known >> cell & 1 else None

    def shared(self, cells: int) -> int | None:
        """Return the number that all these cells have, if they have the same one."""
        if without(cells, self.known) or any(digit & cells not in (0, cells) for digit in self.sums.digits):
            return None
        return self.at(lowest(cells))
