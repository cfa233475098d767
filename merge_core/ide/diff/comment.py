"""A review as Markdown for a pull request. It always fits into one of GitHub's comments."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from merge_core.base.words import counted, with_folder
from merge_core.ide import markdown as md
from merge_core.ide.diff.changes import Review
from merge_core.ide.diff.shared import with_shared_changes
from merge_core.ide.diff.text import member_lines, review_lines, revision_words
from merge_core.workspace.reports import ambiguous_names

# GitHub takes 65,536 characters. Bytes are counted, which is on the safe side, and room is left to add a line.
_MAX_BYTES = 62_000
_MAX_IN_SUMMARY = 50
_MAX_OMISSIONS = 20
_MAX_MEMBERS = 20
_LEAST_SHARE = 1_500  # in fewer bytes, little can be said of an image
_LINE_WIDTH = 1_000
_OPEN_LINES = 40  # a longer list of changes is folded


def comment(
    reviews: Sequence[Review], against: str, not_compared: Mapping[str, str], shown: Callable[[str], str]
) -> str:
    """Return the comment. `not_compared` has a reason for each path, and `shown` names a path for the reader."""
    title, omissions = "## Changes to the merged results\n\n", _omissions(not_compared, shown)
    if not reviews:
        return f"{title}Nothing differs from {revision_words(against, md.code)}.\n{omissions}"
    head = title + _summary(reviews, against, shown) + omissions
    room = _MAX_BYTES - _size(head)
    reviews = with_shared_changes(reviews)
    told = reviews[: room // _LEAST_SHARE]
    lines = [[*member_lines(review, shown, _MAX_MEMBERS), *review_lines(review)] for review in told]
    parts = [""] * len(told)
    # The short ones go first, and leave what they don't need to the long ones.
    by_length = sorted(range(len(told)), key=lambda index: sum(map(len, lines[index])))
    for done, index in enumerate(by_length):
        parts[index] = _details(told[index], lines[index], shown, room // (len(told) - done))
        room -= _size(parts[index])
    if len(told) < len(reviews):
        parts.append(f"\nThere is no room for the other {len(reviews) - len(told):,}. `merge-ls diff` prints all.\n")
    return head + "".join(parts)


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def _omissions(not_compared: Mapping[str, str], shown: Callable[[str], str]) -> str:
    items = [f"{md.code(shown(path), 200)}: {reason}" for path, reason in islice(not_compared.items(), _MAX_OMISSIONS)]
    if len(not_compared) > len(items):
        items.append(f"… and {len(not_compared) - len(items):,} more, which `merge-ls diff` prints")
    return f"\n**Not compared:**\n\n{md.bullets(items)}\n" if items else ""


def _summary(reviews: Sequence[Review], against: str, shown: Callable[[str], str]) -> str:
    total = sum(review.to_rebuild.bit_count() for review in reviews)
    lines = [f"Compared with {revision_words(against, md.code)}: **{counted(total, 'cell')} to rebuild**.", ""]
    lines += ["| Name | Changes | To rebuild |", "| --- | --- | --- |"]
    ambiguous = ambiguous_names(review.analysis for review in reviews)
    for review in reviews[:_MAX_IN_SUMMARY]:
        name = review.analysis.name
        if name in ambiguous:
            name = with_folder(name, shown(review.analysis.folder))
        changes = "**has errors**" if review.has_errors else f"{review.change_count:,}"
        lines.append(f"| {md.table_code(name)} | {changes} | {_to_rebuild(review)} |")
    if len(reviews) > _MAX_IN_SUMMARY:
        lines.append(f"| … and {len(reviews) - _MAX_IN_SUMMARY:,} more | | |")
    return "".join(f"{line}\n" for line in lines)


def _to_rebuild(review: Review) -> str:
    space, cells = review.analysis.space, review.to_rebuild
    if not cells:
        return "none"
    count, total = cells.bit_count(), space.selected.bit_count()
    if count == total:
        return "its one cell" if total == 1 else f"all {total:,} cells"
    words = space.describe(cells)
    counts = f"{count:,} of {total:,} cells"
    return md.table_code(words if words.startswith(counts) else f"{counts}: {words}", 120)


def _details(review: Review, lines: list[str], shown: Callable[[str], str], room: int) -> str:
    name = review.analysis.name if review.members else md.code(review.analysis.name, 60)
    heading = f"\n### {with_folder(name, md.code(shown(review.analysis.folder)))}\n\n"
    # GitHub has a colour for lines that start with `!`, and none for `~`.
    lines = ["!" + line[1:] if line.startswith("~") else line for line in lines]
    lines = [line if len(line) <= _LINE_WIDTH else line[:_LINE_WIDTH] + "…" for line in lines]
    fence = md.fence("\n".join(lines), 3)
    room -= _size(heading) + 2 * len(fence) + 200  # for what stands around the block
    kept = []
    for line in lines:
        room -= _size(line) + 1
        if room < 0:
            break
        kept.append(line)
    body = f"{fence}diff\n" + "".join(f"{line}\n" for line in kept) + f"{fence}\n" if kept else ""
    if len(kept) > _OPEN_LINES:
        body = f"<details><summary>{counted(len(kept), 'line')}</summary>\n\n{body}\n</details>\n"
    if len(kept) < len(lines):
        body += f"\nThere is no room for {counted(len(lines) - len(kept), 'more line')}. `merge-ls diff` prints all.\n"
    return heading + body
