"""Edits that make some cells differ, in the rightly named fragment: a key's own value, or a list without an item."""

import os
from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.findings import Create, Edit, Fix
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.files.queries import Files
from merge_core.files.sources import MISSING
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, literal
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import at, string_of
from merge_core.tailor.format import reading
from merge_core.tailor.format.directives import REMOVE, REPLACE, SET

_MOST_REMOVALS = 5


def override(image: Analysis, slot: Slot, cell: int, files: Files) -> Fix | None:
    # A layer can't reach into a list, so a key inside one is overridden with the whole list.
    steps = slot.lineage()
    steps = steps[: next((depth for depth, step in enumerate(steps) if step.name is None), len(steps))]
    value = Projection(image, cell, interpolate=False).value(steps[-1])
    label = _fragment(image, steps[-1], cell)
    if value is None or label is None:
        return None
    changes = _written(image, label, steps[-1], REPLACE if value.items is not None else SET, value, files)
    title = f"Override {quoted(steps[-1].name or '')} for {image.space.name(cell)} in {label}"
    return Fix(title, changes) if changes else None


def removals(image: Analysis, item: Write, cell: int, files: Files) -> Iterator[Fix]:
    """One for each axis. Its fragment has that axis besides those of the item's own, and so comes after it."""
    holder, cells = item.slot.parent, item.survives
    if item.key or holder is None or not cells >> cell & 1 or (item.node.marked and item.kind != "scalar"):
        return
    folder = item.layer.label.partition("/")[0]
    own = folder.removeprefix("by-").split("+") if folder.startswith("by-") else []
    coordinates = image.space.coordinates(cell)
    if not coordinates.keys() >= set(own):
        return
    value = Value(item, items=[literal(item, item.value)])
    for axis in [name for name in coordinates if len(image.space.values_in(name, cells)) > 1][:_MOST_REMOVALS]:
        chosen = {name: text for name, text in coordinates.items() if name == axis or name in own}
        reached = image.space.selected
        for name, text in chosen.items():
            reached &= image.space.where(name, text)
        # Where there is no list, `$remove` would be a fault or make an empty one.
        label = _label(chosen) if axis not in own and not without(reached, holder.lists) else None
        if label and (changes := _written(image, label, holder, REMOVE, value, files)):
            where = ", ".join(f"{name}={text}" for name, text in chosen.items())
            yield Fix(f"Remove {quoted(emit.inline(literal(item, item.value)))} for {where} in {label}", changes)


def _written(image: Analysis, label: str, slot: Slot, directive: str, value: Value, files: Files) -> list[Edit] | None:
    """The edits that put a directive at the slot, in a fragment that is created if need be."""
    steps = slot.lineage()
    names = [step.name or "" for step in steps]
    if names[0] not in ("config", "base", "outputs") or names == ["config"]:
        return None
    if not all(string_of(step.key) is not None for step in steps):
        return None
    block = ["", *(line.text for line in emit.lines(value, f"  {directive}:", "    "))]
    path = os.path.join(image.folder, *label.split("/"))
    read = files.read(path)
    if read is MISSING:
        return [Create(path, edits.nested([emit.scalar(name) for name in names], block) + "\n")]
    parsed = reading.load(path, read)
    if parsed.fault or at(parsed.root, "match"):
        return None
    return edits.added(parsed.root, names, block, f"{{{directive}: {emit.inline(value, flow=True)}}}")


def _label(values: dict[str, str]) -> str | None:
    if not values or any("+" in part or "/" in part for part in (*values, *values.values())):
        return None
    return f"by-{'+'.join(values)}/{'+'.join(values.values())}.yaml"


def _fragment(image: Analysis, slot: Slot, cell: int) -> str | None:
    """Axes with one value are left out of the name, unless it takes them to come after every other layer."""
    everything = image.space.coordinates(cell)
    varying = {axis.name: everything[axis.name] for axis in image.space.axes if len(axis.values) > 1}
    writers = {write.layer.label for step in slot.walk() for write in step.writes if write.cells >> cell & 1}
    writers |= {
        w.layer.label for step in slot.lineage() for w in step.writes if w.verb == "set" and w.cells >> cell & 1
    }
    for chosen in (varying, everything):
        if (own := _label(chosen)) is None:
            continue
        folder = own.partition("/")[0]
        rivals = [
            name for name in (label.split("/")[0] for label in writers) if name.startswith("by-") and name != folder
        ]
        if len(chosen) == len(everything) > 1 or all(rival.count("+") + 1 < len(chosen) for rival in rivals):
            return own
    return None
