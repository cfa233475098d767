"""Quotes the values that contain `${` in flow style, where the brace is a syntax error.

{$set: mini-${arch}}     ->     {$set: "mini-${arch}"}
"""

import re

from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.text import Document, Span
from merge_core.editing import strings
from merge_core.editing.layout import layout_of

# The parser stops at the brace, so only a pattern can tell where the author meant the value to end.
_INTENDED_VALUE = re.compile(r"(?:\$\{[^{}\r\n]*\}|[^\s,\[\]{}:]|:(?=[^\s,\]}])|[ \t]+(?=[^\s,\[\]{}#:]))+")


def quoting_fix(problem: Span) -> Fix | None:
    """Return a fix that quotes all such values in the file, since the parser would otherwise stop at the next one."""
    if not problem.text.startswith("${"):
        return None
    document = problem.document

    def edits() -> list[Replace]:
        return [edit for value in _unquoted(document) for edit in strings.add_quotes(value)]

    return Fix("Put it in quotes", edits, Intent(files=[document.path]))


def _unquoted(document: Document) -> list[Span]:
    found: list[Span] = []
    for token in layout_of(document).tokens:
        is_cut_short = token.kind == "scalar" and not token.style and document.text.startswith("${", token.end - 1)
        if not token.in_flow or not is_cut_short or (found and token.start < found[-1].end):
            continue
        if meant := _INTENDED_VALUE.match(document.text, token.start):
            found.append(Span(document, *meant.span()))
    return found
