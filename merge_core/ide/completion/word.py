"""The key or scalar that is being typed. The parser finds it, so it may hold any punctuation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from merge_core.base.text import Document, Span
from merge_core.editing.layout import layout_of
from merge_core.ide.completion.repair import MARKER, RESTORE, Attempt, attempts
from merge_core.model.template_syntax import TemplateSyntax
from merge_core.syntax.nodes import Mapping, Node, Scalar
from merge_core.syntax.parse import ParserOptions, parse

_STRUCTURE = ParserOptions(lambda text, plain, tag: text if text or not plain else None)
_ANCHOR_AND_TAG = re.compile(r"([&!]\S*(\s+#.*)*\s+)*")
_STARTS_NO_WORD = re.compile(r"""[\s&*!|>\[{"'#]|[-?](\s|$)|---|\.\.\.""")


@dataclass(frozen=True)
class Word:
    span: Span  # as it is written, with its quotes
    cursor: int
    before: str  # its text up to the cursor, as YAML reads it
    after: str
    style: str  # "" when plain, else the quote or block indicator
    lacks_closing_quote: bool
    in_flow: bool
    has_colon: bool  # it is a key already
    has_value: bool  # something is written after or under it
    indent: int  # how far this file indents a nested map
    trial: str  # the file's text, made to parse, with the marker in the place of the word
    variable: str | None  # what is typed of the name, if the cursor is inside a reference to a variable
    joined: bool = False  # it reaches back over a comma, where YAML would start another item

    @property
    def is_one_line(self) -> bool:
        return self.style not in ("|", ">") and self.span.first_line() == self.span


def words_at(document: Document, cursor: int, syntax: TemplateSyntax) -> Iterator[Word]:
    """What the user may be typing. In `[console=ttyS0,11]` that is `console=ttyS0,11`, or else `11`."""
    word = _word_at(document, cursor, syntax, None)
    if word is None:
        return
    text, start = document.text, word.span.start
    if word.in_flow and not word.style and text[start - 1] == ",":
        while not text[start - 1].isspace() and text[start - 1] not in "[]{}\"'":
            start -= 1
        if text[start] != "," and (joined := _word_at(document, cursor, syntax, start)):
            yield joined
    yield word


def _word_at(document: Document, cursor: int, syntax: TemplateSyntax, joined_from: int | None) -> Word | None:
    is_broken = parse(document, _STRUCTURE).problem is not None
    for attempt in attempts(document.line_at(cursor), cursor, is_broken, joined_from):
        parsed = parse(Document(document.path, attempt.text), _STRUCTURE)
        if parsed.problem:
            continue
        node, value = _scalar_at(parsed.root, cursor)
        if node is None or MARKER not in node.text:
            return None  # in a comment or an anchor's name
        if attempt.adds_colon and (value is None or node.in_flow):
            continue
        word = _read(document, cursor, syntax, attempt, parsed.root, joined=joined_from is not None)
        if word.is_one_line or word.variable is not None:
            return word if _is_being_typed(word) else None
    return None


def _scalar_at(node: Node, offset: int) -> tuple[Scalar | None, Node | None]:
    """The scalar that holds an offset and, if it is a key, its value."""
    if isinstance(node, Scalar):
        return node, None
    if isinstance(node, Mapping):
        for key, value in node.written():
            if isinstance(key, Scalar) and key.start <= offset < key.end:
                return key, value
    for child in node.children():
        if child.start <= offset < child.end and not child.origin:
            return _scalar_at(child, offset)
    return None, None


def _read(document: Document, cursor: int, syntax: TemplateSyntax, attempt: Attempt, root: Node, joined: bool) -> Word:
    node, value = _scalar_at(root, cursor)
    assert node is not None
    prefix = _ANCHOR_AND_TAG.match(attempt.text, node.start, cursor)
    assert prefix is not None
    start = prefix.end()
    length_after = node.end - cursor - len(MARKER)
    before, _, after = node.text.translate(RESTORE).partition(MARKER)
    return Word(
        span=Span(document, start, cursor + min(length_after, attempt.kept)),
        cursor=cursor,
        before=before,
        after=after,
        style=node.style,
        lacks_closing_quote=node.style in ("'", '"') and length_after > attempt.kept,
        in_flow=node.in_flow,
        has_colon=value is not None and value.end > node.end and not attempt.adds_colon,
        has_value=value is not None and value.end > value.start,
        indent=layout_of(root.document).style.maps,
        trial=attempt.text[:start] + MARKER + attempt.text[node.end :],
        variable=syntax.name_being_typed(before),
        joined=joined,
    )


def _is_being_typed(word: Word) -> bool:
    """Not so just after `key:` or just before other syntax, where the marker has only run into its neighbour."""
    if word.style:
        return True
    if word.before.endswith(":") and word.has_value:
        return False
    return bool(word.before) or not _STARTS_NO_WORD.match(word.after)
