"""Parsed YAML or JSON, with positions. Nodes are shared between analyses and never change once built."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

from merge_core.base.text import Document, Span

Kind = Literal["scalar", "list", "map"]


@dataclass(frozen=True)
class Refused:
    """The value of a scalar that the tool cannot give a type."""

    reason: str


@dataclass(frozen=True)
class Timestamp:
    """The value of a scalar that the tool reads as a date."""

    text: str


Primitive = str | int | float | bool | Timestamp | Refused | None
_NUMBER_OR_NULL = (int, float, type(None))


class Node:
    """A YAML or JSON value and its position in a document."""

    __slots__ = (
        "_identity",
        "_span",
        "document",
        "end",
        "has_special_syntax",
        "height",
        "in_flow",
        "origin",
        "size",
        "start",
        "tag",
        "via",
    )
    kind: Kind

    def __init__(self, document: Document, start: int, end: int) -> None:
        self.document = document
        self.start = start
        self.end = end
        self.tag = ""
        # This is true if the subtree has a leading `$`, a `<<`, a tag, a repeated key or a refused scalar.
        # Passes that look for such syntax skip all other subtrees.
        self.has_special_syntax = False
        self.size = 1  # The number of nodes, with aliases expanded.
        self.height = 0
        self.origin: Node | None = None  # For an alias, this is the anchored node.
        self.via: tuple[Mapping, ...] = ()  # The includes that put the node here, outermost first.
        self.in_flow = False  # The node is written inside `[...]` or `{...}`.
        self._identity: Hashable = None
        self._span: Span | None = None

    @property
    def span(self) -> Span:
        if self._span is None:
            self._span = Span(self.document, self.start, self.end)
        return self._span

    @property
    def label(self) -> str:
        """Return the node's text when it is used as a key."""
        return self.span.text

    @property
    def content(self) -> Span:
        return self.span

    @property
    def identity(self) -> Hashable:
        """Return a value that is equal for nodes of equal type and value, whatever their spelling and key order."""
        if self._identity is None:
            untagged = self._untagged_identity()
            self._identity = (self.tag, untagged) if self.tag.startswith("!") else untagged
        return self._identity

    def _untagged_identity(self) -> Hashable:
        raise NotImplementedError

    def children(self) -> Iterator[Node]:
        return iter(())

    def reached_through(self, includes: tuple[Mapping, ...]) -> Self:
        """Return the node as it appears in place of these includes."""
        if not includes:
            return self
        duplicate = self.__copy__()
        duplicate.via = includes + self.via
        return duplicate

    def moved(self, document: Document, shift: int) -> Self:
        """Return a deep copy of a freshly parsed node without aliases, for a later version of its document."""
        twin = object.__new__(type(self))
        twin.document = document
        twin.start = self.start + shift
        twin.end = self.end + shift
        twin.tag = self.tag
        twin.has_special_syntax = self.has_special_syntax
        twin.size = self.size
        twin.height = self.height
        twin.in_flow = self.in_flow
        twin._identity = self._identity
        twin.origin = twin._span = None
        twin.via = ()
        if isinstance(twin, Scalar) and isinstance(self, Scalar):
            twin.text, twin.value, twin.style = self.text, self.value, self.style
        else:
            twin._take_children(self, shift)
        return twin

    def _take_children(self, original: Self, shift: int) -> None:
        raise NotImplementedError

    def __copy__(self) -> Self:
        # The default implementation is several times slower, which matters when a long list is spliced.
        duplicate = object.__new__(type(self))
        for base in type(self).__mro__:
            for name in getattr(base, "__slots__", ()):
                setattr(duplicate, name, getattr(self, name))
        duplicate._span = None  # The copy that represents an alias gets the alias's position.
        return duplicate


class Scalar(Node):
    __slots__ = ("style", "text", "value")
    kind = "scalar"

    def __init__(self, document: Document, start: int, end: int, text: str, value: Primitive, style: str = "") -> None:
        Node.__init__(self, document, start, end)
        self.text = text
        self.value = value
        self.style = style  # The quote or block indicator, which is empty for a plain scalar.

    @property
    def label(self) -> str:
        return self.text

    @property
    def blank(self) -> bool:
        """Return whether nothing is written here, as after `key:`."""
        return self.value is None and not self.text

    @property
    def content(self) -> Span:
        """Return the span of the text without quotes and anchor, if it is written without escapes."""
        source = self.origin or self
        start = source.document.text.rfind(self.text, source.start, source.end)
        return Span(source.document, start, start + len(self.text)) if start >= 0 and self.text else source.span

    def _untagged_identity(self) -> Hashable:
        value = self.value
        if isinstance(value, str):
            return value
        return ("nan",) if isinstance(value, float) and math.isnan(value) else (type(value).__name__, value)


class Sequence(Node):
    __slots__ = ("flow", "items")
    kind = "list"

    def __init__(self, document: Document, start: int, end: int, items: list[Node], flow: bool = False) -> None:
        Node.__init__(self, document, start, end)
        self.items = items
        self.flow = flow
        _summarize_children(self, items)

    def _untagged_identity(self) -> Hashable:
        return (list, *(item.identity for item in self.items))

    def _take_children(self, original: Self, shift: int) -> None:
        self.flow = original.flow
        self.items = [item.moved(self.document, shift) for item in original.items]

    def children(self) -> Iterator[Node]:
        return iter(self.items)


Entry = tuple[Node, Node]


class Mapping(Node):
    __slots__ = ("entries", "flow", "shadowed")
    kind = "map"

    def __init__(self, document: Document, start: int, end: int, entries: list[Entry], flow: bool = False) -> None:
        Node.__init__(self, document, start, end)
        self.flow = flow
        last = {entry[0].identity: entry for entry in entries}
        self.entries = entries
        self.shadowed: list[Entry] = []  # The entries whose key is repeated later.
        _summarize_children(self, [node for entry in entries for node in entry])
        if len(last) < len(entries):
            self.entries = list(last.values())
            self.shadowed = [entry for entry in entries if last[entry[0].identity] is not entry]
            self.has_special_syntax = True

    def entry(self, name: str) -> Entry | None:
        for entry in self.entries:
            if entry[0].label == name:
                return entry
        return None

    def written(self) -> list[Entry]:
        """Return every entry in source order, including those with a repeated key."""
        if not self.shadowed:
            return self.entries
        return sorted([*self.entries, *self.shadowed], key=lambda entry: entry[0].start)

    def _untagged_identity(self) -> Hashable:
        return frozenset((key.identity, value.identity) for key, value in self.entries)

    def _take_children(self, original: Self, shift: int) -> None:
        document, self.flow = self.document, original.flow
        self.entries = [(key.moved(document, shift), value.moved(document, shift)) for key, value in original.entries]
        self.shadowed = []
        for key, value in original.shadowed:
            self.shadowed.append((key.moved(document, shift), value.moved(document, shift)))

    def children(self) -> Iterator[Node]:
        return (node for entry in self.written() for node in entry)


def _summarize_children(parent: Node, children: list[Node]) -> None:
    size, height, has_special_syntax = 1, 0, False
    for child in children:
        size += child.size
        has_special_syntax = has_special_syntax or child.has_special_syntax
        if child.height > height:
            height = child.height
    parent.size, parent.height, parent.has_special_syntax = size, height + 1, has_special_syntax


def collection(kind: str, span: Span, children: list[Node], flow: bool) -> Node:
    """Build a list from its items, or a map from its keys and values in turn."""
    if kind == "list":
        return Sequence(*span, children, flow)
    return Mapping(*span, list(zip(children[::2], children[1::2], strict=False)), flow)


def nothing(document: Document) -> Scalar:
    """Return the root of an empty file."""
    return Scalar(document, 0, 0, "", None)


def as_string(node: Node, text: str | None = None) -> Scalar:
    """Return a string scalar at the node's position."""
    text = node.label if text is None else text
    string = Scalar(node.document, node.start, node.end, text, text, node.style if isinstance(node, Scalar) else "")
    string.in_flow, string.origin = node.in_flow, node.origin
    return string


def is_null(node: Node | None) -> bool:
    return node is None or (isinstance(node, Scalar) and node.value is None)


def string_of(node: Node | None) -> str | None:
    return node.value if isinstance(node, Scalar) and isinstance(node.value, str) else None


def entry_of(node: Node | None, name: str) -> Entry | None:
    return node.entry(name) if isinstance(node, Mapping) else None


def at(node: Node | None, *names: str) -> Node | None:
    """Return the node under a path of keys. Null counts as missing."""
    for name in names:
        entry = entry_of(node, name)
        node = entry and entry[1]
    return None if is_null(node) else node


def scalar_at(node: Node | None, *names: str) -> Scalar | None:
    found = at(node, *names)
    return found if isinstance(found, Scalar) else None


def entries_of(node: Node | None) -> list[Entry]:
    return node.entries if isinstance(node, Mapping) else []


def items_of(node: Node | None) -> list[Node]:
    return node.items if isinstance(node, Sequence) else []


def scalars_of(node: Node | None) -> list[Scalar]:
    """Return the scalars of a list, or the node itself if it is a scalar."""
    return [item for item in ([node] if isinstance(node, Scalar) else items_of(node)) if isinstance(item, Scalar)]


def key_text(key: Node) -> str:
    """Return a key's name in a format whose keys must be strings."""
    if not isinstance(key, Scalar) or not isinstance(key.value, _NUMBER_OR_NULL):
        return key.label
    return "null" if key.value is None else str(key.value).lower()


def type_name(node: Node) -> str:
    if node.tag.startswith("!"):
        return "a tagged value"
    if not isinstance(node, Scalar):
        return f"a {node.kind}"
    if node.value is None:
        return "empty" if node.blank else "null"
    names = {bool: "a boolean", int: "a number", float: "a number", Timestamp: "a date"}
    return names.get(type(node.value), "a string")


def narrowest(key: Node | None, value: Node) -> Span:
    """Return the span to underline for a value: the value if it fits on one line, else its key or its first line."""
    span = value.span
    first = span.first_line()
    short = first == span and span.end > span.start and (value.kind == "scalar" or span.text[0] in "[{*")
    if short or key is None or key.document is not value.document:
        return first
    return key.span
