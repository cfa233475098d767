"""Where a disk's partitions lie, in MiB, worked out for all cells at once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from merge_core.base.cell_sums import CellSums
from merge_core.base.cells import lowest, without
from merge_core.dialects.customizer.view.values import ConfigValue

MIB = 2**20
# Sizes in bytes wrap around at 64 bits, and a MiB takes 20 of those.
_WIDTH = 44
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
_SIZE = re.compile(r"(0[0-7]*|[1-9][0-9]{0,19})([KMGT])")


class CellNumbers(NamedTuple):
    """A whole number for some of the cells, with arithmetic on all of them at once.

    Twenty sizes that each follow an axis of their own can have a million sums, so the numbers are never listed.
    """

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
        return self.sums.exceeds(other.sums) & known if known else 0

    def at(self, cell: int) -> int | None:
        return self.sums.at(cell) if self.known >> cell & 1 else None

    def shared(self, cells: int) -> int | None:
        """Return the number that all these cells have, if they have the same one."""
        if without(cells, self.known) or any(digit & cells not in (0, cells) for digit in self.sums.digits):
            return None
        return self.at(lowest(cells))


def size_in_bytes(text: str) -> int | None:
    """Return a size in bytes, or None if Go cannot read the number. A leading zero makes it octal."""
    found = _SIZE.fullmatch(text)
    if found is None:
        return None
    digits, unit = found.groups()
    number = int(digits, 8 if digits.startswith("0") else 10)
    return number * _UNITS[unit] % 2**64 if number < 2**64 else None


def format_size(mebibytes: int) -> str:
    for unit in "TG":
        if mebibytes and mebibytes * MIB % _UNITS[unit] == 0:
            return f"{mebibytes * MIB // _UNITS[unit]}{unit}"
    return f"{mebibytes}M"


def sizes(value: ConfigValue) -> CellNumbers:
    found = ((size_in_bytes(text), cells) for text, cells, _ in value.texts())
    return CellNumbers.of((size // MIB, cells) for size, cells in found if size is not None)


def constant(mebibytes: int, value: ConfigValue) -> CellNumbers:
    return CellNumbers.of([(mebibytes, value.within)])


def past(numbers: CellNumbers, mebibytes: int) -> CellNumbers:
    return numbers.plus(CellNumbers.of([(mebibytes, numbers.known)]), _WIDTH)


def describe(numbers: CellNumbers, cells: int, value: ConfigValue) -> str:
    """Format the size in these cells, or in the first of them if they differ."""
    shared = numbers.shared(cells)
    if shared is not None:
        return format_size(shared)
    cell = lowest(cells)
    return f"{format_size(numbers.at(cell) or 0)} (for {value.context.analysis.space.name(cell)})"


def open_cells(partition: ConfigValue) -> int:
    """Return the cells in which a partition takes whatever space is left."""
    size = partition["size"]
    unsized = size.lacking | size.equals("grow")
    return unsized & partition["end"].absent if unsized else 0


class Extent(NamedTuple):
    partition: ConfigValue
    start: CellNumbers
    end: CellNumbers  # It is unknown where the partition takes the remaining space.


def extents(disk: ConfigValue) -> Iterator[Extent]:
    # The partition table takes the first MiB.
    previous_end = constant(1, disk)
    if suppressed := disk["partitions"].suppressed:
        # A partition may have been lost, so only what is written out can be trusted.
        previous_end = previous_end._replace(known=without(previous_end.known, suppressed))
    for partition in disk["partitions"].items():
        start = sizes(partition["start"]).replaced(partition["start"].absent, previous_end)
        end = sizes(partition["end"]).replaced(partition["end"].absent, start.plus(sizes(partition["size"]), _WIDTH))
        yield Extent(partition, start, end)
        previous_end = end
