"""Reads a profile's files as heretic does, and notes the credentials in them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings
from merge_core.base.text import Document
from merge_core.base.words import quoted
from merge_core.db.queries import Files
from merge_core.db.sources import Unreadable
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS
from merge_core.dialects.heretic.format.js_yaml import FLAVOUR, Normaliser
from merge_core.dialects.heretic.format.strict_json import parse_json
from merge_core.model.secrecy import Secrecy
from merge_core.model.secret_fields import secrets_in_file
from merge_core.model.shapes import Shape
from merge_core.secrets.search import ranges_in
from merge_core.syntax.nodes import Mapping, Node, Scalar, entries_of, entry_of, string_of
from merge_core.syntax.parse import Parsed, parse, parse_file, unread
from merge_core.syntax.syntax_faults import not_utf8, repeated

_TAILOR_DIRECTIVES = {"$set", "$replace", "$remove", "$prepend", "$append", "$unset", "$include", "$select"}


class Source(NamedTuple):
    """A file that has been read."""

    path: str  # as its folder lists it, which may be a link to the document
    document: Document
    root: Node | None  # as much as could be recovered; None if the file can't be read at all
    parses: bool
    faults: list[Finding]

    def with_faults(self, *faults: Finding) -> "Source":
        return self._replace(faults=[*self.faults, *faults])


@dataclass(frozen=True)
class Reader:
    files: Files
    secrecy: Secrecy  # is told of each file as it is written, as a key may hold a credential

    def yaml(self, path: str) -> Source:
        parsed = parse_file(self.files, path, FLAVOUR)
        source = self._source(path, parsed, fields.GLOBAL)
        if source.root is None:
            return source
        refusals = Findings()
        root = Normaliser(refusals, self._key_name).node(source.root)
        if not source.parses:
            return source._replace(root=root)
        parses = all(fault.code != Code.YAML_SYNTAX for fault in refusals.listed())
        return source._replace(root=root, parses=parses).with_faults(*refusals.listed(), *_directives(source.root))

    def json(self, path: str) -> Source:
        read = self.files.read(path)
        parsed = unread(self.files.real(path), read) if isinstance(read, Unreadable) else parse_json(read)
        source = self._source(path, parsed, CLAUDE_SETTINGS)
        if source.root is None or not source.parses:
            return source
        return source.with_faults(*_repeated_keys(source.root))

    def _source(self, path: str, parsed: Parsed, shape: Shape) -> Source:
        document, fault = parsed.root.document, parsed.fault
        faults = []
        if document.undecodable:
            # Node replaces bytes that it can't decode, and goes on. If the file is then broken, they are the cause.
            faults.append(replace(not_utf8(document, "heretic"), severity="warning"))
            fault = not_utf8(document, "heretic") if fault else None
        if fault:
            faults.append(fault)
        if fault and fault.code in (Code.LIMIT_EXCEEDED, Code.UNREADABLE_FILE):
            return Source(path, document, None, False, faults)
        self.secrecy.as_written[document] = parsed.root, shape
        self.secrecy.update(secrets_in_file(parsed.root, shape, parses=fault is None))
        return Source(path, document, parsed.root, fault is None, faults)

    def _key_name(self, key: Node, name: str) -> str:
        if isinstance(key, Scalar) and self.secrecy.masker and (self.secrecy.is_marked(key) or ranges_in(key.text)):
            return self.secrecy.text(key)
        return name


def peek(files: Files, path: str) -> tuple[Node | None, bool]:
    """As much of a YAML file as can be read, and whether heretic can read it."""
    read = files.read(path)
    if not isinstance(read, Document):
        return None, False
    parsed, refusals = parse(read, FLAVOUR), Findings()
    if parsed.fault and parsed.fault.code == Code.LIMIT_EXCEEDED:
        return None, False
    root = Normaliser(refusals).node(parsed.root)
    return root, not (parsed.fault or refusals.has_errors)


def _marked_maps(node: Node) -> Iterator[Mapping]:
    """The maps that may hold more than data."""
    if isinstance(node, Mapping):
        yield node
    for child in node.children():
        if child.marked and not child.origin:
            yield from _marked_maps(child)


def _directives(root: Node) -> Iterator[Finding]:
    for node in _marked_maps(root):
        for key, value in entries_of(node):
            # Any other `$word` among the values is a shell's variable.
            word = value if string_of(value) == "$unset" else key
            if word.label in _TAILOR_DIRECTIVES:
                cause = f"{quoted(word.label)} is a directive of tailor, and means nothing to heretic"
                advice = "Write the plain value: each field is merged by a fixed strategy."
                yield Finding(Code.MISPLACED_DIRECTIVE, word.span, cause, advice, severity="warning")


def _repeated_keys(root: Node) -> Iterator[Finding]:
    for node in _marked_maps(root):
        for key, _ in node.shadowed:
            last = entry_of(node, key.label)
            yield repeated(last[0] if last else key, key, refused=False)
