"""Parses JSON into nodes. The `json` module validates the text, and a scan of its tokens finds the positions."""

import json
import re

from merge_core.base import limits
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.dialects.heretic.format.javascript import number
from merge_core.syntax import syntax_errors
from merge_core.syntax.nodes import Node, Scalar, collection, nothing
from merge_core.syntax.parse import ParsedFile

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]+')
_TRAILING_COMMA = re.compile(r",\s*[\]}]")
_DECODER = json.JSONDecoder(parse_int=float)


def parse_json(document: Document) -> ParsedFile:
    text = document.text
    problem, end = None, len(text)
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem, end = _syntax_error(document, error), error.pos
    except RecursionError:
        pass  # The scan finds where the nesting gets too deep.
    if document.has_byte_order_mark:
        cause = "heretic cannot read JSON that starts with a byte-order mark"
        problem = Finding(Code.JSON_SYNTAX, document.line(0), cause, "Save the file as UTF-8 without one.")
    root, found = _scan(document, end)
    return ParsedFile(root, found or problem)


def _syntax_error(document: Document, error: json.JSONDecodeError) -> Finding:
    text, position = document.text, error.pos
    before = text[:position].rstrip()
    cause = f"This is not valid JSON: {error.msg.removesuffix(' at').lower()}"
    if not text.strip():
        cause = "An empty file is not valid JSON"
    elif text.startswith(("//", "/*"), position):
        cause = "JSON has no comments"
    # From Python 3.13 on the decoder stops at such a comma, and before that at the bracket.
    elif comma := _TRAILING_COMMA.match(text, position) or _TRAILING_COMMA.match(text, len(before) - 1):
        cause, position = "JSON allows no comma before a closing bracket", comma.start()
    position = min(position, max(len(text.rstrip()) - 1, 0))
    return Finding(Code.JSON_SYNTAX, Span(document, position, min(position + 1, len(text))), cause)


def _scan(document: Document, end: int) -> tuple[Node, Finding | None]:
    """Build the nodes up to an offset, closing any brackets that are open there."""
    starts: list[int] = []  # The offsets of the open brackets.
    levels: list[list[Node]] = [[]]  # The nodes outside all brackets, then those inside each open one.

    def close(position: int) -> None:
        children = levels.pop()
        for child in children:
            child.in_flow = True
        span = Span(document, starts.pop(), position)
        levels[-1].append(collection("list" if document.text[span.start] == "[" else "map", span, children, flow=True))

    problem = None
    for count, token in enumerate(_TOKEN.finditer(document.text, 0, end)):
        span = Span(document, *token.span())
        if token[0] in ("]", "}"):
            if starts:
                close(span.end)
        elif count > limits.NODES:
            return nothing(document), syntax_errors.too_many_nodes(span)
        elif token[0] in ("[", "{"):
            if len(starts) >= limits.NESTING:
                return nothing(document), syntax_errors.too_deep(span)
            starts.append(span.start)
            levels.append([])
        elif token[0] in ("NaN", "Infinity", "-Infinity"):  # Python accepts these, but JavaScript does not.
            problem = Finding(Code.JSON_SYNTAX, span, f"JSON has no `{token[0]}`")
            break
        else:
            try:
                levels[-1].append(_scalar(span))
            except json.JSONDecodeError:  # The text was cut off inside this token.
                break
    while starts:
        close(end)
    return levels[0][0] if levels[0] else nothing(document), problem


def _scalar(span: Span) -> Scalar:
    value = _DECODER.decode(span.text)
    if isinstance(value, str):
        return Scalar(*span, value, value, '"')
    return Scalar(*span, span.text, number(value) if isinstance(value, float) else value)
