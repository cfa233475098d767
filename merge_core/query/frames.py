"""Numbers an analysis's cells anew, so that they line up with another's, or with other cells of its own.

A frame is a list of axes, in the analysis's own names. Along an axis that it doesn't have, its results repeat. A value
that it doesn't have gives no cell. A value may stand twice, and a frame with one value on each axis is one cell.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

from merge_core.base import limits
from merge_core.base.cells import Axis, CellSpace, union
from merge_core.base.errors import UsageError
from merge_core.model.analysis import Analysis
from merge_core.model.merge_log import MergeLog
from merge_core.model.tree import Slot, Write


class Renumbering:
    """Takes masks from one space into a frame. An axis that the frame lacks counts if any of its values does."""

    def __init__(self, source: CellSpace, frame: Sequence[Axis]) -> None:
        self.source = source
        self.frame = tuple(frame)
        self._values = {axis.name: set(axis.values) for axis in source.axes}
        self._dropped = [axis for axis in source.axes if axis.name not in dict(frame)]
        self._known: dict[tuple[int, int], int] = {}

    def __call__(self, cells: int) -> int:
        if self.frame == self.source.axes:
            return cells
        for axis in self._dropped:
            cells = union(self.source.section(axis.name, value, cells) for value in axis.values)
        return self._from_axis(0, cells)

    def _from_axis(self, position: int, cells: int) -> int:
        """Renumber the axes from a position on. Masks are regular, so the same few blocks recur, and are cached."""
        if position == len(self.frame) or not cells:
            return cells & 1
        if (position, cells) not in self._known:
            name, values = self.frame[position]
            stride = math.prod(len(axis.values) for axis in self.frame[position + 1 :])
            result = 0
            for index, value in enumerate(values):
                if name not in self._values:
                    result |= self._from_axis(position + 1, cells) << index * stride
                elif value in self._values[name]:
                    result |= self._from_axis(position + 1, self.source.section(name, value, cells)) << index * stride
            self._known[position, cells] = result
        return self._known[position, cells]


def reframed(analysis: Analysis, frame: Sequence[Axis]) -> Analysis:
    """Return the analysis's results in a frame that has all of its axes, for comparing and showing values."""
    if tuple(frame) == analysis.space.axes:
        return analysis
    renumber = Renumbering(analysis.space, frame)
    # Masks that were one object stay one, and hashing one takes as long as reading it.
    by_identity: dict[int, int] = {}

    def moved(cells: int) -> int:
        if id(cells) not in by_identity:
            by_identity[id(cells)] = renumber(cells)
        return by_identity[id(cells)]

    def moved_write(write: Write, slot: Slot) -> Write:
        twin = write.copied_to(slot)
        twin.cells, twin.overridden_by = moved(write.cells), ()
        twin.effective_cells, twin.opens = moved(write.effective_cells), moved(write.opens)
        result.writes.append(twin)
        return twin

    def moved_slot(slot: Slot, parent: Slot | None) -> Slot:
        twin = Slot(parent, slot.key, slot.name)
        twin.cells, twin.maps, twin.lists = moved(slot.cells), moved(slot.maps), moved(slot.lists)
        twin.writes = [moved_write(write, twin) for write in slot.writes]
        if slot.children is not None:
            twin.children = {key: moved_slot(child, twin) for key, child in slot.children.items()}
        if slot.items is not None:
            twin.items = [moved_slot(item, twin) for item in slot.items if moved(item.cells)]
        return twin

    space = CellSpace(frame)
    space.selected = moved(analysis.space.selected)
    params = {
        name: [binding._replace(cells=moved(binding.cells)) for binding in bindings]
        for name, bindings in analysis.variables.params.items()
    }
    too_long = moved(analysis.variables.too_long)
    # What a dialect knows beyond the common facts is in the old numbering, and is left behind, as are the layers.
    result = Analysis(**{field.name: getattr(analysis, field.name) for field in fields(Analysis)})
    result.space, result.layers, result.log, result.inheritance = space, [], MergeLog(), None
    result.variables = replace(analysis.variables, space=space, params=params, too_long=too_long)
    result.tree = moved_slot(analysis.tree, None)
    return result


def one_cell(analysis: Analysis, cell: int) -> Analysis:
    return reframed(analysis, [Axis(name, (value,)) for name, value in analysis.space.coordinates(cell).items()])


def aligned(
    old: Analysis, new: Analysis, values: Mapping[tuple[str, str], str] | None = None
) -> tuple[Analysis, Analysis]:
    """Return both analyses in frames that hold the cells of both, numbered alike.

    `values` has, for an axis and a new value of it, the old value that it was copied from and is to be compared with.
    """
    old_values = dict(old.space.axes)
    old_frame, new_frame = [], []
    for name, own in new.space.axes:
        earlier = tuple((values or {}).get((name, value), value) for value in own)
        kept = set(earlier)
        gone = tuple(value for value in old_values.pop(name, ()) if value not in kept)
        old_frame.append(Axis(name, earlier + gone))
        new_frame.append(Axis(name, own + gone))
    dropped = [Axis(*axis) for axis in old_values.items()]
    if math.prod(len(axis.values) for axis in new_frame + dropped) > limits.CELLS:
        raise UsageError(f"together, the two matrices go past the limit of {limits.CELLS:,} cells")
    return reframed(old, old_frame + dropped), reframed(new, new_frame + dropped)
