"""The booleans that Go's YAML library finds in a string."""

_BOOLEANS = {
    spelling: value
    for word, value in {"y": True, "yes": True, "on": True, "n": False, "no": False, "off": False}.items()
    for spelling in (word, word.title(), word.upper())
}


def boolean_of(string: str) -> bool | None:
    """Return what a boolean field makes of a string, quoted or not. It refuses the strings "true" and "false"."""
    return _BOOLEANS.get(string)
