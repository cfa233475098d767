"""What an `$include` names: a file or a part of one, or the problem that keeps it from being found."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from merge_core.analysis.likely_paths import likely_path
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document
from merge_core.base.words import nearest, quoted
from merge_core.db.database import Database
from merge_core.db.sources import FOLDER, MISSING, Unreadable
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.format import directives, reading
from merge_core.dialects.tailor.layers.order import PREFIX, SUFFIX
from merge_core.editing import fixes
from merge_core.model.analysis import Analysis, Link
from merge_core.syntax.nodes import (
    Entry,
    Mapping,
    Node,
    entries_of,
    items_of,
    narrowest,
    string_of,
    type_name,
)

_BAD_ESCAPE = re.compile(r"~(?![01])")


class Address(NamedTuple):
    path: str  # the real one
    pointer: str  # "" for the whole file


@dataclass
class Target:
    address: Address | None = None
    node: Node | None = None  # None if the include fails
    problems: list[Finding] = field(default_factory=list)
    can_be_created: bool = False  # its last problem is that the file is missing, and a fix can create it


class TargetFinder:
    def __init__(self, image: Analysis, db: Database) -> None:
        self.image = image
        self.db = db
        self._files: dict[str, tuple[str, Document | Unreadable]] = {}  # The real path and the content, by name.
        self._file_problems: dict[str, list[Finding]] = {}

    def find(self, include: Mapping, entry: Entry) -> Target:
        key, body = entry
        if len(include.entries) > 1:
            return Target(problems=[directives.not_sole(include, key)])
        written = string_of(body)
        if written is None:
            cause = f"`$include` takes a file's path, but this is {type_name(body)}"
            return Target(problems=[Finding(Code.DIRECTIVE_VALUE, narrowest(key, body), cause)])

        name, pointer = _split(written)
        problems = []
        if name != written:
            cause = "A `#` pointer in an include is in no release of tailor yet: 1.2 refuses it"
            problems.append(Finding(Code.UNRELEASED_SYNTAX, body.span, cause))
            if not name or _BAD_ESCAPE.search(pointer):
                cause = "A pointer needs a file before its `#`, and takes `~` only as `~0` or `~1`"
                return Target(problems=[*problems, Finding(Code.DIRECTIVE_VALUE, body.span, cause)])

        if name not in self._files:
            path = self.db.real(os.path.join(self.image.folder, name))
            self._files[name] = path, self.db.read(path) if self._is_reachable(name) else MISSING
        address = Address(self._files[name][0], pointer)
        target = self._read(body, name, address)
        target.problems[:0] = problems
        span = target.node.span if target.node else None
        self.image.links.append(Link(body.content, address.path, span, self.image.root.path))
        return target

    def _read(self, body: Node, name: str, address: Address) -> Target:
        _, read = self._files[name]
        if isinstance(read, Unreadable):
            creatable = read is MISSING and name == body.label and name.isprintable() and "${" not in name
            problem = self._unreadable(body, name, read)
            return Target(address, problems=[problem], can_be_created=creatable and self._is_reachable(name))

        parsed = reading.load(address.path, read)
        if address.path not in self._file_problems:
            self.image.read(parsed.root)
            refused = [problem for problem in reading.value_problems(parsed.root) if problem.is_error]
            self._file_problems[address.path] = [*reading.file_problems(parsed), *refused]
        problems = list(self._file_problems[address.path])
        if parsed.problem:
            self.image.suppressions.suppress(read)
            if parsed.problem.code == Code.LIMIT_EXCEEDED:
                return Target(address, problems=problems)

        node = parsed.root
        for token in address.pointer.split("/")[1:]:
            inner = node.document.derive(_steps_from, node).get(token)
            if inner is None:
                if not parsed.problem:
                    problems.append(_bad_pointer(body, name, node, token))
                return Target(address, problems=problems)
            node = inner
        return Target(address, node, problems)

    def _is_reachable(self, name: str) -> bool:
        """Return whether the folders before each `..` and a final `/` exist. A real path forgets them."""
        steps = name.split("/")
        for count in range(1, len(steps)):
            if steps[count] in ("", ".", ".."):
                folder = os.path.join(self.image.folder, "/".join(steps[:count]) or "/")
                if self.db.read(folder) is not FOLDER:
                    return False
        return True

    def _unreadable(self, body: Node, name: str, read: Unreadable) -> Finding:
        code = Code.INCLUDE_NOT_FOUND if read.missing else read.code
        problem = Finding(code, body.span.first_line(), f"{quoted(name)} {read.reason}")
        if "${" in name:
            problem.advice = "`${...}` is not replaced in an include's path: include each file from its own fragment."
        elif read is MISSING:
            problem.advice = "The path starts from the image's folder."
            if meant := self._likely_path(name, body.document.path):
                problem.advice += f" Did you mean {quoted(meant)}?"
                pointer = body.label[len(name) :]
                problem.fixes = [fixes.replace_text(body.content, meant + pointer, meant)]
        return problem

    def _likely_path(self, name: str, includer: str) -> str | None:
        """Return the file beside the includer that has this name, or else another that was probably meant."""
        folder, definition = self.image.folder, self.image.root.path
        # A layer has `config:` above its values, so it is never what an include means.
        fragments = [
            os.path.join(folder, own, os.path.basename(name))
            for own in self.db.entries(folder)
            if own.startswith(PREFIX)
        ]
        excluded = {includer, definition, *(path for path in fragments if path.endswith(SUFFIX))}
        beside = os.path.normpath(os.path.join(os.path.dirname(includer), name))
        if beside not in excluded and self.db.entry_kind(beside):
            return self.image.label(beside)
        widest = os.path.dirname(manifests.path_above(self.db, folder) or definition)
        return likely_path(self.db, folder, name, widest, excluded)


def _split(written: str) -> tuple[str, str]:
    """Return the file's path and the pointer into it."""
    name, mark, pointer = written.partition("#/")
    if mark:
        return name, f"/{pointer}"
    return name.removesuffix("#"), ""


def _steps_from(node: Node | None) -> dict[str, Node]:
    """Return a node's children by the tokens that a pointer names them with."""
    steps = {str(index): item for index, item in enumerate(items_of(node))}
    for key, value in entries_of(node):
        name = string_of(key)
        if name is not None:
            steps[name.replace("~", "~0").replace("/", "~1")] = value
    return steps


def next_pointer_steps(db: Database, folder: str, typed: str) -> list[str] | None:
    """Return the tokens that may follow in a half-typed `lib.yaml#/storage/`, or None if no pointer has begun."""
    name, mark, pointer = typed.partition("#/")
    if not mark:
        return None
    path = db.real(os.path.join(folder, name))
    steps = _steps_from(reading.load(path, db.read(path)).root)
    for step in pointer.split("/")[:-1]:
        steps = _steps_from(steps.get(step))
    return list(steps)


def _bad_pointer(body: Node, name: str, holder: Node, token: str) -> Finding:
    cause = f"{quoted(name)} has nothing at {quoted(token)}"
    meant = nearest(token, (key.label for key, _ in entries_of(holder)))
    if meant is None or "/" in meant or "~" in meant:
        return Finding(Code.INCLUDE_NOT_FOUND, body.span, cause)
    _, pointer = _split(body.label)
    fixed = "/".join(meant if part == token else part for part in pointer.split("/"))
    fix = fixes.replace_text(body.content, f"{name}#{fixed}", meant)
    return Finding(Code.INCLUDE_NOT_FOUND, body.span, cause, f"Did you mean {quoted(meant)}?", fixes=[fix])
