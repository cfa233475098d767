"""The refactorings that make some cells differ from the others."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from merge_core.base.cells import without
from merge_core.base.edits import NO_CHANGE, Fix, Intent, Refusal, Replace
from merge_core.base.words import joined, quoted
from merge_core.dialects.tailor.format.directives import REPLACE, SET
from merge_core.dialects.tailor.refactor.fragments import TargetFragment, fragment_for, keys_of
from merge_core.dialects.tailor.refactor.list_edits import add_removal, entry_at
from merge_core.dialects.tailor.refactor.statements import item_title
from merge_core.editing import fixes, insertion, snippets
from merge_core.editing.layout import layout_of
from merge_core.model.analysis import Analysis, Caret
from merge_core.model.projection import Projection, Value, holds_secret, literal
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node

_MAX_AXES = 5


def override(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to give a key a value of its own in one cell, in a fragment after all layers that write to it.

        image.yaml:           config: {os: {hostname: one}}
        by-tier/large.yaml:   config: {os: {hostname: {$set: one}}}     <- new

    No result changes until the user edits the copy.
    """
    if caret.write is None:
        return
    slot, cell = _outside_lists(caret.write.slot), caret.cell
    keys = keys_of(slot)
    fragment = _last_fragment(image, slot, cell)
    if (
        keys is None
        or fragment is None
        or any(holds_secret(image, write) for write in slot.effective_writes(1 << cell))
    ):
        return
    value = Projection(image, cell, masked=False, interpolate=False).value(slot)
    if value is None:
        return
    directive = SET if value.items is None else REPLACE

    def change(root: Node) -> list[Replace]:
        if entry_at(root, keys) is not None:
            raise Refusal(f"{fragment.label} has this key already.")
        return insertion.insert_at(root, keys, [snippets.entry(directive, value, layout_of(root.document).style)])

    title = f"Override {quoted(keys[-1])} for {image.space.name(cell)} in {fragment.name}"
    yield Fix(title, lambda: fragment.edits(caret.db, change), NO_CHANGE)


def _outside_lists(slot: Slot) -> Slot:
    """Return the outermost list around a slot, or the slot itself. A layer can only override a list as a whole."""
    steps = slot.lineage()
    for step, inner in pairwise(steps):
        if inner.name is None:
            return step
    return slot


def _last_fragment(image: Analysis, slot: Slot, cell: int) -> TargetFragment | None:
    """Return the cell's last fragment. Single-valued axes are left out of its name unless the order needs them."""
    writes = [write for step in slot.walk() for write in step.writes]
    writes += [write for step in slot.lineage() for write in step.writes if write.verb == "set"]
    own = 1 << cell
    competing = {write.layer for write in writes if write.cells & own}
    every_axis = image.space.coordinates(cell)
    varying = {axis.name: every_axis[axis.name] for axis in image.space.axes if len(axis.values) > 1}
    for values in (varying, every_axis):
        fragment = fragment_for(image, values)
        if fragment and all(layer.rank <= fragment.rank for layer in competing):
            return fragment
    return None


def remove_item(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to remove a list item from some cells, in a fragment that comes after the item's own layer.

        image.yaml:           config: {os: {packages: {install: [vim]}}}
        by-tier/large.yaml:   config: {os: {packages: {install: {$remove: [vim]}}}}     <- new

    There is one action for each axis. An item that only one cell gets is deleted from its own layer.
    """
    item = caret.write
    if item is None or item.key or not item.effective_cells or item.slot.name is not None:
        return
    holder = item.slot.parent
    keys = keys_of(holder) if holder else None
    has_directives = item.node.special_syntax and item.kind != "scalar"
    if holder is None or keys is None or has_directives or holds_secret(image, item):
        return
    value = literal(item, item.value)
    name = item_title(image, item)
    cell = image.space.nearest(image.space.coordinates(caret.cell), item.effective_cells)
    if item.cells == 1 << cell and not item.via and item.layer.condition:
        title = f"Remove {name} for {image.space.name(cell)} in {item.layer.label}"
        yield fixes.remove_item(title, item.node, Intent([item.node.span], image=image.root.path, cells=item.cells))
        return

    copies = _equal_items(holder, item)
    for values in _choices(image, item, cell):
        fragment = fragment_for(image, values)
        # In a cell without the list, `$remove` would be an error or create an empty list.
        if fragment is None or fragment.rank <= item.layer.rank or without(fragment.cells, holder.lists):
            continue
        where = ", ".join(f"{axis}={text}" for axis, text in values.items())
        title = f"Remove {name} for {where} in {fragment.name}{_exceptions(copies, fragment)}"
        intent = Intent([copy.node.span for copy in copies], image=image.root.path, cells=fragment.cells)
        yield Fix(title, partial(fragment.edits, caret.db, partial(_removal, keys, value)), intent)


def _choices(image: Analysis, item: Write, cell: int) -> Iterator[dict[str, str]]:
    """Yield a condition for each axis on which the item's cells differ, combined with its layer's own axes."""
    coordinates = image.space.coordinates(cell)
    varying = [axis for axis in coordinates if len(image.space.values_in(axis, item.effective_cells)) > 1]
    for chosen in varying[:_MAX_AXES]:
        yield {axis: text for axis, text in coordinates.items() if axis == chosen or axis in item.layer.condition}


def _equal_items(holder: Slot, item: Write) -> list[Write]:
    """Return the items that equal this one, since `$remove` matches by value and removes them all."""
    writes = (slot.writes[0] for slot in holder.items or ())
    return [write for write in writes if write.value.identity == item.value.identity]


def _exceptions(copies: list[Write], fragment: TargetFragment) -> str:
    later = [
        copy.layer for copy in copies if copy.layer.rank >= fragment.rank and copy.effective_cells & fragment.cells
    ]
    labels = list(dict.fromkeys(layer.label for layer in later))
    return f", except where {joined(labels, 'or', most=2)} gives it again" if labels else ""


def _removal(keys: list[str], value: Value, root: Node) -> list[Replace]:
    return add_removal(root, keys, snippets.item(value, layout_of(root.document).style))
