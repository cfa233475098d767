"""The cells of a matrix, numbered with the last axis fastest. A set of cells is the bits of one int: a mask."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from merge_core.base.words import shorten

_MOST_CLAUSES = 3
_MOST_VALUES = 6


class Axis(NamedTuple):
    name: str
    values: tuple[str, ...]


def without(cells: int, removed: int) -> int:
    """`cells & ~removed`, without the slow negative number, and the same object if nothing changes."""
    shared = cells & removed
    return cells ^ shared if shared else cells


def combined(cells: int, more: int) -> int:
    """`cells | more`, but the same object if the first is empty. A mask can be 125 kB, so copies are avoided."""
    return cells | more if cells else more


def common(cells: int, others: int) -> int:
    """`cells & others`, but the same object if they are one, as the masks within a list item are."""
    return cells if cells is others else cells & others


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def lowest(cells: int) -> int:
    return (cells ^ (cells - 1)).bit_length() - 1


def each(cells: int) -> Iterator[int]:
    bits = f"{cells:b}"[::-1]
    cell = bits.find("1")
    while cell >= 0:
        yield cell
        cell = bits.find("1", cell + 1)


class CellSpace:
    def __init__(self, axes: Sequence[Axis] = ()) -> None:
        self.axes = tuple(axes)
        self.size = math.prod(len(axis.values) for axis in axes)
        self.every = (1 << self.size) - 1
        self.selected = self.every  # what the selectors leave
        self._positions = {axis.name: position for position, axis in enumerate(axes)}
        self._strides: list[int] = []  # for each axis, how many cells in a row have the same value
        self._firsts: list[int] = []  # for each axis, the cells of its first value; the others are shifts of it
        self._indexes: list[dict[str, list[int]]] = []  # for each axis, where each value is listed
        self._words: dict[int, str] = {}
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
        """The cells, selected or not, in which the axis has one of the values."""
        position = self._positions.get(axis)
        cells = 0
        if position is not None:
            for value in values:
                for index in self._indexes[position].get(value, ()):
                    cells = combined(cells, self._firsts[position] << index * self._strides[position])
        return cells

    def section(self, axis: str, value: str, cells: int) -> int:
        """Those of the cells that have the value, moved to where the axis's first value is, so that they compare."""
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
        """Laying an axis's blocks over each other leaves the next axis a much shorter mask."""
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
        """The first cell that has the wanted values, or as many of them as it can, the earlier ones first."""
        cells = among or self.selected or self.every
        for axis, value in wanted.items():
            cells = cells & self.where(axis, value) or cells
        return lowest(cells)

    def name(self, cell: int) -> str:
        return ", ".join(f"{shorten(axis)}={shorten(value)}" for axis, value in self.coordinates(cell).items())

    def describe(self, cells: int) -> str:
        """A set of cells in words, such as "tier=large, arch=arm64". Without axes there is nothing to say."""
        cells &= self.selected
        if not cells:
            return "no cell"
        if not self.axes:
            return ""
        if cells == self.selected:
            return "all cells"
        if cells not in self._words:
            clauses = self._clauses(cells, _MOST_CLAUSES)
            example = f"{cells.bit_count():,} of {self.selected.bit_count():,} cells, such as "
            self._words[cells] = " or ".join(clauses) if clauses else example + self.name(lowest(cells))
        return self._words[cells]

    def _clauses(self, cells: int, most: int) -> list[str] | None:
        """The set as at most this many conditions, of which a cell meets at least one."""
        if clause := self._product(cells):
            return [clause]
        if most == 1:
            return None
        for axis in self.axes:
            groups = self._split(axis.name, cells, most)
            clauses = [self._product(group) for group in groups]
            if len(groups) > 1 and all(clauses):
                return clauses
        for axis in self.axes:
            # "a=1 or b=2": take the values whose cells are all in the set, and describe the rest.
            present = self.values_in(axis.name, cells)[: _MOST_VALUES * 4]
            whole = [v for v in present if not without(self.where(axis.name, v) & self.selected, cells)]
            taken = self.where(axis.name, *whole) & self.selected
            clause = self._product(taken) if taken and taken != cells else ""
            if clause:
                rest = without(cells, taken)
                wider = self._product(rest, allowed=cells)
                others = [wider] if wider else self._clauses(rest, most - 1)
                return [clause, *others] if others else None
        return None

    def _split(self, axis: str, cells: int, most: int) -> list[int]:
        """The cells grouped by those values of the axis that select alike on the other axes; [] if too many."""
        groups: dict[int, int] = {}
        for value in self.values_in(axis, cells):
            pattern = self.section(axis, value, cells)
            groups[pattern] = groups.get(pattern, 0) | self.where(axis, value) & cells
            if len(groups) > most:
                return []
        return list(groups.values())

    def _product(self, cells: int, allowed: int = 0) -> str:
        """The set as one condition per axis, or "". It may take in unselected cells and those that are allowed."""
        outside = without(self.selected, cells | allowed)
        values = self._values_on_each_axis(cells)
        masks = {
            axis.name: self.where(axis.name, *values[axis.name])
            for axis in self.axes
            if len(values[axis.name]) < len(axis.values)
        }

        def exact(names: Sequence[str]) -> bool:
            strays = outside
            for name in names:
                strays &= masks[name]
            return not strays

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
        sign, shown = "=", values
        if len(values) > 3 and len(declared) - len(values) < len(values):
            present = set(values)
            sign, shown = "!=", [value for value in declared if value not in present]
        if len(shown) > _MOST_VALUES:
            return ""
        return f"{shorten(axis)}{sign}{'|'.join(map(shorten, shown))}"
