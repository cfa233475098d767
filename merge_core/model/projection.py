"""One cell's value, read off the tree of all cells.

This is where features get the values that they show. Unless they are told to reveal them, all functions here but
`literal` mask credentials.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from merge_core.base.cells import lowest, without
from merge_core.base.words import HIDDEN
from merge_core.model.analysis import Analysis
from merge_core.model.secrecy import Secrecy
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Binding, Scope
from merge_core.secrets.search import masked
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
        self.secrecy = None if reveal else analysis.secrecy
        self.interpolate = interpolate

    def value(self, slot: Slot | None) -> Value | None:
        if slot is None or not self.has(slot.cells):
            return None
        writes = slot.writes
        write = writes[0] if len(writes) == 1 else next(write for write in writes if self.has(write.survives))
        if write.kind == "list":
            return Value(write, items=[found for item in slot.items or () if (found := self.value(item))])
        if write.kind == "map":
            present = [(child, found) for child in slot.keyed() if (found := self.value(child))]
            present.sort(key=lambda pair: self._position(pair[0]))
            return Value(write, entries=[(child.key or found.write.node, found) for child, found in present])
        return self.scalar(write)

    def scalar(self, write: Write) -> Value:
        """The value of a write that is neither a map nor a list, and that survives in this cell."""
        if write.template is not None and self.interpolate:
            is_secret = self.secrecy is not None and self.secrecy.is_marked(write.value)
            return Value(write, HIDDEN if is_secret else self.expand(write.template))
        return _as_written(write, write.value, self.secrecy)

    def expand(self, template: str) -> str:
        text = super().expand(template)
        return masked(text) if self.secrecy else text

    def binding(self, name: str) -> Binding | None:
        binding = super().binding(name)
        if binding and self.secrecy and self.secrecy.is_marked(binding.write.value):
            return binding._replace(text=HIDDEN)
        return binding

    def _position(self, slot: Slot) -> int:
        if len(slot.writes) == 1:
            return slot.writes[0].order
        return next((write.order for write in reversed(slot.writes) if self.has(write.opens)), 0)


def result_of(analysis: Analysis, cell: int, *, reveal: bool = False) -> Projection:
    """A cell as `render` and the preview show it."""
    return Projection(analysis, cell, reveal=reveal or not analysis.secrecy.masks_result)


def written(analysis: Analysis, write: Write, node: Node | None = None, *, reveal: bool = False) -> Value:
    """A write's value, or a node of it, as its author wrote it and as it may be shown."""
    return _as_written(write, node or write.value, None if reveal else analysis.secrecy)


def holds_secret(analysis: Analysis, write: Write) -> bool:
    """Whether the write's value has a credential in it, and so must not be offered or copied."""
    return analysis.secrecy.holds_secret(write.value)


def expansions(
    analysis: Analysis, template: str, cells: int, first: int | None = None, *, reveal: bool = False
) -> Iterator[tuple[str, int]]:
    """The texts that a template gives, as they may be shown, each with its cells. A text can come again."""
    while cells:
        projection = Projection(analysis, _next_cell(cells, first), reveal=reveal)
        text = projection.expand(template)
        alike = projection.alike(cells)
        yield text, alike
        cells = without(cells, alike)


def _next_cell(cells: int, first: int | None) -> int:
    return first if first is not None and cells >> first & 1 else lowest(cells)


def literal(write: Write, node: Node) -> Value:
    """A node as it is written, with its credentials. This is for comparing and for edits, not for showing."""
    return _as_written(write, node, None)


def _as_written(write: Write, node: Node, secrecy: Secrecy | None) -> Value:
    tag = node.tag if node.tag.startswith("!") else ""
    if isinstance(node, Sequence):
        return Value(write, items=[_as_written(write, item, secrecy) for item in node.items], tag=tag)
    if isinstance(node, Mapping):
        return Value(write, entries=[(key, _as_written(write, inner, secrecy)) for key, inner in node.entries], tag=tag)
    assert isinstance(node, Scalar)
    if secrecy and secrecy.ranges(node):
        return Value(write, secrecy.text(node), tag=tag)
    return Value(write, node.text if isinstance(node.value, Refused) else node.value, tag=tag)


def variants(
    analysis: Analysis, slot: Slot, cells: int, first: int | None = None, *, reveal: bool = False
) -> Iterator[tuple[Value, int]]:
    """A slot's values with the cells that get each, lazily. A value can come again, for other cells."""
    cells &= slot.cells
    while cells:
        projection = Projection(analysis, _next_cell(cells, first), reveal=reveal)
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
