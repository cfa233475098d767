"""Reads from the scanner's tokens what nodes do not record: punctuation, comments, anchors and indentation."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.main import CParser  # type: ignore[attr-defined]

from merge_core.base.text import Document, Span
from merge_core.model.emit import Style
from merge_core.syntax import yaml_events

# The other tokens are punctuation, and their text is their kind.
_KINDS = {
    "ScalarToken": "scalar",
    "AnchorToken": "anchor",
    "AliasToken": "alias",
    "TagToken": "tag",
    "DirectiveToken": "directive",
}


class Token(NamedTuple):
    kind: str  # scalar, anchor, alias, tag, directive, or the punctuation itself: - ? : , [ ] { } --- ...
    start: int
    end: int  # for a block scalar, the end of the last line that adds to its value
    in_flow: bool = False
    style: str = ""  # of a scalar: its quote or block indicator
    value: str = ""  # of a scalar: its text, with escapes and folding undone

    @property
    def is_block_scalar(self) -> bool:
        return self.style in ("|", ">")


def layout_of(document: Document) -> Layout:
    return document.derive(Layout, document)


class Layout:
    """The tokens of one file. If the file has a syntax error, they cover the text before it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        scanned, self.complete = _scan(document.text)
        self.tokens = list(_tokens(document, scanned))
        self._starts = [token.start for token in self.tokens]

    def before(self, offset: int) -> Token | None:
        """Return the last token that starts before the offset."""
        index = bisect_left(self._starts, offset)
        return self.tokens[index - 1] if index else None

    def after(self, offset: int) -> Token | None:
        """Return the first token that starts at or after the offset."""
        index = bisect_left(self._starts, offset)
        return self.tokens[index] if index < len(self.tokens) else None

    def between(self, start: int, end: int) -> list[Token]:
        return self.tokens[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def scalar_at(self, offset: int) -> Token | None:
        """Return the scalar that contains the offset, counting both of its ends."""
        index = bisect_right(self._starts, offset)
        for token in reversed(self.tokens[max(index - 2, 0) : index]):
            if token.kind == "scalar" and offset <= token.end:
                return token
        return None

    def text(self, token: Token) -> str:
        return self.document.text[token.start : token.end]

    def line(self, offset: int) -> int:
        return self.document.position(offset)[0]

    def column(self, offset: int) -> int:
        return self.document.position(offset)[1]

    def starts_line(self, offset: int) -> bool:
        return not self.document.text[offset - self.column(offset) : offset].strip(" \t")

    def header(self, block_scalar: Token) -> str:
        """Return a block scalar's indicators, such as `|+` or `>2-`."""
        line = self.document.text[block_scalar.start : self.document.line_at(block_scalar.start).end]
        return line.partition("#")[0].rstrip()

    def keeps_blank_lines(self, token: Token | None) -> bool:
        """Return whether blank lines after the token are part of its value."""
        return token is not None and token.is_block_scalar and "+" in self.header(token)

    @cached_property
    def comments(self) -> list[Span]:
        """All comments of the file. They are found between tokens, where only whitespace and comments can occur."""
        found: list[Span] = []
        position = 0
        for token in self.tokens:
            found += self._comments_in_gap(position, token.start)
            if token.is_block_scalar:
                found += self._comments_in_gap(token.start, self.document.line_at(token.start).end)
            position = token.end
        if self.complete:
            found += self._comments_in_gap(position, len(self.document.text))
        return found

    def _comments_in_gap(self, start: int, end: int) -> Iterator[Span]:
        while (start := self.document.text.find("#", start, end)) >= 0:
            comment = Span(self.document, start, self.document.line_at(start).end)
            yield comment
            start = comment.end

    def comments_between(self, start: int, end: int) -> list[Span]:
        first = bisect_left(self.comments, start, key=lambda comment: comment.start)
        last = bisect_left(self.comments, end, key=lambda comment: comment.start)
        return self.comments[first:last]

    @cached_property
    def aliases(self) -> dict[Token, list[Token]]:
        """A map from each anchor to the aliases that refer to it."""
        found: dict[Token, list[Token]] = {}
        latest: dict[str, list[Token]] = {}
        for token in self.tokens:
            if token.kind == "anchor":
                found[token] = latest[self.text(token)[1:]] = []
            elif token.kind == "alias":
                latest.get(self.text(token)[1:], []).append(token)
        return found

    @cached_property
    def style(self) -> Style:
        """The file's indentation, taken from the first map and the first list that start below their key."""
        widths: dict[str, int] = {}
        for key, colon, inner in zip(self.tokens, self.tokens[1:], self.tokens[2:], strict=False):
            if colon.kind != ":" or colon.in_flow or self.line(inner.start) == self.line(colon.start):
                continue
            width = self.column(inner.start) - self.column(key.start)
            if inner.kind == "-" and width >= 0:
                widths.setdefault("lists", width)
            elif width > 0:
                widths.setdefault("maps", width)
        maps = widths.get("maps", 2)
        return Style(maps, widths.get("lists", maps))


def _scan(text: str) -> tuple[list[Any], bool]:
    """Return the tokens and whether they reach the end. The C scanner is fast, but refuses some valid text."""
    fast: list[Any] = []
    if yaml_events.HAS_C_PARSER and _collect(fast, _c_tokens(text)):
        return fast, True
    slow: list[Any] = []
    if _collect(slow, YAML(typ="safe", pure=True).scan(text)):
        return slow, True
    return max(fast, slow, key=len), False


def _c_tokens(text: str) -> Iterator[Any]:
    yield from iter(CParser(text).get_token, None)


def _collect(into: list[Any], tokens: Iterable[Any]) -> bool:
    try:
        into.extend(tokens)
    except (YAMLError, ValueError, OverflowError):
        return False
    return True


def _tokens(document: Document, scanned: list[Any]) -> Iterator[Token]:
    """Convert the scanner's tokens, and skip those without text, such as the start of a block."""
    depth = 0
    for found in scanned:
        start, end = found.start_mark.index, found.end_mark.index
        if start == end:
            continue
        kind = _KINDS.get(type(found).__name__) or document.text[start:end]
        style, value = (found.style or "", found.value) if kind == "scalar" else ("", "")
        if style in ("|", ">"):
            end = _block_scalar_end(document, start, end)
        yield Token(kind, start, end, depth > 0, style, value)
        if kind in ("[", "{"):
            depth += 1
        elif kind in ("]", "}"):
            depth -= 1


def _block_scalar_end(document: Document, start: int, end: int) -> int:
    """Return the end of a block scalar's value. The scanner's token also covers the line breaks after it."""
    source = document.text[start:end]
    header = document.text[start : document.line_at(start).end].partition("#")[0]
    if "+" in header:
        return start + len(source.removesuffix("\n").removesuffix("\r"))
    return start + len(source.rstrip("\r\n"))
