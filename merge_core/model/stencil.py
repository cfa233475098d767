"""The text of a slot in many cells, for printing them all.

Cells share nearly all their text. So each piece is written once and keeps the mask of its cells, and a cell's text is
the pieces that it is in, joined. tests/benchmarks/render.py shows what that saves over projecting each cell.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple, Protocol

from merge_core.base.cells import lowest, without
from merge_core.model.projection import Projection, Value
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import string_of

_MAX_TEXTS = 32  # about how many of one template are written beforehand


class Notation(Protocol):
    """How a slot is written as an entry or an item of its parent, at a depth of nesting."""

    separator: str

    def whole(self, slot: Slot, value: Value, depth: int) -> str: ...

    def enclosing(self, slot: Slot, is_map: bool, depth: int) -> Callable[[str], str]:
        """What makes a map or list that is not empty from the joined texts of its members."""


# A text, or what makes it for a cell.
Text = str | Callable[[int], str]


class _Piece(NamedTuple):
    cells: int
    text: Text


class _Pieces:
    """Pieces in the order of the text. Their masks are kept as bytes, where a cell's bit is found without a shift."""

    def __init__(self, pieces: list[_Piece], separator: str, as_bytes: Callable[[int], bytes]) -> None:
        self._separator = separator
        self._pieces: list[tuple[bytes, Text]] = []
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


class Stencil:
    def __init__(self, notation: Notation, project: Callable[[int], Projection], cells: int) -> None:
        self.notation, self.project = notation, project
        self.cells = cells  # those that will be asked for
        self._bytes: dict[int, bytes] = {}

    def of(self, slot: Slot | None, depth: int = 0) -> Callable[[int], str]:
        """What gives the slot's text in a cell: "" where it has no value."""
        pieces = list(self._pieces(slot, self.cells & slot.cells, depth)) if slot else []
        return _Pieces(pieces, "", self._as_bytes).text

    def _as_bytes(self, cells: int) -> bytes:
        if cells not in self._bytes:
            self._bytes[cells] = cells.to_bytes(self.cells.bit_length() // 8 + 1, "little")
        return self._bytes[cells]

    def _pieces(self, slot: Slot, cells: int, depth: int) -> Iterator[_Piece]:
        """One piece for each of the cells, in all of which the slot has a value."""
        if not cells:
            return
        projection = self.project(lowest(cells))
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

    def _whole(self, slot: Slot, projection: Projection, depth: int) -> str:
        value = projection.value(slot)
        assert value is not None
        return self.notation.whole(slot, value, depth)

    def _scalars(self, write: Write, cells: int, depth: int) -> Iterator[_Piece]:
        def text(projection: Projection) -> str:
            return self.notation.whole(write.slot, projection.scalar(write), depth)

        while cells:
            projection = self.project(lowest(cells))
            fixed = text(projection)
            alike = projection.alike(cells)
            # A template can give another text in nearly every cell. Those are not worth keeping.
            if alike.bit_count() * _MAX_TEXTS < cells.bit_count():
                yield _Piece(cells, lambda cell: text(self.project(cell)))
                return
            yield _Piece(alike, fixed)
            cells = without(cells, alike)

    def _map(self, slot: Slot, cells: int, depth: int) -> _Piece:
        # Keys that are no strings can fall together when they are written, so such a map is written whole. So is
        # one with a credential in a key.
        secrecy, keys = self.project(lowest(cells)).secrecy, [child.key for child in slot.keyed() if child.key]
        if any(string_of(key) is None or (secrecy and secrecy.is_marked(key)) for key in keys):
            return _Piece(cells, lambda cell: self._whole(slot, self.project(cell), depth))
        return self._collection(slot, cells, _entries_in_order(slot, cells), True, depth)

    def _collection(self, slot: Slot, cells: int, members: list[tuple[Slot, int]], is_map: bool, depth: int) -> _Piece:
        pieces = [piece for member, own in members for piece in self._pieces(member, own, depth + 1)]
        inside = _Pieces(pieces, self.notation.separator, self._as_bytes)
        enclosed = self.notation.enclosing(slot, is_map, depth)

        def text(cell: int) -> str:
            if joined := inside.text(cell):
                return enclosed(joined)
            return self._whole(slot, self.project(cell), depth)

        return _Piece(cells, text)


def _entries_in_order(slot: Slot, cells: int) -> list[tuple[Slot, int]]:
    """A map's keys in one order that serves all cells. A key comes once for each write that fixes its position."""
    placed: list[tuple[int, Slot, int]] = []
    for child in slot.keyed():
        unplaced = cells & child.cells
        for write in reversed(child.writes):
            own = unplaced if write is child.writes[0] else unplaced & write.opens
            placed.append((write.order, child, own))
            unplaced = without(unplaced, own)
    placed.sort(key=lambda entry: entry[0])
    return [(child, own) for _, child, own in placed]
