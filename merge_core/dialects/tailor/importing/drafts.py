"""The YAML of a file that is yet to be written."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from merge_core.dialects.tailor.format.scalars import FLAVOUR
from merge_core.dialects.tailor.importing.values import Comment, ConfigValue
from merge_core.editing import strings
from merge_core.editing.pieces import flow_text
from merge_core.model import emit
from merge_core.syntax.nodes import Node, Scalar

T = TypeVar("T", bound=Hashable)

_EMPTY = {"list": "[]", "map": "{}"}


@dataclass(eq=False)
class DraftNode:
    """A map, a list, or else a leaf."""

    key: str = ""  # as it is written
    yaml: str = ""  # of a leaf, on one line
    block_text: str = ""  # of a string that is better written under a `|`
    entries: dict[Hashable, DraftNode] = field(default_factory=dict)
    items: list[DraftNode] = field(default_factory=list)
    sources: list[ConfigValue] = field(default_factory=list)  # what it stands for in the plain files
    is_layer: bool = False
    comments: list[Comment] = field(default_factory=list)

    @property
    def children(self) -> list[DraftNode]:
        return self.items or list(self.entries.values())

    def walk(self) -> Iterator[DraftNode]:
        yield self
        for child in self.children:
            yield from child.walk()

    def put(self, name: str, inner: DraftNode) -> DraftNode:
        inner.key = strings.spelt(name)
        self.entries[name] = inner
        return self


def from_data(data: object) -> DraftNode:
    """For what comes from no file."""
    draft = DraftNode()
    if isinstance(data, dict):
        for name, inner in data.items():
            draft.put(name, from_data(inner))
    elif isinstance(data, list):
        draft.items = [from_data(item) for item in data]
    else:
        draft.yaml = strings.spelt(str(data))
    return draft


def from_value(example: ConfigValue, sources: Sequence[ConfigValue]) -> DraftNode:
    """The value, spelt as in the model. The sources are equal to it, and bring their comments."""
    draft = DraftNode(key=key_source(example.key) if example.key else "", sources=list(sources))
    for key, inner in example.entries.items():
        draft.entries[key] = from_value(inner, [source.entries[key] for source in sources])
    aligned = [align_items(example.items, source.items) for source in sources]
    for index, item in enumerate(example.items):
        draft.items.append(from_value(item, [own[index] for own in aligned]))
    if example.kind == "leaf":
        draft.yaml = leaf_source(example.node, example.template)
        if example.template and _fits_a_block(example.template):
            draft.block_text = example.template
    return draft


def align_items(examples: Sequence[ConfigValue], items: Sequence[ConfigValue]) -> list[ConfigValue]:
    """Equal lists whose order is free may have their items in another order."""
    by_identity: dict[Hashable, list[ConfigValue]] = {}
    for item in reversed(items):
        by_identity.setdefault(item.identity, []).append(item)
    return [by_identity[example.identity].pop() for example in examples]


def leaf_source(node: Node, template: str | None = None) -> str:
    """A leaf as its author spelt it if tailor reads that alike, so that `0644` stays plain but `3.10` gets quotes."""
    if not isinstance(node, Scalar):
        return flow_text(node) if node.size > 1 else _EMPTY[node.kind]
    value = node.value if template is None else template
    if node.style in strings.QUOTES and isinstance(value, str):
        return strings.spelt(value, quote=node.style)
    read = FLAVOUR.typed(node.text, True, "")
    # Only inside brackets can `-` or `a:` be plain text.
    is_safe = node.text.isprintable() and node.text not in ("-", "?") and not node.text.endswith(":")
    if is_safe and not node.style and (type(read), read) == (type(value), value):
        return node.text
    return emit.scalar(value)


def key_source(key: Node) -> str:
    if isinstance(key, Scalar) and key.style:
        return emit.scalar(key.value)
    return leaf_source(key) or "null"


def _fits_a_block(text: str) -> bool:
    return "\n" in text and not text.isspace() and text.replace("\n", "").replace("\t", "").isprintable()


def merge_orders(orders: Iterable[Iterable[T]]) -> list[T]:
    """One order for the things of several lists: what is new comes after the thing that it follows in its own."""
    merged: list[T] = []
    for order in orders:
        known = set(merged)
        insertions: dict[T | None, list[T]] = {}  # by the known thing that they follow
        previous = None
        for element in dict.fromkeys(order):
            if element in known:
                previous = element
            else:
                insertions.setdefault(previous, []).append(element)
        following = [one for element in merged for one in (element, *insertions.get(element, []))]
        merged = [*insertions.get(None, []), *following]
    return merged
