"""Imitates how JavaScript and Node treat values, where that decides what heretic accepts."""

import math
import re

from merge_core.syntax.nodes import Node, Scalar, Sequence, is_null, key_text

_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_RADIX = re.compile(r"0(x[0-9a-f]{1,200}|o[0-7]{1,200}|b[01]{1,200})", re.IGNORECASE)
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
_WINDOWS_ROOT = re.compile(r"([A-Za-z]:)?[/\\]")


def number(value: float) -> int | float:
    """Convert a whole number to an int, because JavaScript prints it without a decimal point."""
    return int(value) if math.isfinite(value) and value.is_integer() and abs(value) < 1e21 else value


def is_falsy(node: Node | None) -> bool:
    """Return whether JavaScript treats the value as false. Empty lists and maps are truthy."""
    return node is None or (isinstance(node, Scalar) and not node.value)


def to_number(node: Node) -> float:
    """Convert a value as `Number()` does, which gives NaN for anything that is not numeric."""
    if isinstance(node, Sequence) and len(node.items) < 2:
        return to_number(node.items[0]) if node.items else 0.0
    if not isinstance(node, Scalar) or not isinstance(node.value, str | int | float | None):
        return math.nan
    if not isinstance(node.value, str):
        return float(node.value or 0)
    text = node.value.strip() or "0"
    if _RADIX.fullmatch(text):
        return float(int(text, 0))
    return float(text) if _DECIMAL.fullmatch(text) else math.nan


def to_string(node: Node) -> str:
    """Convert a value as `String()` does, and as a regular expression's `test` does."""
    if isinstance(node, Sequence):
        return ",".join("" if is_null(item) else to_string(item) for item in node.items)
    if not isinstance(node, Scalar):
        return "[object Object]"
    text = key_text(node)
    return _NOT_FINITE.get(text, text) if isinstance(node.value, float) else text


def is_absolute(path: str, *, windows: bool) -> bool:
    """Imitate Node's `path.isAbsolute`, which needs no drive on Windows, unlike Python's from 3.13 on."""
    return _WINDOWS_ROOT.match(path) is not None if windows else path.startswith("/")
