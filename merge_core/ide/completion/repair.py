"""Guesswork for half-typed text: ways to make it parse, with a marker where the cursor is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.text import Span

MARKER = "mergelscursor"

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


class Attempt(NamedTuple):
    """A text that has the marker at the cursor's offset."""

    text: str
    kept: int  # how many of the characters after the marker are those after the cursor
    adds_colon: bool = False


def attempts(line: Span, cursor: int, is_broken: bool, joined_from: int | None = None) -> Iterator[Attempt]:
    """The gentlest first. Only a text that is broken anyway loses any part.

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
    if not is_broken:
        return

    lead, trail = readings[0]
    closed_line = lead + MARKER + _closers(lead)
    yield Attempt(above + closed_line + below, 0)
    # Something below is broken too.
    yield from _whole_line(above + lead, trail, "")
    yield Attempt(above + closed_line, 0)
    yield Attempt(above + lead + MARKER + trail + _closers(above + lead + trail), len(trail))
    yield Attempt(above + lead + MARKER + _closers(above + lead), 0)
    # Something above is broken too.
    outline = _outline(above, lead)
    yield from _whole_line(outline + lead, trail, "")
    yield Attempt(outline + closed_line, 0)


def _with_variables_hidden(lead: str, trail: str) -> Iterator[tuple[str, str]]:
    """The line before and after the cursor. In `{key: ${}`, the last brace may close the variable or the map."""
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
        yield Attempt(f"{before}{MARKER}{trail[:end]}:{trail[end:]}{below}", end, adds_colon=True)
    yield Attempt(before + MARKER + trail + below, len(trail) + len(below))


def _outline(above: str, lead: str) -> str:
    """The text above the cursor, with all lines blanked but those that the cursor is indented under."""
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
    """What closes the quotes and brackets that are open at the end of a text."""
    pending: list[str] = []
    for token in _TOKEN.finditer(text):
        if token["open_quote"] and token.end() == len(text):
            pending.append(token["open_quote"])
        elif token[0] in _CLOSERS:
            pending.append(_CLOSERS[token[0]])
        elif pending and token[0] == pending[-1]:
            pending.pop()
    return "".join(reversed(pending))
