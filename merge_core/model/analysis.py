"""The facts that a dialect returns and the features read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from merge_core.base.cells import Axis, CellSpace
from merge_core.base.findings import Diagnostic, Fix
from merge_core.base.text import Span
from merge_core.files.queries import Files
from merge_core.model.shapes import ANY, Shape
from merge_core.model.tree import Layer, Slot, Verb, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Node


@dataclass(frozen=True)
class Settings:
    heretic_home: str = ""  # "" for ~/.heretic
    image_customizer: bool = True
    show_secrets: bool = False


class Root(NamedTuple):
    """What is analysed as one: an image, a workspace file or a profile."""

    dialect: str
    path: str
    name: str = ""


class Symbol(NamedTuple):
    kind: str  # file, param, axis, value, image, profile, input, toolchain, ...
    name: str
    owner: Root | None = None  # where the name has this meaning
    axis: str = ""  # of a value


class Mention(NamedTuple):
    symbol: Symbol
    span: Span
    defines: bool = False


class PathMention(NamedTuple):
    """A name that is part of a file's path."""

    symbol: Symbol
    layer: Layer
    start: int
    end: int


class Link(NamedTuple):
    """Text that names a file."""

    span: Span
    path: str
    target: Span | None = None  # the part of the file that is read in its place
    base: str = ""  # the folder that the path starts from, if it can be rewritten when the file moves


class Outline(NamedTuple):
    """A document, or a part of one, whose fields are known."""

    node: Node
    shape: Shape
    slot: Slot | None = None  # what it is merged into


class Directive(NamedTuple):
    name: str
    help: str
    snippet: str
    on_lists: bool = False  # its value holds items for the list that it stands for
    combines: bool = False  # it may share a map with others that do
    names_inherited: bool = False  # those items are among the inherited ones
    includes: bool = False
    as_value: bool = False  # it is written as a bare value


@dataclass(eq=False)
class Analysis:
    """Its slots and writes are whole only for as long as it is held."""

    root: Root
    name: str
    folder: str  # what labels and relative paths start from
    space: CellSpace = field(default_factory=CellSpace)
    layers: list[Layer] = field(default_factory=list)
    tree: Slot = field(default_factory=Slot)
    writes: list[Write] = field(default_factory=list)
    variables: Variables = field(default_factory=lambda: Variables(CellSpace()))
    # The keys of the tree that make up a result, each with the value that stands for none.
    sections: Mapping[str, object] = field(default_factory=dict)
    shape: Shape = ANY  # of the tree
    outlines: list[Outline] = field(default_factory=list)
    directives: Sequence[Directive] = ()
    mentions: list[Mention] = field(default_factory=list)
    path_mentions: list[PathMention] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    documents: dict[str, Node] = field(default_factory=dict)  # the root of each file that was read, by real path
    diagnostics: list[Diagnostic] = field(default_factory=list)
    secrets: list[Span] = field(default_factory=list)  # source text that must not be shown
    failed: bool = False  # the tool would give no result

    def __del__(self) -> None:
        # Each edit leaves an analysis behind. Without its cycles it is freed at once, and needs no collection.
        self.tree.children = None
        for write in self.writes:
            slot = write.slot
            slot.children = slot.items = None
            slot.writes.clear()

    def read(self, root: Node) -> None:
        self.documents[root.document.path] = root

    def write(self, slot: Slot, key: Node | None, node: Node, layer: Layer, cells: int, verb: Verb = "write") -> Write:
        write = Write(slot, key, node, layer, cells, len(self.writes), verb)
        self.writes.append(write)
        if verb != "remove":  # it names an item, and says nothing of the list's own slot
            slot.writes.append(write)
        return write

    def label(self, path: str) -> str:
        """A file's name as users know it."""
        try:
            return os.path.relpath(path, self.folder).replace(os.sep, "/")
        except ValueError:  # on another drive
            return path

    def place(self, span: Span) -> str:
        return f"{self.label(span.path)}:{span.line}"

    def key_path(self, slot: Slot) -> str:
        steps = ("[]" if step.name is None else f".{step.name}" for step in slot.lineage())
        return "".join(steps).removeprefix(".")

    def strategy(self, slot: Slot) -> str:
        """How layers combine at this key, where that is worth a sentence."""
        return ""

    def slugs(self, cell: int) -> list[str]:
        """The names that the tool gives a cell."""
        return [self.name]

    def cells_named(self, slug: str) -> int:
        return self.space.selected if slug == self.name else 0

    def cells_with(self, axis: str, values: Sequence[str]) -> int:
        return self.space.where(axis, *values)

    def symbols(self, kind: str, files: Files) -> list[Symbol]:
        """The names of a kind that may be used here."""
        return list(dict.fromkeys(m.symbol for m in self.mentions if m.defines and m.symbol.kind == kind))

    def fixed_name(self, symbol: Symbol) -> str:
        """Why the symbol must keep its name, or ""."""
        return ""

    def override(self, slot: Slot, cell: int, files: Files) -> Fix | None:
        """An edit that gives the key a value of its own in one cell."""
        return None

    def removals(self, item: Write, cell: int, files: Files) -> list[Fix]:
        """Edits that take a list item out of one cell and of those like it."""
        return []

    @cached_property
    def writes_by_path(self) -> dict[str, list[Write]]:
        found: dict[str, list[Write]] = {}
        for write in self.writes:
            if write.verb == "default" and write.node.start == write.node.end:
                continue
            path = write.node.document.path
            found.setdefault(path, []).append(write)
            if write.key and write.key.document.path != path:
                found.setdefault(write.key.document.path, []).append(write)
        return found


class Dialect(Protocol):
    def roots_in(self, files: Files, folder: str, settings: Settings) -> Iterable[Root]:
        """The roots that this very folder holds."""

    def roots_near(self, files: Files, path: str, settings: Settings) -> Iterable[Iterable[Root]]:
        """Roots that may read a file or hold a folder, in ever wider circles."""

    def analyse(self, files: Files, root: Root, settings: Settings, frame: Sequence[Axis] = ()) -> Analysis | None:
        """None if the root is gone. A frame is a wider matrix to number the cells by, so that two revisions line up."""
