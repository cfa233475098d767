"""Parsed YAML or JSON, with positions. Nodes are shared between analyses and never change once built."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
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
_allocate = object.__new__


# The bits of `Node.special_syntax`.
DOLLAR = 1  # A scalar starts with `$`, as a directive does.
INCLUDE_KEY = 2  # A scalar is the word with which the dialect includes a file.
IRREGULAR = 4  # There is a `<<`, a tag, a repeated key or a refused scalar.


class Node:
    """A YAML or JSON value and its position in a document.

    An edit builds every node of its file anew, so the subclasses set all fields themselves, without further calls.
    """

    __slots__ = ("document", "end", "height", "in_flow", "origin", "size", "special_syntax", "start", "tag", "via")
    kind: Kind
    document: Document
    start: int
    end: int
    tag: str
    special_syntax: int  # What the subtree holds. A pass that looks for one kind of syntax skips all other subtrees.
    size: int  # The number of nodes, with aliases expanded.
    height: int
    origin: Node | None  # For an alias, this is the anchored node.
    via: tuple[Mapping, ...]  # The includes that put the node here, outermost first.
    in_flow: bool  # The node is written inside `[...]` or `{...}`.

    @property
    def span(self) -> Span:
        return tuple.__new__(Span, (self.document, self.start, self.end))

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

    def moved(self, document: Document, shift: int) -> Node:
        """Return a deep copy of a freshly parsed node without aliases, for a later version of its document."""
        raise NotImplementedError

    def __copy__(self) -> Self:
        # The default implementation is several times slower, which matters when a long list is spliced.
        duplicate = object.__new__(type(self))
        for name in _fields_of(type(self).__mro__):
            setattr(duplicate, name, getattr(self, name))
        return duplicate


@cache
def _fields_of(classes: tuple[type, ...]) -> list[str]:
    return [name for base in classes for name in getattr(base, "__slots__", ())]


class Scalar(Node):
    __slots__ = ("identity", "label", "style", "text", "value")
    kind = "scalar"
    identity: Hashable
    label: str

    def __init__(self, document: Document, start: int, end: int, text: str, value: Primitive, style: str = "") -> None:
        self.document = document
        self.start = start
        self.end = end
        self.text = self.label = text
        self.value = value
        self.style = style  # The quote or block indicator, which is empty for a plain scalar.
        self.identity = value if type(value) is str else _identity_of(value)
        self.tag = ""
        self.special_syntax = self.height = 0
        self.size = 1
        self.origin = None
        self.via = ()
        self.in_flow = False

    def set_tag(self, tag: str) -> None:
        """Give a node that is being built another tag. Only a local one, such as `!x`, is part of its identity."""
        self.tag = tag
        self.identity = (tag, _identity_of(self.value)) if tag.startswith("!") else _identity_of(self.value)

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

    def moved(self, document: Document, shift: int) -> Scalar:
        twin = _allocate(Scalar)
        twin.document = document
        twin.start = self.start + shift
        twin.end = self.end + shift
        twin.text = twin.label = self.text
        twin.value = self.value
        twin.style = self.style
        twin.identity = self.identity
        twin.tag = self.tag
        twin.special_syntax = self.special_syntax
        twin.height = 0
        twin.size = 1
        twin.origin = None
        twin.via = ()
        twin.in_flow = self.in_flow
        return twin


def _identity_of(value: Primitive) -> Hashable:
    if isinstance(value, str):
        return value
    return ("nan",) if isinstance(value, float) and math.isnan(value) else (type(value).__name__, value)


class _Collection(Node):
    __slots__ = ("_identity", "flow")

    def __init__(self, document: Document, start: int, end: int, children: Iterable[Node], flow: bool) -> None:
        self.document = document
        self.start = start
        self.end = end
        self.flow = flow
        self.tag = ""
        self.origin = None
        self.via = ()
        self.in_flow = False
        self._identity: Hashable = None
        size, height, special_syntax = 1, 0, 0
        for child in children:
            size += child.size
            special_syntax |= child.special_syntax
            if child.height > height:
                height = child.height
        self.size, self.height, self.special_syntax = size, height + 1, special_syntax

    @property
    def identity(self) -> Hashable:
        if self._identity is None:
            untagged = self._untagged_identity()
            self._identity = (self.tag, untagged) if self.tag.startswith("!") else untagged
        return self._identity

    def _untagged_identity(self) -> Hashable:
        raise NotImplementedError

    def _moved_without_children(self, document: Document, shift: int) -> Self:
        twin = _allocate(type(self))
        twin.document = document
        twin.start = self.start + shift
        twin.end = self.end + shift
        twin.flow = self.flow
        twin.tag = self.tag
        twin.origin = None
        twin.via = ()
        twin.in_flow = self.in_flow
        twin._identity = self._identity
        twin.size, twin.height, twin.special_syntax = self.size, self.height, self.special_syntax
        return twin


class Sequence(_Collection):
    __slots__ = ("items",)
    kind = "list"

    def __init__(self, document: Document, start: int, end: int, items: list[Node], flow: bool = False) -> None:
        _Collection.__init__(self, document, start, end, items, flow)
        self.items = items

    def _untagged_identity(self) -> Hashable:
        return (list, *[item.identity for item in self.items])

    def moved(self, document: Document, shift: int) -> Sequence:
        twin = self._moved_without_children(document, shift)
        items = twin.items = []
        for item in self.items:
            items.append(item.moved(document, shift))
        return twin

    def children(self) -> Iterator[Node]:
        return iter(self.items)


Entry = tuple[Node, Node]


class Mapping(_Collection):
    __slots__ = ("entries", "shadowed")
    kind = "map"

    def __init__(self, document: Document, start: int, end: int, entries: list[Entry], flow: bool = False) -> None:
        _Collection.__init__(self, document, start, end, chain.from_iterable(entries), flow)
        self.entries = entries
        self.shadowed: tuple[Entry, ...] = ()  # The entries whose key is repeated later.
        if len(entries) > 1 and len(last := {entry[0].identity: entry for entry in entries}) < len(entries):
            self.entries = list(last.values())
            self.shadowed = tuple(entry for entry in entries if last[entry[0].identity] is not entry)
            self.special_syntax |= IRREGULAR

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
        return frozenset([(key.identity, value.identity) for key, value in self.entries])

    def moved(self, document: Document, shift: int) -> Mapping:
        twin = self._moved_without_children(document, shift)
        entries = twin.entries = []
        for key, value in self.entries:
            entries.append((key.moved(document, shift), value.moved(document, shift)))
        twin.shadowed = self.shadowed and _moved_entries(self.shadowed, document, shift)
        return twin

    def children(self) -> Iterator[Node]:
        return chain.from_iterable(self.written() if self.shadowed else self.entries)


def _moved_entries(entries: Iterable[Entry], document: Document, shift: int) -> tuple[Entry, ...]:
    return tuple((key.moved(document, shift), value.moved(document, shift)) for key, value in entries)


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
        entry = node.entry(name) if isinstance(node, Mapping) else None
        node = entry and entry[1]
    return None if isinstance(node, Scalar) and node.value is None else node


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
