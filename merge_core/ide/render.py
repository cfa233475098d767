"""Many cells as YAML or JSON text: the same as the preview and the Python interface give for each, but far sooner."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from merge_core.base.cells import each, lowest, without
from merge_core.base.words import printable
from merge_core.ide.preview import annotated, title
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, plain
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import evaluate_by_group
from merge_core.syntax.nodes import string_of
from merge_core.workspace.reports import cell_heading, shown_path

_ALONE = -1  # the depth of a value that is a whole file, and has no key
_MAX_TEXTS = 32  # about how many of one template are written beforehand


# A text, or what makes it for a cell.
_Text = str | Callable[[int], str]


class RenderOptions(NamedTuple):
    as_json: bool = False
    annotate: bool = False


def results(analysis: Analysis, cells: int, options: RenderOptions, with_path: bool = False) -> Iterator[str]:
    """Yield for each cell a YAML document, or a JSON object on one line. `with_path` adds the folder to a title."""
    stencil = _Stencil(analysis, cells, options)
    sections = {name: stencil.of(slot) for name, slot in analysis.rendered_sections().items()}
    path = shown_path(analysis.folder)
    if not options.as_json:
        where = f" ({printable(path)})" if with_path else ""
        for cell in each(cells):
            yield "".join([f"---\n# {title(analysis, cell)}{where}\n", *(text(cell) for text in sections.values())])
        return
    absent = {name: _members({name: default}) for name, default in analysis.sections.items()}
    for cell in each(cells):
        members = [_members(cell_heading(analysis, cell, path))]
        members += [text(cell) or absent.get(name, "") for name, text in sections.items()]
        yield f"{{{', '.join(filter(None, members))}}}"


def configs(analysis: Analysis, cells: int, options: RenderOptions) -> Iterator[str]:
    """Yield for each cell its main section alone, as the text of a file."""
    config = _Stencil(analysis, cells, options).of(analysis.as_written.tree.get(analysis.main_section), _ALONE)
    for cell in each(cells):
        text = config(cell) or "{}"
        yield text if text.endswith("\n") else f"{text}\n"


def _members(fields: dict[str, object]) -> str:
    """Return a JSON object without its braces."""
    return json.dumps(fields)[1:-1]


class _Json:
    """Writes a slot as a member of its parent: whole, or as a function that encloses its members' joined texts."""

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
    """Does for YAML in block style what `_Json` does for JSON."""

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


class _Piece(NamedTuple):
    cells: int
    text: _Text


class _Pieces:
    """Pieces in the order of the text. Their masks are kept as bytes, where a cell's bit is found without a shift."""

    def __init__(self, pieces: list[_Piece], separator: str, as_bytes: Callable[[int], bytes]) -> None:
        self._separator = separator
        self._pieces: list[tuple[bytes, _Text]] = []
        # Neighbours with the same cells, such as the items that one layer adds, become one piece.
        for (cells, is_fixed), run in groupby(pieces, lambda piece: (piece.cells, isinstance(piece.text, str))):
            texts = [piece.text for piece in run]
            if is_fixed:
                texts = [separator.join(map(str, texts))]
            self._pieces += [(as_bytes(cells), text) for text in texts]

    def text(self, cell: int) -> str:
        index, bit = cell // 8, 1 << cell % 8
        return self._separator.join(
            [text if isinstance(text, str) else text(cell) for cells, text in self._pieces if cells[index] & bit]
        )


class _Stencil:
    """Gives the text of a slot in many cells.

    Cells share nearly all their text. So each piece is written once and keeps the mask of its cells, and a cell's text
    is the pieces that it is in, joined. tests/benchmarks/render.py shows what that saves over projecting each cell.
    """

    def __init__(self, analysis: Analysis, cells: int, options: RenderOptions) -> None:
        self.analysis = analysis
        self.notation = _Json() if options.as_json else _Yaml(analysis, options.annotate)
        self.cells = cells  # those that will be asked for
        self._bytes: dict[int, bytes] = {}

    def of(self, slot: Slot | None, depth: int = 0) -> Callable[[int], str]:
        """Return a function that gives the slot's text in a cell, which is empty where it has no value."""
        pieces = list(self._pieces(slot, self.cells & slot.cells, depth)) if slot else []
        return _Pieces(pieces, "", self._as_bytes).text

    def _as_bytes(self, cells: int) -> bytes:
        if cells not in self._bytes:
            self._bytes[cells] = cells.to_bytes(self.cells.bit_length() // 8 + 1, "little")
        return self._bytes[cells]

    def _pieces(self, slot: Slot, cells: int, depth: int) -> Iterator[_Piece]:
        """Yield pieces that split the cells among them. The slot must have a value in all of these."""
        if not cells:
            return
        projection = Projection(self.analysis, lowest(cells))
        value = projection.value(slot)
        if value and projection.alike(cells) == cells:
            yield _Piece(cells, self.notation.whole(slot, value, depth))
            return
        if maps := cells & slot.maps:
            yield self._map(slot, maps, depth)
        if lists := cells & slot.lists:
            items = [(item, lists & item.cells) for item in slot.items or ()]
            yield self._collection(slot, lists, items, False, depth)
        scalars = without(cells, maps | lists)
        for write in slot.writes:
            own = scalars & write.effective_cells
            yield from self._scalars(write, own, depth)
            scalars = without(scalars, own)

    def _whole(self, slot: Slot, cell: int, depth: int) -> str:
        value = Projection(self.analysis, cell).value(slot)
        assert value is not None
        return self.notation.whole(slot, value, depth)

    def _scalars(self, write: Write, cells: int, depth: int) -> Iterator[_Piece]:
        def text(projection: Projection) -> str:
            return self.notation.whole(write.slot, projection.scalar(write), depth)

        for fixed, alike in evaluate_by_group(partial(Projection, self.analysis), text, cells):
            # A template can give another text in nearly every cell. Those are not worth keeping.
            if alike.bit_count() * _MAX_TEXTS < cells.bit_count():
                yield _Piece(cells, lambda cell: text(Projection(self.analysis, cell)))
                return
            yield _Piece(alike, fixed)
            cells = without(cells, alike)

    def _map(self, slot: Slot, cells: int, depth: int) -> _Piece:
        # Keys that are no strings can fall together when they are written, so such a map is written whole. So is
        # one with a credential in a key.
        secrecy, keys = self.analysis.secrecy.masker, [child.key for child in slot.keyed() if child.key]
        if any(string_of(key) is None or (secrecy and secrecy.is_marked(key)) for key in keys):
            return _Piece(cells, lambda cell: self._whole(slot, cell, depth))
        return self._collection(slot, cells, _entries_in_order(slot, cells), True, depth)

    def _collection(self, slot: Slot, cells: int, members: list[tuple[Slot, int]], is_map: bool, depth: int) -> _Piece:
        pieces = [piece for member, own in members for piece in self._pieces(member, own, depth + 1)]
        inside = _Pieces(pieces, self.notation.separator, self._as_bytes)
        enclosed = self.notation.enclosing(slot, is_map, depth)

        def text(cell: int) -> str:
            if joined := inside.text(cell):
                return enclosed(joined)
            return self._whole(slot, cell, depth)

        return _Piece(cells, text)


def _entries_in_order(slot: Slot, cells: int) -> list[tuple[Slot, int]]:
    """Return a map's keys in one order for all cells. A key comes once for each write that fixes its position."""
    placed: list[tuple[int, Slot, int]] = []
    for child in slot.keyed():
        unplaced = cells & child.cells
        for write in reversed(child.writes):
            own = unplaced if write is child.writes[0] else unplaced & write.opens
            placed.append((write.order, child, own))
            unplaced = without(unplaced, own)
    placed.sort(key=lambda entry: entry[0])
    return [(child, own) for _, child, own in placed]
