"""Parses TOML into nodes. `tomllib` reads the values, and a scan of the valid text finds their positions."""

import re
import tomllib
from collections import Counter, deque

from merge_core.base import limits
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.syntax import syntax_errors
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, Timestamp, nothing
from merge_core.syntax.parse import ParsedFile

_STRING = r'"""(?:[^\\]|\\.)*?"{3,5}' + r"|'''.*?'{3,5}" + r'|"(?:[^"\\]|\\.)*+"' + r"|'[^']*'"
_TOKEN = re.compile(rf"#[^\n]*|{_STRING}|[\[\]{{}}=,.\n]|[^\s\[\]{{}}=,.#]+", re.DOTALL)
_ERROR_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")

_Path = tuple[str | int, ...]  # The keys and array indexes that lead to a value.


def parse_toml(document: Document) -> ParsedFile:
    """Return a file's tables, or an empty root and the reason why the file cannot be read."""
    if document.undecodable:
        return ParsedFile(nothing(document), syntax_errors.not_utf8(document, "merge-ls"))
    try:
        table = tomllib.loads(document.text)
        return ParsedFile(_PositionScanner(document).node(table, ()))
    except RecursionError:
        return ParsedFile(nothing(document), syntax_errors.too_deep(document.line(0)))
    except ValueError as error:  # This includes an integer with too many digits.
        return ParsedFile(nothing(document), _syntax_error(document, str(error)))


def _syntax_error(document: Document, message: str) -> Finding:
    span = document.line_at(len(document.text.rstrip()))
    if (position := _ERROR_POSITION.search(message)) and position[1]:
        line = document.line(int(position[1]) - 1)
        start = line.start + int(position[2]) - 1
        span = line._replace(start=start) if start < line.end else line
    reason = _ERROR_POSITION.sub("", message)
    return Finding(Code.TOML_SYNTAX, span, f"This is not valid TOML: {reason[:1].lower()}{reason[1:]}")


class _PositionScanner:
    """Records where each key and each value of a valid document is first written."""

    def __init__(self, document: Document) -> None:
        self._document = document
        spans = (Span(document, *token.span()) for token in _TOKEN.finditer(document.text) if token[0][0] != "#")
        self._tokens = deque([*spans, Span(document, len(document.text), len(document.text))])
        self._keys: dict[_Path, Span] = {(): Span(document, 0, len(document.text))}
        self._values: dict[_Path, Span] = {}
        self._table_counts: Counter[_Path] = Counter()  # The length so far of each array of tables.
        table: _Path = ()
        while len(self._tokens) > 1:
            if self._take("["):
                table = self._scan_header()
            elif not self._take("\n"):
                self._scan_entry(table)

    def node(self, value: object, path: _Path) -> Node:
        """Return the node for a value that `tomllib` has read. A table with a header stands at its name."""
        if len(path) > limits.NESTING:
            raise RecursionError
        span = self._values.get(path) or self._keys[path]
        if isinstance(value, dict):
            entries: list[tuple[Node, Node]] = [
                (Scalar(*self._keys[*path, key], key, key), self.node(inner, (*path, key)))
                for key, inner in value.items()
            ]
            return Mapping(*span, entries, flow=path in self._values)
        if isinstance(value, list):
            items = [self.node(item, (*path, index)) for index, item in enumerate(value)]
            return Sequence(*span, items, flow=path in self._values)
        if isinstance(value, str):
            return Scalar(*span, value, value, span.text[0])
        return Scalar(*span, span.text, value if isinstance(value, int | float) else Timestamp(span.text))

    def _take(self, text: str) -> bool:
        if self._tokens[0].text != text:
            return False
        self._tokens.popleft()
        return True

    def _scan_header(self) -> _Path:
        is_array = self._take("[")
        path = self._scan_key(())
        while self._take("]"):
            pass
        if not is_array:
            return path
        self._table_counts[path] += 1
        item = (*path, self._table_counts[path] - 1)
        self._keys[item] = self._keys[path]
        return item

    def _scan_key(self, path: _Path) -> _Path:
        while True:
            token = self._tokens.popleft()
            path = (*path, next(iter(tomllib.loads(f"{token.text} = 0"))))
            self._keys.setdefault(path, token)
            if not self._take("."):
                return path
            if path in self._table_counts:
                path = (*path, self._table_counts[path] - 1)

    def _scan_entry(self, table: _Path) -> None:
        path = self._scan_key(table)
        self._take("=")
        self._scan_value(path)

    def _scan_value(self, path: _Path) -> None:
        first = last = self._tokens.popleft()
        if first.text in ("[", "{"):
            count = 0
            while self._tokens[0].text not in ("]", "}"):
                if self._take(",") or self._take("\n"):
                    continue
                if first.text == "{":
                    self._scan_entry(path)
                else:
                    self._scan_value((*path, count))
                    count += 1
            last = self._tokens.popleft()
        else:
            # A fraction or a date with a time is several tokens.
            while self._tokens[0].text not in ("", "\n", ",", "]", "}"):
                last = self._tokens.popleft()
        self._values[path] = first._replace(end=last.end)
