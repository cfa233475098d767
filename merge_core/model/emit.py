"""Merged values as YAML, line by line, so that each line keeps its origin."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.words import printable
from merge_core.model.projection import Value
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node, Primitive, Scalar, Timestamp

# Plain only where every YAML version reads it as this very string.
_PLAIN = re.compile(
    r"(?!---|\.\.\.)(?:[^\s\-?:,\[\]{}#&*!|>'\"%@`<=~]|[-~][^\s,\[\]{}])(?:[^:#]++|:(?=\S)|(?<=\S)#)*+(?<! )"
)
_TYPED = re.compile(
    r"true|false|null|y|n|yes|no|on|off|[-+]?\.(inf|nan)|[-+]?0[xob][\da-f_]+"
    r"|[-+]?(\d[\d_:]*\.?[\d_]*|\.[\d_]+)(e[-+]?\d+)?|\d{4}-\d\d?-\d\d?([t ].*)?",
    re.IGNORECASE,
)
ENDS_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")
_ESCAPES = {'"': '\\"', "\\": "\\\\"}


class Style(NamedTuple):
    """How far a file indents what stands under a key."""

    maps: int = 2
    lists: int = 2


USUAL_STYLE = Style()


class Line(NamedTuple):
    text: str
    write: Write
    leaf: bool = False  # a whole value ends or a block scalar starts here, so its origin can be noted


def double_quoted(text: str) -> str:
    return '"' + "".join(_ESCAPES.get(char) or printable(char) for char in text) + '"'


def scalar(value: Primitive, *, flow: bool = False) -> str:
    if isinstance(value, str):
        return value if _may_be_plain(value, flow) else double_quoted(value)
    if isinstance(value, Timestamp):
        return value.text
    if isinstance(value, float) and math.isnan(value):
        return ".nan"
    if isinstance(value, float) and math.isinf(value):
        return "-.inf" if value < 0 else ".inf"
    return "null" if value is None else str(value).lower()


def _may_be_plain(text: str, flow: bool) -> bool:
    if flow and ENDS_PLAIN_IN_FLOW.search(text):
        return False
    return text.isprintable() and _PLAIN.fullmatch(text) is not None and not _TYPED.fullmatch(text)


def key(node: Node, *, flow: bool = False) -> str:
    return scalar(node.value if isinstance(node, Scalar) else node.label, flow=flow)


def inline(value: Value, *, flow: bool = False) -> str:
    if value.items is not None:
        text = f"[{', '.join(inline(item, flow=True) for item in value.items)}]"
    elif value.entries is not None:
        entries = (f"{key(name, flow=True)}: {inline(inner, flow=True)}" for name, inner in value.entries)
        text = "{" + ", ".join(entries) + "}"
    else:
        text = scalar(value.scalar, flow=flow)
    return f"{printable(value.tag)} {text}" if value.tag else text


def lines(value: Value, lead: str = "", indent: str = "", style: Style = USUAL_STYLE) -> Iterator[Line]:
    """The value after a lead such as `key:` or `-`; what is nested goes at the indent."""
    if value.tag or not (value.items or value.entries):
        yield from _leaf(value, f"{lead} " if lead else "", indent or "  ")
        return
    # A collection in a list starts on its dash's line.
    start = f"{lead} " if lead.endswith("-") else indent
    if lead.endswith(":"):
        yield Line(lead, value.write)
    for item in value.items or ():
        yield from lines(item, f"{start}-", indent + "  ", style)
        start = indent
    for name, inner in value.entries or ():
        width = style.lists if inner.items else style.maps
        yield from lines(inner, f"{start}{key(name)}:", indent + " " * width, style)
        start = indent


def _leaf(value: Value, lead: str, indent: str) -> Iterator[Line]:
    text = value.scalar
    if isinstance(text, str) and "\n" in text and not value.tag and _fits_a_block(text):
        yield Line(lead + ("|" if text.endswith("\n") else "|-"), value.write, leaf=True)
        yield from (Line(indent + part if part else "", value.write) for part in text.removesuffix("\n").split("\n"))
    else:
        yield Line(lead + inline(value), value.write, leaf=True)


def _fits_a_block(text: str) -> bool:
    return text.replace("\n", "").isprintable() and not text[0].isspace() and not text.endswith("\n\n")
