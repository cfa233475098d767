"""Finds and reads env files: a project's `.env`, and the files that `env_file` and `label_file` name."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from merge_core.analysis.missing_files import absence_in_words
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span, start_of
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.db.sources import NOT_REGULAR, Unreadable
from merge_core.dialects.compose.interpolation import Lookup, Template, Variable, escaped, string_at, text_of
from merge_core.dialects.compose.recognition import files_among, kind_at
from merge_core.syntax.nodes import Entry, Mapping, Node, Scalar, nothing
from merge_core.syntax.parse import unread
from merge_core.syntax.syntax_errors import not_utf8

_SKIPPED = re.compile(r"(?:\s++|#[^\n]*+)*+")
_KEY = re.compile(r"(?:export[^\S\n]++)?+([\w.\[\]-]*+(?:[^\S\n ]++[\w.\[\]-]++)*+)[^\S\n]*+([=:\n]|\Z)?")
_UNENDED_WORDS = re.compile(r"[\w. \[\]-]*+\Z")  # Compose overlooks a last line that has no `=` and no line break.
_VALUE = re.compile(r"""[^\S\n]*+(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|(?!['"])([^\n]*+))""", re.DOTALL)
_RAW_LINE = re.compile(r"^[^\S\n]*+([^#=\s][^=\r\n]*+)(?:=([^\r\n]*+))?", re.MULTILINE)
_ESCAPE = re.compile(r'\\(?:[abfnrtv$"\\]|0[0-3][0-7]{2})')
_ESCAPED = dict(zip('abfnrtv"\\$', [*'\a\b\f\n\r\t\v"\\', "$$"], strict=True))


class EnvFile(NamedTuple):
    """A file as a map. Each value is in the syntax of interpolation, and that of a bare key is null."""

    root: Node
    problem: Finding | None = None

    @property
    def is_refused(self) -> bool:
        return self.problem is not None and self.problem.is_error


@dataclass(eq=False)
class Environment:
    """The variables that a project's files see."""

    variables: dict[str, Variable] = field(default_factory=dict)
    assignments: list[Variable] = field(default_factory=list)  # These include the overridden ones, in their order.
    files: list[EnvFile] = field(default_factory=list)

    @property
    def problems(self) -> list[Finding]:
        return [value.problem for _, value in self.assignments if isinstance(value, Template) and value.problem]


def existing_dotenv(db: Database, folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in files_among(db, folder, [".env"])]


def existing_env_file(db: Database, path: str, named_by: Node, problems: list[Finding]) -> list[str]:
    """Return the path if the file exists. A missing env file is no error, because most are not checked in."""
    kind = kind_at(db, path)
    if kind == "file":
        return [path]
    cause = f"{quoted(text_of(named_by))} " + ("is a folder" if kind else f"{absence_in_words(db, path)} yet")
    problems.append(Finding(Code.FILE_NOT_FOUND, named_by.span, cause, "Compose needs it to load this stack."))
    return []


def read_environment(db: Database, paths: tuple[str, ...], outer: Environment | None) -> Environment:
    """Read env files, of which the later wins. They give only the variables that the outer environment lacks."""
    outer = outer or Environment()
    files = [read_env_file(db, path) for path in paths]
    own: dict[str, Variable] = {}
    assignments = list(outer.assignments)
    for file in files:
        for variable in assignments_in(file, lambda name: outer.variables.get(name) or own.get(name)):
            if is_too_long(variable):
                return Environment({}, [variable], [*outer.files, *files])
            if variable.key.text not in outer.variables and variable.value.start > variable.key.start:
                own[variable.key.text] = variable
                assignments.append(variable)
    return Environment(own | outer.variables, assignments, [*outer.files, *files])


def is_too_long(variable: Variable) -> bool:
    """The lines that lead up to such a value are nearly as long, so none of them is kept."""
    problem = variable.value.problem if isinstance(variable.value, Template) else None
    return problem is not None and problem.code == Code.LIMIT_EXCEEDED


def assignments_in(file: EnvFile, lookup: Lookup) -> Iterator[Variable]:
    """Yield a file's lines, each interpolated with what the lookup knows by then. An unknown bare key sets nothing."""
    entries: Sequence[Entry] = file.root.written() if isinstance(file.root, Mapping) else ()
    for key, value in entries:
        assert isinstance(key, Scalar) and isinstance(value, Scalar)
        if value.value is not None:
            yield Variable(key, string_at(value.span, value.text, lookup) if "$" in value.text else value)
        elif variable := lookup(key.text):
            yield Variable(key, value_of_bare_key(key, variable))


def value_of_bare_key(key: Node, variable: Variable) -> Scalar:
    """Return a template at a key's position that stands for the variable of its name."""
    name = re.sub(r"^(?=\d)|\W", "_", key.label, flags=re.ASCII)
    return string_at((key.origin or key).span, f"${{{name}}}", lambda _: variable)


def read_env_file(db: Database, path: str, is_raw: bool = False) -> EnvFile:
    read = db.read(path)
    if read is NOT_REGULAR:  # Password managers serve env files through pipes, which Compose reads.
        span, cause = start_of(db.real(path)), "This file is not read, because it is a pipe or a device"
        return EnvFile(nothing(span.document), Finding(Code.NOT_READ, span, cause, "Its variables stay as written."))
    if isinstance(read, Unreadable):
        parsed = unread(db.real(path), read)
        return EnvFile(parsed.root, parsed.problem)
    return read.derive(_parse_raw if is_raw else _parse, read)


def _parse(document: Document) -> EnvFile:
    text, entries, problems = document.text, [], []
    position = _skip_comments(text, 0)
    while position < len(text):
        found = _KEY.match(text, position)
        assert found is not None
        key = Scalar(document, *found.span(1), found[1], found[1])
        position = found.end()
        if found[2] is None and _UNENDED_WORDS.match(text, position):
            break
        if found[2] is None:
            advice = "Write `NAME=value`, with only letters, digits and `_.-[]` in the name."
            problems.append(Finding(Code.ENV_SYNTAX, key.span, "Compose cannot read this line's name", advice))
            position = document.line_at(position).end
        elif found[2] == "\n":
            entries.append((key, Scalar(document, key.end, key.end, "", None)))
        elif found[2] and (value := _VALUE.match(text, position)):
            entries.append((key, _value(document, value)))
            position = value.end()
        elif found[2]:
            problems.append(Finding(Code.ENV_SYNTAX, key.span, "This value's quote is never closed"))
            position = document.line_at(position).end
        position = _skip_comments(text, position)
    if problems and "\0" in text:
        problems = [not_utf8(document, "Compose")]
    return EnvFile(Mapping(document, 0, len(text), list(entries)), next(iter(problems), None))


def _skip_comments(text: str, position: int) -> int:
    skipped = _SKIPPED.match(text, position)
    return skipped.end() if skipped else position


def _value(document: Document, found: re.Match[str]) -> Scalar:
    single, double, plain = found.groups()
    if plain is not None:
        text = plain.partition(" #")[0].rstrip()
        return Scalar(document, found.start(3), found.start(3) + len(text), text, text)
    if single is not None:
        text, place = escaped(single.replace("\\'", "'")), Span(document, found.start(1) - 1, found.end())
    else:
        text, place = _ESCAPE.sub(_unescaped, double), Span(document, found.start(2) - 1, found.end())
    return Scalar(*place, text, text, place.text[0])


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPED.get(escape[0][1]) or chr(int(escape[0][2:], 8))


def _parse_raw(document: Document) -> EnvFile:
    entries: list[Entry] = []
    for found in _RAW_LINE.finditer(document.text):
        text = escaped(found[2] or "")
        start, end = (found.end(), found.end()) if found[2] is None else found.span(2)
        value = Scalar(document, start, end, text, None if found[2] is None else text)
        entries.append((Scalar(document, *found.span(1), found[1], found[1]), value))
    return EnvFile(Mapping(document, 0, len(document.text), entries))
