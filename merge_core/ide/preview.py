"""The merged result of one cell as YAML, with the origin of each line."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import counted, printable
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection
from merge_core.model.tree import Write
from merge_core.query.provenance import origin

_COMMENT_COLUMN = 42
_MAX_ERRORS = 3


class Row(NamedTuple):
    text: str
    origin: Span | None = None
    write: Write | None = None  # A comment has none.


class Preview(NamedTuple):
    rows: list[Row]

    @property
    def text(self) -> str:
        return "".join(f"{row.text}\n" for row in self.rows)

    def row(self, line: int) -> Row:
        return self.rows[line] if 0 <= line < len(self.rows) else Row("")


def preview(analysis: Analysis, cell: int, *, annotate: bool) -> Preview:
    rows = list(_heading(analysis, cell))
    projection = Projection(analysis, cell)
    for name in analysis.sections:
        value = projection.value(analysis.tree.get(name))
        if value is None:
            continue
        for line in emit.lines(value, f"{name}:", "  "):
            rows.append(Row(annotated(analysis, line) if annotate else line.text, origin(line.write), line.write))
    return Preview(rows)


def annotated(analysis: Analysis, line: emit.Line) -> str:
    """Return the line with its value's origin as a comment."""
    if not line.leaf:
        return line.text
    source = origin(line.write)
    note = printable(analysis.place(source)) if source else "the default"
    return f"{line.text:<{_COMMENT_COLUMN - 2}}  # {note}"


def title(analysis: Analysis, cell: int) -> str:
    return ": ".join(filter(None, [printable(analysis.name), analysis.space.name(cell)]))


def _heading(analysis: Analysis, cell: int) -> Iterator[Row]:
    yield Row(f"# {title(analysis, cell)}")
    if analysis.inheritance and analysis.inheritance.cells >> cell & 1:
        yield Row("# The effective config: base configs and package lists are merged in.")
        for path, cells in analysis.inheritance.unread.items():
            if cells >> cell & 1:
                yield Row(f"# It is incomplete, as {printable(analysis.label(path))} could not be read in full.")
    if not analysis.failed:
        return
    errors = [found for found in analysis.diagnostics if found.severity == "error"] or analysis.diagnostics
    yield Row(f"# {counted(len(errors), 'error')}: this is the best result so far, not one that can be built.")
    for error in errors[:_MAX_ERRORS]:
        yield Row(f"#   {printable(analysis.place(error.span))}: {printable(error.cause)}", error.span)
