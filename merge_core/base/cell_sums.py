"""Adds and compares one integer per cell, in all cells at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from merge_core.base.cells import without


@dataclass(frozen=True)
class CellSums:
    """One integer per cell, stored in binary: `digits[n]` is the mask of the cells whose number has bit n set."""

    digits: Sequence[int] = ()

    @staticmethod
    def of(number: int, cells: int) -> CellSums:
        """Return sums that are `number` in these cells and 0 in all others."""
        return CellSums([cells if number >> place & 1 else 0 for place in range(number.bit_length())])

    def at(self, cell: int) -> int:
        return sum(1 << place for place, digit in enumerate(self.digits) if digit >> cell & 1)

    def within(self, cells: int) -> CellSums:
        return CellSums([digit & cells for digit in self.digits])

    def plus(self, other: CellSums, times: int = 1) -> CellSums:
        digits = list(self.digits)
        for shift in range(times.bit_length()):
            if times >> shift & 1:
                for place, digit in enumerate(other.digits):
                    _add_at(digits, place + shift, digit)
        return CellSums(digits)

    def above(self, limit: int, cells: int) -> int:
        """Return those of the cells whose number is greater than the limit."""
        return self.exceeds(CellSums.of(limit, cells)) & cells

    def exceeds(self, other: CellSums) -> int:
        """Return the cells whose number is greater than the other's."""
        greater = 0
        for own, theirs in zip_longest(self.digits, other.digits, fillvalue=0):
            # Where the digits differ, they overrule all lower ones.
            differing = own ^ theirs
            greater = without(greater, differing) | (own & differing)
        return greater


def _add_at(digits: list[int], place: int, cells: int) -> None:
    """Add two to the power of `place` in the given cells, with carry."""
    while cells:
        while len(digits) <= place:
            digits.append(0)
        carry = digits[place] & cells
        digits[place] ^= cells
        cells = carry
        place += 1
