"""Finds credentials, so that they can be masked. Nothing here resolves or runs a secret."""

import re
from collections.abc import Iterator
from typing import Literal

from merge_core.heretic import fields
from merge_core.nodes import Mapping, Node, Scalar, Sequence
from merge_core.shapes import ANY, Shape
from merge_core.text import Span
from merge_core.words import nearest

_CREDENTIAL = re.compile(
    r"token(?!s)|secret|passw|passphrase|credential|(api|access|private).?key(?!helper)|auth(?!or)|authoriz|cookie"
    r"|bearer|key$|(^|[_.-])(key|pat|pass|pwd|dsn)($|[_.-])",
    re.IGNORECASE,
)
_INSIDE_TEXT = re.compile(r"://[^/\s@]+@|\bBearer\s+(?!\$\{)\S")
_ASSIGNED = re.compile(r"(?<![\w.-])([\w.-]+)(?:=|: )(?!\$\{)\S")
_REFERENCE = re.compile(r"\$\{?[A-Za-z_][A-Za-z0-9_]*\}?")
_PLACEHOLDER = re.compile(r"((Bearer|Basic|token) )?\$\{[A-Za-z_][A-Za-z0-9_]*\}")


def kind_of(secret: str) -> Literal["variable", "script", "literal"]:
    if _REFERENCE.fullmatch(secret.strip()):
        return "variable"
    words = secret.split()
    return "script" if words and words[0].lower().endswith((".sh", ".cmd", ".ps1", ".bat")) else "literal"


def find(root: Node, shape: Shape, broken: bool) -> Iterator[Span]:
    """The credentials of a file as it is written, also under repeated and misspelt keys."""
    pending: list[tuple[Node, Shape, tuple[str, ...]]] = [(root, shape, ())]
    free: set[int] = set()  # nodes under a key that the user chose
    while pending:
        node, shape, names = pending.pop()
        if isinstance(node, Mapping):
            holder = shape.option("record") or ANY
            for key, value in node.written():
                if key.label not in holder.fields:
                    free.add(id(value))
                pending.append((value, shape.under(key.label), names if key.label == "<<" else (*names, key.label)))
        elif isinstance(node, Sequence):
            flag = ""
            for item in node.items:
                if flag.startswith("-") and "=" not in flag:
                    free.add(id(item))
                pending.append((item, shape.under(None), (*names, flag) if id(item) in free else names))
                flag = item.text if isinstance(item, Scalar) else ""
        elif isinstance(node, Scalar) and node.value is not None:
            # In a file that doesn't parse, a key may have lost the parent that made it a secret.
            orphaned = broken and id(node) in free
            if orphaned or _is_secret(node.text, names, id(node) in free or shape is ANY):
                yield (node.origin or node).span


def _is_secret(text: str, names: tuple[str, ...], free: bool) -> bool:
    if _PLACEHOLDER.fullmatch(text):
        return False
    top = names[0] if names else ""
    if top == "secrets" or (top not in fields.GLOBAL.fields and nearest(top, ["secrets"])):
        return kind_of(text) == "literal" or _holds_one(text)
    if top == "git" and not names[-1].startswith("author_"):
        return True
    return (free and bool(names) and _CREDENTIAL.search(names[-1]) is not None) or _holds_one(text)


def _holds_one(text: str) -> bool:
    return bool(_INSIDE_TEXT.search(text)) or any(_CREDENTIAL.search(name) for name in _ASSIGNED.findall(text))
