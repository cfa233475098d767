"""Minimal edits to YAML text. They keep comments, indentation, flow style and line ends."""

import os
import re
from collections.abc import Iterable, Sequence

from merge_core.base.findings import Edit, Fix, Replace
from merge_core.base.text import Document, Span
from merge_core.base.words import nearest, quoted
from merge_core.model import emit
from merge_core.syntax.nodes import Entry, Mapping, Node, Scalar


def applied(text: str, edits: Iterable[Replace]) -> str:
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
        parts += [text[position : edit.span.start], edit.text]
        position = edit.span.end
    return "".join([*parts, text[position:]])


def insert(document: Document, offset: int, text: str) -> Replace:
    return Replace(Span(document, offset, offset), text.replace("\n", document.newline))


def column(node: Node) -> int:
    return node.document.position(node.start)[1]


def retyped(span: Span, text: str) -> Replace:
    """Puts a string where the content of a scalar stands, within its quotes or in new ones if it needs them."""
    source = span.document.text
    quote = source[span.start - 1 : span.start]
    if quote in ("'", '"') and source[span.end : span.end + 1] == quote:
        return Replace(span, emit.double_quoted(text)[1:-1] if quote == '"' else text.replace("'", "''"))
    return Replace(span, emit.scalar(text, flow=True))


def change_to(node: Node, text: str) -> Fix:
    return Fix(f"Change to {quoted(text)}", [retyped(node.content, text)])


def suggestion(node: Node, candidates: Iterable[str], otherwise: str = "") -> tuple[str, list[Fix]]:
    """Advice and a fix for a name that may be misspelt."""
    meant = nearest(node.label, candidates)
    if meant is None or not isinstance(node, Scalar):
        return otherwise, []
    return f"Did you mean {quoted(meant)}?", [change_to(node, meant)]


def quoting(node: Node) -> list[Fix]:
    if not isinstance(node, Scalar) or node.style or node.tag or not node.text:
        return []
    return [Fix("Put it in quotes", [Replace(node.content, emit.double_quoted(node.text))])]


def indented(document: Document, first: int, last: int, width: int) -> list[Edit]:
    """Shifts the lines from one number to another to the right."""
    lines = (document.line(number) for number in range(first, last + 1))
    return [insert(document, line.start, " " * width) for line in lines if line.text]


def wrapped(key: Node, value: Node, name: str) -> list[Edit]:
    """Turns `key: value` into `key: {name: value}`, in the style that it is written in."""
    document, value = key.document, value.via[0] if value.via else value
    colon = re.compile(r"[ \t]*:").match(document.text, key.end)
    if colon is None or value.document is not document:
        return []
    if key.in_flow:
        if value.start == value.end:
            return [insert(document, colon.end(), f" {{{name}: null}}")]
        return [insert(document, value.start, f"{{{name}: "), insert(document, value.end, "}")]
    # Whatever follows the colon moves to the new key's line, comment included.
    first, last = document.position(key.start)[0], document.position(max(value.end, key.end))[0]
    return [insert(document, colon.end(), f"\n{' ' * column(key)}  {name}:"), *indented(document, first + 1, last, 2)]


def dropped(parent: Mapping, entry: Entry) -> list[Edit]:
    """Removes an entry, but not the comments on its lines."""
    key, value = entry
    document, text = key.document, key.document.text
    start, end = key.start, max(value.end, key.end)
    if parent.flow:
        comma = re.compile(r"\s*,[ \t]*").match(text, end)
        return [Replace(Span(document, start, comma.end() if comma else end), "")]
    first, last = document.line_at(start), document.line_at(end)
    margin = text[first.start : start]
    comments = re.findall(r"(?<=\s)#[^\r\n]*", text[start : last.end])
    # Without its only entry a block map would turn into null.
    kept = ["{}"] * (len(parent.entries) == 1) + comments
    if kept or margin.strip():
        return [Replace(Span(document, start, last.end), (document.newline + " " * len(margin)).join(kept))]
    return [Replace(Span(document, first.start, document.line(last.line).start), "")]


def added(root: Node, keys: Sequence[str], block: Sequence[str], flow: str) -> list[Edit] | None:
    """Gives a key path a value, creating the maps on the way. None if something is in the way.

    The value comes in two forms: as block lines, of which the first follows the colon, and as flow text.
    """
    document, node, key = root.document, root, None
    while keys and isinstance(node, Mapping) and not node.origin and (entry := node.entry(keys[0])):
        (key, node), keys = entry, keys[1:]
    if not keys or node.origin:
        return None
    names = [emit.scalar(name, flow=True) for name in keys]
    if isinstance(node, Mapping) and any(name.label.startswith("$") for name, _ in node.entries):
        return None
    if isinstance(node, Mapping) and node.flow:
        text = "".join(f"{name}: {{" for name in names[:-1]) + f"{names[-1]}: {flow}" + "}" * (len(names) - 1)
        last = max(node.entries[-1][1].end, node.entries[-1][0].end) if node.entries else node.end - 1
        return [insert(document, last, f", {text}" if node.entries else text)]
    if isinstance(node, Mapping):
        margin, offset = column(node.entries[0][0]), document.line_at(node.end).end
    elif isinstance(node, Scalar) and node.blank:
        margin = column(key) + 2 if key else 0
        offset = document.line_at(node.end).end if key else len(document.text.rstrip())
    else:
        return None
    return [insert(document, offset, ("\n" if offset else "") + nested(names, block, margin))]


def nested(names: Sequence[str], block: Sequence[str], margin: int = 0) -> str:
    lines = [f"{' ' * (margin + 2 * depth)}{name}:" for depth, name in enumerate(names)]
    lines[-1] += block[0]
    inner = " " * (margin + 2 * (len(names) - 1))
    return "\n".join([*lines, *(inner + line if line else "" for line in block[1:])])


def relative(path: str, folder: str) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/")
