"""Gives a key a value of its own in one cell, in a fragment that comes after all layers that write to it.

    image.yaml:           config: {os: {hostname: one}}
    by-tier/large.yaml:   config: {os: {hostname: {$set: one}}}     <- new

No result changes until the user edits the copy.
"""

from collections.abc import Iterator
from itertools import pairwise

from merge_core.base.edits import NO_CHANGE, Fix, Refusal, Replace
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format.directives import REPLACE, SET
from merge_core.dialects.tailor.refactor.fragments import TargetFragment, fragment_for, keys_of
from merge_core.dialects.tailor.refactor.list_edits import entry_at
from merge_core.editing import insertion, snippets
from merge_core.editing.layout import layout_of
from merge_core.model.analysis import Analysis, Caret
from merge_core.model.projection import Projection, holds_secret
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node


def offers(image: Analysis, caret: Caret) -> Iterator[Fix]:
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

    title = f"Override {quoted(keys[-1])} for {image.space.name(cell)} in {fragment.label}"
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
