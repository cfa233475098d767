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
    r"(?!---|\.\.\.)(?:[^\s\-?:,\[\]{}#&*!|>'\"%@`<=~]|[-~][^\s,\[\]{}])(?:[^:#]|:(?=\S)|(?<=\S)#)*(?<! )"
)
_TYPED = re.compile(
    r"true|false|null|y|n|yes|no|on|off|[-+]?\.(inf|nan)|[-+]?0[xob][\da-f_]+"
    r"|[-+]?(\d[\d_:]*\.?[\d_]*|\.[\d_]+)(e[-+]?\d+)?|\d{4}-\d\d?-\d\d?([t ].*)?",
    re.IGNORECASE,
)
_ESCAPES = {'"': '\\"', "\\": "\\\\"}


class Line(NamedTuple):
    text: str
    write: Write
    leaf: bool = False  # a whole value ends or a block scalar starts here, so its origin can be noted


def double_quoted(text: str) -> str:
    return '"' + "".join(_ESCAPES.get(char) or printable(char) for char in text) + '"'


def scalar(value: Primitive, *, flow: bool = False) -> str:
    if isinstance(value, str):
        safe = value.isprintable() and _PLAIN.fullmatch(value) and not _TYPED.fullmatch(value)
        return value if safe and not (flow and re.search(r"[,\[\]{}:?]", value)) else double_quoted(value)
    if isinstance(value, Timestamp):
        return value.text
    if isinstance(value, float) and not math.isfinite(value):
        return ".nan" if math.isnan(value) else "-.inf" if value < 0 else ".inf"
    return "null" if value is None else str(value).lower()


def key(node: Node, *, flow: bool = False) -> str:
    return scalar(node.value if isinstance(node, Scalar) else node.label, flow=flow)


def inline(value: Value, *, flow: bool = False) -> str:
    if value.items is not None:
        text = f"[{', '.join(inline(item, flow=True) for item in value.items)}]"
    elif value.entries is not None:
        text = (
            f"{{{', '.join(f'{key(name, flow=True)}: {inline(inner, flow=True)}' for name, inner in value.entries)}}}"
        )
    else:
        text = scalar(value.scalar, flow=flow)
    return f"{printable(value.tag)} {text}" if value.tag else text


def lines(value: Value, lead: str = "", indent: str = "") -> Iterator[Line]:
    """The value after a lead such as `key:` or `-`; what is nested goes at the indent."""
    if value.tag or not (value.items or value.entries):
        yield from _leaf(value, f"{lead} " if lead else "", indent or "  ")
        return
    # A collection in a list starts on its dash's line.
    start = f"{lead} " if lead.endswith("-") else indent
    if lead.endswith(":"):
        yield Line(lead, value.write)
    nested = [("-", item) for item in value.items or ()] + [(f"{key(k)}:", inner) for k, inner in value.entries or ()]
    for opening, inner in nested:
        yield from lines(inner, start + opening, indent + "  ")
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
