"""Fixes a conflict by putting the later value under `$set`.

    by-tier/large.yaml:   hostname: two     ->     hostname: {$set: two}

A still later layer that repeats the first value would then conflict with the second, so it gets `$set` too.
"""

from merge_core.base.edits import Fix, Replace
from merge_core.base.words import joined
from merge_core.dialects.tailor.format.directives import SET
from merge_core.editing import reshaping
from merge_core.editing.members import entry_of
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node


def set_fix(write: Write) -> Fix | None:
    key, slot = write.key, write.slot
    if key is None:
        return None

    def title() -> str:
        labels = list(dict.fromkeys(later.layer.label for later in _later_conflicts(slot, write)))
        if not labels:
            return "Override with `$set`"
        return f"Override with `$set`, here and in {joined(labels, most=2)}, which would conflict next"

    def edits() -> list[Replace]:
        keys: list[Node] = [key, *(later.key for later in _later_conflicts(slot, write) if later.key)]
        distinct = {name.span: name for name in keys}.values()
        return [edit for name in distinct for edit in reshaping.wrap_in_map(entry_of(name), SET)]

    return Fix(title, edits)


def _later_conflicts(slot: Slot, write: Write) -> list[Write]:
    """Return the later scalars that avoid a conflict only because the merge kept the earlier value."""
    found = []
    cells = write.cells  # where the write's value would still be in effect
    for later in slot.writes:
        if later.order <= write.order or not later.cells & cells:
            continue
        is_plain = later.verb == "write"
        if is_plain and later.value.identity == write.value.identity:
            continue
        without_conflict = later.effective_cells
        for _, overridden in later.overridden_by:
            without_conflict |= overridden
        if is_plain and later.kind == "scalar" and without_conflict & cells:
            found.append(later)
        elif is_plain:
            continue
        cells &= ~later.cells
    return found
