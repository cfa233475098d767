"""The quick fixes that all dialects share. Creating one is cheap, because its edits are computed on demand."""

import re
from collections.abc import Iterable, Sequence

from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.text import Document, Span
from merge_core.base.words import nearest, quoted
from merge_core.editing import insertion, removal, reshaping, snippets, strings
from merge_core.editing.layout import layout_of
from merge_core.editing.members import entry_of, item_of
from merge_core.syntax.nodes import Node, Scalar

# The parser stops at the brace, so only a pattern can tell where the author meant the value to end.
_INTENDED_VALUE = re.compile(r"(?:\$\{[^{}\r\n]*\}|[^\s,\[\]{}:]|:(?=[^\s,\]}])|[ \t]+(?=[^\s,\[\]{}#:]))+")


def replace_text(span: Span, text: str, shown: str = "") -> Fix:
    """Replace a scalar's content, or a part of it. If `shown` is given, the title names it instead of the text."""
    return Fix(f"Change to {quoted(shown or text)}", lambda: [strings.retyped(span, text)])


def change_to(node: Node, text: str) -> Fix:
    return replace_text(node.content, text)


def suggestion(node: Node, candidates: Iterable[str], otherwise: str = "") -> tuple[str, list[Fix]]:
    """Return advice and a fix for a name that may be misspelt."""
    meant = nearest(node.label, candidates)
    if meant is None or not isinstance(node, Scalar):
        return otherwise, []
    return f"Did you mean {quoted(meant)}?", [change_to(node, meant)]


def quoting(node: Node) -> list[Fix]:
    """Return the fix that quotes a plain scalar which must be a string, if it applies."""
    if not isinstance(node, Scalar) or node.style or node.tag or not node.text:
        return []
    return [Fix("Put it in quotes", lambda: strings.add_quotes(node.content))]


def replace_scalar(node: Node, text: str) -> Fix:
    """Replace a scalar and its quotes with a value of another type, such as `true`."""
    return Fix(f"Change to {quoted(text)}", lambda: [strings.replace_scalar(node.content, text)])


def set_value(title: str, key: Node, source: str, intent: Intent | None = None) -> Fix:
    """Replace an entry's value with YAML text that is valid in both block and flow style."""
    return Fix(title, lambda: reshaping.set_value(entry_of(key), source), intent or Intent([key.span]))


def add_entry(title: str, holder: Node, names: Sequence[str], source: str, intent: Intent | None = None) -> Fix:
    """Add a value at a path of keys inside a map, which may be a file's root, an entry's value or an item."""

    def edits() -> list[Replace]:
        return insertion.insert_at(holder, names[:-1], [snippets.entry_from_text(names[-1], source)])

    return Fix(title, edits, intent or Intent([holder.span]))


def remove_entry(title: str, key: Node, intent: Intent | None = None) -> Fix:
    return Fix(title, lambda: removal.remove_members([entry_of(key)]), intent or Intent([key.span]))


def remove_item(title: str, item: Node, intent: Intent | None = None) -> Fix:
    return Fix(title, lambda: removal.remove_members([item_of(item)]), intent or Intent([item.span]))


def quote_templates(problem: Span) -> Fix | None:
    """Return a fix that quotes all templates in flow style, since the parser would otherwise stop at the next one.

    In flow style the brace of `${` is a syntax error: `{$set: mini-${arch}}` must be `{$set: "mini-${arch}"}`.
    """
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
