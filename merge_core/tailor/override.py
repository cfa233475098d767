"""Gives a key a value of its own in one cell, in the fragment that is that cell's alone."""

import os

from merge_core import edits, emit
from merge_core.files import Files
from merge_core.findings import Create, Fix
from merge_core.model import Analysis
from merge_core.nodes import Scalar, at
from merge_core.projection import Projection
from merge_core.sources import MISSING
from merge_core.tailor import reading
from merge_core.tailor.directives import REPLACE, SET
from merge_core.tree import Slot
from merge_core.words import quoted


def override(image: Analysis, slot: Slot, cell: int, files: Files) -> Fix | None:
    # A layer can't reach into a list, so a key inside one is overridden with the whole list.
    steps = slot.lineage()
    steps = steps[: next((depth for depth, step in enumerate(steps) if step.name is None), len(steps))]
    names = [step.name or "" for step in steps]
    value = Projection(image, cell, interpolate=False).value(steps[-1])
    if value is None or names[0] not in ("config", "base", "outputs") or names == ["config"]:
        return None
    if not all(isinstance(step.key, Scalar) and isinstance(step.key.value, str) for step in steps):
        return None
    label = _fragment(image, steps[-1], cell)
    if label is None:
        return None
    directive = REPLACE if value.items is not None else SET
    block = ["", *(line.text for line in emit.lines(value, f"  {directive}:", "    "))]
    title = f"Override {quoted(names[-1])} for {image.space.name(cell)} in {label}"
    path = os.path.join(image.folder, *label.split("/"))
    read = files.read(path)
    if read is MISSING:
        return Fix(title, [Create(path, edits.nested([emit.scalar(name) for name in names], block) + "\n")])
    parsed = reading.load(path, read)
    if parsed.fault or at(parsed.root, "match"):
        return None
    added = edits.added(parsed.root, names, block, f"{{{directive}: {emit.inline(value, flow=True)}}}")
    return Fix(title, added) if added else None


def _fragment(image: Analysis, slot: Slot, cell: int) -> str | None:
    """Axes with one value are left out of the name, unless it takes them to come after every other layer."""
    everything = image.space.coordinates(cell)
    varying = {axis.name: everything[axis.name] for axis in image.space.axes if len(axis.values) > 1}
    writers = {write.layer.label for step in slot.walk() for write in step.writes if write.cells >> cell & 1}
    writers |= {
        w.layer.label for step in slot.lineage() for w in step.writes if w.verb == "set" and w.cells >> cell & 1
    }
    for chosen in (varying, everything):
        if not chosen or any("+" in part or "/" in part for part in (*chosen, *chosen.values())):
            continue
        folder = f"by-{'+'.join(chosen)}"
        rivals = [
            name for name in (label.split("/")[0] for label in writers) if name.startswith("by-") and name != folder
        ]
        if len(chosen) == len(everything) > 1 or all(rival.count("+") + 1 < len(chosen) for rival in rivals):
            return f"{folder}/{'+'.join(chosen.values())}.yaml"
    return None
