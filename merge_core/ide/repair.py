"""Guesswork for half-typed text: makes it parse, with a marker where the cursor is."""

import re
from collections.abc import Iterator

from merge_core.base.text import Document
from merge_core.syntax.parse import Flavour, parse

MARKER = "mergelscursor"
STRUCTURE = Flavour(lambda text, plain, tag: text if text or not plain else None)
_AT_LINE_START = re.compile(r"\s*(- +)*")
_CLOSERS = {"[": "]", "{": "}"}


def repaired(document: Document, start: int, end: int, may_be_key: bool) -> str | None:
    """The text with the marker in the place of a word."""
    for text in _attempts(document, start, end, may_be_key):
        if parse(Document(document.path, text), STRUCTURE).fault is None:
            return text
    return None


def _attempts(document: Document, start: int, end: int, may_be_key: bool) -> Iterator[str]:
    text, line = document.text, document.line_at(start)
    lead, trail = text[line.start : start], text[end : line.end]
    head, rest = text[:start] + MARKER, text[line.end :]
    if may_be_key and _AT_LINE_START.fullmatch(lead) and not trail.partition("#")[0].strip():
        head, trail = head + ":", ""
    yield head + trail + rest
    closers = _closers(lead)
    yield head + closers + rest
    yield head + closers
    yield head + _closers(text[:start])
    # Something above is broken too: keep only the lines that the cursor is indented under.
    kept, margin = [], len(lead) - len(lead.lstrip())
    for above in reversed(text[: line.start].splitlines(keepends=True)):
        indent = len(above) - len(above.lstrip())
        opens = indent < margin and re.fullmatch(r"\s*(- +)*[^\s#\[{\"'][^#]*:\s*(#.*\s*)?", above)
        margin = indent if opens else margin
        kept.append(above if opens else re.sub(r"[^\r\n]", " ", above))
    yield "".join(reversed(kept)) + head[line.start :] + closers


def _closers(text: str) -> str:
    """What closes the quotes and brackets that are open at the end of a text."""
    strings = r"""(?<![^\s\[{,:])("(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?)"""
    pending: list[str] = []
    for token in re.finditer(rf"{strings}|(?<!\S)#[^\n]*|\$\{{[^}}\n]*\}}|[\[\]{{}}]", text):
        if token[1] and token.end() == len(text) and (len(token[1]) == 1 or token[1][-1] != token[1][0]):
            pending.append(token[1][0])
        elif token[0] in _CLOSERS:
            pending.append(_CLOSERS[token[0]])
        elif pending and token[0] == pending[-1]:
            pending.pop()
    return "".join(reversed(pending))
