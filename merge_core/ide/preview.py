"""The merged result of one cell as YAML, with the origin of each line."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import counted, printable
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection
from merge_core.model.tree import Slot, Write
from merge_core.query.provenance import origin

_COMMENT_COLUMN = 42
_NARROW_COMMENT_COLUMN = 32
_NARROW_WIDTH = 50  # So many characters fit into half of a laptop's editor area.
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

    def line_for(self, analysis: Analysis, path: str, line: int) -> int | None:
        """Return the line that shows the key at or above a file's line. For a key that the cell lacks, its parent's."""
        first_lines: dict[Slot, int] = {}
        for number, row in enumerate(self.rows):
            slot = row.write.slot if row.write else None
            while slot is not None and slot not in first_lines:
                first_lines[slot] = number
                slot = slot.parent
        places = [(span, write) for write in analysis.writes_in(path) for span in (write.span, write.source)]
        above = [(span.line, write) for span, write in places if span.path == path and span.line <= line + 1]
        # Of several writes on one line, the innermost of those that are shown is preferred.
        nearest = max(above, key=lambda place: (place[0], place[1].slot in first_lines, place[1].order), default=None)
        slot = nearest[1].slot if nearest else None
        while slot is not None and slot not in first_lines:
            slot = slot.parent
        return None if slot is None or slot.parent is None else first_lines[slot]


def preview(analysis: Analysis, cell: int, *, annotate: bool, is_narrow: bool = False) -> Preview:
    """Write a cell as YAML. For a narrow pane, an origin names its file only if the one above it is in another."""
    rows = list(_heading(analysis, cell))
    projection = Projection(analysis, cell)
    for name in analysis.sections:
        value = projection.value(analysis.tree.get(name))
        if value is None:
            continue
        previous = None
        for line in emit.lines(value, f"{name}:", "  "):
            text, source = line.text, origin(line.write)
            if annotate and line.leaf:
                text = _narrowly_annotated(analysis, line, previous) if is_narrow else annotated(analysis, line)
                previous = source
            rows.append(Row(text, source, line.write))
    return Preview(rows)


def annotated(analysis: Analysis, line: emit.Line) -> str:
    """Return the line with its value's origin as a comment."""
    if not line.leaf:
        return line.text
    return f"{line.text:<{_COMMENT_COLUMN - 2}}  # {_origin_in_words(analysis, line)}"


def _narrowly_annotated(analysis: Analysis, line: emit.Line, previous: Span | None) -> str:
    source = origin(line.write)
    is_same_file = source and previous and source.path == previous.path
    comment = f"  # line {source.line}" if source and is_same_file else f"  # {_origin_in_words(analysis, line)}"
    return line.text.ljust(min(_NARROW_COMMENT_COLUMN, _NARROW_WIDTH - len(comment))) + comment


def _origin_in_words(analysis: Analysis, line: emit.Line) -> str:
    source = origin(line.write)
    return printable(analysis.place(source)) if source else "the default"


def title(analysis: Analysis, cell: int) -> str:
    name, note = analysis.space.name(cell), analysis.cell_note(cell)
    return ": ".join(filter(None, [printable(analysis.name), f"{name} ({note})" if note else name]))


def _heading(analysis: Analysis, cell: int) -> Iterator[Row]:
    yield Row(f"# {title(analysis, cell)}")
    if analysis.inheritance and analysis.inheritance.cells >> cell & 1:
        yield Row("# The effective config: base configs and package lists are merged in.")
        for path, cells in analysis.inheritance.unread.items():
            if cells >> cell & 1:
                yield Row(f"# It is incomplete, as {printable(analysis.label(path))} could not be read in full.")
    if not analysis.failed_cells >> cell & 1:
        return
    errors = [found for found in analysis.diagnostics if found.severity == "error"] or analysis.diagnostics
    yield Row(f"# {counted(len(errors), 'error')}: this is the best result so far, not one that can be built.")
    for error in errors[:_MAX_ERRORS]:
        yield Row(f"#   {printable(analysis.place(error.span))}: {printable(error.cause)}", error.span)
