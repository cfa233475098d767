"""The exact comparison of two analyses: the same, different in exactly these cells, or unknown past a budget.

Their cells must be numbered alike; `frames` sees to that where the matrices differ. Each side's templates are read
with its own variables, so the names of axes and values need not agree.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from merge_core.base.cells import union, without
from merge_core.model.analysis import Analysis
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.projection import holds_secret
from merge_core.model.schema import ANY, Schema
from merge_core.model.tree import Slot
from merge_core.query.equality import NOWHERE, STEPS_IN_ALL, Equality, by_write
from merge_core.query.items import SlotPart, naming_write
from merge_core.query.keys import MergedKey
from merge_core.query.list_changes import Pair, Reordering, match_lists, predecessors, reorderings

Kind = Literal["added", "removed", "changed", "reordered", "unknown"]
# An item with more names than this is called by its template.
_MAX_NAMES = 16


@dataclass
class Difference:
    """One way in which the results differ in all of some cells. It is valid for as long as both analyses are held.

    A map or list that comes or goes is given by its contents, unless it has none. An item is given as a whole.
    "unknown" has the cells for which the budget ran out: they may or may not differ.
    """

    kind: Kind
    at: KeyPath
    cells: int
    old: Slot | None
    new: Slot | None
    list_schema: Schema = ANY  # of the list, if it or one of its items is what differs
    after: tuple[tuple[Slot | None, int], ...] = ()  # of an added item: the item before it, and in which cells
    order: Reordering | None = None


def differences(
    old: Analysis, new: Analysis, cells: int | None = None, budget: int = STEPS_IN_ALL
) -> Iterator[Difference]:
    """Yield the differences lazily, in the order of the result. By default, all cells that both have are compared."""
    if old.space.size != new.space.size:
        raise ValueError("the cells of the two analyses are not numbered alike")
    cells = old.space.selected & new.space.selected if cells is None else cells
    comparison = _Comparison(old, new, budget)
    for name, default in new.sections.items():
        if name not in old.sections:
            continue
        before, after = old.tree.get(name) or NOWHERE, new.tree.get(name) or NOWHERE
        unset = as_if_unset(before, default, cells) & as_if_unset(after, default, cells)
        yield from comparison.slots(KeyPath((name,)), new.schema.under(name), before, after, without(cells, unset))


def as_if_unset(section: Slot, default: object, cells: int) -> int:
    """Return the cells in which a section is left out, or says what leaving it out would."""
    unset = without(cells, section.cells)
    if default in ({}, []):
        return unset | _empty(section, cells & (section.maps if default == {} else section.lists))
    for write, node in section.scalars():
        if node.value is default:
            unset |= write.effective_cells & cells
    return unset


def _empty(slot: Slot, cells: int) -> int:
    return cells and without(cells, union(below.cells for below in slot.below()))


class _Comparison:
    def __init__(self, old: Analysis, new: Analysis, budget: int) -> None:
        self.old = old
        self.new = new
        self.equality = Equality(old.variables, new.variables, budget)

    def slots(self, at: KeyPath, schema: Schema, old: Slot, new: Slot, cells: int) -> Iterator[Difference]:
        cells &= old.cells | new.cells
        if not cells:
            return
        # The cells where each side has a map or nothing, and those where each has a list or nothing.
        maps = without(cells, without(old.cells, old.maps) | without(new.cells, new.maps))
        lists = without(cells, without(old.cells, old.lists) | without(new.cells, new.lists))
        if maps:
            before, after = old.children or {}, new.children or {}
            for key, child in {**after, **before}.items():
                name = child.name or ""
                sides = before.get(key, NOWHERE), after.get(key, NOWHERE)
                yield from self.slots(at.then(name), schema.under(name), *sides, maps)
        if lists:
            yield from self._lists(at, schema, old, new, lists)
        one_sided = (maps | lists) & (old.cells ^ new.cells)
        if rest := without(cells, maps | lists) | _empty(new, _empty(old, one_sided)):
            yield from self._wholes(at, old, new, rest)

    def _wholes(self, at: KeyPath, old: Slot, new: Slot, cells: int) -> Iterator[Difference]:
        different, unknown = self.equality.compare(old, new, cells)
        if unknown:
            yield Difference("unknown", at, unknown, old, new)
        if not different:
            return
        for before, part in by_write(old, different):
            for after, piece in by_write(new, part):
                kind: Kind = "changed" if before and after else "added" if after else "removed"
                yield Difference(kind, at, piece, old if before else None, new if after else None)

    def _lists(self, at: KeyPath, schema: Schema, old: Slot, new: Slot, cells: int) -> Iterator[Difference]:
        # Which cells differ is settled item by item. Pairing only finds the words for it.
        cells, unknown = self.equality.compare(old, new, cells)
        if unknown:
            yield Difference("unknown", at, unknown, old, new)
        if not cells:
            return
        before = MergedKey(self.old, at, schema, [SlotPart(old, old.cells & cells)], cells)
        after = MergedKey(self.new, at, schema, [SlotPart(new, new.cells & cells)], cells)
        matching = match_lists(self.equality, before, after)
        if matching.unknown:
            yield Difference("unknown", at, matching.unknown, old, new)
        listed = schema.option("list") or ANY
        old_paths, new_paths = _ItemPaths(before), _ItemPaths(after)
        for slot, own in matching.removed:
            for path, part in old_paths.of(slot, own):
                yield Difference("removed", path, part, slot, None, listed)
        earlier = predecessors(after, matching.added)
        for slot, own in matching.added:
            for path, part in new_paths.of(slot, own):
                follows = tuple((other, where & part) for other, where in earlier[slot] if where & part)
                yield Difference("added", path, part, None, slot, listed, after=follows)
        for pair in matching.pairs:
            yield from self._item(pair, schema.under(None), new_paths)
        for order in reorderings(matching.pairs):
            yield Difference("reordered", at, order.cells, old, new, listed, order=order)

    def _item(self, pair: Pair, schema: Schema, paths: _ItemPaths) -> Iterator[Difference]:
        different, unknown = self.equality.compare(pair.old, pair.new, pair.cells)
        for path, cells in paths.of(pair.new, different | unknown):
            yield from self.slots(path, schema, pair.old, pair.new, cells)


class _ItemPaths:
    """The paths of one list's items, worked out when the first is needed."""

    def __init__(self, key: MergedKey) -> None:
        self.key = key
        self._by_slot: dict[Slot, list[tuple[KeyPath, int]]] = {}

    def of(self, item: Slot, cells: int) -> list[tuple[KeyPath, int]]:
        if not cells:
            return []
        if not self._by_slot:
            for key in self.key.items():
                for part in key.parts:
                    self._by_slot.setdefault(part.slot, []).append((key.at, part.cells))
        paths = [(path, own & cells) for path, own in self._by_slot[item] if own & cells]
        label, write = naming_write(item, self.key.named_by, cells)
        if write and not label:
            # A plain value is shown beside its path, which need not say it again.
            return [(self.key.at.then(ItemStep()), cells)]
        if len(paths) > _MAX_NAMES and write and write.template and not holds_secret(self.key.analysis, write):
            return [(self.key.at.then(ItemStep(label, write.template)), cells)]
        return paths
