"""The YAML trees of the files that an import will write."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from merge_core.dialects.tailor.format.reading import PARSER_OPTIONS
from merge_core.dialects.tailor.importing.values import SourceValue, value_of
from merge_core.editing import strings
from merge_core.editing.snippets import flow_text
from merge_core.model import emit
from merge_core.syntax.nodes import Node, Scalar

T = TypeVar("T", bound=Hashable)

_EMPTY = {"list": "[]", "map": "{}"}


@dataclass(eq=False)
class DraftNode:
    """A map, a list or a leaf in a file of the new image."""

    key: str = ""  # the YAML text of its key
    yaml: str = ""  # the YAML text of a leaf, on one line
    block_text: str = ""  # a string that is written as a literal block scalar instead
    folded: Sequence[str] = ()  # the lines of a folded block scalar that is written instead
    entries: dict[Hashable, DraftNode] = field(default_factory=dict)
    items: list[DraftNode] = field(default_factory=list)
    sources: list[SourceValue] = field(default_factory=list)  # the values of the source files that it renders to
    is_layer: bool = False
    comments: list[emit.Comment] = field(default_factory=list)

    @property
    def children(self) -> list[DraftNode]:
        return self.items or list(self.entries.values())

    def walk(self) -> Iterator[DraftNode]:
        yield self
        for child in self.children:
            yield from child.walk()

    def put(self, name: str, inner: DraftNode) -> DraftNode:
        inner.key = strings.format_scalar(name)
        self.entries[name] = inner
        return self


def file_text(root: DraftNode) -> str:
    """Write a file in block style. Its own comments, and the fields of a layer, are set apart by blank lines."""
    lines = [line for comment in root.comments if comment.side != "below" for line in (*comment.lines, "")]
    fields = _block_node("", root).children
    if root.is_layer:
        fields = [node._replace(follows_blank_line=True) for node in fields]
    lines += [text for text, _, _ in emit.block_lines(emit.BlockNode("", children=fields))]
    if footer := emit.comment_lines(root.comments, "below"):
        lines += ["", *footer] if lines[-1] else footer
    return "\n".join(lines) + "\n"


def _block_node(prefix: str, draft: DraftNode) -> emit.BlockNode:
    children = [_block_node("-" if draft.items else f"{child.key}:", child) for child in draft.children]
    follows_blank_line = any(source.follows_blank_line for source in draft.sources[:1])
    return emit.BlockNode(
        prefix, draft.yaml, draft.block_text, children, draft.comments, follows_blank_line, folded=draft.folded
    )


def from_data(data: object) -> DraftNode:
    return from_value(value_of(data), [])


def from_value(example: SourceValue, sources: Sequence[SourceValue]) -> DraftNode:
    """Return a draft with the example's spelling. The sources are values equal to it, which supply the comments."""
    draft = DraftNode(key=key_source(example.key) if example.key else "", sources=list(sources))
    for key, inner in example.entries.items():
        draft.entries[key] = from_value(inner, [source.entries[key] for source in sources])
    aligned = [align_items(example.items, source.items) for source in sources]
    for index, item in enumerate(example.items):
        draft.items.append(from_value(item, [own[index] for own in aligned]))
    if example.kind == "leaf":
        draft.yaml = leaf_source(example.node, example.template)
        if example.template and emit.can_be_literal(example.template):
            draft.block_text = example.template
        draft.folded = emit.folded_lines(example.node, example.template)
    return draft


def align_items(examples: Sequence[SourceValue], items: Sequence[SourceValue]) -> list[SourceValue]:
    """Reorder the items to match the examples. Equal unordered lists may have their items in different orders."""
    by_identity: dict[Hashable, list[SourceValue]] = {}
    for item in reversed(items):
        by_identity.setdefault(item.identity, []).append(item)
    return [by_identity[example.identity].pop() for example in examples]


def leaf_source(node: Node, template: str | None = None) -> str:
    """Return a leaf's YAML text, unchanged if tailor reads the same value: `0644` stays plain, but `3.10` is quoted."""
    if not isinstance(node, Scalar):
        return flow_text(node) if node.size > 1 else _EMPTY[node.kind]
    value = node.value if template is None else template
    if node.style in strings.QUOTES and isinstance(value, str):
        return strings.format_scalar(value, quote=node.style)
    read = PARSER_OPTIONS.typed(node.text, True, "")
    # `-` and `a:` are plain scalars only in flow style.
    is_safe = node.text.isprintable() and node.text not in ("-", "?") and not node.text.endswith(":")
    if is_safe and not node.style and (type(read), read) == (type(value), value):
        return node.text
    return emit.scalar(value)


def key_source(key: Node) -> str:
    if isinstance(key, Scalar) and key.style:
        return emit.scalar(key.value)
    return leaf_source(key) or "null"


def merge_orders(orders: Iterable[Iterable[T]]) -> list[T]:
    """Merge several sequences into one. A new element is placed after its predecessor in its own sequence."""
    merged: list[T] = []
    for order in orders:
        known = set(merged)
        insertions: dict[T | None, list[T]] = {}  # keyed by the known element that they follow
        previous = None
        for element in dict.fromkeys(order):
            if element in known:
                previous = element
            else:
                insertions.setdefault(previous, []).append(element)
        following = [one for element in merged for one in (element, *insertions.get(element, []))]
        merged = [*insertions.get(None, []), *following]
    return merged
