"""The quick fixes that all dialects share. Creating one is cheap, because its edits are computed on demand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import Diagnostic, lookalike_spaces
from merge_core.base.text import Document, Span
from merge_core.base.words import nearest, quoted
from merge_core.editing import insertion, removal, reshaping, snippets, splice, strings
from merge_core.editing.layout import layout_of
from merge_core.editing.members import entry_of, item_of
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, Scalar

_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```.*\n?", re.MULTILINE)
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


def within(slot: Slot) -> Intent:
    """Return the intent to change only what lies under a key, or in the outermost list around it."""
    names = takewhile(lambda name: name is not None, (step.name for step in slot.lineage()))
    return Intent(keys=[tuple(map(str, names))])


def merge_with_sibling(key: Node, name: str, intent: Intent) -> Fix:
    return Fix(f"Merge into {quoted(name)}", lambda: reshaping.merge_with_sibling(key, name), intent)


def as_follow_up(fix: Fix) -> Fix:
    fix.is_follow_up = True
    return fix


def add_name(title: str, holder: Node, keys: Sequence[str], name: str, intent: Intent | None = None) -> Fix:
    """Add a string to the list at a path of keys inside a map, and create the list if it is missing."""
    item = snippets.item_from_text(strings.format_scalar(name, flow=True))
    return Fix(title, lambda: insertion.insert_at(holder, keys, [item]), intent or Intent(files=[holder.document.path]))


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


def remove_unneeded(key: Node | None, value: Node, intent: Intent) -> Fix:
    """Remove an entry or an item that does nothing, together with the keys that hold nothing else."""

    def edits() -> list[Replace]:
        return removal.remove_members(removal.with_emptied_parents([entry_of(key) if key else item_of(value)]))

    return Fix(f"Remove {quoted(key.label) if key else 'this item'}", edits, intent)


def text_fixes(problem: Diagnostic) -> Iterator[Fix]:
    """Yield the fixes for characters that keep a file from being read as it was meant."""
    span = problem.span
    document = span.document
    intent = Intent(files=[document.path])
    if spaces := lookalike_spaces(problem.code, span):
        yield Fix("Change to plain spaces", [Replace(spaces, " " * len(spaces.text))], intent)
    if problem.code != Code.YAML_SYNTAX:
        return
    if span.text.startswith("${"):
        # In flow style the brace is a syntax error. All templates get quotes, or the parser would stop at the next one.
        edits = [edit for value in _unquoted(document) for edit in strings.add_quotes(value)]
        yield Fix("Put it in quotes", edits, intent)
    elif span.text == "\t":
        indent = " " * layout_of(document).style.maps
        # After spaces a tab may be part of a block scalar, so of those only the one that the parser met is changed.
        tabs = {Span(document, *found.span()) for found in _LEADING_TABS.finditer(document.text)}
        tabs = tabs if any(span.is_within(own) for own in tabs) else {span}
        yield Fix("Indent with spaces", [Replace(own, indent * len(own.text)) for own in tabs], intent)
    elif span.text.startswith("```"):
        fences = [splice.delete(document, *found.span()) for found in _CODE_FENCE.finditer(document.text)]
        yield Fix("Remove the code fences", fences, intent)


def _unquoted(document: Document) -> list[Span]:
    found: list[Span] = []
    for token in layout_of(document).tokens:
        is_cut_short = token.kind == "scalar" and not token.style and document.text.startswith("${", token.end - 1)
        if not token.in_flow or not is_cut_short or (found and token.start < found[-1].end):
            continue
        if meant := _INTENDED_VALUE.match(document.text, token.start):
            found.append(Span(document, *meant.span()))
    return found
