"""The entries of a profile's `secrets`. Nothing here resolves or runs one."""

import re
from typing import Literal

_VARIABLE = re.compile(r"\$\{?[A-Za-z_][A-Za-z0-9_]*\}?")
_SCRIPT_ENDINGS = (".sh", ".cmd", ".ps1", ".bat")


def kind_of(secret: str) -> Literal["variable", "script", "literal"]:
    """What heretic takes an entry of `secrets` for."""
    if _VARIABLE.fullmatch(secret.strip()):
        return "variable"
    words = secret.split()
    return "script" if words and words[0].lower().endswith(_SCRIPT_ENDINGS) else "literal"
