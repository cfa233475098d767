"""Sets pieces down in a file, in the style of the place where they land."""

from collections.abc import Sequence
from dataclasses import replace

from merge_core.base.edits import Refusal, Replace
from merge_core.base.text import Document
from merge_core.editing import splice
from merge_core.editing.anchors import properties, require_new_names, require_unshared
from merge_core.editing.layout import layout_of
from merge_core.editing.members import Member, holder_of, members_of, written_root
from merge_core.editing.pieces import Piece, block_lines, bracketed, closed_off, file_text, grouped
from merge_core.model.emit import Style
from merge_core.syntax.nodes import Mapping, Node, Scalar

_NULLS = ("", "~", "null")


def nested(keys: Sequence[str], pieces: list[Piece], style: Style) -> list[Piece]:
    """The pieces under a path of keys."""
    for name in reversed(keys):
        pieces = [grouped(name, pieces, style)]
    return pieces


def deepest(start: Node, keys: Sequence[str]) -> tuple[Member | None, Sequence[str]]:
    """Follows a path of keys from a node as far as it is written. Returns the last member, and the keys left."""
    holder = holder_of(start)
    members = holder.members() if holder else members_of(written_root(start.document))
    while keys:
        found = [member for member in members if member.key and member.key.label == keys[0]]
        if not found:
            break
        holder, members, keys = found[-1], found[-1].members(), keys[1:]
    return holder, keys


def set_down(start: Node, keys: Sequence[str], pieces: list[Piece]) -> list[Replace]:
    """Adds the pieces to the map or list at a path of keys from a node, and makes the maps that are missing."""
    document = start.document
    holder, missing = deepest(start, keys)
    pieces = nested(missing, pieces, layout_of(document).style)
    if holder is not None:
        return appended(holder, pieces)
    root = written_root(document)
    if members := members_of(root):
        if _is_set_apart(members[-1]):
            pieces = [replace(pieces[0], block=("", *pieces[0].block)), *pieces[1:]]
        return inserted_after(members[-1], pieces)
    return _into_empty_file(root, pieces)


def _is_set_apart(member: Member) -> bool:
    """An empty line stands before it, and one after it would change no value."""
    has_gap = member.index > 0 and splice.is_blank_line(member.document, member.layout.line(member.top) - 1)
    return has_gap and not member.flow and not member.layout.keeps_blank_lines(member.last_token)


def appended(holder: Member, pieces: list[Piece]) -> list[Replace]:
    """Adds the pieces at the end of a member's value, which may be empty."""
    require_unshared(holder)
    if members := holder.members():
        return inserted_after(members[-1], pieces)
    value, document, layout = holder.value, holder.document, holder.layout
    _require_room(value, pieces)
    if holder.key is not None:
        holder.require_colon()
    if value.kind != "scalar" and (holder.flow or not holder.key or layout.comments_between(value.start, value.end)):
        return [_inside_brackets(value, pieces)]

    # What says that the value is empty goes; its anchor stays.
    marks = layout.between(value.start, value.end)[len(properties(value)) :]
    lead = layout.before(marks[0].start) if marks else holder.last_token
    assert lead is not None
    if holder.flow:
        text = _with_comments(bracketed(pieces), pieces, holder.column + 2)
        if marks:
            return [splice.replace(document, marks[0].start, holder.end, text)]
        return [splice.insert(document, lead.end, f" {text}")]
    edits = []
    if marks:
        start = marks[0].start if layout.comments_between(lead.end, marks[0].start) else lead.end
        edits.append(splice.delete(document, start, holder.end))
    width = layout.style.lists if pieces[0].is_item and holder.key else layout.style.maps
    return [*edits, *lines_after(document, holder.bottom, pieces, holder.column + width)]


def inserted_after(member: Member, pieces: list[Piece]) -> list[Replace]:
    """After the member and its comments."""
    _require_room(member.collection, pieces)
    require_unshared(member.parent)
    document, layout = member.document, member.layout
    if not member.flow:
        return [*closed_off(layout, member.last_token), *lines_after(document, member.bottom, pieces, member.column)]

    # Right after a colon, a comma would be read as part of the key.
    comma = " ," if member.last_token.kind == ":" else ","
    following = layout.after(member.comma.end if member.comma else member.end)
    ends_line = following is not None and layout.line(following.start) > layout.line(member.end)
    if not ends_line or (member.comma and layout.line(member.comma.start) > layout.line(member.end)):
        return [splice.insert(document, member.end, f"{comma} {_flow_run(pieces, member.column)}")]
    text = f"\n{' ' * member.column}{_flow_run(pieces, member.column)}"
    line_end = document.line_at(member.end).end
    if member.comma:
        return [splice.insert(document, line_end, f"{text},")]
    return [splice.insert(document, member.end, comma), splice.insert(document, line_end, text)]


def inserted_before(member: Member, pieces: list[Piece]) -> list[Replace]:
    """Before the member and its comments."""
    _require_room(member.collection, pieces)
    require_unshared(member.parent)
    document, margin = member.document, " " * member.column
    if not member.layout.starts_line(member.start):
        if member.flow:
            return [splice.insert(document, member.start, f"{_flow_run(pieces, member.column)}, ")]
        lines = splice.shifted(block_lines(pieces), member.column)
        return [splice.insert(document, member.start, "\n".join([*lines, margin]).removeprefix(margin))]
    if member.flow:
        lines = [f"{margin}{_flow_run([piece], member.column)}," for piece in pieces]
    else:
        lines = splice.shifted(block_lines(pieces), member.column)
    return [splice.insert(document, document.line_at(member.top).start, "\n".join(lines) + "\n")]


def _require_room(node: Node, pieces: list[Piece]) -> None:
    wanted = "list" if pieces[0].is_item else "map"
    is_null = isinstance(node, Scalar) and not node.style and not node.tag and node.text in _NULLS
    if node.kind != wanted and not is_null:
        raise Refusal(f"The value on line {node.span.line} is no {wanted}.")
    if isinstance(node, Mapping) and node.flow and not node.span.text.endswith("}"):
        raise Refusal(f"The map on line {node.span.line} has no braces of its own.")
    for piece in pieces:
        require_new_names(node.document, piece.anchors)


def _into_empty_file(root: Node, pieces: list[Piece]) -> list[Replace]:
    _require_room(root, pieces)
    if root.kind != "scalar":
        return [_inside_brackets(root, pieces)]
    # The new text replaces the null, after any comments and before a marker that ends the document.
    document, layout = root.document, layout_of(root.document)
    edits = [splice.delete(document, token.start, token.end) for token in layout.tokens if token.kind == "scalar"]
    markers = [token.start for token in layout.tokens if token.kind == "..."]
    offset = markers[0] if markers else len(document.text)
    opening = "\n" if layout.column(offset) else ""
    return [*edits, splice.insert(document, offset, opening + file_text(pieces))]


def _inside_brackets(empty: Node, pieces: list[Piece]) -> Replace:
    column = layout_of(empty.document).column(empty.start)
    return splice.insert(empty.document, empty.end - 1, _flow_run(pieces, column + 1))


def lines_after(document: Document, offset: int, pieces: list[Piece], column: int) -> list[Replace]:
    """The pieces as block lines below the line that holds the offset."""
    end = document.line_at(offset).end
    text = "\n" + "\n".join(splice.shifted(block_lines(pieces), column))
    return [ending_a_line(document, end, end, text, pieces[-1].keeps_blank_lines)]


def ending_a_line(document: Document, start: int, end: int, text: str, keeps_blank_lines: bool) -> Replace:
    """Replaces text up to the end of a line, so that what follows adds nothing to a block scalar in the new text."""
    if end == len(document.text):
        text += "\n"
    if keeps_blank_lines:
        number = document.position(end)[0] + 1
        while splice.is_blank_line(document, number):
            end = document.line(number).end
            number += 1
    return splice.replace(document, start, end, text)


def _flow_run(pieces: list[Piece], column: int) -> str:
    return ", ".join(_with_comments(piece.flow, [piece], column) for piece in pieces)


def _with_comments(text: str, pieces: list[Piece], column: int) -> str:
    """Inside brackets, comments go on lines of their own before what they describe."""
    comments = [comment for piece in pieces for comment in piece.comments]
    if not comments:
        return text
    return "".join(f"\n{' ' * column}{line}" for line in [*comments, text])
