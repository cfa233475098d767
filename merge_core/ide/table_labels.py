"""The short labels of a table's rows and entries, which `table` and the matrix view share."""

from collections.abc import Iterable

from merge_core.base.words import shorten
from merge_core.model.paths import KeyPath
from merge_core.query.cell_differences import KeyRow, RowEntry
from merge_core.query.summarize import summarize

PRESENT, ABSENT = "✓", "·"
# Telling each value from each other one is a question about pairs.
_MAX_RIVALS = 30
_NAME_WIDTH = 40


def section_of(row: KeyRow) -> KeyPath:
    """Return a row's heading. Nearly all rows are in the main section, so each of its keys is a heading."""
    steps = row.key.at.steps
    return KeyPath(steps[:2] if steps[0] == row.key.analysis.main_section else steps[:1])


def name_of(row: KeyRow) -> str:
    """Return a row's path from its heading on."""
    steps = row.key.at.steps
    return KeyPath(steps[len(section_of(row).steps) :] or steps[-1:]).brief() + (" (order)" if row.is_order else "")


def inner_text(row: KeyRow, entry: RowEntry) -> str:
    """Return what stands for a map or list whose content other rows give: its order, if the row is about that."""
    if row.is_order and entry.order is None:
        return "other orders"
    steps = (item.item_step for item in entry.order or ())
    return ", ".join(shorten(step.brief().value or str(step), _NAME_WIDTH) for step in steps if step) or "…"


def labels_of(row: KeyRow, entries: Iterable[RowEntry], width: int) -> dict[RowEntry, str]:
    """Return a label for each of these entries of a row. Long values are cut so that they still read differently."""
    labels = dict.fromkeys(entries, ABSENT)
    present = [entry for entry in labels if entry.kind != "absent"]
    rivals = [entry.value for entry in present[:_MAX_RIVALS] if entry.value]
    inner = {entry: inner_text(row, entry) for entry in present if not entry.value}
    # Of a named item that is the same wherever it is, all there is to say is which cells have it.
    step, kinds = row.key.item_step, [entry.kind for entry in row.entries if entry.kind != "absent"]
    for number, entry in enumerate(present, 1):
        if step and step.value is not None and kinds == ["value"]:
            labels[entry] = PRESENT
        elif entry.value:
            labels[entry] = summarize(entry.value, [rival for rival in rivals if rival is not entry.value], width)
            if entry.example:
                labels[entry] += f", such as {summarize(entry.example, width=width)}"
        else:
            labels[entry] = f"order {number}" if max(map(len, inner.values())) > width else inner[entry]
    return labels
