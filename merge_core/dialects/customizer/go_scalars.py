"""The numbers and booleans that Go's YAML library finds in a text."""

import math
import re

from merge_core.syntax.scalar_types import FLOAT

_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,99}|0[oO][0-7]{1,99}|0[bB][01]{1,99}|0|[1-9][0-9]{0,99})")
_OCTAL = re.compile(r"[-+]?0[0-7]{1,99}")
_BOOLEANS = {
    spelling: value
    for word, value in {"y": True, "yes": True, "on": True, "n": False, "no": False, "off": False}.items()
    for spelling in (word, word.title(), word.upper())
}


def boolean_of(string: str) -> bool | None:
    """Return what a boolean field makes of a string, quoted or not. It refuses the strings "true" and "false"."""
    return _BOOLEANS.get(string)


def number_of(plain: str) -> int | float | None:
    """Return the finite number in an unquoted text. It may contain `_`, and a leading zero makes it octal."""
    if plain.startswith("_"):
        return None
    digits = plain.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return float(digits)
    return None
