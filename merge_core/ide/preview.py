"""The merged result of one cell as YAML, with the origin of each line."""

from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import counted, printable
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection
from merge_core.model.tree import Write

_COMMENT_COLUMN = 42


class Preview(NamedTuple):
    text: str
    origins: list[Span | None]  # one for each line


def origin(write: Write) -> Span | None:
    """None for a default that stands in no file."""
    return None if write.verb == "default" and write.node.end == 0 else write.source


def title(analysis: Analysis, cell: int) -> str:
    return ": ".join(filter(None, [printable(analysis.name), analysis.space.name(cell)]))


def preview(analysis: Analysis, cell: int, *, annotate: bool, reveal: bool = False) -> Preview:
    rows: list[tuple[str, Span | None]] = [(f"# {title(analysis, cell)}", None)]
    if analysis.failed:
        errors = [found for found in analysis.diagnostics if found.severity == "error"] or analysis.diagnostics
        rows.append(
            (f"# {counted(len(errors), 'error')}: this is the best result so far, not one that can be built.", None)
        )
        rows += [(f"#   {printable(analysis.place(e.span))}: {printable(e.cause)}", e.span) for e in errors[:3]]
    projection = Projection(analysis, cell, reveal=reveal)
    notes: dict[Span | None, str] = {None: "the default"}
    for name in analysis.sections:
        value = projection.value(analysis.tree.get(name))
        for line in emit.lines(value, f"{name}:", "  ") if value else ():
            source, text = origin(line.write), line.text
            if annotate and line.leaf:
                if source is not None and source not in notes:
                    notes[source] = printable(analysis.place(source))
                text = f"{text:<{_COMMENT_COLUMN - 2}}  # {notes[source]}"
            rows.append((text, source))
    return Preview("".join(f"{text}\n" for text, _ in rows), [source for _, source in rows])
