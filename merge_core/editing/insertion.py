"""Inserts snippets into a file, in the style of the surrounding text."""

from collections.abc import Sequence
from dataclasses import replace

from merge_core.base.edits import Refusal, Replace
from merge_core.base.text import Document
from merge_core.editing import splice
from merge_core.editing.layout import layout_of
from merge_core.editing.members import (
    Member,
    member_with_value,
    members_of,
    parse_as_written,
    properties,
    require_no_anchor_clash,
    require_unshared,
)
from merge_core.editing.snippets import Snippet, block_lines, file_text, flow_collection, nest, strip_final_block_scalar
from merge_core.model.emit import Style
from merge_core.syntax.nodes import Mapping, Node, Scalar

_NULLS = ("", "~", "null")


def nest_under(keys: Sequence[str], snippets: list[Snippet], style: Style) -> list[Snippet]:
    """Wrap the snippets in one map for each of the keys."""
    for name in reversed(keys):
        snippets = [nest(name, snippets, style)]
    return snippets


def follow_keys(start: Node, keys: Sequence[str]) -> tuple[Member | None, Sequence[str]]:
    """Follow a path of keys from a node as far as it exists. Return the last member found and the remaining keys."""
    holder = member_with_value(start)
    members = holder.members() if holder else members_of(parse_as_written(start.document))
    while keys:
        found = [member for member in members if member.key and member.key.label == keys[0]]
        if not found:
            break
        holder, members, keys = found[-1], found[-1].members(), keys[1:]
    return holder, keys


def insert_at(start: Node, keys: Sequence[str], snippets: list[Snippet]) -> list[Replace]:
    """Add the snippets to the map or list at a path of keys from a node, and create any missing maps."""
    document = start.document
    holder, missing = follow_keys(start, keys)
    snippets = nest_under(missing, snippets, layout_of(document).style)
    if holder is not None:
        return append_to(holder, snippets)
    root = parse_as_written(document)
    if members := members_of(root):
        if _has_blank_line_above(members[-1]):
            snippets = [replace(snippets[0], block=("", *snippets[0].block)), *snippets[1:]]
        return insert_after(members[-1], snippets)
    return _into_empty_file(root, snippets)


def _has_blank_line_above(member: Member) -> bool:
    """Return whether a blank line precedes the member, and one after it would change no value."""
    has_gap = member.index > 0 and splice.is_blank_line(member.document, member.layout.line(member.top) - 1)
    return has_gap and not member.flow and not member.layout.keeps_blank_lines(member.last_token)


def append_to(holder: Member, snippets: list[Snippet]) -> list[Replace]:
    """Add the snippets at the end of a member's value, which may be empty."""
    require_unshared(holder)
    if members := holder.members():
        return insert_after(members[-1], snippets)
    value, document, layout = holder.value, holder.document, holder.layout
    _require_insertable(value, snippets)
    if holder.key is not None:
        holder.require_colon()
    if value.kind != "scalar" and (holder.flow or not holder.key or layout.comments_between(value.start, value.end)):
        return [_inside_brackets(value, snippets)]

    # The `null`, `{}` or `[]` is removed, but its anchor stays.
    marks = layout.between(value.start, value.end)[len(properties(value)) :]
    lead = layout.before(marks[0].start) if marks else holder.last_token
    assert lead is not None
    if holder.flow:
        text = _with_comments(flow_collection(snippets), snippets, holder.column + 2)
        if marks:
            return [splice.replace(document, marks[0].start, holder.end, text)]
        return [splice.insert(document, lead.end, f" {text}")]
    edits = []
    if marks:
        start = marks[0].start if layout.comments_between(lead.end, marks[0].start) else lead.end
        edits.append(splice.delete(document, start, holder.end))
    width = layout.style.lists if snippets[0].is_item and holder.key else layout.style.maps
    return [*edits, *insert_lines_after(document, holder.bottom, snippets, holder.column + width)]


def insert_after(member: Member, snippets: list[Snippet]) -> list[Replace]:
    """Insert the snippets after a member and its comments."""
    _require_insertable(member.collection, snippets)
    require_unshared(member.parent)
    document, layout = member.document, member.layout
    if not member.flow:
        return [
            *strip_final_block_scalar(layout, member.last_token),
            *insert_lines_after(document, member.bottom, snippets, member.column),
        ]

    # Right after a colon, a comma would be read as part of the key.
    comma = " ," if member.last_token.kind == ":" else ","
    following = layout.after(member.comma.end if member.comma else member.end)
    ends_line = following is not None and layout.line(following.start) > layout.line(member.end)
    if not ends_line or (member.comma and layout.line(member.comma.start) > layout.line(member.end)):
        return [splice.insert(document, member.end, f"{comma} {_flow_members(snippets, member.column)}")]
    text = f"\n{' ' * member.column}{_flow_members(snippets, member.column)}"
    line_end = document.line_at(member.end).end
    if member.comma:
        return [splice.insert(document, line_end, f"{text},")]
    return [splice.insert(document, member.end, comma), splice.insert(document, line_end, text)]


def insert_before(member: Member, snippets: list[Snippet]) -> list[Replace]:
    """Insert the snippets before a member and its comments."""
    _require_insertable(member.collection, snippets)
    require_unshared(member.parent)
    document, margin = member.document, " " * member.column
    if not member.layout.starts_line(member.start):
        if member.flow:
            return [splice.insert(document, member.start, f"{_flow_members(snippets, member.column)}, ")]
        lines = splice.indent_lines(block_lines(snippets), member.column)
        return [splice.insert(document, member.start, "\n".join([*lines, margin]).removeprefix(margin))]
    if member.flow:
        lines = [f"{margin}{_flow_members([snippet], member.column)}," for snippet in snippets]
    else:
        lines = splice.indent_lines(block_lines(snippets), member.column)
    return [splice.insert(document, document.line_at(member.top).start, "\n".join(lines) + "\n")]


def _require_insertable(node: Node, snippets: list[Snippet]) -> None:
    wanted = "list" if snippets[0].is_item else "map"
    is_null = isinstance(node, Scalar) and not node.style and not node.tag and node.text in _NULLS
    if node.kind != wanted and not is_null:
        raise Refusal(f"The value on line {node.span.line} is not a {wanted}.")
    if isinstance(node, Mapping) and node.flow and not node.span.text.endswith("}"):
        raise Refusal(f"The map on line {node.span.line} has no braces of its own.")
    for snippet in snippets:
        require_no_anchor_clash(node.document, snippet.anchors)


def _into_empty_file(root: Node, snippets: list[Snippet]) -> list[Replace]:
    _require_insertable(root, snippets)
    if root.kind != "scalar":
        return [_inside_brackets(root, snippets)]
    # The new text replaces the null, after any comments and before a marker that ends the document.
    document, layout = root.document, layout_of(root.document)
    edits = [splice.delete(document, token.start, token.end) for token in layout.tokens if token.kind == "scalar"]
    markers = [token.start for token in layout.tokens if token.kind == "..."]
    offset = markers[0] if markers else len(document.text)
    opening = "\n" if layout.column(offset) else ""
    return [*edits, splice.insert(document, offset, opening + file_text(snippets))]


def _inside_brackets(empty: Node, snippets: list[Snippet]) -> Replace:
    column = layout_of(empty.document).column(empty.start)
    return splice.insert(empty.document, empty.end - 1, _flow_members(snippets, column + 1))


def insert_lines_after(document: Document, offset: int, snippets: list[Snippet], column: int) -> list[Replace]:
    """Insert the snippets in block style below the line that contains the offset."""
    end = document.line_at(offset).end
    text = "\n" + "\n".join(splice.indent_lines(block_lines(snippets), column))
    return [replace_to_line_end(document, end, end, text, snippets[-1].keeps_blank_lines)]


def replace_to_line_end(document: Document, start: int, end: int, text: str, keeps_blank_lines: bool) -> Replace:
    """Replace text up to the end of a line, so that the following lines cannot extend a new block scalar."""
    if end == len(document.text):
        text += "\n"
    if keeps_blank_lines:
        number = document.position(end)[0] + 1
        while splice.is_blank_line(document, number):
            end = document.line(number).end
            number += 1
    return splice.replace(document, start, end, text)


def _flow_members(snippets: list[Snippet], column: int) -> str:
    return ", ".join(_with_comments(snippet.flow, [snippet], column) for snippet in snippets)


def _with_comments(text: str, snippets: list[Snippet], column: int) -> str:
    """Put the snippets' comments on lines of their own before the text, as flow style requires."""
    comments = [comment for snippet in snippets for comment in snippet.comments]
    if not comments:
        return text
    return "".join(f"\n{' ' * column}{line}" for line in [*comments, text])
