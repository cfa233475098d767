"""Finds the key or scalar that is being typed. The parser finds it, so it may hold any punctuation.

All guesswork for half-typed text is here: the ways to make it parse, with a marker where the cursor is.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from merge_core.base.text import Document, Span
from merge_core.base.words import CURSOR_MARKER
from merge_core.editing.layout import layout_of
from merge_core.model.template_syntax import TemplateSyntax
from merge_core.syntax.nodes import Mapping, Node, Scalar
from merge_core.syntax.parse import ParserOptions, parse

# Inside brackets these would end a plain string, so private-use characters stand in for them while it is parsed.
_HIDE = str.maketrans("{},", "\U0010fff0\U0010fff1\U0010fff2")
RESTORE = {stand_in: char for char, stand_in in _HIDE.items()}

_VARIABLE = re.compile(r"\$\{[^\s{}]*\}")
_OPEN_VARIABLE = re.compile(r"\$\{[^\s{}]*$")
_REST_OF_VARIABLE = re.compile(r"[\w.-]*\}")
_COMMENT = re.compile(r"(?<![ \t])[ \t]++(#|$)")
_OPENS_A_BLOCK = re.compile(r"\s*(- +)*[^\s#\[{\"'][^#]*:\s*(#.*\s*)?")
_TOKEN = re.compile(
    r"""(?<![^\s\[{,:])(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+'|(?P<open_quote>["'])[^\n]*)"""
    r"|(?<!\S)#[^\n]*|\$\{[^}\n]*\}|[\[\]{}]"
)
_CLOSERS = {"[": "]", "{": "}"}
_STRUCTURE = ParserOptions(lambda text, plain, tag: text if text or not plain else None)
_ANCHOR_AND_TAG = re.compile(r"([&!]\S*(\s+#.*)*\s+)*")
_STARTS_NO_WORD = re.compile(r"""[\s&*!|>\[{"'#]|[-?](\s|$)|---|\.\.\.""")


class Attempt(NamedTuple):
    """A text that has the marker at the cursor's offset."""

    text: str
    kept: int  # how many of the characters after the marker are those after the cursor
    adds_colon: bool = False


def attempts(line: Span, cursor: int, joined_from: int | None = None) -> Iterator[Attempt]:
    """Yield repairs of the text, the gentlest first. Only a text that is broken anyway loses any part.

    Commas between `joined_from` and the cursor count as text.
    """
    text = line.document.text
    above, below = text[: line.start], text[line.end :]
    lead = text[line.start : cursor]
    if joined_from is not None:
        lead = text[line.start : joined_from] + text[joined_from:cursor].translate(_HIDE)
    readings = list(_with_variables_hidden(lead, text[cursor : line.end]))
    for lead, trail in readings:
        yield from _whole_line(above + lead, trail, below)
    if _parses(line.document):
        return

    lead, trail = readings[0]
    closed_line = lead + CURSOR_MARKER + _closers(lead)
    yield Attempt(above + closed_line + below, 0)
    if _parses(Document(line.path, above + below)):
        return  # The line itself is wrong, as when it is indented to no level, so nothing is valid there.
    # Something below is broken too.
    yield from _whole_line(above + lead, trail, "")
    yield Attempt(above + closed_line, 0)
    yield Attempt(above + lead + CURSOR_MARKER + trail + _closers(above + lead + trail), len(trail))
    yield Attempt(above + lead + CURSOR_MARKER + _closers(above + lead), 0)
    # Something above is broken too.
    outline = _outline(above, lead)
    yield from _whole_line(outline + lead, trail, "")
    yield Attempt(outline + closed_line, 0)


def _parses(document: Document) -> bool:
    return parse(document, _STRUCTURE).problem is None


def _with_variables_hidden(lead: str, trail: str) -> Iterator[tuple[str, str]]:
    """Yield the line before and after the cursor. In `{key: ${}`, the last brace may close the variable or the map."""
    lead, trail = _VARIABLE.sub(_hidden, lead), _VARIABLE.sub(_hidden, trail)
    if _OPEN_VARIABLE.search(lead):
        lead = _OPEN_VARIABLE.sub(_hidden, lead)
        if rest := _REST_OF_VARIABLE.match(trail):
            yield lead, _hidden(rest) + trail[rest.end() :]
    yield lead, trail


def _hidden(found: re.Match[str]) -> str:
    return found[0].translate(_HIDE)


def _whole_line(before: str, trail: str, below: str) -> Iterator[Attempt]:
    """A word that is alone on its line is tried as a key first, because only a key can stand among other keys."""
    comment = _COMMENT.search(trail)
    end = comment.start() if comment else len(trail)
    line_so_far = before[before.rfind("\n") + 1 :] + trail[:end]
    if ": " not in line_so_far and not trail[:end].endswith(":"):
        yield Attempt(f"{before}{CURSOR_MARKER}{trail[:end]}:{trail[end:]}{below}", end, adds_colon=True)
    yield Attempt(before + CURSOR_MARKER + trail + below, len(trail) + len(below))


def _outline(above: str, lead: str) -> str:
    """Return the text above the cursor, with all lines blanked but those that the cursor is indented under."""
    kept = []
    margin = len(lead) - len(lead.lstrip())
    for line in reversed(above.splitlines(keepends=True)):
        indent = len(line) - len(line.lstrip())
        if indent < margin and _OPENS_A_BLOCK.fullmatch(line):
            margin = indent
            kept.append(line)
        else:
            kept.append(re.sub(r"[^\r\n]", " ", line))
    return "".join(reversed(kept))


def _closers(text: str) -> str:
    """Return the text that closes the quotes and brackets which are open at the end of a text."""
    pending: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["open_quote"] and token.end() == len(text):
            pending.append(token["open_quote"])
        elif token[0] in _CLOSERS:
            pending.append(_CLOSERS[token[0]])
        elif pending and token[0] == pending[-1]:
            pending.pop()
    return "".join(reversed(pending))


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
    """Yield what the user may be typing. In `[console=ttyS0,11]` that is `console=ttyS0,11`, or else `11`."""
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
    for attempt in attempts(document.line_at(cursor), cursor, joined_from):
        parsed = parse(Document(document.path, attempt.text), _STRUCTURE)
        if parsed.problem:
            continue
        node, value = _scalar_at(parsed.root, cursor)
        if node is None or CURSOR_MARKER not in node.text:
            return None  # in a comment or an anchor's name
        if attempt.adds_colon and (value is None or node.in_flow):
            continue
        word = _read(document, cursor, syntax, attempt, parsed.root, joined=joined_from is not None)
        if word.is_one_line or word.variable is not None:
            return word if _is_being_typed(word) else None
    return None


def _scalar_at(node: Node, offset: int) -> tuple[Scalar | None, Node | None]:
    """Return the scalar that holds an offset and, if it is a key, its value."""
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
    length_after = node.end - cursor - len(CURSOR_MARKER)
    before, _, after = node.text.translate(RESTORE).partition(CURSOR_MARKER)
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
        trial=attempt.text[:start] + CURSOR_MARKER + attempt.text[node.end :],
        variable=syntax.name_being_typed(before),
        joined=joined,
    )


def _is_being_typed(word: Word) -> bool:
    """Return False just after `key:` or just before other syntax, where the marker has only joined its neighbour."""
    if word.style:
        return True
    if word.before.endswith(":") and word.has_value:
        return False
    return bool(word.before) or not _STARTS_NO_WORD.match(word.after)
