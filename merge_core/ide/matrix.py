"""The table of what differs between cells, ready to be drawn: short labels, colours, origins and problems."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import lowest, union, without
from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import printable, shorten
from merge_core.ide.table_labels import inner_text, labels_of, name_of, section_of
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.template_texts import Query
from merge_core.model.tree import Write
from merge_core.query.cell_differences import KeyRow, RowEntry
from merge_core.query.lookup import find_keys
from merge_core.query.provenance import origin
from merge_core.query.search import find
from merge_core.query.table import cell_table

MAX_COLUMNS = 24
MAX_ROWS = 1000
_LABEL_WIDTH = 40
_TOOLTIP_LINES = 30
_TOOLTIP_WIDTH = 160


class Filter(NamedTuple):
    axes: Mapping[str, Sequence[str]]  # These are the values to keep. An axis that names none keeps all.
    text: str = ""
    key: str = ""


class Box(NamedTuple):
    """One row's value in a group of cells."""

    cells: str
    equal_cells: str  # These are all the cells in which the row has this value.
    label: str
    whole: str  # This is the value as YAML, as far as a tooltip can hold it.
    colour: int | None  # Equal values of a row have the same number. It is None where there is no value.
    origin: Span | None
    problems: list[Diagnostic]


class MatrixRow(NamedTuple):
    section: str
    name: str  # This is the path from the section on.
    path: str
    values: list[Box]


class Column(NamedTuple):
    cells: str
    cell_count: int
    problems: list[Diagnostic]


class MatrixView(NamedTuple):
    name: str
    axes: list[dict[str, object]]  # These are the axes that have several values, each with its `name` and `values`.
    cell_count: int
    shown_count: int  # So many cells pass the filter.
    # There are no columns if the rows split the cells into too many groups. Each row then groups them by itself.
    columns: list[Column]
    rows: list[MatrixRow]
    more_rows: int
    diagnostics: list[Diagnostic]


def matrix(analysis: Analysis, wanted: Filter) -> MatrixView:
    space = analysis.space
    cells = _cells_left(analysis, wanted.axes)
    problems = _problems_in(analysis.diagnostics, cells)
    columns, rows, more_rows = _grid(analysis, cells, wanted, problems) if cells else ([], [], 0)
    values = {axis.name: space.values_in(axis.name, space.selected) for axis in space.axes}
    axes: list[dict[str, object]] = [{"name": axis, "values": own} for axis, own in values.items() if len(own) > 1]
    name = printable(analysis.name)
    return MatrixView(name, axes, space.selected.bit_count(), cells.bit_count(), columns, rows, more_rows, problems)


def _grid(
    analysis: Analysis, cells: int, wanted: Filter, problems: list[Diagnostic]
) -> tuple[list[Column], list[MatrixRow], int]:
    """Return the columns, the rows that fit, and the number of further rows."""
    # Whoever asks for a key or a text wants to know who has it, even if that is every cell.
    is_search = bool(wanted.key or wanted.text)
    found = cell_table(analysis, cells, MAX_COLUMNS, key=wanted.key, text=wanted.text, with_equal=is_search)
    if wanted.text:
        found.rows = _with_expanded_templates(analysis, cells, wanted, found.rows)
    more_rows = max(len(found.rows) - MAX_ROWS, 0)
    found.rows = found.rows[:MAX_ROWS]
    if found.has_more_columns(MAX_COLUMNS):
        return [], [_row(analysis, row, _own_groups(row), problems) for row in found.rows], more_rows

    found = found.with_columns(MAX_COLUMNS)
    rows = [
        _row(analysis, row, list(zip(entries, found.columns, strict=True)), problems)
        for row, entries in zip(found.rows, found.grid(), strict=True)
    ]
    describe = analysis.space.describe
    return (
        [Column(describe(own), own.bit_count(), _problems_in(problems, own)) for own in found.columns],
        rows,
        more_rows,
    )


def _with_expanded_templates(analysis: Analysis, cells: int, wanted: Filter, rows: list[KeyRow]) -> list[KeyRow]:
    """Add the matches among the values of templates that have too many values for a row to list."""
    listed = {row.key.at for row in rows if all(entry.kind != "varies" for entry in row.entries)}
    scopes = [key.at for key in find_keys(analysis, wanted.key, cells)] if wanted.key else [KeyPath()]
    added: dict[KeyPath, KeyRow] = {}
    for hit in find(analysis, Query(wanted.text, ignore_case=True), cells, MAX_COLUMNS, keys=False):
        at, group = hit.key.at, hit.group
        is_listed = any(KeyPath(at.steps[: depth + 1]) in listed for depth in range(len(at.steps)))
        if not is_listed and any(map(at.starts_with, scopes)):
            entry = RowEntry(
                "varies" if group.example else "value", hit.cells, group.origins, group.value, group.example
            )
            added.setdefault(at, KeyRow(hit.key, [])).entries.append(entry)
    for row in added.values():
        others = without(row.key.cells, union(entry.cells for entry in row.entries))
        rest = [RowEntry("inner", others), RowEntry("absent", without(cells, row.key.cells))]
        row.entries += [entry for entry in rest if entry.cells]
    return [*(row for row in rows if row.key.at not in added), *added.values()]


def _cells_left(analysis: Analysis, axes: Mapping[str, Sequence[str]]) -> int:
    space = analysis.space
    cells = space.selected
    for axis, values in axes.items():
        # A value that an edit has just renamed or removed is ignored.
        if kept := space.where(axis, *values) & space.selected:
            cells &= kept
    return cells


def _problems_in(diagnostics: Sequence[Diagnostic], cells: int) -> list[Diagnostic]:
    """Return the cells' errors and then their warnings. One without a mask concerns every cell."""
    found = [one for one in diagnostics if one.severity in ("error", "warning") and (one.mask & cells or not one.mask)]
    return sorted(found, key=lambda one: one.severity != "error")


def _own_groups(row: KeyRow) -> list[tuple[RowEntry, int]]:
    entries = sorted(row.entries, key=lambda entry: (entry.kind == "absent", lowest(entry.cells)))
    return [(entry, entry.cells) for entry in entries]


def _row(analysis: Analysis, row: KeyRow, groups: list[tuple[RowEntry, int]], problems: list[Diagnostic]) -> MatrixRow:
    labels = _distinct(labels_of(row, (entry for entry, _ in groups), _LABEL_WIDTH))
    present = [entry for entry in labels if entry.kind != "absent"]
    colours = {entry: number for number, entry in enumerate(present)}
    wholes = {entry: _whole(row, entry) for entry in labels}
    invalid = {entry: _invalid_cells(entry, problems) for entry in labels}
    boxes = []
    for entry, cells in groups:
        own_problems = [problem for problem, own in invalid[entry] if own & cells]
        write, described = entry.write_in(cells), analysis.space.describe(cells)
        source, equal = origin(write) if write else None, analysis.space.describe(entry.cells)
        boxes.append(Box(described, equal, labels[entry], wholes[entry], colours.get(entry), source, own_problems))
    return MatrixRow(analysis.spelt(section_of(row)).brief(), name_of(row), row.key.title, boxes)


def _distinct(labels: dict[RowEntry, str]) -> dict[RowEntry, str]:
    """Number the labels that read alike although their values differ, as masked ones do."""
    counts = Counter(labels.values())
    seen: Counter[str] = Counter()
    distinct = {}
    for entry, label in labels.items():
        seen[label] += 1
        distinct[entry] = f"{label} ({seen[label]})" if counts[label] > 1 else label
    return distinct


def _whole(row: KeyRow, entry: RowEntry) -> str:
    if entry.value is None:
        return shorten(inner_text(row, entry) if entry.kind == "inner" else "", _TOOLTIP_LINES * _TOOLTIP_WIDTH)
    lines = [shorten(line.text, _TOOLTIP_WIDTH) for line in islice(emit.lines(entry.value), _TOOLTIP_LINES + 1)]
    if len(lines) > _TOOLTIP_LINES:
        lines[-1] = "…"
    if entry.example:
        lines.append(f"such as {shorten(emit.inline(entry.example), _TOOLTIP_WIDTH)}")
    return "\n".join(lines)


def _invalid_cells(entry: RowEntry, problems: list[Diagnostic]) -> list[tuple[Diagnostic, int]]:
    """Return the problems that lie in the text of the entry's value, each with the cells in which it does."""
    found = []
    for problem in problems:
        cells = union(own for write, own in entry.origins if _lies_in(problem.span, write, entry))
        if cells:
            found.append((problem, cells & problem.mask if problem.mask else cells))
    return found


def _lies_in(span: Span, write: Write, entry: RowEntry) -> bool:
    # The problems inside a map or list that other rows tell belong to those rows.
    places = [write.span] if entry.kind == "inner" else [write.span, write.node.span, write.value.span]
    return any(place.document is span.document and place.start <= span.start < place.end for place in places)
