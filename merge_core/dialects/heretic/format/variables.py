"""Recognizes `${NAME}` and the kinds of entry in `secrets`. The environment is never read, and no script is run."""

import re
from typing import Literal

from merge_core.syntax.nodes import Node, string_of

_PLACEHOLDER = re.compile(r"\$\{[^}]+\}")
_VARIABLE = re.compile(r"\$\{?[A-Za-z_][A-Za-z0-9_]*\}?")
_SCRIPT_ENDINGS = (".sh", ".cmd", ".ps1", ".bat")


def has_variable(node: Node | None) -> bool:
    """Return whether the node's value is known only when heretic runs."""
    return _PLACEHOLDER.search(string_of(node) or "") is not None


def without_variables(text: str) -> str:
    """Return the part of a text that does not depend on its variables."""
    return _PLACEHOLDER.sub("", text)


def secret_kind(secret: str) -> Literal["variable", "script", "literal"]:
    """Return how heretic interprets an entry of `secrets`."""
    if _VARIABLE.fullmatch(secret.strip()):
        return "variable"
    words = secret.split()
    return "script" if words and words[0].lower().endswith(_SCRIPT_ENDINGS) else "literal"
