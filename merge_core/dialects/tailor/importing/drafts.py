"""The YAML of a file that is yet to be written."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from merge_core.dialects.tailor.format.scalars import FLAVOUR
from merge_core.dialects.tailor.importing.content import Comment, Content
from merge_core.editing import strings
from merge_core.editing.pieces import flow_text
from merge_core.model import emit
from merge_core.syntax.nodes import Node, Scalar

T = TypeVar("T", bound=Hashable)

_EMPTY = {"list": "[]", "map": "{}"}


@dataclass(eq=False)
class Draft:
    """A map, a list, or else a leaf."""

    key: str = ""  # as it is written
    yaml: str = ""  # of a leaf, on one line
    block_text: str = ""  # of a string that is better written under a `|`
    entries: dict[Hashable, Draft] = field(default_factory=dict)
    items: list[Draft] = field(default_factory=list)
    sources: list[Content] = field(default_factory=list)  # what it stands for in the plain files
    is_layer: bool = False
    comments: list[Comment] = field(default_factory=list)

    @property
    def parts(self) -> list[Draft]:
        return self.items or list(self.entries.values())

    def walk(self) -> Iterator[Draft]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def put(self, name: str, inner: Draft) -> Draft:
        inner.key = strings.spelt(name)
        self.entries[name] = inner
        return self


def of_data(data: object) -> Draft:
    """For what comes from no file."""
    draft = Draft()
    if isinstance(data, dict):
        for name, inner in data.items():
            draft.put(name, of_data(inner))
    elif isinstance(data, list):
        draft.items = [of_data(item) for item in data]
    else:
        draft.yaml = strings.spelt(str(data))
    return draft


def of_content(model: Content, sources: Sequence[Content]) -> Draft:
    """The value, spelt as in the model. The sources are equal to it, and bring their comments."""
    draft = Draft(key=spelt_key(model.key) if model.key else "", sources=list(sources))
    for key, inner in model.entries.items():
        draft.entries[key] = of_content(inner, [source.entries[key] for source in sources])
    twins = [in_order_of(model.items, source.items) for source in sources]
    for index, item in enumerate(model.items):
        draft.items.append(of_content(item, [own[index] for own in twins]))
    if model.kind == "leaf":
        draft.yaml = spelt(model.node, model.template)
        if model.template and _fits_a_block(model.template):
            draft.block_text = model.template
    return draft


def in_order_of(models: Sequence[Content], items: Sequence[Content]) -> list[Content]:
    """Equal lists whose order is free may have their items in another order."""
    by_identity: dict[Hashable, list[Content]] = {}
    for item in reversed(items):
        by_identity.setdefault(item.identity, []).append(item)
    return [by_identity[model.identity].pop() for model in models]


def spelt(node: Node, template: str | None = None) -> str:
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


def spelt_key(key: Node) -> str:
    if isinstance(key, Scalar) and key.style:
        return emit.scalar(key.value)
    return spelt(key) or "null"


def _fits_a_block(text: str) -> bool:
    return "\n" in text and not text.isspace() and text.replace("\n", "").replace("\t", "").isprintable()


def merged_order(orders: Iterable[Iterable[T]]) -> list[T]:
    """One order for the things of several lists: what is new comes after the thing that it follows in its own."""
    merged: list[T] = []
    for order in orders:
        known = set(merged)
        arrivals: dict[T | None, list[T]] = {}  # by the known thing that they follow
        previous = None
        for thing in dict.fromkeys(order):
            if thing in known:
                previous = thing
            else:
                arrivals.setdefault(previous, []).append(thing)
        following = [one for thing in merged for one in (thing, *arrivals.get(thing, []))]
        merged = [*arrivals.get(None, []), *following]
    return merged
