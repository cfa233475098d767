"""Code lenses: which cells a file has a part in, and where it stands in the merge."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.base.words import counted, printable, shorten
from merge_core.model.analysis import Analysis, relative_label
from merge_core.workspace.session import Session, cells_of_file

_MAX_IMAGES = 3


class Lens(NamedTuple):
    span: Span
    title: str
    analysis: Analysis


def code_lenses(session: Session, path: str) -> list[Lens]:
    readers = [analysis for analysis in session.readers(path, preliminary=True) if analysis.sections]
    heirs = [analysis for analysis in readers if path not in analysis.as_written.documents]
    readers = [analysis for analysis in readers if path in analysis.as_written.documents]
    lenses = []
    for analysis in readers[:_MAX_IMAGES]:
        name = f"{printable(analysis.name)}: " if len(readers) > 1 else ""
        for span, cells, place in list(_of_layers(analysis, path)) or _of_include(analysis, path):
            parts = ["Preview", _cells_in_words(analysis, cells), place]
            lenses.append(Lens(span, name + " · ".join(filter(None, parts)), analysis))
    return [*lenses, *_of_heirs(heirs, path)]


def _of_heirs(heirs: list[Analysis], path: str) -> Iterator[Lens]:
    """Name those that build on a base config or a package list. The first lens counts them all."""
    namesakes = Counter(heir.name for heir in heirs)
    for index, heir in enumerate(heirs[:_MAX_IMAGES]):
        name = heir.name if namesakes[heir.name] == 1 else relative_label(heir.root.path, os.path.dirname(path))
        title = " · ".join(filter(None, [printable(name), _cells_in_words(heir, cells_of_file(heir, path))]))
        if index == 0:
            title = f"{len(heirs):,} {'builds' if len(heirs) == 1 else 'build'} on this file: {title}"
        elif index == _MAX_IMAGES - 1 and len(heirs) > _MAX_IMAGES:
            title += f", and {len(heirs) - _MAX_IMAGES:,} more"
        yield Lens(heir.documents[path].document.line(0), title, heir)


def _of_layers(analysis: Analysis, path: str) -> Iterator[tuple[Span, int, str]]:
    layers = analysis.layers
    own = [index for index, layer in enumerate(layers) if layer.node.document.path == path]
    for index in own:
        layer = layers[index]
        span = layer.node.document.line(0) if index == own[0] else layer.node.span.first_line()
        place = f"layer {index + 1} of {len(layers)}" if len(layers) > 1 else ""
        earlier = next((other for other in reversed(layers[:index]) if other.cells & layer.cells), None)
        if earlier and earlier.path != layer.path:
            place += f", after {printable(analysis.label(earlier.path))}"
        inherited = analysis.inheritance.layers if analysis.inheritance else ()
        if index == 0 and (files := {other.path for other in inherited}):
            place += f", over {counted(len(files), 'inherited file')}"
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
