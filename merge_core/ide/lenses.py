"""Code lenses: which cells a file has a part in, and where it stands in the merge."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import printable, shorten
from merge_core.model.analysis import Analysis
from merge_core.workspace.session import Session, cells_of_file

_MAX_IMAGES = 3


class Lens(NamedTuple):
    span: Span
    title: str
    analysis: Analysis


def code_lenses(session: Session, path: str) -> list[Lens]:
    readers = [analysis for analysis in session.readers(path) if analysis.sections]
    lenses = []
    for analysis in readers[:_MAX_IMAGES]:
        name = f"{printable(analysis.name)}: " if len(readers) > 1 else ""
        for span, cells, place in list(_of_layers(analysis, path)) or _of_include(analysis, path):
            parts = ["Preview", _cells_in_words(analysis, cells), place]
            lenses.append(Lens(span, name + " · ".join(filter(None, parts)), analysis))
    return lenses


def _of_layers(analysis: Analysis, path: str) -> Iterator[tuple[Span, int, str]]:
    layers = analysis.layers
    own = [index for index, layer in enumerate(layers) if layer.node.document.path == path]
    for index in own:
        layer = layers[index]
        span = layer.node.document.line(0) if index == own[0] else layer.node.span.first_line()
        place = f"layer {index + 1} of {len(layers)}"
        earlier = next((other for other in reversed(layers[:index]) if other.cells & layer.cells), None)
        if earlier and earlier.path != layer.path:
            place += f", after {printable(analysis.label(earlier.path))}"
        yield span, layer.cells, place


def _of_include(analysis: Analysis, path: str) -> Iterator[tuple[Span, int, str]]:
    first = next((write for write in analysis.writes_in(path) if write.via), None)
    if first:
        includer = printable(analysis.label(first.via[-1].document.path))
        place = f"included at {shorten(analysis.key_path(first.slot))} by {includer}"
        yield analysis.documents[path].document.line(0), cells_of_file(analysis, path), place


def _cells_in_words(analysis: Analysis, cells: int) -> str:
    space = analysis.space
    cells &= space.selected
    total = space.selected.bit_count()
    if not cells:
        return "no cell"
    if total == 1:
        return ""
    if cells == space.selected:
        return f"all {total:,} cells"
    words = space.describe(cells)
    count = f"{cells.bit_count():,} of {total:,} cells"
    return words if words.startswith(count) else f"{words} ({count})"
