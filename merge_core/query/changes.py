"""The differences between two analyses whose cells are numbered alike, with their old and new values."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import CellSpace, lowest, union
from merge_core.base.text import Span
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Value, written
from merge_core.model.schema import ANY, Schema
from merge_core.model.tree import Slot
from merge_core.query.comparison import Difference, Kind, differences
from merge_core.query.equality import TextComparison
from merge_core.query.items import SlotPart
from merge_core.query.list_changes import Reordering
from merge_core.query.provenance import origin
from merge_core.query.summarize import lines_of
from merge_core.query.values import ValueGroup, identity_of, value_in, values_by_cell

# Past so many values for one write, its template and an example stand for them all.
_MAX_VALUES = 16


class Neighbour(NamedTuple):
    """The item before another in some cells. None is the start of the list."""

    item: Value | None
    cells: int


class ItemMove(NamedTuple):
    item: Value
    was_after: Value | None  # among the items that stayed in the list
    after: Value | None
    stays_with_previous: bool  # the item before it is the same as ever, and has moved too


@dataclass
class ValueChange:
    """A difference in the merged results. "unknown" has the cells for which the comparison's budget ran out."""

    kind: Kind
    at: KeyPath
    cells: int
    old: Value | None = None
    new: Value | None = None
    example: tuple[Value | None, Value | None] | None = None  # where `old` and `new` stand for too many to list
    templates: tuple[Value, Value] | None = None  # of a text with several lines, if they show the whole change
    after: list[Neighbour] = field(default_factory=list)  # of an added item
    moves: list[ItemMove] = field(default_factory=list)  # of a reordered list
    list_schema: Schema = ANY  # of the list that holds those items
    origins: list[Span] = field(default_factory=list)  # every line behind it; in the old files for what is removed


class ValueChanges(NamedTuple):
    """Some changes, with the two analyses that they lie between and the space that describes their cells."""

    old: Analysis
    new: Analysis
    space: CellSpace
    changes: list[ValueChange]


def value_changes(old: Analysis, new: Analysis, space: CellSpace, cells: int) -> ValueChanges:
    """List the changes. One that several layers make, each for its own cells, is listed once."""
    found: dict[tuple[Hashable, int], ValueChange] = {}
    for difference in differences(old, new, cells):
        for identity, change in _changes(old, new, difference):
            change.origins, change.list_schema = _origins(difference, change.cells), difference.list_schema
            # A second equal item in the same cells is a change of its own.
            repeat = 0
            while (identity, repeat) in found and found[identity, repeat].cells & change.cells:
                repeat += 1
            known = found.setdefault((identity, repeat), change)
            if known is not change:
                known.cells |= change.cells
                known.after += change.after
                known.origins = list(dict.fromkeys([*known.origins, *change.origins]))
    for change in found.values():
        change.after = _joined(change.after)
    return ValueChanges(old, new, space, list(found.values()))


def _origins(difference: Difference, cells: int) -> list[Span]:
    """Return where the layers write the changed value, or the moved items, for these cells."""
    moved = difference.order.moved if difference.order else ()
    slots = [pair.new for pair in moved] if moved else filter(None, [difference.new or difference.old])
    writes = (write for slot in slots for write in slot.effective_writes(cells))
    return list(dict.fromkeys(filter(None, map(origin, writes))))


def _changes(old: Analysis, new: Analysis, difference: Difference) -> Iterator[tuple[Hashable, ValueChange]]:
    """Yield a change for each pair of values, with an identity that is equal for equal changes."""
    kind, at = difference.kind, difference.at
    if kind == "unknown":
        yield (kind, at), ValueChange(kind, at, difference.cells)
        return
    if difference.order:
        yield _reordered(old, new, difference, difference.order)
        return
    pairs = list(islice(_value_pairs(old, new, difference, expand=True), _MAX_VALUES + 1))
    if len(pairs) > _MAX_VALUES or any(side and side.example for pair in pairs for side in pair[:2]):
        pairs = list(_value_pairs(old, new, difference, expand=False))
    for before, after, cells in pairs:
        change = ValueChange(kind, at, cells, before.value if before else None, after.value if after else None)
        if before and after and (lines_of(before.value) or lines_of(after.value)):
            change.templates = _edited_templates(old, new, before.value, after.value, cells)
        if (before and before.example) or (after and after.example):
            change.example = _example(old, difference.old, cells), _example(new, difference.new, cells)
        for slot, own in difference.after:
            neighbours = _values(new, slot, own & cells) if own & cells else []
            change.after += [Neighbour(group.value if group else None, alike) for group, alike in neighbours]
        templates = tuple(map(identity_of, change.templates or ()))
        yield (kind, at, before and before.identity, after and after.identity, templates), change


def _edited_templates(
    old: Analysis, new: Analysis, before: Value, after: Value, cells: int
) -> tuple[Value, Value] | None:
    """Return two texts as they are written, unless a variable that both of them use has changed too."""
    if before.write.template is None or after.write.template is None:
        return None
    names_in, texts = new.variables.syntax.names_in, TextComparison(old.variables, new.variables)
    shared = set(names_in(before.write.template)).intersection(names_in(after.write.template))
    if any(any(texts.compare(("", name, ""), ("", name, ""), cells)) for name in shared):
        return None
    return written(old, before.write), written(new, after.write)


def by_template(changes: Sequence[ValueChange]) -> list[ValueChange]:
    """Make one change of those that one edit to a script causes, and give it the script as it is written."""
    groups: dict[Hashable, list[ValueChange]] = {}
    for change in changes:
        edit = (change.at, *map(identity_of, change.templates)) if change.templates else id(change)
        groups.setdefault(edit, []).append(change)
    found = []
    for group in groups.values():
        change = group[0]
        if change.templates and (len(group) > 1 or change.example):
            old, new = change.templates
            change = replace(change, cells=union(one.cells for one in group), old=old, new=new, example=None)
            change.origins = [span for one in group for span in one.origins]
        found.append(change)
    return found


def _values(
    analysis: Analysis, slot: Slot | None, cells: int, *, expand: bool = True
) -> list[tuple[ValueGroup | None, int]]:
    """Split the cells by the slot's value. None stands for a side that has no such slot."""
    groups = values_by_cell(analysis, [SlotPart(slot, cells)], _MAX_VALUES, expand=expand) if slot else []
    return [(group, group.cells) for group in groups] or [(None, cells)]


def _value_pairs(
    old: Analysis, new: Analysis, difference: Difference, *, expand: bool
) -> Iterator[tuple[ValueGroup | None, ValueGroup | None, int]]:
    for before, cells in _values(old, difference.old, difference.cells, expand=expand):
        yield from ((before, after, own) for after, own in _values(new, difference.new, cells, expand=expand))


def _example(analysis: Analysis, slot: Slot | None, cells: int) -> Value | None:
    return value_in(analysis, [SlotPart(slot, cells)], lowest(cells)) if slot else None


def _reordered(old: Analysis, new: Analysis, difference: Difference, order: Reordering) -> tuple[Hashable, ValueChange]:
    """Give each item as its value if all of the cells have the same, and otherwise as its template."""
    cells = order.cells
    old_order, new_order = order.kept, sorted(order.kept, key=lambda pair: pair.new_index)
    before = {pair.old: values_by_cell(old, [SlotPart(pair.old, cells)], 1)[0].value for pair in old_order}
    now = {pair.new: values_by_cell(new, [SlotPart(pair.new, cells)], 1)[0].value for pair in new_order}
    was_after = dict(zip(before, [None, *old_order], strict=False))
    after = dict(zip(now, [None, *new_order], strict=False))
    assert difference.old and difference.new
    change = ValueChange("reordered", difference.at, cells)
    change.old = Value(difference.old.effective_writes(cells)[0], items=list(before.values()))
    change.new = Value(difference.new.effective_writes(cells)[0], items=list(now.values()))
    moved = sorted(order.moved, key=lambda pair: pair.new_index)
    for previous, pair in zip([None, *moved], moved, strict=False):
        earlier, later = was_after[pair.old], after[pair.new]
        together = previous is not None and earlier is later is previous
        change.moves.append(
            ItemMove(now[pair.new], earlier and before[earlier.old], later and now[later.new], together)
        )
    return ("reordered", difference.at, identity_of(change.old), identity_of(change.new)), change


def _joined(neighbours: Sequence[Neighbour]) -> list[Neighbour]:
    """List each item once, in the order of their first cells."""
    by_item: dict[Hashable, Neighbour] = {}
    for item, cells in neighbours:
        identity = item and identity_of(item)
        known = by_item.get(identity)
        by_item[identity] = Neighbour(item, known.cells | cells if known else cells)
    return sorted(by_item.values(), key=lambda neighbour: lowest(neighbour.cells))
