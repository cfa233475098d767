"""The trial of an edit that removes or copies an axis value."""

from dataclasses import replace

from merge_core.base.cells import without
from merge_core.base.edits import AxisChange, Refusal
from merge_core.base.words import quoted
from merge_core.model.analysis import Analysis
from merge_core.model.comparison import differences
from merge_core.model.frames import aligned


def require_only(change: AxisChange, before: Analysis, after: Analysis) -> None:
    """Refuses unless just the value's cells go, or come as copies, and every other cell stays as it is."""
    axis, value, copy_of = change
    if copy_of is None:
        old, new = aligned(before, after)
        expected = without(old.space.selected, old.space.where(axis, value))
    else:
        old, new = aligned(before, after, values={(axis, value): copy_of})
        expected = old.space.selected
        # `${axis}` is meant to give the new name. Under the old one, the copies must equal their originals.
        new = replace(new, variables=replace(new.variables, space=old.space))
    if new.space.selected != expected:
        raise Refusal(f"That would also change which other cells {before.name} has.")
    for difference in differences(old, new, expected):
        where = f"{quoted(str(difference.at))} in {before.name} ({new.space.describe(difference.cells)})"
        if difference.kind == "unknown":
            raise Refusal(f"It cannot be shown that {where} stays the same, as it takes too many values.")
        raise Refusal(f"That would also change {where}.")
