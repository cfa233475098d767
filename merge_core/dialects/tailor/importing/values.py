"""Reads a plain config into the values that an image must contain in order to render to it.

Scalars are typed as Image Customizer types them, `${` is escaped, and paths are made relative to the image's folder.
"""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from merge_core.base.text import Document
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.format.directives import UNSET
from merge_core.dialects.tailor.importing.axes import Coordinates
from merge_core.model import emit
from merge_core.model.analysis import relative_label
from merge_core.model.schema import ANY, Schema
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, at, entries_of, is_null, items_of, string_of

# A leaf is a scalar, an empty map or an empty list.
Kind = Literal["leaf", "list", "map"]

_NO_FILE = Document("", "")
_PASSWORD_FILE = Schema("text", names="file")


class NamedPath(NamedTuple):
    """A path in a config that names a script, a base config or another input of the build."""

    folder: str  # The folder that it starts from.
    text: str
    is_config: bool
    is_secret: bool  # The file holds a password.

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.text)

    @property
    def shown(self) -> str:
        # A password may have been written where the name of its file belongs.
        return "a password file" if self.is_secret else quoted(self.text)


class SourceConfig(NamedTuple):
    """A plain config that is imported."""

    path: str  # as the user gave it
    root: Node
    folder: str  # the real folder that its relative paths start from
    axes: Coordinates  # the axis values that the user gave for it

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    def named_paths(self, node: Node | None = None, schema: Schema = CONFIG) -> Iterator[NamedPath]:
        """Yield the paths of the config's inputs, or of those below one node. The base image is not among them."""
        node = node or self.root
        if schema.names == "file" and schema.file.report_missing and (text := string_of(node)):
            yield NamedPath(self.folder, text, schema.file.is_config, schema is _PASSWORD_FILE)
        for key, inner in entries_of(node):
            yield from self.named_paths(inner, value_schema(node, schema, key))
        for item in items_of(node):
            yield from self.named_paths(item, schema.under(None))


@dataclass(eq=False)
class SourceValue:
    """One value of one source file. Its templates may be changed until its `identity` is first read."""

    node: Node
    schema: Schema
    key: Node | None = None
    template: str | None = None  # for a string, the text that tailor expands to it
    entries: dict[Hashable, SourceValue] = field(default_factory=dict)
    items: list[SourceValue] = field(default_factory=list)
    is_unordered: bool = False  # its items may be put in any order
    comments: list[emit.Comment] = field(default_factory=list)
    follows_blank_line: bool = False

    @property
    def kind(self) -> Kind:
        if self.entries:
            return "map"
        return "list" if self.items else "leaf"

    @property
    def children(self) -> list[SourceValue]:
        return self.items or list(self.entries.values())

    @cached_property
    def identity(self) -> Hashable:
        if self.entries:
            return frozenset((key, inner.identity) for key, inner in self.entries.items())
        if self.is_unordered and self.items:
            return set, frozenset(Counter(item.identity for item in self.items).items())
        if self.items:
            return list, *(item.identity for item in self.items)
        return self.node.identity if self.template is None else self.template

    @cached_property
    def size(self) -> int:
        """The number of leaves at or below this value."""
        return sum(child.size for child in self.children) or 1

    def walk(self) -> Iterator[SourceValue]:
        yield self
        for child in self.children:
            yield from child.walk()

    def item_name(self, parent: SourceValue) -> str | None:
        """Return the name that identifies this value as an item of the given list, if it has one."""
        for label in parent.schema.named_by:
            if label in self.entries and self.entries[label].node.kind == "scalar":
                return self.entries[label].node.label
        return None


ValuesByFile = dict[int, SourceValue]


def value_schema(parent: Node, schema: Schema, key: Node) -> Schema:
    inner = schema.under(key.label)
    condition = inner.file.only_if
    return _PASSWORD_FILE if condition and string_of(at(parent, condition[0])) in condition[1] else inner


def relative_path(node: Node, schema: Schema) -> str | None:
    """Return a scalar's text if it is a path relative to the config's folder."""
    if schema.names != "file" or not isinstance(node, Scalar) or is_null(node):
        return None
    return node.text if node.text and not posixpath.isabs(node.text) else None


@dataclass
class ConfigReader:
    """Converts the nodes of one config into the values that the image must contain."""

    db: Database
    source_folder: str
    image_folder: str
    unordered: bool
    dollar_param: str  # the name of the param that stands for `$`, since tailor has no escape
    new_paths: dict[tuple[str, str], str]  # the paths of copies, by the folder and the text that name their sources

    def read(self, node: Node, schema: Schema, key: Node | None = None) -> SourceValue:
        value = SourceValue(node, schema, key)
        if isinstance(node, Mapping):
            for name, inner in node.entries:
                value.entries[name.identity] = self.read(inner, value_schema(node, schema, name), name)
        elif isinstance(node, Sequence):
            value.items = [self.read(item, schema.under(None)) for item in node.items]
            value.is_unordered = self.unordered and schema.unordered
        elif path := relative_path(node, schema):
            copy = self.new_paths.get((self.source_folder, path))
            value.template = self._escaped(copy or rebased_path(self.db, path, self.source_folder, self.image_folder))
        elif (text := string_of(node)) is not None:
            value.template = self._escaped(text)
        return value

    def _escaped(self, text: str) -> str:
        if text == UNSET:
            return f"${{{self.dollar_param}}}{text[1:]}"
        return text.replace("${", f"${{{self.dollar_param}}}{{")


def real_parent(db: Database, path: str) -> str:
    """Return the real path of a file's folder. The file itself may be a link, which is not followed."""
    return db.real(os.path.dirname(path) or os.curdir)


def rebased_path(db: Database, path: str, old_folder: str, new_folder: str) -> str:
    """Rewrite a path so that it names the same file from another folder."""
    if old_folder == new_folder or posixpath.isabs(path):
        return path
    target = os.path.join(old_folder, path)
    short = relative_label(target, new_folder)
    if db.real(os.path.join(new_folder, short)) == db.real(target):
        return short
    # A `..` that follows a link cannot be cancelled out.
    return f"{relative_label(old_folder, new_folder)}/{path}"


def node_of(data: object) -> Node:
    """Convert dicts, lists, strings and integers to nodes that stand in no file."""
    if isinstance(data, dict):
        return Mapping(_NO_FILE, 0, 0, [(node_of(key), node_of(inner)) for key, inner in data.items()], False)
    if isinstance(data, list):
        return Sequence(_NO_FILE, 0, 0, [node_of(item) for item in data], False)
    assert isinstance(data, str | int)
    return Scalar(_NO_FILE, 0, 0, str(data), data, "" if emit.scalar(data) == str(data) else '"')


def value_of(data: object) -> SourceValue:
    """Convert plain data to a value whose strings are written as they are."""
    return _unescaped(node_of(data), None)


def _unescaped(node: Node, key: Node | None) -> SourceValue:
    entries = {name.identity: _unescaped(inner, name) for name, inner in entries_of(node)}
    return SourceValue(node, ANY, key, string_of(node), entries, [_unescaped(item, None) for item in items_of(node)])
