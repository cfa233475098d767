"""JSON to nodes. The `json` module judges the text; a scan of its tokens finds the positions."""

import json
import re

from merge_core.base import limits
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.dialects.heretic.format.javascript import number
from merge_core.syntax import syntax_faults
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, nothing
from merge_core.syntax.parse import Parsed

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]+')
_TRAILING_COMMA = re.compile(r",\s*[\]}]")
_DECODER = json.JSONDecoder(parse_int=float)


def parse_json(document: Document) -> Parsed:
    text = document.text
    fault, end = None, len(text)
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        fault, end = _explained(document, error), error.pos
    except RecursionError:
        pass  # the scan finds where it gets too deep
    if document.marked:
        cause = "heretic cannot read JSON that starts with a byte-order mark"
        fault = Finding(Code.JSON_SYNTAX, document.line(0), cause, "Save the file as UTF-8 without one.")
    root, found = _scan(document, end)
    return Parsed(root, found or fault)


def _explained(document: Document, error: json.JSONDecodeError) -> Finding:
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
    """The nodes up to an offset, with any brackets that are open there closed."""
    starts: list[int] = []  # of the brackets that are open
    levels: list[list[Node]] = [[]]  # the nodes outside all brackets, then those inside each open one

    def close(position: int) -> None:
        children = levels.pop()
        levels[-1].append(_collection(Span(document, starts.pop(), position), children))

    fault = None
    for count, token in enumerate(_TOKEN.finditer(document.text, 0, end)):
        span = Span(document, *token.span())
        if token[0] in ("]", "}"):
            if starts:
                close(span.end)
        elif count > limits.NODES:
            return nothing(document), syntax_faults.too_many_nodes(span)
        elif token[0] in ("[", "{"):
            if len(starts) >= limits.NESTING:
                return nothing(document), syntax_faults.too_deep(span)
            starts.append(span.start)
            levels.append([])
        elif token[0] in ("NaN", "Infinity", "-Infinity"):  # Python takes these, and JavaScript doesn't
            fault = Finding(Code.JSON_SYNTAX, span, f"JSON has no `{token[0]}`")
            break
        else:
            try:
                levels[-1].append(_scalar(span))
            except json.JSONDecodeError:  # the text was cut inside it
                break
    while starts:
        close(end)
    return levels[0][0] if levels[0] else nothing(document), fault


def _scalar(span: Span) -> Scalar:
    value = _DECODER.decode(span.text)
    if isinstance(value, str):
        return Scalar(*span, value, value, '"')
    return Scalar(*span, span.text, number(value) if isinstance(value, float) else value)


def _collection(span: Span, children: list[Node]) -> Node:
    for child in children:
        child.in_flow = True
    if span.document.text[span.start] == "[":
        return Sequence(*span, children, flow=True)
    return Mapping(*span, list(zip(children[::2], children[1::2], strict=False)), flow=True)
