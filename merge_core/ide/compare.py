"""What differs between two cells. They may be of different roots, and one may be a plain file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_core.base.cells import CellSpace, lowest
from merge_core.base.errors import UsageError
from merge_core.base.words import counted, joined, listed, printable, quoted
from merge_core.ide.diff.text import change_lines
from merge_core.ide.preview import title
from merge_core.model.analysis import Analysis
from merge_core.query.changes import ValueChanges, value_changes
from merge_core.query.frames import one_cell
from merge_core.workspace.reports import shown_path
from merge_core.workspace.selection import CellChoice


class Cell(NamedTuple):
    analysis: Analysis
    number: int


def only_cell(
    analyses: Sequence[Analysis], choice: CellChoice, spelling: str, within: CellChoice | None = None
) -> Cell:
    """Return the one cell that a choice leaves. `spelling` is how the user wrote it."""
    try:
        choice.require_match(analyses)
    except UsageError as error:
        raise UsageError(f"{quoted(spelling)}: {error}") from None
    found = {}
    for analysis in analyses:
        if cells := choice.cells(analysis) & (within or CellChoice({})).cells(analysis):
            found[analysis] = cells
    if not found:
        raise UsageError(f"{quoted(spelling)} leaves no cell")
    if len(found) > 1:
        if len({analysis.name for analysis in found}) < len(found):
            folders = joined([printable(shown_path(analysis.folder)) for analysis in found])
            raise UsageError(f"{quoted(spelling)} leaves cells in {folders}; name one's folder, or a config's file")
        names = joined([quoted(analysis.name) for analysis in found])
        raise UsageError(f"{quoted(spelling)} leaves cells of {names}; name one's folder, or give a slug")
    [(analysis, cells)] = found.items()
    if cells.bit_count() > 1:
        space = analysis.space
        open_axes = [axis.name for axis in space.axes if len(space.values_in(axis.name, cells)) > 1]
        left = counted(cells.bit_count(), "cell")
        raise UsageError(f"{quoted(spelling)} leaves {left}; give a value for {listed(open_axes, 'and')}")
    return Cell(analysis, lowest(cells))


def compare(left: Cell, right: Cell) -> ValueChanges:
    """Return the changes from left to right, in the sections that both have."""
    return value_changes(one_cell(*left), one_cell(*right), CellSpace(), 1)


def comparison_lines(left: Cell, right: Cell, values: ValueChanges) -> Iterator[str]:
    yield f"--- {title(*left)}"
    yield f"+++ {title(*right)}"
    for change in values.changes:
        yield from change_lines(values, change, two_cells=True)
