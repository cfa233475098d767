"""A row for each key or item that differs between cells, with its values and the cells of each."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from merge_core.base.cells import lowest, union, without
from merge_core.base.text import Span
from merge_core.base.words import shorten
from merge_core.ide.preview import origin
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.paths import At, Item
from merge_core.model.projection import Value
from merge_core.model.tree import Write
from merge_core.query.comparison import as_if_unset
from merge_core.query.equality import by_write
from merge_core.query.item_order import orders
from merge_core.query.items import Part, positions
from merge_core.query.keys import MergedKey, sections
from merge_core.query.values import scalar_values, value_in

_NAME_WIDTH = 40


@dataclass(eq=False)
class Entry:
    """What a row says of a group of cells."""

    # "inner" is a map or list whose content other rows tell. "varies" stands for more values than may be listed.
    kind: Literal["value", "absent", "inner", "varies"]
    cells: int
    text: str = ""  # as YAML on one line, not cut short
    value: Value | None = None  # of "varies", the template
    example: Value | None = None  # of "varies"
    writes: list[tuple[Write, int]] = field(default_factory=list)  # each with its cells

    def write_in(self, cells: int) -> Write | None:
        """The first write that gives the value to any of the cells."""
        return next((write for write, own in self.writes if own & cells), None)

    def origin(self, cells: int) -> Span | None:
        write = self.write_in(cells)
        return origin(write) if write else None


@dataclass(eq=False)
class Row:
    at: At  # from the top of the tree
    entries: list[Entry]  # no two share a cell, and together they have all of the table's cells
    is_order: bool = False  # it tells the order of a list's items, and other rows tell which items there are

    @property
    def section(self) -> At:
        """Nearly all rows are in `config`, so its keys are sections of their own."""
        steps = self.at.steps
        return At(steps[:2] if steps[0] == "config" else steps[:1])

    @property
    def is_membership(self) -> bool:
        """Of a named item that is the same wherever it is, all there is to tell is which cells have it."""
        step, present = self.at.steps[-1], [entry.kind for entry in self.entries if entry.kind != "absent"]
        return isinstance(step, Item) and step.value is not None and present == ["value"]


@dataclass
class RowFinder:
    analysis: Analysis
    most_values: int
    wanted: Sequence[At] = (At(),)  # only the rows at or below these

    def rows(self, cells: int) -> Iterator[Row]:
        for section in sections(self.analysis, cells):
            # A section that says what leaving it out would is no different from one that is left out.
            slot, own = section.parts[0]
            unset = as_if_unset(slot, self.analysis.sections[str(section.at)], cells)
            section.parts = [Part(slot, without(own, unset))]
            yield from self._rows(section, cells)

    def _rows(self, place: MergedKey, scope: int) -> Iterator[Row]:
        is_wanted = any(place.at.starts_with(wanted) for wanted in self.wanted)
        if not place.cells or not (is_wanted or any(wanted.starts_with(place.at) for wanted in self.wanted)):
            return
        if place.cells == scope and _is_constant(place):
            return
        if is_wanted and self._is_one_item(place, scope):
            yield Row(place.at, [self._whole(place), Entry("absent", without(scope, place.cells))])
            return
        below = place.below()
        if is_wanted and (row := self._own_row(place, below, scope)):
            yield row
        for inner in below:
            yield from self._rows(_with_all_at_its_position(place, inner), scope)

    def _is_one_item(self, place: MergedKey, scope: int) -> bool:
        """An item that only some cells have, and that is the same in all of them, takes one row."""
        if place.cells == scope or not isinstance(place.at.steps[-1], Item):
            return False
        return next(self._rows(place, place.cells), None) is None

    def _whole(self, place: MergedKey) -> Entry:
        writes = _writes(place, place.cells)
        value = value_in(self.analysis, writes[0][0], lowest(writes[0][1]))
        return Entry("value", place.cells, emit.inline(value), value, writes=writes)

    def _own_row(self, place: MergedKey, below: list[MergedKey], scope: int) -> Row | None:
        """What the rows below it don't tell: plain values, an empty map or list beside none, and the order of items."""
        filled = union(inner.cells for inner in below)
        entries = self._values(place, without(place.cells, filled))
        has_plain_value = any(write.kind == "scalar" for entry in entries for write, _ in entry.writes)
        if absent := without(scope, place.cells):
            entries.append(Entry("absent", absent))
        if ordered := self._orders(place, below, filled):
            return Row(place.at, ordered + entries, is_order=True)
        if filled and (has_plain_value or len(entries) > 1):
            return Row(place.at, [Entry("inner", filled, "…", writes=_writes(place, filled)), *entries])
        if len(entries) > 1 or any(entry.kind == "varies" for entry in entries):
            return Row(place.at, entries)
        return None

    def _values(self, place: MergedKey, cells: int) -> list[Entry]:
        """In cells where it is a plain value, or an empty map or list."""
        entries: dict[Hashable, Entry] = {}
        most = self.most_values
        for write, own in _writes(place, cells):
            if write.kind != "scalar":
                empty = value_in(self.analysis, write, lowest(own))
                _add(entries, write.kind, Entry("value", own, emit.inline(empty), empty, writes=[(write, own)]))
                continue
            for found in scalar_values(self.analysis, write, own, most):
                text = emit.inline(found.value)
                entry = Entry("value", found.cells, text, found.value, writes=[(write, found.cells)])
                if found.example:
                    entry.kind, entry.example = "varies", found.example
                _add(entries, (found.identity, text), entry)
                # Once the row can't be listed in full, expanding further templates would only take time.
                if found.example or len(entries) > self.most_values:
                    most = 1
        return list(entries.values())

    def _orders(self, place: MergedKey, below: list[MergedKey], filled: int) -> list[Entry]:
        items = [inner for inner in below if isinstance(inner.at.steps[-1], Item)]
        entries: dict[Hashable, Entry] = {}
        left = filled
        for order, cells in islice(orders(place.within(filled), items), self.most_values):
            text = ", ".join(_name(item) for item in order)
            _add(entries, order, Entry("inner", cells, text or "…", writes=_writes(place, cells)))
            left = without(left, cells)
        if entries and left:
            entries[None] = Entry("inner", left, "other orders", writes=_writes(place, left))
        return list(entries.values())


def _with_all_at_its_position(parent: MergedKey, inner: MergedKey) -> MergedKey:
    """`[1]` is whatever stands there, so it is not absent from a cell in which that item has a name."""
    step = inner.at.steps[-1]
    if isinstance(step, str) or step.value is not None or inner.cells == parent.cells:
        return inner
    parts = [part for position, part in positions(parent.item_parts()) if position == step.position]
    return replace(inner, parts=parts)


def _add(entries: dict[Hashable, Entry], identity: Hashable, entry: Entry) -> None:
    known = entries.setdefault(identity, entry)
    if known is not entry:
        known.cells |= entry.cells
        known.writes += entry.writes


def _writes(place: MergedKey, cells: int) -> list[tuple[Write, int]]:
    return [(write, own) for part in place.parts for write, own in by_write(part.slot, part.cells & cells) if write]


def _name(item: MergedKey) -> str:
    step = item.at.steps[-1]
    assert isinstance(step, Item)
    return shorten(step.brief().value or str(step), _NAME_WIDTH)


def _is_constant(place: MergedKey) -> bool:
    """Whether one layer wrote all of it, for all of its cells alike. Most of an image is so."""
    if len(place.parts) > 1:
        return False
    top = place.parts[0].slot
    return all(
        len(slot.writes) == 1 and slot.writes[0].template is None and slot.cells == top.cells for slot in top.walk()
    )
