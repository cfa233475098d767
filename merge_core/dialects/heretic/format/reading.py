"""Reads a profile's files as heretic does, and records the secrets in them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from merge_core.analysis.secret_finder import secrets_in_file
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings
from merge_core.base.text import Document
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS
from merge_core.dialects.heretic.format.js_yaml import PARSER_OPTIONS, JsYamlLoader
from merge_core.dialects.heretic.format.strict_json import parse_json
from merge_core.model.schema import Schema
from merge_core.model.secrecy import Secrecy
from merge_core.secrets.search import ranges_in
from merge_core.syntax.nodes import Mapping, Node, Scalar, entries_of, entry_of, string_of
from merge_core.syntax.parse import ParsedFile, parse_file, unread
from merge_core.syntax.syntax_errors import not_utf8, repeated

_TAILOR_DIRECTIVES = {"$set", "$replace", "$remove", "$prepend", "$append", "$unset", "$include", "$select"}


class LoadedFile(NamedTuple):
    """A YAML or JSON file as heretic reads it, with the problems found while reading."""

    path: str  # This is the path in the folder's listing, which may be a link to the document.
    document: Document
    root: Node | None  # It holds as much as could be recovered, and is None if the file cannot be read at all.
    parses: bool
    problems: list[Finding]

    def with_problems(self, *problems: Finding) -> "LoadedFile":
        return self._replace(problems=[*self.problems, *problems])


@dataclass(frozen=True)
class ProfileReader:
    """Reads the YAML and JSON files of one profile."""

    db: Database
    secrecy: Secrecy  # It sees each file before its keys are converted, because a key may hold a secret.

    def yaml(self, path: str) -> LoadedFile:
        parsed = parse_file(self.db, path, PARSER_OPTIONS)
        source = self._source(path, parsed, fields.GLOBAL)
        if source.root is None:
            return source
        refusals = Findings()
        root = JsYamlLoader(refusals, self._key_name).node(source.root)
        if not source.parses:
            return source._replace(root=root)
        parses = all(problem.code != Code.YAML_SYNTAX for problem in refusals.listed())
        return source._replace(root=root, parses=parses).with_problems(
            *refusals.listed(), *_tailor_directives(source.root)
        )

    def json(self, path: str) -> LoadedFile:
        read = self.db.read(path)
        parsed = unread(self.db.real(path), read) if isinstance(read, Unreadable) else parse_json(read)
        source = self._source(path, parsed, CLAUDE_SETTINGS)
        if source.root is None or not source.parses:
            return source
        return source.with_problems(*_repeated_keys(source.root))

    def _source(self, path: str, parsed: ParsedFile, schema: Schema) -> LoadedFile:
        document, problem = parsed.root.document, parsed.problem
        problems = []
        if document.undecodable:
            # Node replaces bytes that it cannot decode, and continues. If the file is then broken, they are the cause.
            problems.append(replace(not_utf8(document, "heretic"), severity="warning"))
            problem = not_utf8(document, "heretic") if problem else None
        if problem:
            problems.append(problem)
        if problem and problem.code in (Code.LIMIT_EXCEEDED, Code.UNREADABLE_FILE):
            return LoadedFile(path, document, None, False, problems)
        self.secrecy.as_written[document] = parsed.root, schema
        self.secrecy.update(secrets_in_file(parsed.root, schema, parses=problem is None))
        return LoadedFile(path, document, parsed.root, problem is None, problems)

    def _key_name(self, key: Node, name: str) -> str:
        if isinstance(key, Scalar) and self.secrecy.masker and (self.secrecy.is_marked(key) or ranges_in(key.text)):
            return self.secrecy.text(key)
        return name


def peek(db: Database, path: str) -> tuple[Node | None, bool]:
    """Return as much of a YAML file as can be read, and whether heretic can read it. Nothing is recorded."""
    source = ProfileReader(db, Secrecy(True)).yaml(path)
    return source.root, not any(problem.is_error for problem in source.problems)


def _maps_with_special_syntax(node: Node) -> Iterator[Mapping]:
    if isinstance(node, Mapping):
        yield node
    for child in node.children():
        if child.special_syntax and not child.origin:
            yield from _maps_with_special_syntax(child)


def _tailor_directives(root: Node) -> Iterator[Finding]:
    for node in _maps_with_special_syntax(root):
        for key, value in entries_of(node):
            # Any other `$word` among the values is a shell's variable.
            word = value if string_of(value) == "$unset" else key
            if word.label in _TAILOR_DIRECTIVES:
                cause = f"{quoted(word.label)} is a directive of tailor, and means nothing to heretic"
                advice = "Write the plain value: each field is merged by a fixed strategy."
                yield Finding(Code.MISPLACED_DIRECTIVE, word.span, cause, advice, severity="warning")


def _repeated_keys(root: Node) -> Iterator[Finding]:
    for node in _maps_with_special_syntax(root):
        for key, _ in node.shadowed:
            last = entry_of(node, key.label)
            yield repeated(last[0] if last else key, key, refused=False)
