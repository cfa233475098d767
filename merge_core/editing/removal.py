"""Removes entries and items from a file."""

from collections.abc import Sequence

from merge_core.base.edits import Replace
from merge_core.base.text import Span
from merge_core.editing import splice
from merge_core.editing.members import Member, require_no_outside_alias, require_unshared

# Under these keys an empty value still overrides the inherited one.
_MEANINGFUL_WHEN_EMPTY = ("$set", "$replace")


def remove_members(members: Sequence[Member], *, with_comments: bool = False) -> list[Replace]:
    """Remove members of one collection, given in order. Their comments stay unless `with_comments` is set.

    A block that loses its last member becomes `{}` or `[]`, as it would otherwise be null.
    """
    require_unshared(members[0].parent)
    emptied = len(members) == members[-1].index + 1 and members[-1].sibling(1) is None
    edits: list[Replace] = []
    for run in _runs(members):
        for member in run:
            require_no_outside_alias(member)
        start, end = (run[0].top, run[-1].bottom) if with_comments else (run[0].start, run[-1].end)
        if run[0].flow:
            edits += _from_flow(run[0], run[-1], start, end, with_comments)
        else:
            edits += _from_block(run[0], start, end, with_comments, emptied)
    return edits


def with_emptied_parents(members: list[Member]) -> list[Member]:
    """Return the members, or the outermost entry that contains nothing else."""
    while members[0].index == 0 and members[-1].sibling(1) is None:
        parent = members[0].parent
        if parent is None or parent.key is None or parent.key.label in _MEANINGFUL_WHEN_EMPTY:
            break
        members = [parent]
    return members


def _runs(members: Sequence[Member]) -> list[list[Member]]:
    """Group adjacent members, unless a comment that belongs to neither separates them."""
    runs = [[members[0]]]
    for member in members[1:]:
        previous = runs[-1][-1]
        parted = member.layout.comments_between(previous.bottom, member.top)
        if member.index == previous.index + 1 and not parted:
            runs[-1].append(member)
        else:
            runs.append([member])
    return runs


def _from_block(first: Member, start: int, end: int, with_comments: bool, emptied: bool) -> list[Replace]:
    document, layout = first.document, first.layout
    end = document.line_at(end).end
    kept = [] if with_comments else [comment.text for comment in layout.comments_between(start, end)]
    edits = []
    if emptied and first.index == 0:
        empty = "{}" if first.key else "[]"
        lead = layout.before(first.start)
        if lead and layout.line(lead.start) < layout.line(first.start) and lead.kind != "---":
            edits.append(splice.insert(document, lead.end, f" {empty}"))
        else:
            kept.insert(0, empty)

    margin = " " * first.column
    if not layout.starts_line(start):
        # The member shares its line with a dash, so the next member moves up to that line.
        following = first.sibling(1)
        if not kept and following and following.start > end and layout.line(following.top) == layout.line(end) + 1:
            end = following.top
        return [*edits, splice.replace(document, start, end, f"\n{margin}".join(kept))]
    start = document.line_at(start).start
    if kept:
        return [*edits, splice.replace(document, start, end, "\n".join(margin + line for line in kept))]
    above, number = layout.line(start) - 1, layout.line(end) + 1
    previous = layout.before(first.start)
    if previous and previous.is_block_scalar:
        # Blank lines that followed the member would now be part of that scalar.
        while number < len(document.line_starts) and not document.line(number).text.strip():
            number += 1
    elif splice.is_blank_line(document, number):
        # One of the blank lines around the member is removed with it.
        if splice.is_blank_line(document, above) or (first.index == 0 and not emptied):
            number += 1
    elif splice.is_blank_line(document, above) and not document.text[end:].strip():
        start = document.line(above).start
    return [*edits, splice.delete(document, start, document.line(number).start)]


def _from_flow(first: Member, last: Member, start: int, end: int, with_comments: bool) -> list[Replace]:
    document, layout = first.document, first.layout
    if last.comma:
        end = max(end, last.comma.end)
    kept: list[Span] = layout.comments_between(last.bottom if with_comments else start, end)
    if kept:
        margin = " " * first.column
        return [splice.replace(document, start, end, "".join(f"{comment.text}\n{margin}" for comment in kept))]

    edits = []
    previous = first.sibling(-1)
    if previous and previous.comma and not last.comma:
        if layout.line(previous.comma.start) == layout.line(start):
            start = previous.comma.start
        else:
            edits.append(splice.delete(document, previous.comma.start, previous.comma.end))
    rest = document.text[end : document.line_at(end).end]
    if layout.starts_line(start) and not rest.strip():
        start, end = document.line_at(start).start, document.line(layout.line(end) + 1).start
    elif last.comma:
        end += len(rest) - len(rest.lstrip())
    return [*edits, splice.delete(document, start, end)]
