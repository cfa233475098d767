"""One cell's value, read off the tree of all cells."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from merge_core.base.cells import lowest, without
from merge_core.base.words import HIDDEN
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Scope
from merge_core.syntax.nodes import Mapping, Node, Primitive, Refused, Scalar, Sequence, Timestamp, key_text


@dataclass(slots=True)
class Value:
    """A merged value that knows where each part of it comes from."""

    write: Write
    scalar: Primitive = None
    items: list[Value] | None = None
    entries: list[tuple[Node, Value]] | None = None
    tag: str = ""


class Projection(Scope):
    def __init__(self, analysis: Analysis, cell: int, *, reveal: bool = False, interpolate: bool = True) -> None:
        super().__init__(analysis.variables, cell)
        self.reveal = reveal
        self.interpolate = interpolate

    def value(self, slot: Slot | None) -> Value | None:
        if slot is None or not self.has(slot.cells):
            return None
        writes = slot.writes
        write = writes[0] if len(writes) == 1 else next(write for write in writes if self.has(write.survives))
        if write.secret and not self.reveal:
            return Value(write, HIDDEN)
        if write.kind == "list":
            return Value(write, items=[found for item in slot.items or () if (found := self.value(item))])
        if write.kind == "map":
            present = [(child, found) for child in slot.keyed() if (found := self.value(child))]
            present.sort(key=lambda pair: self._position(pair[0]))
            return Value(write, entries=[(child.key or found.write.node, found) for child, found in present])
        if write.template is not None and self.interpolate:
            return Value(write, self.expand(write.template))
        return literal(write, write.value)

    def _position(self, slot: Slot) -> int:
        if len(slot.writes) == 1:
            return slot.writes[0].order
        return next((write.order for write in reversed(slot.writes) if self.has(write.opens)), 0)


def literal(write: Write, node: Node) -> Value:
    """A node as it is written."""
    tag = node.tag if node.tag.startswith("!") else ""
    if isinstance(node, Sequence):
        return Value(write, items=[literal(write, item) for item in node.items], tag=tag)
    if isinstance(node, Mapping):
        return Value(write, entries=[(key, literal(write, value)) for key, value in node.entries], tag=tag)
    assert isinstance(node, Scalar)
    return Value(write, node.text if isinstance(node.value, Refused) else node.value, tag=tag)


def variants(
    analysis: Analysis, slot: Slot, cells: int, first: int | None = None, *, reveal: bool = False
) -> Iterator[tuple[Value, int]]:
    """A slot's values with the cells that get each, lazily. A value can come again, for other cells."""
    cells &= slot.cells
    while cells:
        cell = first if first is not None and cells >> first & 1 else lowest(cells)
        projection = Projection(analysis, cell, reveal=reveal)
        value = projection.value(slot)
        assert value is not None
        alike = projection.alike(cells)
        yield value, alike
        cells = without(cells, alike)


def plain(value: Value) -> object:
    """The value as JSON can hold it."""
    result: object = value.scalar
    if value.items is not None:
        result = [plain(item) for item in value.items]
    elif value.entries is not None:
        result = {key_text(key): plain(inner) for key, inner in value.entries}
    elif isinstance(result, Timestamp):
        result = result.text
    elif isinstance(result, float) and not math.isfinite(result):
        result = None
    return {value.tag: result} if value.tag else result
