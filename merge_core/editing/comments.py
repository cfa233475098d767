"""Copies the comments of removed text to the text that replaces it."""

from collections.abc import Iterator, Sequence

from merge_core.base.edits import Replace
from merge_core.base.text import Span
from merge_core.editing import splice
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, step_to
from merge_core.editing.layout import layout_of
from merge_core.editing.members import Member
from merge_core.editing.snippets import strip_final_block_scalar


def copy_comments(
    builder: EditBuilder, source: Member, target: NodeAddress, comments: Sequence[Span] | None = None
) -> None:
    """Copy the source's comments, or the given ones, to the matching parts of the target, unless they are there."""
    present = builder.member(target).comments if target.steps else layout_of(builder.document(target)).comments
    known = {comment.text.rstrip() for comment in present}
    if comments is None:
        comments = source.comments
    wanted = {comment for comment in comments if comment.text.rstrip() not in known}
    if not wanted:
        return
    # A comment around the source, such as that of a parent key removed with it, describes the whole value.
    for comment in sorted(wanted.difference(source.comments), key=lambda comment: comment.start):
        builder.apply(insert_above_value(builder, target, comment))
    for member, address in list(_counterparts(builder, source, target)):
        for comment in _own_comments(member):
            if comment in wanted:
                builder.apply(_insert_comment(builder, address, comment, member))


def _counterparts(builder: EditBuilder, source: Member, target: NodeAddress) -> Iterator[tuple[Member, NodeAddress]]:
    """Yield the source and each member inside it, paired with the innermost matching part of the target."""
    yield source, target
    steps = {_identity(member): step_to(member) for member in builder.members(target)}
    for inner in source.members():
        step = steps.get(_identity(inner))
        yield from _counterparts(builder, inner, target if step is None else target.under(step))


def _identity(member: Member) -> object:
    return (member.key or member.value).identity


def _own_comments(member: Member) -> list[Span]:
    of_parts = {comment for inner in member.members() for comment in inner.comments}
    return [comment for comment in member.comments if comment not in of_parts]


def _insert_comment(builder: EditBuilder, address: NodeAddress, comment: Span, source: Member) -> list[Replace]:
    if not address.steps:
        return insert_above_value(builder, address, comment)
    member = builder.member(address)
    document = member.document
    if not source.layout.starts_line(comment.start) and _has_room_beside(member):
        return [splice.insert(document, document.line_at(member.start).end, f"  {comment.text}")]
    if comment in source.below and not member.flow:
        line = splice.insert(document, document.line_at(member.bottom).end, f"\n{' ' * member.column}{comment.text}")
        return [*strip_final_block_scalar(member.layout, member.last_token), line]
    return insert_above(member, [comment.text])


def _has_room_beside(member: Member) -> bool:
    layout = member.layout
    line_end = member.document.line_at(member.start).end
    last = layout.before(line_end)
    runs_on = last is not None and last.end > line_end and not last.is_block_scalar
    return not runs_on and not layout.comments_between(member.start, line_end)


def insert_above_value(builder: EditBuilder, address: NodeAddress, comment: Span) -> list[Replace]:
    if address.steps:
        return insert_above(builder.member(address), [comment.text])
    document = builder.document(address)
    tokens = layout_of(document).tokens
    return [splice.insert(document, document.line_at(tokens[0].start).start if tokens else 0, f"{comment.text}\n")]


def insert_above(member: Member, comments: Sequence[str]) -> list[Replace]:
    """Insert comment lines before the member, or before its nearest ancestor that starts a line."""
    if not comments:
        return []
    document, layout = member.document, member.layout
    leader: Member | None = member
    while leader is not None and not layout.starts_line(leader.start):
        leader = leader.parent
    offset, column = (document.line_at(leader.start).start, leader.column) if leader else (0, 0)
    return [splice.insert(document, offset, "".join(f"{' ' * column}{comment}\n" for comment in comments))]
