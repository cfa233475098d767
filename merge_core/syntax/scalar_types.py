"""The types of scalars in YAML's core schema, with binary and 64-bit integers, as Rust and Go libraries read it."""

import math
import re

from merge_core.syntax.nodes import Primitive, Refused

KEYWORDS: dict[str, Primitive] = {
    spelling: value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
KEYWORDS |= {"": None, "~": None}
_INTEGER = re.compile(r"[-+]?(0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|0|[1-9][0-9]{0,39})")
FLOAT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]+")
_GO_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,99}|0[oO][0-7]{1,99}|0[bB][01]{1,99}|0|[1-9][0-9]{0,99})")
_GO_OCTAL = re.compile(r"[-+]?0[0-7]{1,99}")
_CORE_TAGS = {"bool": (bool,), "int": (int, Refused), "null": (type(None),)}


def _float(text: str) -> float | None:
    if NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return float(text) if FLOAT.fullmatch(text) and math.isfinite(float(text)) else None


def _plain(text: str) -> Primitive:
    if text in KEYWORDS:
        return KEYWORDS[text]
    if text[0] not in "0123456789+-." or _LEADING_ZERO.fullmatch(text):
        return text
    if _INTEGER.fullmatch(text):
        number = int(text, 0)
        if -(2**63) <= number < 2**64:
            return number
        if -(2**127) <= number < 2**128:
            return Refused("A whole number must fit in 64 bits")
    real = _float(text)
    return text if real is None else real


def typed_value(text: str, plain: bool, tag: str) -> Primitive:
    """Return a scalar's value, given its text, whether it is unquoted, and its tag."""
    if not tag or tag.startswith("!"):
        return _plain(text) if plain else text
    name = tag.removeprefix("tag:yaml.org,2002:")
    refused = Refused(f"This is not a valid `!!{name}`")
    if name == "float":
        real = _float(text)
        return refused if real is None else real
    if name in _CORE_TAGS:
        value = _plain(text)
        return value if type(value) in _CORE_TAGS[name] else refused
    return text


def go_number(plain: str) -> int | float | None:
    """Return the finite number that Go reads in an unquoted text. It may contain `_`, and a leading zero is octal."""
    if plain.startswith("_"):
        return None
    digits = plain.replace("_", "")
    if _GO_OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _GO_INTEGER.fullmatch(digits):
        return int(digits, 0)
    if FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return float(digits)
    return None
