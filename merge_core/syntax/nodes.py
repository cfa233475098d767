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
    text: str


Primitive = str | int | float | bool | Timestamp | Refused | None
_NUMBER_OR_NULL = (int, float, type(None))


class Node:
    __slots__ = (
        "_identity",
        "_span",
        "document",
        "end",
        "height",
        "in_flow",
        "marked",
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
        # Something in here is more than data: a leading `$`, a `<<`, a tag, a repeated key or a refused scalar.
        # Passes that look for those skip everything else.
        self.marked = False
        self.size = 1  # nodes, with aliases expanded
        self.height = 0
        self.origin: Node | None = None  # for an alias, the anchored node
        self.via: tuple[Mapping, ...] = ()  # the includes that put it here, the outermost first
        self.in_flow = False  # it stands inside brackets
        self._identity: Hashable = None
        self._span: Span | None = None

    @property
    def span(self) -> Span:
        if self._span is None:
            self._span = Span(self.document, self.start, self.end)
        return self._span

    @property
    def label(self) -> str:
        """The node as a key."""
        return self.span.text

    @property
    def content(self) -> Span:
        return self.span

    @property
    def identity(self) -> Hashable:
        """Equal for nodes of equal type and value, whatever their spelling and key order."""
        if self._identity is None:
            bare = self._bare_identity()
            self._identity = (self.tag, bare) if self.tag.startswith("!") else bare
        return self._identity

    def _bare_identity(self) -> Hashable:
        raise NotImplementedError

    def children(self) -> Iterator[Node]:
        return iter(())

    def reached_through(self, includes: tuple[Mapping, ...]) -> Self:
        """The node as it stands in the place of these includes."""
        if not includes:
            return self
        twin = self.__copy__()
        twin.via = includes + self.via
        return twin

    def __copy__(self) -> Self:
        # Written out here and below, because `copy`'s own way is five times as slow, and long lists are spliced.
        twin = object.__new__(type(self))
        twin.document, twin.start, twin.end = self.document, self.start, self.end
        twin.tag, twin.marked, twin.in_flow = self.tag, self.marked, self.in_flow
        twin.size, twin.height, twin._identity = self.size, self.height, self._identity
        twin.origin, twin.via = self.origin, self.via
        twin._span = None  # the copy for an alias is moved to where the alias stands
        return twin


class Scalar(Node):
    __slots__ = ("style", "text", "value")
    kind = "scalar"

    def __init__(self, document: Document, start: int, end: int, text: str, value: Primitive, style: str = "") -> None:
        Node.__init__(self, document, start, end)
        self.text = text
        self.value = value
        self.style = style  # "" when plain, else the quote or block indicator

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin.text, twin.value, twin.style = self.text, self.value, self.style
        return twin

    @property
    def label(self) -> str:
        return self.text

    @property
    def blank(self) -> bool:
        """Nothing is written here, as after `key:`."""
        return self.value is None and not self.text

    @property
    def content(self) -> Span:
        """Where the text is written, without quotes and anchor if it stands there letter for letter."""
        source = self.origin or self
        start = source.document.text.rfind(self.text, source.start, source.end)
        return Span(source.document, start, start + len(self.text)) if start >= 0 and self.text else source.span

    def _bare_identity(self) -> Hashable:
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
        _sum_up(self, items)

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin.items, twin.flow = self.items, self.flow
        return twin

    def _bare_identity(self) -> Hashable:
        return (list, *(item.identity for item in self.items))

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
        self.shadowed: list[Entry] = []  # entries whose key comes again
        _sum_up(self, [node for entry in entries for node in entry])
        if len(last) < len(entries):
            self.entries = list(last.values())
            self.shadowed = [entry for entry in entries if last[entry[0].identity] is not entry]
            self.marked = True

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin.entries, twin.shadowed, twin.flow = self.entries, self.shadowed, self.flow
        return twin

    def entry(self, name: str) -> Entry | None:
        for entry in self.entries:
            if entry[0].label == name:
                return entry
        return None

    def written(self) -> list[Entry]:
        """Every entry in the order of the text, repeated keys too."""
        if not self.shadowed:
            return self.entries
        return sorted([*self.entries, *self.shadowed], key=lambda entry: entry[0].start)

    def _bare_identity(self) -> Hashable:
        return frozenset((key.identity, value.identity) for key, value in self.entries)

    def children(self) -> Iterator[Node]:
        return (node for entry in self.written() for node in entry)


def _sum_up(parent: Node, children: list[Node]) -> None:
    size, height, marked = 1, 0, False
    for child in children:
        size += child.size
        marked = marked or child.marked
        if child.height > height:
            height = child.height
    parent.size, parent.height, parent.marked = size, height + 1, marked


def nothing(document: Document) -> Scalar:
    """The root of an empty file."""
    return Scalar(document, 0, 0, "", None)


def as_string(node: Node, text: str | None = None) -> Scalar:
    """A string that stands where the node does."""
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
    """The node under a path of keys. Null counts as missing."""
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
    """The scalars of a list, or the node itself if it is one."""
    return [item for item in ([node] if isinstance(node, Scalar) else items_of(node)) if isinstance(item, Scalar)]


def key_text(key: Node) -> str:
    """A key where only strings can be keys."""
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
    """What to underline for a value: a short one itself, else its key or its first line."""
    span = value.span
    first = span.first_line()
    short = first == span and span.end > span.start and (value.kind == "scalar" or span.text[0] in "[{*")
    if short or key is None or key.document is not value.document:
        return first
    return key.span
