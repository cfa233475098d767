"""Where values come from, and what later layers did to them."""

from collections.abc import Iterable
from typing import NamedTuple

from merge_core.base.cells import cells_by, without
from merge_core.base.text import Span
from merge_core.base.words import counted
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value, written
from merge_core.model.tree import Write
from merge_core.query.items import SlotPart
from merge_core.query.keys import MergedKey

_SUMMARY_WIDTH = 60
_VERBS = {"unset": "unset", "remove": "removed"}


class EffectiveWrite(NamedTuple):
    write: Write
    cells: int  # where it gives the key its value, or a part of that


class Override(NamedTuple):
    """A later write that takes an earlier one out of some cells."""

    verb: str  # "overridden", "removed" or "unset"
    by: Write
    cells: int


class WriteHistory(NamedTuple):
    write: Write
    overrides: list[Override]


def origin(write: Write) -> Span | None:
    """Return where a write's value stands, or None for a default that stands in no file."""
    return None if write.verb == "default" and write.node.end == 0 else write.source


def includer(write: Write) -> Span | None:
    """Return the include in the write's layer through which its value came, if there is one."""
    includes = (*write.via, *write.value.via)
    return next((node.span for node in includes if node.document is write.layer.node.document), None)


def effective_writes(parts: Iterable[SlotPart]) -> list[EffectiveWrite]:
    """Return the writes that give the parts their values, in merge order."""
    found = [EffectiveWrite(write, write.effective_cells & cells) for slot, cells in parts for write in slot.writes]
    return sorted((effective for effective in found if effective.cells), key=lambda effective: effective.write.order)


def overrides_of(write: Write, cells: int = -1) -> list[Override]:
    """Return what overrides a write in any of the cells."""
    return [Override(_VERBS.get(by.verb, "overridden"), by, own) for by, own in write.overridden_by if own & cells]


def overridden_items(key: MergedKey, cells: int = -1) -> list[WriteHistory]:
    """Return the writes to a list's items that are overridden in any of the cells, alone or with the whole list."""
    writes = (
        write for slot, _ in key.parts for item in slot.items or () for write in item.writes if write.overridden_by
    )
    return [WriteHistory(write, overrides) for write in writes if (overrides := overrides_of(write, cells))]


def history(key: MergedKey, cells: int) -> list[WriteHistory]:
    """Return the writes to a key in these cells, and the items that were removed from it one by one, in merge order."""
    found = [WriteHistory(write, overrides_of(write, cells)) for write in key.writes() if write.cells & cells]
    for item, overrides in overridden_items(key, cells):
        if removals := [one for one in overrides if _names_the_item(one.by, item)]:
            found.append(WriteHistory(item, removals))
    return sorted(found, key=lambda entry: entry.write.order)


def _names_the_item(overrider: Write, item: Write) -> bool:
    """Say whether a write takes out this very item, and not the whole list or what holds that."""
    if overrider.verb == "remove":
        return overrider.slot is item.slot.parent
    # An item of the opposite list takes it back, as one of `remove` does to `install`.
    return overrider.slot.name is None and overrider.kind == "scalar" and overrider.slot not in item.slot.lineage()


def lost_values(key: MergedKey, cells: int) -> list[WriteHistory]:
    """Return the overridden part of a key's history. A value that another layer writes again is not lost."""
    found = [entry for entry in history(key, cells) if entry.overrides]
    if key.item_step or any(write.kind == "scalar" for write in key.writes()):
        wholes = (one for one in effective_writes(key.parts) if one.write.kind == "scalar" or key.item_step)
        restated = cells_by((write.value.identity, own) for write, own in wholes)
        found = [_outside(entry, restated.get(entry.write.value.identity, 0), cells) for entry in found]
    return [entry for entry in found if entry.overrides]


def _outside(entry: WriteHistory, excluded: int, cells: int) -> WriteHistory:
    """Take some cells out of a write's overrides, and keep those that are left with any of the other cells."""
    overrides = (override._replace(cells=without(override.cells, excluded)) for override in entry.overrides)
    return WriteHistory(entry.write, [override for override in overrides if override.cells & cells])


def removed_by(removal: Write) -> list[EffectiveWrite]:
    """Return the writes of the items that a removal takes out of its list, each with the cells in which it does."""
    writes = (write for item in removal.slot.items or () for write in item.writes)
    return [EffectiveWrite(write, cells) for write in writes for by, cells in write.overridden_by if by is removal]


def summarize_write(analysis: Analysis, write: Write) -> str:
    """Put one write's own value on one line, before interpolation. A long map or list is given by its size."""
    is_collection = write.kind in ("map", "list")
    if not is_collection or write.value.size < _SUMMARY_WIDTH:
        text = emit.inline(_own_value(analysis, write))
        if not is_collection or len(text) <= _SUMMARY_WIDTH:
            return text
    return f"a {write.kind} of {counted(len(_writes_below(write)), 'key' if write.kind == 'map' else 'item')}"


def _own_value(analysis: Analysis, write: Write) -> Value:
    """Return what one write brings, with its includes read and without the directives around its members."""
    if write.kind == "scalar" or write.verb == "remove":
        return written(analysis, write)
    if write.kind is None:
        return Value(write, " ".join(analysis.directives_of(write)))
    members = [(inner.key, _own_value(analysis, inner)) for inner in _writes_below(write)]
    if write.kind == "list":
        return Value(write, items=[value for _, value in members])
    return Value(write, entries=[(key, value) for key, value in members if key])


def _writes_below(write: Write) -> list[Write]:
    """Return the writes of the entries or items that one write brings."""
    below = (inner for slot in write.slot.below() for inner in slot.writes)
    return [inner for inner in below if inner.layer is write.layer and inner.order > write.order]
