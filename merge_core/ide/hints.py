"""Inlay hints and code lenses: what becomes of a file's values, and where the file stands in the merge."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import counted, printable, shorten
from merge_core.ide import explain
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Write
from merge_core.model.variables import references
from merge_core.syntax.nodes import Scalar
from merge_core.workspace.session import Session, cells_of_file

_MOST_VALUES = 3


class Hint(NamedTuple):
    offset: int
    label: str
    target: Span | None = None


class Lens(NamedTuple):
    span: Span
    title: str
    analysis: Analysis
    cells: int


def inlay_hints(session: Session, path: str, start: int, end: int) -> list[Hint]:
    hints: dict[int, Hint] = {}
    # In a file that several images share, one of them speaks; hover has the rest.
    readers = sorted(session.readers(path), key=lambda analysis: analysis.root not in session.chosen)
    for analysis in readers[:1]:
        chosen = session.chosen_cell(analysis)
        for write in analysis.writes_by_path.get(path, ()):
            if not (write.fates or write.template) or not write.cells:
                continue
            # A fragment that the chosen cell doesn't use still gets hints, for its own cells.
            cell = chosen if chosen is not None and write.cells >> chosen & 1 else None
            span = write.value.span if write.value.document.path == path else write.span
            if span.start <= end and start <= span.end:
                for hint in (*_values(analysis, write, cell, path), *_fate(analysis, write, cell, path)):
                    known = hints.setdefault(hint.offset, hint)
                    if known is not hint and hint.target and not known.target:
                        hints[hint.offset] = hint._replace(label=f"{known.label}  {hint.label}")
    return sorted(hints.values(), key=lambda hint: hint.offset)


def _values(analysis: Analysis, write: Write, cell: int | None, path: str) -> Iterator[Hint]:
    node = write.value
    if write.template is None or not isinstance(node, Scalar) or node.document.path != path or node.origin:
        return
    for reference in references(node):
        cells = (write.cells if cell is None else 1 << cell) & analysis.variables.defined(reference.name)
        found = list(islice(analysis.variables.expand(f"${{{reference.name}}}", cells), _MOST_VALUES + 1))
        texts = list(dict.fromkeys(shorten(text, 24) or '""' for text, _ in found))
        if texts and reference.closed:
            yield Hint(
                reference.span.end, f"= {' | '.join(texts[:_MOST_VALUES])}{' | …' * (len(found) > _MOST_VALUES)}"
            )


def _fate(analysis: Analysis, write: Write, cell: int | None, path: str) -> Iterator[Hint]:
    # What is lost along with its parent is said there.
    above = [w for w in write.slot.parent.writes if w.layer is write.layer] if write.slot.parent else []
    inherited = {id(culprit) for parent in above if parent.span.path == path for culprit, _ in parent.fates}
    fates = [
        f for f in explain.fates(write) if id(f.culprit) not in inherited and (cell is None or f.cells >> cell & 1)
    ]
    if not fates or write.span.path != path:
        return
    cells = 0
    for fate in fates:
        cells |= fate.cells
    verbs = " or ".join(dict.fromkeys(fate.verb for fate in fates))
    culprits = list(dict.fromkeys(printable(analysis.label(fate.culprit.span.path)) for fate in fates))
    where = analysis.space.describe(cells)
    if cell is None and where and (verbs != "overridden" or len(culprits) > 1 or culprits == [analysis.label(path)]):
        label = f"{verbs} in {shorten(where)}"
    else:
        label = f"{verbs} by {culprits[0]}"
    node = write.node
    short = node.document.path == path and node.span.first_line() == node.span and node.kind == "scalar"
    anchor = node.span if short else write.span
    line = anchor.document.line_at(anchor.start)
    yield Hint(anchor.end if node.in_flow else line.start + len(line.text.rstrip()), label, fates[0].culprit.span)


def code_lenses(session: Session, path: str) -> list[Lens]:
    lenses = []
    readers = [analysis for analysis in session.readers(path) if analysis.sections]
    for analysis in readers[:3]:
        own = [(index, layer) for index, layer in enumerate(analysis.layers) if layer.node.document.path == path]
        name = f"{printable(analysis.name)}: " * (len(readers) > 1)
        for count, (index, layer) in enumerate(own):
            span = layer.node.span.first_line() if count else layer.node.document.line(0)
            earlier = next((other for other in reversed(analysis.layers[:index]) if other.cells & layer.cells), None)
            place = f"layer {index + 1} of {len(analysis.layers)}"
            place += (
                f", after {printable(analysis.label(earlier.path))}" if earlier and earlier.path != layer.path else ""
            )
            lenses.append(Lens(span, name + _title(analysis, layer.cells, place), analysis, layer.cells))
        included = [write for write in analysis.writes_by_path.get(path, ()) if write.via]
        if included and not own:
            cells, first = cells_of_file(analysis, path), included[0]
            includer = printable(analysis.label(first.via[-1].document.path))
            place = f"included at {shorten(analysis.key_path(first.slot))} by {includer}"
            lenses.append(
                Lens(analysis.documents[path].document.line(0), name + _title(analysis, cells, place), analysis, cells)
            )
    return lenses


def _title(analysis: Analysis, cells: int, place: str) -> str:
    space = analysis.space
    if not space.axes:
        return f"Preview · {place}"
    count = counted(space.selected.bit_count(), "cell")
    words = f"all {count}" if cells == space.selected else space.describe(cells)
    if cells and cells != space.selected and "cells" not in words:
        words += f" ({cells.bit_count():,} of {count})"
    return f"Preview · {words} · {place}"
