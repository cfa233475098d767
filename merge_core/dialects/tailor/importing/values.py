"""What a plain config says, in the words that an image needs for it.

It is read as Image Customizer reads it. Then `${` is escaped, and paths to files start from the image's folder.
"""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.db.queries import Files
from merge_core.dialects.customizer.plain.go_yaml import ConfigFile
from merge_core.dialects.customizer.schema.common import HOST_PATH
from merge_core.dialects.customizer.schema.system import PASSWORD
from merge_core.dialects.tailor.format.directives import INCLUDE, UNSET, is_directive
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import (
    Mapping,
    Node,
    Scalar,
    Sequence,
    at,
    entries_of,
    is_null,
    items_of,
    string_of,
    type_name,
)

# A leaf is written whole: a scalar, or an empty map or list.
Kind = Literal["leaf", "list", "map"]


class Comment(NamedTuple):
    side: Literal["above", "beside", "below"]
    lines: tuple[str, ...]


@dataclass(eq=False)
class ConfigValue:
    """One value of one file. Its strings may be changed until its identity is first asked for."""

    node: Node
    shape: Shape
    key: Node | None = None
    template: str | None = None  # of a string: the text that tailor turns into it
    entries: dict[Hashable, ConfigValue] = field(default_factory=dict)
    items: list[ConfigValue] = field(default_factory=list)
    is_unordered: bool = False  # its items may be put in any order
    comments: list[Comment] = field(default_factory=list)
    follows_blank_line: bool = False

    @property
    def kind(self) -> Kind:
        if self.entries:
            return "map"
        return "list" if self.items else "leaf"

    @property
    def children(self) -> list[ConfigValue]:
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
        """How many leaves it has."""
        return sum(child.size for child in self.children) or 1

    def walk(self) -> Iterator[ConfigValue]:
        yield self
        for child in self.children:
            yield from child.walk()

    def item_name(self, parent: ConfigValue) -> str | None:
        """What it is called as an item of that list."""
        for label in parent.shape.named_by:
            if label in self.entries and self.entries[label].node.kind == "scalar":
                return self.entries[label].node.label
        return None


def value_shape(parent: Node, shape: Shape, key: Node) -> Shape:
    if shape is PASSWORD and key.label == "value" and (string_of(at(parent, "type")) or "").endswith("-file"):
        return HOST_PATH
    return shape.under(key.label)


def relative_path(node: Node, shape: Shape) -> str | None:
    """The text, if it names a file from the config's folder."""
    if shape.names != "file" or not isinstance(node, Scalar) or is_null(node):
        return None
    return node.text if node.text and not posixpath.isabs(node.text) else None


def import_errors(file: ConfigFile) -> Iterator[Finding]:
    """What keeps a file from being imported."""
    yield from file.faults
    if not file.is_complete or is_null(file.root):
        return
    if file.root.kind == "map":
        yield from _directive_errors(file.root, is_top=True)
    else:
        cause = f"A config must be a map, not {type_name(file.root)}"
        yield Finding(Code.INVALID_FIELD, file.root.span.first_line(), cause)


def _directive_errors(node: Node, is_top: bool = False) -> Iterator[Finding]:
    for item in items_of(node):
        yield from _directive_errors(item)
    for key, inner in entries_of(node):
        if is_directive(key) and (not is_top or key.label == INCLUDE):
            cause = f"No image can give the key {quoted(key.label)}, as tailor takes it for a directive"
            advice = "Only plain Image Customizer files can be imported."
            yield Finding(Code.INVALID_FIELD, key.span, cause, advice)
        else:
            yield from _directive_errors(inner)


@dataclass
class ConfigReader:
    files: Files
    source_folder: str
    image_folder: str
    unordered: bool
    dollar_param: str  # the param that stands for `$`, since tailor has no escape

    def read(self, node: Node, shape: Shape, key: Node | None = None) -> ConfigValue:
        value = ConfigValue(node, shape, key)
        if isinstance(node, Mapping):
            for name, inner in node.entries:
                value.entries[name.identity] = self.read(inner, value_shape(node, shape, name), name)
        elif isinstance(node, Sequence):
            value.items = [self.read(item, shape.under(None)) for item in node.items]
            value.is_unordered = self.unordered and shape.unordered
        elif (path := relative_path(node, shape)) and self.source_folder != self.image_folder:
            value.template = self.escaped(self._from_image(path))
        elif (text := string_of(node)) is not None:
            value.template = self.escaped(text)
        return value

    def escaped(self, text: str) -> str:
        if text == UNSET:
            return f"${{{self.dollar_param}}}{text[1:]}"
        return text.replace("${", f"${{{self.dollar_param}}}{{")

    def _from_image(self, path: str) -> str:
        target = os.path.join(self.source_folder, path)
        short = path_from(self.image_folder, target)
        if self.files.real(os.path.join(self.image_folder, short)) == self.files.real(target):
            return short
        # A `..` after a link cannot be cut out.
        return f"{path_from(self.image_folder, self.source_folder)}/{path}"


def path_from(folder: str, target: str) -> str:
    try:
        return os.path.relpath(target, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return target.replace(os.sep, "/")
