"""Numbers the cells of a matrix, with the last axis varying fastest. A set of cells is a bit mask in an int."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple, TypeVar

from merge_core.base.words import shorten

T = TypeVar("T")

MAX_CLAUSES = 3
MAX_LISTED_VALUES = 6
# A name without these characters cannot be mistaken for a part of the description that it stands in.
_BARE_NAME = re.compile(r'[^\s,|=!()"\\]+')


class Axis(NamedTuple):
    name: str
    values: tuple[str, ...]


def without(cells: int, removed: int) -> int:
    """Return `cells & ~removed`, avoiding the slow negative number, and a copy if nothing changes."""
    shared = cells & removed
    return cells ^ shared if shared else cells


def combined(cells: int, more: int) -> int:
    """Return `cells | more`, without a copy if `cells` is empty. A mask can be 125 kB."""
    return cells | more if cells else more


def common(cells: int, others: int) -> int:
    """Return `cells & others`, without a copy if they are the same object, as within a list item."""
    return cells if cells is others else cells & others


def narrowed(cells: int, others: int) -> int:
    """Return `cells & others`, and the same object where that is all of `cells`. Use it for a mask that is kept."""
    both = cells if cells is others else cells & others
    return cells if both == cells else both


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def cells_by(pairs: Iterable[tuple[T, int]]) -> dict[T, int]:
    """Return for each of the things the union of the cells that it is paired with."""
    found: dict[T, int] = {}
    for thing, cells in pairs:
        found[thing] = combined(found.get(thing, 0), cells)
    return found


def split_among(pairs: Iterable[tuple[T, int]], cells: int) -> Iterator[tuple[T | None, int]]:
    """Give each cell to the first thing that is paired with it. None gets the cells that are left."""
    for thing, own in pairs:
        if part := own & cells:
            yield thing, part
            cells ^= part
            if not cells:
                return
    if cells:
        yield None, cells


def lowest(cells: int) -> int:
    return (cells ^ (cells - 1)).bit_length() - 1


def each(cells: int) -> Iterator[int]:
    bits = f"{cells:b}"[::-1]
    cell = bits.find("1")
    while cell >= 0:
        yield cell
        cell = bits.find("1", cell + 1)


class CellSpace:
    """The cells that a set of axes spans. It converts between axis values, masks and descriptions."""

    def __init__(self, axes: Sequence[Axis] = ()) -> None:
        self.axes = tuple(axes)
        self.size = math.prod(len(axis.values) for axis in axes)
        self.every = (1 << self.size) - 1
        self.selected = self.every  # The cells that the selectors keep.
        self._positions = {axis.name: position for position, axis in enumerate(axes)}
        self._strides: list[int] = []  # For each axis, the number of consecutive cells with the same value.
        self._firsts: list[int] = []  # For each axis, the mask of its first value. The others are shifts of it.
        self._indexes: list[dict[str, list[int]]] = []  # For each axis, the positions of each value.
        self._descriptions: dict[int, str] = {}
        period = self.size
        for axis in axes:
            stride = period // len(axis.values)
            # The first value has a run of `stride` cells at the start of every period. Doubling repeats the run.
            first, length = (1 << stride) - 1, period
            while length < self.size:
                first |= first << length
                length *= 2
            self._strides.append(stride)
            self._firsts.append(first & self.every)
            self._indexes.append({})
            for index, value in enumerate(axis.values):
                self._indexes[-1].setdefault(value, []).append(index)
            period = stride

    def where(self, axis: str, *values: str) -> int:
        """Return the cells, selected or not, in which the axis has one of the values."""
        position = self._positions.get(axis)
        cells = 0
        if position is not None:
            for value in values:
                for index in self._indexes[position].get(value, ()):
                    cells = combined(cells, self._firsts[position] << index * self._strides[position])
        return cells

    def section(self, axis: str, value: str, cells: int) -> int:
        """Return the given cells that have the value, shifted to the axis's first value for comparison."""
        position = self._positions[axis]
        indexes = self._indexes[position].get(value, [0])
        return (self.where(axis, value) & cells) >> indexes[0] * self._strides[position]

    def value(self, axis: str, cell: int) -> str:
        position = self._positions[axis]
        values = self.axes[position].values
        return values[cell // self._strides[position] % len(values)]

    def coordinates(self, cell: int) -> dict[str, str]:
        return {axis.name: self.value(axis.name, cell) for axis in self.axes}

    def values_in(self, axis: str, cells: int) -> list[str]:
        position = self._positions[axis]
        if cells.bit_count() < len(self._indexes[position]):
            present = {self.value(axis, cell) for cell in each(cells)}
            return sorted(present, key=lambda value: self._indexes[position][value])
        return [value for value in self._indexes[position] if self.where(axis, value) & cells]

    def _values_on_each_axis(self, cells: int) -> dict[str, list[str]]:
        """Return the values that occur in the cells. Folding each axis's blocks together shortens the next mask."""
        if cells.bit_count() < max(len(axis.values) for axis in self.axes):
            return {axis.name: self.values_in(axis.name, cells) for axis in self.axes}
        found = {}
        for axis, stride, indexes in zip(self.axes, self._strides, self._indexes, strict=True):
            block = (1 << stride) - 1
            blocks = [cells >> index * stride & block for index in range(len(axis.values))]
            found[axis.name] = [value for value, own in indexes.items() if any(blocks[index] for index in own)]
            cells = reduce(or_, blocks)
        return found

    def nearest(self, wanted: Mapping[str, str], among: int = 0) -> int:
        """Return the first cell that has as many of the wanted values as possible, preferring the earlier ones."""
        cells = among or self.selected or self.every
        for axis, value in wanted.items():
            cells = cells & self.where(axis, value) or cells
        return lowest(cells)

    def name(self, cell: int) -> str:
        return ", ".join(f"{_spelt(axis)}={_spelt(value)}" for axis, value in self.coordinates(cell).items())

    def describe(self, cells: int) -> str:
        """Describe a set of cells, such as "tier=large, arch=arm64". The text is empty if there are no axes."""
        cells &= self.selected
        if not cells:
            return "no cell"
        if not self.axes:
            return ""
        if cells == self.selected:
            return "all cells"
        if cells not in self._descriptions:
            clauses = self._clauses(cells, MAX_CLAUSES)
            example = f"{cells.bit_count():,} of {self.selected.bit_count():,} cells, such as "
            if clauses and len(clauses) > 1:  # "a=1 or b=2, c=3" could be read in two ways
                clauses = [f"({clause})" if ", " in clause else clause for clause in clauses]
            self._descriptions[cells] = " or ".join(clauses) if clauses else example + self.name(lowest(cells))
        return self._descriptions[cells]

    def _clauses(self, cells: int, max_count: int) -> list[str] | None:
        """Describe the set as at most `max_count` alternative conditions, or return None."""
        if clause := self._product(cells):
            return [clause]
        if max_count == 1:
            return None
        candidates = [self._disjoint_clauses(cells, max_count), self._overlapping_clauses(cells, max_count)]
        return min(filter(None, candidates), key=lambda clauses: len(" or ".join(clauses)), default=None)

    def _disjoint_clauses(self, cells: int, max_count: int) -> list[str] | None:
        for axis in self.axes:
            groups = self._split(axis.name, cells, max_count)
            clauses = [self._product(group) for group in groups]
            if len(groups) > 1 and all(clauses):
                return clauses
        return None

    def _overlapping_clauses(self, cells: int, max_count: int) -> list[str] | None:
        for axis in self.axes:
            # "a=1 or b=2": take the values whose cells are all in the set, and describe the rest.
            present = self.values_in(axis.name, cells)[: MAX_LISTED_VALUES * 4]
            whole = [v for v in present if not without(self.where(axis.name, v) & self.selected, cells)]
            taken = self.where(axis.name, *whole) & self.selected
            clause = self._product(taken) if taken and taken != cells else ""
            if clause:
                rest = without(cells, taken)
                wider = self._product(rest, allowed=cells)
                others = [wider] if wider else self._clauses(rest, max_count - 1)
                return [clause, *others] if others else None
        return None

    def _split(self, axis: str, cells: int, max_count: int) -> list[int]:
        """Group the cells by the axis values that select the same on the other axes. Return [] for too many groups."""
        groups: dict[int, int] = {}
        for value in self.values_in(axis, cells):
            pattern = self.section(axis, value, cells)
            groups[pattern] = groups.get(pattern, 0) | self.where(axis, value) & cells
            if len(groups) > max_count:
                return []
        return list(groups.values())

    def _product(self, cells: int, allowed: int = 0) -> str:
        """Describe the set as one condition per axis, or return "". It may also match unselected and allowed cells."""
        outside = without(self.selected, cells | allowed)
        values = self._values_on_each_axis(cells)
        masks = {
            axis.name: self.where(axis.name, *values[axis.name])
            for axis in self.axes
            if len(values[axis.name]) < len(axis.values)
        }

        def exact(names: Sequence[str]) -> bool:
            extra_cells = outside
            for name in names:
                extra_cells &= masks[name]
            return not extra_cells

        needed = list(masks)
        if not exact(needed):
            return ""
        for name in reversed(masks):
            fewer = [other for other in needed if other != name]
            if exact(fewer):
                needed = fewer
        conditions = [self._condition(name, values[name]) for name in needed]
        return ", ".join(conditions) if all(conditions) else ""

    def _condition(self, axis: str, values: list[str]) -> str:
        declared = self._indexes[self._positions[axis]]
        is_negated, shown = len(values) > 3 and len(declared) - len(values) < len(values), values
        if is_negated:
            present = set(values)
            shown = [value for value in declared if value not in present]
        if len(shown) > MAX_LISTED_VALUES:
            return ""
        shortened = {shorten(value) for value in shown}.difference(shown)
        if shortened and sum(shorten(value) in shortened for value in declared) > len(shortened):
            return ""  # Two long values start alike.
        if is_negated:  # "a!=1|2" could be read in two ways
            return ", ".join(f"{_spelt(axis)}!={_spelt(value)}" for value in shown)
        return f"{_spelt(axis)}={'|'.join(map(_spelt, shown))}"


def _spelt(name: str) -> str:
    """Return an axis or a value as a description has it, in quotes if it holds a blank or one of the signs."""
    if _BARE_NAME.fullmatch(name):
        return shorten(name)
    return '"' + shorten(name.replace("\\", "\\\\").replace('"', '\\"')) + '"'
