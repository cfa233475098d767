"""Tells what a word that is alone on its line means among the items of a block list, from its column."""

import re
from typing import NamedTuple

from merge_core.base.text import Document

_LONE_WORD = re.compile(r" *(?P<word>-|[\w$][^\s:]*|)\s*((?<=\s)#.*)?")
# This matches the start of a line that is neither blank nor a comment.
_LINE_START = re.compile(r"^(?P<margin> *)(?=[^\s#])(?P<dash>-(?!\S))?", re.MULTILINE)


class Lead(NamedTuple):
    """Text that must be inserted before a word to give it one of its meanings."""

    text: str
    description: str = ""


_AS_IT_IS = Lead("")
_AFTER_DASH = Lead(" ")
_NEW_ITEM = Lead("- ", "in a new item")
# After `- id: root`, an editor starts the next line in the dash's column, although the item usually goes on.
_SAME_ITEM = Lead("  ", "in the item above")


class ListColumn(NamedTuple):
    offset: int  # The leads are inserted here.
    leads: tuple[Lead, ...] = (_AS_IT_IS,)  # The likeliest comes first.


class _Line(NamedTuple):
    column: int
    is_item: bool

    @property
    def key_column(self) -> int:
        return self.column + len("- ") if self.is_item else self.column


def list_column(document: Document, cursor: int) -> ListColumn:
    line = document.line_at(cursor)
    found = _LONE_WORD.fullmatch(document.text, line.start, line.end)
    if found is None:
        return ListColumn(cursor)
    start, end = found.span("word") if found["word"] else (cursor, cursor)
    if not start <= cursor <= end or document.text[line.start : start].strip(" "):
        return ListColumn(cursor)
    column = start - line.start
    above = [_line(own) for own in _LINE_START.finditer(document.text, 0, line.start)][::-1]
    below = next(map(_line, _LINE_START.finditer(document.text, line.end)), _Line(0, False))
    if below.is_item and below.column > column and _nearest(above, below.column) == below:
        return ListColumn(cursor, ())  # A key here would take the rest of the list as its value.
    if found["word"] == "-":
        return ListColumn(cursor, (_AFTER_DASH,) if cursor == end else ())
    item = _Line(column, True)
    if item not in (below, _nearest(above, column)):
        return ListColumn(cursor)
    holder = _nearest([own for own in above if own != item], column)
    is_flush = holder is not None and holder.key_column == column  # The list is not indented under its key.
    if _nearest(above, column) != item:
        # Above the first item, a directive may take an indented list as its value.
        return ListColumn(start, (_NEW_ITEM,) if is_flush else (_NEW_ITEM, _AS_IT_IS))
    # Where a flush list ends, another key may stand in the same column.
    return ListColumn(
        start, (_SAME_ITEM, _NEW_ITEM, _AS_IT_IS) if is_flush and below != item else (_SAME_ITEM, _NEW_ITEM)
    )


def _line(found: re.Match[str]) -> _Line:
    return _Line(len(found["margin"]), bool(found["dash"]))


def _nearest(above: list[_Line], column: int) -> _Line | None:
    return next((line for line in above if line.column <= column), None)
