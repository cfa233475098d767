"""Expands `$include` in a layer's `config`, before it is merged."""

import os
import re
from copy import copy
from dataclasses import replace

from merge_core.base import limits
from merge_core.base.findings import Create, Finding, Fix, Related
from merge_core.base.words import nearest, quoted, shorten
from merge_core.editing import edits
from merge_core.files.queries import Files
from merge_core.files.sources import FOLDER, MISSING, Unreadable
from merge_core.model.analysis import Link
from merge_core.model.tree import Layer
from merge_core.syntax import syntax_faults
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, narrowest, string_of, type_name
from merge_core.tailor.format import directives, reading
from merge_core.tailor.format.directives import INCLUDE
from merge_core.tailor.image import Image

# A file by its real path, and a pointer into it.
Target = tuple[str, str]
_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


class Hole(Scalar):
    """Stands where an include failed, so that the merge can go on around it."""

    __slots__ = ("filling",)

    def __init__(self, include: Node) -> None:
        super().__init__(include.document, include.start, include.end, "", None)
        self.marked = True
        self.filling = ["{}"]  # what a new file must hold to fit in here; copies of the hole share the list


class _TooLarge(Exception):
    def __init__(self, fault: Finding) -> None:
        self.fault = fault


class Includes:
    def __init__(self, image: Image, files: Files) -> None:
        self.image = image
        self.files = files
        self.nodes = 0
        # Each target is expanded once and shared, so a bomb is measured without being built.
        self._expanded: dict[Target, tuple[Node, dict[int, Finding]]] = {}
        self._open: dict[Target, Node] = {}
        self._file_faults: dict[str, list[Finding]] = {}
        self._faults: dict[int, Finding] = {}
        self._by_layer: list[tuple[Layer, list[Finding]]] = []
        self._creatable: dict[int, tuple[Hole, str]] = {}

    def expand(self, config: Node, layer: Layer) -> Node | None:
        self._faults = {}
        try:
            expanded = self._node(config, 1)
            self.nodes += expanded.size
            if self.nodes > limits.NODES:
                raise _TooLarge(syntax_faults.too_many_nodes(config.span.first_line()))
        except _TooLarge as stop:
            self._open.clear()
            self.image.findings.take(stop.fault)
            self.image.findings.unknown |= layer.cells
            return None
        faults = list(self._faults.values())
        self._by_layer.append((layer, faults))
        if any(fault.span.document in self.image.broken for fault in faults):
            self.image.findings.unknown |= layer.cells
        return expanded

    def report(self) -> None:
        """After the merge, which knows what a missing file would have to hold."""
        for layer, faults in self._by_layer:
            for fault in faults:
                if id(fault) in self._creatable:
                    hole, path = self._creatable[id(fault)]
                    create = Fix(f"Create {quoted(self.image.label(path))}", [Create(path, f"{hole.filling[0]}\n")])
                    fault = replace(fault, fixes=[*fault.fixes, create])
                self.image.report(fault, layer)

    def _fail(self, include: Node, fault: Finding) -> Hole:
        self._faults[id(fault)] = fault
        return Hole(include)

    def _node(self, node: Node, depth: int) -> Node:
        if not node.marked or node.tag.startswith("!"):
            return node
        if depth > limits.NESTING:
            raise _TooLarge(syntax_faults.too_deep(node.span.first_line()))
        result: Node = node
        if isinstance(node, Sequence):
            items = self._items(node, depth)
            if items != node.items:
                result = Sequence(node.document, node.start, node.end, items, node.flow)
        elif isinstance(node, Mapping):
            if entry := node.entry(INCLUDE):
                return self._include(node, *entry, depth)
            entries = [(key, self._node(value, depth + 1)) for key, value in node.entries]
            if entries != node.entries:
                result = Mapping(node.document, node.start, node.end, entries, node.flow)
        if result.size > limits.NODES:
            raise _TooLarge(syntax_faults.too_many_nodes(node.span.first_line()))
        if result is not node:
            result.origin = node.origin
        return result

    def _items(self, node: Sequence, depth: int) -> list[Node]:
        items, size = [], 0
        for item in node.items:
            expanded = self._node(item, depth + 1)
            size += expanded.size
            if size > limits.NODES:
                raise _TooLarge(syntax_faults.too_many_nodes(item.span.first_line()))
            if isinstance(expanded, Hole):
                expanded.filling[0] = "[]"
            if expanded.via and isinstance(expanded, Sequence) and not expanded.tag.startswith("!"):
                items += spliced(expanded)
            else:
                items.append(expanded)
        return items

    def _include(self, node: Mapping, key: Node, body: Node, depth: int) -> Node:
        if len(node.entries) > 1:
            return self._fail(node, directives.not_sole(node, key))
        written = string_of(body)
        if written is None:
            cause = f"`$include` takes a file's path, but this is {type_name(body)}"
            return self._fail(node, Finding("directive-value", narrowest(key, body), cause))
        name, mark, pointer = written.partition("#/")
        name, pointer = (name, f"/{pointer}") if mark else (name.removesuffix("#"), "")
        if name != written:
            cause = "A `#` pointer in an include is in no release of tailor yet: 1.2 refuses it"
            self._fail(node, Finding("unreleased-syntax", body.span, cause))
            if not name or re.search(r"~(?![01])", pointer):
                cause = "A pointer needs a file before its `#`, and takes `~` only as `~0` or `~1`"
                return self._fail(node, Finding("directive-value", body.span, cause))
        path = self.files.real(os.path.join(self.image.folder, name))
        target = self._target(node, body, name, (path, pointer))
        self.image.links.append(
            Link(body.content, path, None if isinstance(target, Hole) else target.span, self.image.folder)
        )
        if isinstance(target, Hole):
            return target
        if (path, pointer) in self._open:
            return self._fail(node, self._cycle(body, (path, pointer)))
        content = copy(self._content(target, body, (path, pointer), depth))
        if depth + content.height > limits.NESTING:
            raise _TooLarge(syntax_faults.too_deep(body.span))
        content.via = (node, *content.via)
        return content

    def _content(self, target: Node, body: Node, place: Target, depth: int) -> Node:
        if place not in self._expanded:
            if len(self._open) >= limits.NESTING:
                raise _TooLarge(syntax_faults.too_deep(body.span))
            outer = self._faults
            # tailor reads the whole file, but only this part of it can do something unmeant.
            self._faults = {id(fault): fault for fault in reading.value_faults(target) if not fault.is_error}
            self._open[place] = body
            self._expanded[place] = (self._node(target, depth), self._faults)
            del self._open[place]
            self._faults = outer
        content, faults = self._expanded[place]
        self._faults.update(faults)
        return content

    def _target(self, node: Mapping, body: Node, name: str, place: Target) -> Node:
        path, pointer = place
        read = self.files.read(path) if self._is_reachable(name) else MISSING
        if isinstance(read, Unreadable):
            return self._unreadable(node, body, name, path, read)
        parsed = reading.load(path, read)
        if path not in self._file_faults:
            self.image.read(parsed.root)
            refused = (fault for fault in reading.value_faults(parsed.root) if fault.is_error)
            self._file_faults[path] = [*reading.file_faults(parsed), *refused]
        self._faults.update((id(fault), fault) for fault in self._file_faults[path])
        if parsed.fault:
            self.image.broken.add(read)
            if parsed.fault.code == "limit-exceeded":
                return Hole(node)
        target = parsed.root
        for token in pointer.split("/")[1:]:
            inner = _select(target, token.replace("~1", "/").replace("~0", "~"))
            if inner is None:
                cause = f"{quoted(name)} has nothing at {quoted(token)}"
                return Hole(node) if parsed.fault else self._fail(node, _bad_pointer(body, cause, target, token))
            target = inner
        return target

    def _is_reachable(self, name: str) -> bool:
        """A real path forgets the folders before `..` and a final `/`, but the system does not."""
        steps = name.split("/")
        folders = ("/".join(steps[:n]) for n, step in enumerate(steps) if n and step in ("", ".", ".."))
        return all(self.files.read(os.path.join(self.image.folder, folder or "/")) is FOLDER for folder in folders)

    def _unreadable(self, node: Mapping, body: Node, name: str, path: str, read: Unreadable) -> Hole:
        fault = Finding(
            "include-not-found" if read.missing else read.code, body.span.first_line(), f"{quoted(name)} {read.reason}"
        )
        hole = self._fail(node, fault)
        if "${" in name:
            fault.advice = "`${...}` is not replaced in an include's path: include each file from its own fragment."
        elif read is MISSING:
            fault.advice = "The path starts from the image's folder."
            if meant := self._likely(name, body.document.path):
                fault.advice = f"{fault.advice} Did you mean {quoted(meant)}?"
                edit = edits.retyped(body.content, meant + body.label[len(name) :])
                fault.fixes = [Fix(f"Change to {quoted(meant)}", [edit])]
            if name == body.label and name.isprintable() and self._is_reachable(name):
                self._creatable[id(fault)] = (hole, path)
        return hole

    def _likely(self, name: str, includer: str) -> str | None:
        beside = os.path.join(os.path.dirname(includer), name)
        if os.path.basename(beside) in self.files.entries(os.path.dirname(beside)):
            return self.image.label(os.path.normpath(beside))
        parts: list[str] = []
        steps = name.replace("\\", "/").split("/")
        for index, part in enumerate(steps):
            listing = self.files.entries(os.path.join(self.image.folder, *parts))
            fitting = [entry for entry, kind in listing.items() if (kind == "file") == (index == len(steps) - 1)]
            meant = part if part in (".", "..", *fitting) else nearest(part, fitting)
            if meant is None:
                return None
            parts.append(meant)
        found = "/".join(parts)
        return found if found != name and self.files.real(os.path.join(self.image.folder, found)) != includer else None

    def _cycle(self, body: Node, place: Target) -> Finding:
        places = list(self._open)
        loop = places[places.index(place) :]
        chain = " → ".join(
            shorten(self.image.label(path) + (pointer and f"#{pointer}")) for path, pointer in [*loop, place]
        )
        related = [Related(self._open[step].span, "the cycle runs through this include") for step in loop]
        return Finding("include-cycle", body.span, f"This include closes a cycle: {chain}", related=related)


def spliced(content: Sequence) -> list[Node]:
    items = [copy(item) for item in content.items]
    for item in items:
        item.via = (*content.via, *item.via)
    return items


def _select(node: Node, token: str) -> Node | None:
    if isinstance(node, Sequence):
        return node.items[int(token)] if _INDEX.fullmatch(token) and int(token) < len(node.items) else None
    return (
        next((value for key, value in node.entries if string_of(key) == token), None)
        if isinstance(node, Mapping)
        else None
    )


def _bad_pointer(body: Node, cause: str, holder: Node, token: str) -> Finding:
    meant = nearest(token, (key.label for key, _ in holder.entries)) if isinstance(holder, Mapping) else None
    if meant is None or "/" in meant or "~" in meant:
        return Finding("include-not-found", body.span, cause)
    name, _, pointer = body.label.partition("#")
    fixed = "/".join(meant if part == token else part for part in pointer.split("/"))
    fix = Fix(f"Change to {quoted(meant)}", [edits.retyped(body.content, f"{name}#{fixed}")])
    return Finding("include-not-found", body.span, cause, f"Did you mean {quoted(meant)}?", fixes=[fix])
