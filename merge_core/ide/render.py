"""Many cells as YAML or JSON text: the same as the preview and the Python interface give for each, but far sooner."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from merge_core.base.cells import each
from merge_core.ide.preview import annotated, title
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, plain
from merge_core.model.stencil import Notation, Stencil
from merge_core.model.tree import Slot
from merge_core.workspace.reports import cell_heading, shown_path

_ALONE = -1  # the depth of a value that is a whole file, and has no key


class RenderOptions(NamedTuple):
    as_json: bool = False
    annotate: bool = False


def results(analysis: Analysis, cells: int, options: RenderOptions) -> Iterator[str]:
    """For each cell a YAML document, or a JSON object on one line."""
    stencil = _stencil(analysis, cells, options)
    sections = {name: stencil.of(analysis.tree.get(name)) for name in analysis.sections}
    if not options.as_json:
        for cell in each(cells):
            yield "".join([f"---\n# {title(analysis, cell)}\n", *(text(cell) for text in sections.values())])
        return
    path = shown_path(analysis.folder)
    absent = {name: _members({name: default}) for name, default in analysis.sections.items()}
    for cell in each(cells):
        members = [_members(cell_heading(analysis, cell, path))]
        members += [text(cell) or absent[name] for name, text in sections.items()]
        yield f"{{{', '.join(members)}}}"


def configs(analysis: Analysis, cells: int, options: RenderOptions) -> Iterator[str]:
    """Yield for each cell its main section alone, as the text of a file."""
    config = _stencil(analysis, cells, options).of(analysis.tree.get(analysis.main_section), _ALONE)
    for cell in each(cells):
        text = config(cell) or "{}"
        yield text if text.endswith("\n") else f"{text}\n"


def _stencil(analysis: Analysis, cells: int, options: RenderOptions) -> Stencil:
    notation: Notation = _Json() if options.as_json else _Yaml(analysis, options.annotate)
    return Stencil(notation, lambda cell: Projection(analysis, cell), cells)


def _members(fields: dict[str, object]) -> str:
    """A JSON object without its braces."""
    return json.dumps(fields)[1:-1]


class _Json:
    separator = ", "

    def whole(self, slot: Slot, value: Value, depth: int) -> str:
        return self._lead(slot, depth) + json.dumps(plain(value))

    def enclosing(self, slot: Slot, is_map: bool, depth: int) -> Callable[[str], str]:
        lead = self._lead(slot, depth)
        opening, closing = ("{", "}") if is_map else ("[", "]")
        return lambda members: f"{lead}{opening}{members}{closing}"

    def _lead(self, slot: Slot, depth: int) -> str:
        return "" if slot.name is None or depth == _ALONE else f"{json.dumps(slot.name)}: "


class _Yaml:
    separator = ""

    def __init__(self, analysis: Analysis, annotate: bool) -> None:
        self.analysis, self.annotate = analysis, annotate

    def whole(self, slot: Slot, value: Value, depth: int) -> str:
        lines = emit.lines(value, self._prefix(slot, depth), emit.indentation(depth + 1))
        return "".join(f"{annotated(self.analysis, line) if self.annotate else line.text}\n" for line in lines)

    def enclosing(self, slot: Slot, is_map: bool, depth: int) -> Callable[[str], str]:
        return partial(emit.enclose, self._prefix(slot, depth))

    def _prefix(self, slot: Slot, depth: int) -> str:
        return "" if depth == _ALONE else emit.member_prefix(slot.key or slot.name, depth)
