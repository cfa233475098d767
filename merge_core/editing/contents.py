"""Copies a whole value with its comments, and writes it in place of another value or into a new file."""

from dataclasses import dataclass

from merge_core.base.edits import Replace
from merge_core.base.text import LINE_BREAK, Span
from merge_core.editing import comments, insertion, snippets, splice
from merge_core.editing.layout import layout_of
from merge_core.editing.members import (
    Member,
    member_with_value,
    members_of,
    parse_as_written,
    properties,
    require_no_anchor_clash,
    require_no_outside_alias,
)
from merge_core.editing.snippets import Snippet
from merge_core.syntax.nodes import Node, Scalar

_BODY_INDENT = 2


@dataclass(frozen=True)
class ValueSnippet:
    flow: str  # on one line, without comments
    comments: tuple[str, ...] = ()
    members: Snippet | None = None  # all entries or items as one snippet, with those comments
    # If the value starts on its key's line: the rest of that line and those below. Otherwise `members` is used.
    lines: tuple[str, ...] = ()
    keeps_blank_lines: bool = False


def collection_of(snippet: Snippet) -> ValueSnippet:
    """Return the map or list whose only member is the snippet."""
    return ValueSnippet(snippets.flow_collection([snippet]), snippet.comments, snippet, (), snippet.keeps_blank_lines)


def copy_value(found: Node) -> ValueSnippet:
    """Copy the value of a node from any parse of its file. The root takes all of the file's comments along."""
    holder = member_with_value(found.origin or found)
    node = holder.value if holder else parse_as_written(found.document)
    layout = layout_of(node.document)
    own = inner_comments(holder) if holder else layout.comments
    texts = tuple(comment.text for comment in own)
    members = members_of(node, holder)
    if any(token.kind == "tag" for token in properties(node)) or not (members or isinstance(node, Scalar)):
        return ValueSnippet(snippets.flow_text(node), texts, lines=(snippets.flow_text(node),))
    if isinstance(node, Scalar):
        keeps = layout.keeps_blank_lines(layout.scalar_at(node.end))
        return ValueSnippet(snippets.flow_text(node), texts, lines=_scalar_lines(node), keeps_blank_lines=keeps)
    snippet = snippets.copy_members(members, own)
    if members[0].flow and node.span.first_line() == node.span:
        return ValueSnippet(snippets.flow_collection([snippet]), texts, snippet, (snippets.flow_collection([snippet]),))
    return collection_of(snippet)


def inner_comments(member: Member) -> list[Span]:
    """Return the comments on the parts of a member's value, as opposed to those on the member as a whole."""
    inner = member.members()
    if not inner:
        return []
    if inner[0].flow:
        return member.layout.comments_between(member.value.start, member.value.end)
    start = min(inner[0].start, member.document.line_at(_indicator_end(member)).end)
    return member.layout.comments_between(start, member.bottom)


def _indicator_end(member: Member) -> int:
    """Return the offset after the member's colon or dash, or after the anchor that follows it."""
    anchors = [token for token in properties(member.value)[:1] if token.kind == "anchor"]
    if anchors:
        return anchors[0].end
    lead = member.require_colon() if member.key else member.layout.before(member.value.start)
    assert lead is not None  # a dash, a bracket or a comma precedes every item
    return lead.end


def _scalar_lines(node: Scalar) -> tuple[str, ...]:
    document, layout = node.document, layout_of(node.document)
    token = layout.scalar_at(node.end)
    if node.blank or token is None:
        return ("null",)
    first, *body = LINE_BREAK.split(layout.text(token))
    if not token.is_block_scalar:
        return (snippets.flow_text(node) if body else first,)
    header = layout.header(token)
    margin = next((len(line) - len(line.lstrip(" ")) for line in body if line.strip()), None)
    if margin is None or any(char.isdigit() for char in header):
        return (snippets.flow_text(node),)  # its indentation is valid only where it is
    if token.end == len(document.text):
        header = f"{header[0]}-"  # because no line break ends it
    return (header, *splice.indent_lines(splice.indent_lines(body, -margin), _BODY_INDENT))


def file_text(content: ValueSnippet) -> str:
    if content.lines or content.members is None:
        return "\n".join([*content.comments, *content.lines]) + "\n"
    return snippets.file_text([content.members])


def replace_value(member: Member, content: ValueSnippet, *, with_comments: bool = False) -> list[Replace]:
    """Replace a member's value. Its anchor stays, and so do the old value's comments unless `with_comments` is set."""
    document, layout = member.document, member.layout
    start = _indicator_end(member)
    is_bare_item = member.flow and member.key is None and start <= member.value.start
    if is_bare_item:
        start = member.value.start
    require_no_outside_alias(member, start)
    gone = inner_comments(member) if with_comments else []
    end = member.end if member.flow else document.line_at(max([member.end, *(found.end for found in gone)])).end
    staying = [comment for comment in layout.comments_between(start, end) if comment not in gone]
    kept = [comment.text for comment in staying]

    if member.flow:
        text = content.flow if is_bare_item else f" {content.flow}"
        return [*comments.insert_above(member, [*kept, *content.comments]), splice.replace(document, start, end, text)]

    beside = _gap_before(staying[0]) + kept.pop(0) if kept else ""
    if content.lines or content.members is None:
        first, *rest = content.lines
        lines = [f" {first}{beside}", *splice.indent_lines(rest, member.column)]
        kept += content.comments
    else:
        require_no_anchor_clash(document, content.members.anchors)
        lines = _block_after_indicator(member, content.members, beside, has_anchor=start > member.value.start)
    edit = insertion.replace_to_line_end(document, start, end, "\n".join(lines), content.keeps_blank_lines)
    return [*comments.insert_above(member, kept), edit]


def _gap_before(comment: Span) -> str:
    """Return the spaces that separate a trailing comment from its value, or two for a comment on its own line."""
    before = comment.document.text[comment.document.line_at(comment.start).start : comment.start]
    return before[len(before.rstrip()) :] if before.strip() else "  "


def _block_after_indicator(member: Member, snippet: Snippet, beside: str, has_anchor: bool) -> list[str]:
    """Return the rest of the line after the colon or dash, followed by the lines below it."""
    if member.key is not None:
        style = member.layout.style
        return [
            beside,
            *splice.indent_lines(snippet.block, member.column + (style.lists if snippet.is_item else style.maps)),
        ]
    column = member.column + len("- ")
    first, *rest = snippet.block
    if has_anchor or (beside and (rest or snippet.comments)):
        return [beside, *splice.indent_lines(snippet.block, column)]
    return [f" {first}{beside}", *splice.indent_lines(rest, column)]
