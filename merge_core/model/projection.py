"""One cell's value, read off the tree of all cells.

This is where features get the values that they show. Credentials are masked in them, unless the user has asked to see
secrets. The real values, from `masked=False` and `literal`, are only for comparing and for edits.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from merge_core.base.cells import union
from merge_core.base.words import HIDDEN
from merge_core.model.analysis import Analysis
from merge_core.model.secrecy import Secrecy
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Binding, Scope, evaluate_by_group
from merge_core.secrets import search
from merge_core.syntax.nodes import Mapping, Node, Primitive, Refused, Scalar, Sequence, Timestamp, as_string, key_text


@dataclass(slots=True)
class Value:
    """A merged value that knows where each part of it comes from."""

    write: Write
    scalar: Primitive = None
    items: list[Value] | None = None
    entries: list[tuple[Node, Value]] | None = None
    tag: str = ""


class Projection(Scope):
    def __init__(self, analysis: Analysis, cell: int, *, masked: bool = True, interpolate: bool = True) -> None:
        super().__init__(analysis.variables, cell)
        self.secrecy = analysis.secrecy.masker if masked else None
        self.interpolate = interpolate
        self.has_masked_template = False

    def value(self, slot: Slot | None) -> Value | None:
        if slot is None or not self.has(slot.cells):
            return None
        writes = slot.writes
        write = writes[0] if len(writes) == 1 else next(write for write in writes if self.has(write.effective_cells))
        if write.kind == "list":
            return Value(write, items=[found for item in slot.items or () if (found := self.value(item))])
        if write.kind == "map":
            present = [(child, found) for child in slot.keyed() if (found := self.value(child))]
            present.sort(key=lambda pair: self._position(pair[0]))
            entries = [(_shown_key(child.key or found.write.node, self.secrecy), found) for child, found in present]
            return Value(write, entries=entries)
        return self.scalar(write)

    def scalar(self, write: Write) -> Value:
        """Return the value of a write that is neither a map nor a list, and that is effective in this cell."""
        if write.template is not None and self.interpolate:
            template = self.secrecy.template(write.value, write.template) if self.secrecy else write.template
            return Value(write, self.expand(template))
        return _as_written(write, write.value, self.secrecy)

    def expand(self, template: str) -> str:
        text = super().expand(template)
        if self.secrecy:
            text = search.masked(text)
            self.has_masked_template |= HIDDEN in text
        return text

    def binding(self, name: str) -> Binding | None:
        binding = super().binding(name)
        if binding and self.secrecy:
            return binding._replace(text=self.secrecy.template(binding.write.value, binding.text))
        return binding

    def _position(self, slot: Slot) -> int:
        if len(slot.writes) == 1:
            return slot.writes[0].order
        return next((write.order for write in reversed(slot.writes) if self.has(write.opens)), 0)


def written(analysis: Analysis, write: Write, node: Node | None = None) -> Value:
    """Return a write's value, or a node of it, as its author wrote it and as it may be shown."""
    return _as_written(write, node or write.value, analysis.secrecy.masker)


def holds_secret(analysis: Analysis, write: Write) -> bool:
    """Return whether the write's value has a credential in it, and so must not be offered or copied."""
    return analysis.secrecy.holds_secret(write.value)


def secret_writes(analysis: Analysis, slot: Slot | None, cells: int) -> dict[Write, int]:
    """Return the effective writes at and below a slot that hold a credential, each with the cells in which it does.

    The answer is the same whether or not the user has asked to see secrets.
    """
    found: dict[Write, int] = {}
    for inner in slot.walk() if slot else ():
        for write in inner.writes:
            remaining = write.effective_cells & inner.cells & cells
            in_key = write.key is not None and analysis.secrecy.is_marked(write.key)
            if remaining and (in_key or (write.kind not in ("map", "list") and holds_secret(analysis, write))):
                found[write] = remaining
                continue
            if write.template is not None and (
                own := _masked_when_expanded(analysis, write, write.template, remaining)
            ):
                found[write] = own
    return found


def _masked_when_expanded(analysis: Analysis, write: Write, template: str, cells: int) -> int:
    def is_masked(projection: Projection) -> bool:
        projection.secrecy = analysis.secrecy
        text = str(projection.scalar(write).scalar)
        return HIDDEN in text and text != Scope(analysis.variables, projection.cell).expand(template)

    return union(own for masked, own in evaluate_by_group(partial(Projection, analysis), is_masked, cells) if masked)


def cells_with_secrets(analysis: Analysis, cells: int) -> int:
    """Return those of the cells whose main section holds a credential, even if the user has asked to see secrets."""
    return union(secret_writes(analysis, analysis.tree.get(analysis.main_section), cells).values())


def expansions(analysis: Analysis, template: str, cells: int) -> Iterator[tuple[str, int]]:
    """Return lazily the texts of a template as they may be shown, each with its cells. A text can come again."""
    return evaluate_by_group(partial(Projection, analysis), lambda projection: projection.expand(template), cells)


def literal(write: Write, node: Node) -> Value:
    """Return a node as it is written, with its credentials. This is for comparing and for edits, not for showing."""
    return _as_written(write, node, None)


def _shown_key(key: Node, secrecy: Secrecy | None) -> Node:
    """Return a key without the credential that it may have swallowed, as in `{token:x}`."""
    return as_string(key, secrecy.text(key)) if secrecy and secrecy.is_marked(key) and isinstance(key, Scalar) else key


def _as_written(write: Write, node: Node, secrecy: Secrecy | None) -> Value:
    tag = node.tag if node.tag.startswith("!") else ""
    if isinstance(node, Scalar):
        if secrecy and secrecy.ranges(node):
            return Value(write, secrecy.text(node), tag=tag)
        return Value(write, node.text if isinstance(node.value, Refused) else node.value, tag=tag)
    if isinstance(node, Sequence):
        return Value(write, items=[_as_written(write, item, secrecy) for item in node.items], tag=tag)
    assert isinstance(node, Mapping)
    entries = [(_shown_key(key, secrecy), _as_written(write, inner, secrecy)) for key, inner in node.entries]
    return Value(write, entries=entries, tag=tag)


def plain(value: Value) -> object:
    """Return the value as JSON can hold it."""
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
