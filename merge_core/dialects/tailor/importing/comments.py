"""Attaches each comment of a source file to the value that it describes, and then to one node of the new image."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from merge_core.base.text import Span
from merge_core.base.words import printable
from merge_core.dialects.tailor.importing.drafts import DraftNode
from merge_core.dialects.tailor.importing.values import SourceValue
from merge_core.editing.layout import Layout, layout_of
from merge_core.editing.members import Member, members_of, parse_as_written
from merge_core.model.emit import Comment

_DISABLED_YAML = re.compile(r"#\s*(- |[\w.-]+:( \S+)?$)")


def attach(root: SourceValue) -> None:
    """Store the comments and blank lines of a file in the values that they belong to."""
    document = root.node.document
    layout = layout_of(document)
    members = list(_preorder(members_of(parse_as_written(document))))
    starts = [member.start for member in members]
    # An alias repeats the nodes of its anchor, which comes first and keeps the comments.
    values: dict[tuple[bool, int], SourceValue] = {}
    for value in root.walk():
        if value is not root:
            values.setdefault((value.key is None, (value.key or value.node).start), value)

    def value_of(member: Member | None) -> SourceValue:
        if member is None:
            return root
        return values.get((member.key is None, (member.key or member.value).start)) or value_of(member.parent)

    for member in members:
        line = layout.line(member.top)
        if line and layout.starts_line(member.start) and not document.line(line - 1).text.strip():
            value_of(member).follows_blank_line = True
    closing = {comment.start: member for member in members for comment in member.below}
    for block in _blocks(layout):
        first, lines = block[0], tuple(comment.text.rstrip() for comment in block)
        index = bisect_right(starts, first.start)
        following = members[index] if index < len(members) else None
        if index == 0:
            root.comments.append(Comment("above", lines))
        elif not layout.starts_line(first.start):
            value_of(_outermost_on_line(members[index - 1])).comments.append(Comment("beside", lines))
        elif first.start in closing and not (following and _introduces(block, following)):
            value_of(closing[first.start]).comments.append(Comment("below", lines))
        else:
            value_of(following).comments.append(Comment("above" if following else "below", lines))


def _preorder(members: list[Member]) -> Iterator[Member]:
    for member in members:
        yield member
        yield from _preorder(member.members())


def _blocks(layout: Layout) -> list[list[Span]]:
    """Group the comments that stand on consecutive lines in one column."""
    blocks: list[list[Span]] = []
    next_place = None
    for comment in layout.comments:
        line, column = layout.document.position(comment.start)
        is_alone = layout.starts_line(comment.start)
        if is_alone and (line, column) == next_place:
            blocks[-1].append(comment)
        else:
            blocks.append([comment])
        next_place = (line + 1, column) if is_alone else None
    return blocks


def _outermost_on_line(member: Member) -> Member:
    """Return the member that a trailing comment describes: after `key: [a, b]` that is the key, and not `b`."""
    line = member.layout.line
    while member.flow and member.parent and line(member.parent.start) == line(member.start):
        member = member.parent
    return member


def _introduces(block: list[Span], member: Member) -> bool:
    """Return whether a comment is prose directly above the member, which it then describes at any indentation."""
    is_adjacent = member.layout.line(block[-1].start) + 1 == member.layout.line(member.start)
    return is_adjacent and not _DISABLED_YAML.match(block[0].text.rstrip())


def distribute(drafts: Iterable[DraftNode]) -> None:
    """Place each comment once, although its key may be written in several layers.

    It goes to the widest layer whose files all have the comment, or else to the narrowest layer.
    """
    widest_first = sorted((inner for draft in drafts for inner in draft.walk()), key=lambda draft: -len(draft.sources))
    placed: set[tuple[SourceValue, Comment]] = set()
    for draft in widest_first:
        for comment in _unplaced(draft, placed):
            if all(comment in source.comments for source in draft.sources):
                draft.comments.append(comment)
                placed.update((source, comment) for source in draft.sources)
    for draft in reversed(widest_first):
        for comment in _unplaced(draft, placed):
            draft.comments.append(_with_origin(comment, draft) if draft.is_layer else comment)
            placed.update((source, comment) for source in draft.sources)


def _unplaced(draft: DraftNode, placed: set[tuple[SourceValue, Comment]]) -> list[Comment]:
    pairs = [(source, comment) for source in draft.sources for comment in source.comments]
    return list(dict.fromkeys(comment for source, comment in pairs if (source, comment) not in placed))


def _with_origin(comment: Comment, layer: DraftNode) -> Comment:
    """Name the files that a header comment comes from, because the layer also applies to other files."""
    names = [os.path.basename(source.node.document.path) for source in layer.sources if comment in source.comments]
    return comment._replace(lines=(f"# From {printable(', '.join(names))}:", *comment.lines))
