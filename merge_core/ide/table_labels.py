"""A table's row in a few words."""

from collections.abc import Iterable

from merge_core.ide import gist
from merge_core.ide.table_rows import Entry, Row
from merge_core.model.paths import At

PRESENT, ABSENT = "✓", "·"
# Telling each value from each other one is a question about pairs.
_MOST_RIVALS = 30


def name_of(row: Row) -> str:
    """The row's path from its section on."""
    steps = row.at.steps[len(row.section.steps) :] or row.at.steps[-1:]
    return At(steps).brief() + (" (order)" if row.is_order else "")


def labels_of(row: Row, entries: Iterable[Entry], width: int) -> dict[Entry, str]:
    """A label for each of these entries of the row. Long values are cut so that they still read differently."""
    labels = dict.fromkeys(entries, ABSENT)
    present = [entry for entry in labels if entry.kind != "absent"]
    rivals = [entry.value for entry in present[:_MOST_RIVALS] if entry.value]
    for number, entry in enumerate(present, 1):
        if row.is_membership:
            labels[entry] = PRESENT
        elif entry.value:
            labels[entry] = gist.of_value(entry.value, [rival for rival in rivals if rival is not entry.value], width)
            if entry.example:
                labels[entry] += f", such as {gist.of_value(entry.example, width=width)}"
        elif any(len(other.text) > width for other in present):
            labels[entry] = f"order {number}"
        else:
            labels[entry] = entry.text
    return labels
