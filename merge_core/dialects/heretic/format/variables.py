"""`${NAME}`, which heretic replaces when it runs. The environment is never read here."""

import re

from merge_core.syntax.nodes import Node, string_of

_PLACEHOLDER = re.compile(r"\$\{[^}]+\}")


def has_variable(node: Node | None) -> bool:
    """Whether its value is known only when heretic runs."""
    return _PLACEHOLDER.search(string_of(node) or "") is not None


def without_variables(text: str) -> str:
    """The part of a text that is there whatever its variables become."""
    return _PLACEHOLDER.sub("", text)
