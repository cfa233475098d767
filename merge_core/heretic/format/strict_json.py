"""JSON to nodes. The `json` module judges the text; a scan of its tokens finds the positions."""

import json
import re

from merge_core.base import limits
from merge_core.base.findings import Finding
from merge_core.base.text import Document, Span
from merge_core.heretic.format.js_yaml import number
from merge_core.syntax import syntax_faults
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, nothing
from merge_core.syntax.parse import Parsed

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]+')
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
        fault = Finding("json-syntax", document.line(0), cause, "Save the file as UTF-8 without one.")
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
    elif before.endswith(",") and text[position : position + 1] in ("]", "}"):
        cause, position = "JSON allows no comma before a closing bracket", len(before) - 1
    position = min(position, max(len(text.rstrip()) - 1, 0))
    return Finding("json-syntax", Span(document, position, min(position + 1, len(text))), cause)


def _scan(document: Document, end: int) -> tuple[Node, Finding | None]:
    """The nodes up to an offset, with any brackets that are open there closed."""
    opened: list[tuple[int, list[Node]]] = []
    siblings: list[Node] = []

    def close(position: int) -> list[Node]:
        start, outer = opened.pop()
        for child in siblings:
            child.in_flow = True
        if document.text[start] == "[":
            return _with(outer, Sequence(document, start, position, siblings, flow=True))
        entries = list(zip(siblings[::2], siblings[1::2], strict=False))
        return _with(outer, Mapping(document, start, position, entries, flow=True))

    fault = None
    for count, token in enumerate(_TOKEN.finditer(document.text, 0, end)):
        span = Span(document, *token.span())
        if token[0] in "]}":
            siblings = close(token.end()) if opened else siblings
        elif count > limits.NODES or (token[0] in "[{" and len(opened) >= limits.NESTING):
            fault = (syntax_faults.too_many_nodes if count > limits.NODES else syntax_faults.too_deep)(span)
            return nothing(document), fault
        elif token[0] in "[{":
            opened.append((token.start(), siblings))
            siblings = []
        elif token[0] in ("NaN", "Infinity", "-Infinity"):  # Python takes these, and JavaScript doesn't
            fault = Finding("json-syntax", span, f"JSON has no `{token[0]}`")
            break
        else:
            try:
                value = _DECODER.decode(token[0])
            except json.JSONDecodeError:  # the text was cut inside it
                break
            text, style = (value, '"') if isinstance(value, str) else (token[0], "")
            siblings.append(
                Scalar(document, *token.span(), text, number(value) if type(value) is float else value, style)
            )
    while opened:
        siblings = close(end)
    return siblings[0] if siblings else nothing(document), fault


def _with(nodes: list[Node], node: Node) -> list[Node]:
    nodes.append(node)
    return nodes
