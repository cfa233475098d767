"""Finds credentials, so that they can be masked. Nothing here resolves or runs a secret."""

import re
from collections.abc import Iterator
from typing import Literal

from merge_core.base.text import Document, Span
from merge_core.base.words import HIDDEN, nearest
from merge_core.heretic.format import fields
from merge_core.model.shapes import ANY, Shape
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, is_null, scalar_at

_CREDENTIAL = re.compile(
    r"token(?!s)|^(?!.*(max|(?<!ad)min|limit|budget|put)).*tokens$|secret|passw|passphrase|credential|bearer|cookie|webhook"
    r"|(api|access|private).?key(?!helper)|auth(?!or)|authoriz|connection.?string"
    r"|key$|(^|[_.-])(key|pat|pass|pwd?|dsn|jwt|creds?|salt|sig|signature)($|[_.-])",
    re.IGNORECASE,
)
# Credentials that show what they are, whatever their name.
_INSIDE_TEXT = re.compile(
    r"://[^/\s@]+@|\bBearer\s+(?!\$\{)\S|PRIVATE KEY-----"
    r"|(?<![\w-])(sk-|gh[opsur]_|github_pat_|glpat-|xox[abps]-|AKIA)[\w-]{16}"
)
# `name=x`, `name: x`, `--name x` and `Name:x`. A small `name:x` is more likely an image or a host.
_ASSIGNED = re.compile(r"(?<![\w.-])(?:([\w.-]++)(?:=|: +)|(--[\w.-]++) +(?!-)|([A-Z][\w.-]*+):)(?!\$\{)\S")
_FUSED = re.compile(r"([\w.-]+)[:= ](?=.)")  # a key that has swallowed its value, as in `{token:x}`
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_REFERENCE = re.compile(r"\$\{?[A-Za-z_][A-Za-z0-9_]*\}?")
_PLACEHOLDER = re.compile(r"((Bearer|Basic|token) )?\$\{[A-Za-z_][A-Za-z0-9_]*\}")


def kind_of(secret: str) -> Literal["variable", "script", "literal"]:
    if _REFERENCE.fullmatch(secret.strip()):
        return "variable"
    words = secret.split()
    return "script" if words and words[0].lower().endswith((".sh", ".cmd", ".ps1", ".bat")) else "literal"


def find(root: Node, shape: Shape, broken: bool) -> Iterator[Node]:
    """The credentials of a file as it is written, also under repeated and misspelt keys, and those left empty."""
    pending: list[tuple[Node, Shape, tuple[str, ...]]] = [(root, shape, ())]
    free: set[int] = set()  # nodes under a key that the user chose
    while pending:
        node, shape, names = pending.pop()
        if isinstance(node, Mapping):
            holder, above = shape.option("record") or ANY, names
            for key, value in node.written():
                if key.label in holder.fields:
                    # The keys that follow an empty `secrets:` may only lack their indentation.
                    above = ("secrets",) if key.label == "secrets" and is_null(value) else names
                else:
                    free.add(id(value))
                fused = _FUSED.match(key.label) if is_null(value) else None
                if fused and _is_secret(key.label[fused.end() :], (*names, fused[1]), free=True):
                    yield key
                named = scalar_at(node, "name") if key.label == "value" else None
                inner = names if key.label == "<<" else (*above, (named or key).label)
                pending.append((value, shape.under(key.label), inner))
        elif isinstance(node, Sequence):
            flag = ""
            for item in node.items:
                if flag.startswith("-") and "=" not in flag:
                    free.add(id(item))
                pending.append((item, shape.under(None), (*names, flag) if id(item) in free else names))
                flag = item.text if isinstance(item, Scalar) else ""
        elif isinstance(node, Scalar):
            # In a file that doesn't parse, a key may have lost the parent that made it a secret.
            orphaned = broken and id(node) in free
            if orphaned or _is_secret(node.text, names, id(node) in free or shape is ANY):
                yield node.origin or node


def comments(document: Document, credentials: list[Span]) -> Iterator[Span]:
    """Those that hold a credential or follow one: an old value, or one that starts with `#` and has no quotes."""
    lines = {document.line_at(span.end).start for span in credentials}
    for found in _COMMENT.finditer(document.text):
        if document.line_at(found.start()).start in lines or _holds_one(found[0]):
            yield Span(document, found.start() + 1, found.end())


def masked_key(text: str) -> str:
    fused = _FUSED.match(text)
    return f"{fused[0]}{HIDDEN}" if fused else text


def _is_secret(text: str, names: tuple[str, ...], free: bool) -> bool:
    if _PLACEHOLDER.fullmatch(text):
        return False
    top = names[0] if names else ""
    misplaced = top != "compose" and "secrets" in names[:-1]
    if top == "secrets" or misplaced or (top not in fields.GLOBAL.fields and nearest(top, ["secrets"])):
        return kind_of(text) == "literal" or _holds_one(text)
    if top == "git" and not names[-1].startswith("author_"):
        return True
    if top == "compose" and names[-1] == "secrets":  # these only name secrets that Compose keeps elsewhere
        return _holds_one(text)
    return (free and bool(names) and _CREDENTIAL.search(names[-1]) is not None) or _holds_one(text)


def _holds_one(text: str) -> bool:
    names = ("".join(groups) for groups in _ASSIGNED.findall(text))
    return bool(_INSIDE_TEXT.search(text)) or any(map(_CREDENTIAL.search, names))
