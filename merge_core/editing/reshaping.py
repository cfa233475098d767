"""Restructures members: replaces a value, nests it one level deeper, or moves it."""

from collections.abc import Sequence

from merge_core.base.edits import Refusal, Replace
from merge_core.editing import contents, insertion, removal, splice, strings
from merge_core.editing.members import Member, properties
from merge_core.editing.snippets import Snippet, block_lines, copy_member, flow_text
from merge_core.syntax.nodes import Node, Scalar


def set_value(member: Member, text: str) -> list[Replace]:
    """Give the member another value, as text on one line. Its anchor and its comments stay."""
    return contents.replace_value(member, contents.ValueSnippet(text, lines=(text,)))


def wrap_in_list(member: Member) -> list[Replace]:
    """Turn a scalar value into a list that contains it."""
    value = member.value
    if not isinstance(value, Scalar) or value.blank:
        raise Refusal(f"The value on line {value.span.line} is not a scalar.")
    if value.origin:
        return [splice.insert(value.document, value.start, "["), splice.insert(value.document, value.end, "]")]
    anchors = [member.layout.text(token) for token in properties(value) if token.kind == "anchor"]
    if anchors:
        # The anchor goes inside, so that its aliases stay scalars.
        return [Replace(value.span, f"[{anchors[0]} {flow_text(value)}]")]
    return set_value(member, f"[{flow_text(value)}]")


def wrap_in_map(member: Member, name: str, before: Sequence[Snippet] = ()) -> list[Replace]:
    """Turn `key: value` into `key: {name: value}` in its own style, with the entries of `before` first."""
    document, layout, value = member.document, member.layout, member.value
    colon = member.require_colon()
    key = strings.format_scalar(name, flow=member.flow)
    opening = "{" + "".join(f"{snippet.flow}, " for snippet in before) + f"{key}: "
    if member.flow and value.start == value.end:
        return [splice.insert(document, colon.end, f" {opening}null}}")]
    if member.flow:
        return [splice.insert(document, value.start, opening), splice.insert(document, value.end, "}")]
    # Whatever follows the colon moves to the new key's line, comment included.
    width = layout.style.maps
    lines = splice.indent_lines([*block_lines(list(before)), f"{key}:"], member.column + width)
    new_lines = splice.insert(document, colon.end, "".join(f"\n{line}" for line in lines))
    deeper = [comment.end for comment in member.below if layout.column(comment.start) > member.column]
    last = layout.line(max([member.end, *deeper]))
    return [new_lines, *splice.indent_range(document, layout.line(colon.start) + 1, last, width)]


def group_under_key(members: Sequence[Member], name: str) -> list[Replace]:
    """Put entries of one map under a new key, which takes the position of the first."""
    document, layout = members[0].document, members[0].layout
    count = 1
    while count < len(members) and members[count].index == members[0].index + count:
        count += 1
    first, last, distant = members[0], members[count - 1], members[count:]
    if not distant and first.flow:
        opening = f"{strings.format_scalar(name, flow=True)}: {{"
        return [splice.insert(document, first.start, opening), splice.insert(document, last.end, "}")]
    if first.flow:
        snippets = insertion.nest_under([name], [copy_member(member) for member in members], layout.style)
        kept = last.sibling(1)
        assert kept is not None
        return [*removal.remove_members(members, with_comments=True), *insertion.insert_before(kept, snippets)]

    width = layout.style.maps
    key = f"{strings.format_scalar(name)}:\n"
    if layout.starts_line(first.start):
        top = layout.line(first.top)
        edits = [splice.insert(document, document.line(top).start, " " * first.column + key)]
    else:
        top = layout.line(first.start) + 1
        edits = [splice.insert(document, first.start, key + " " * (first.column + width))]
    edits += splice.indent_range(document, top, layout.line(last.bottom), width)
    if distant:
        snippets = [copy_member(member) for member in distant]
        edits += insertion.insert_lines_after(document, last.bottom, snippets, first.column + width)
        edits += removal.remove_members(distant, with_comments=True)
    return edits


def move_members(members: Sequence[Member], start: Node, keys: Sequence[str]) -> list[Replace]:
    """Move members of one collection, with their comments, into the map or list at a path of keys from a node."""
    snippets = [copy_member(member) for member in members]
    return [*insertion.insert_at(start, keys, snippets), *removal.remove_members(members, with_comments=True)]
