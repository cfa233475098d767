"""A review as lines of text. The first character of each says what it is, as in a patch."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from merge_core.base.cells import union, without
from merge_core.base.text import Span
from merge_core.base.words import counted, joined, printable, shared_start, with_folder
from merge_core.ide.diff.changes import Notice, Reach, Review, SiblingDiff
from merge_core.ide.diff.shared import with_shared_changes
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value
from merge_core.query.changes import ItemMove, ValueChange, ValueChanges, by_template
from merge_core.query.provenance import origin
from merge_core.query.summarize import item_name, summarize
from merge_core.syntax.nodes import Scalar

_SIGNS = {"added": "+", "removed": "-", "unknown": "?"}
_ITEM_WIDTH = 100  # a longer item is written out as a block
_MAX_NEIGHBOURS = 3
_MAX_MOVES = 10
_MAX_ORIGINS = 4
_CONTEXT_LINES = 3
_CONTEXT_CHARACTERS = 40
_VALUE_WIDTH = 120  # up to here a value is shown whole


def report(reviews: Sequence[Review], shown: Callable[[str], str]) -> Iterator[str]:
    """Yield the lines of all reviews. `shown` gives a folder's name as the reader knows it."""
    for review in with_shared_changes(reviews):
        yield _title(review.analysis, shown)
        yield from member_lines(review, shown)
        yield from review_lines(review)
        yield ""


def _title(analysis: Analysis, shown: Callable[[str], str]) -> str:
    return printable(with_folder(analysis.name, shown(analysis.folder)))


def member_lines(review: Review, shown: Callable[[str], str], most: int | None = None) -> Iterator[str]:
    """Yield a line for each root that has the changes of a shared review."""
    for analysis, reach in review.members[:most]:
        yield f"  {_title(analysis, shown)}{f': {_cells(reach)}' if reach.words else ''}"
    if most is not None and len(review.members) > most:
        yield f"  … and {len(review.members) - most:,} more"


def nothing_differs(against: str) -> str:
    return f"No merged result differs from {revision_words(against, printable)}."


def revision_words(against: str, quote: Callable[[str], str]) -> str:
    branch, dots, _ = against.partition("...")
    return f"the merge base with {quote(branch or 'HEAD')}" if dots else quote(against)


def review_lines(review: Review) -> Iterator[str]:
    """Yield the lines of one review. Changes that reach the same cells stand together, the widest first."""
    groups: dict[Reach, list[str]] = {}
    for notice in review.notices:
        line = _notice_line(review, notice)
        if notice.kind in ("setting-changed", "file-changed") and notice.reach.cell_count:
            groups.setdefault(notice.reach, []).append(line)
        else:
            yield line
            for sibling_diff in notice.sibling_diffs:
                yield from _lack_lines(sibling_diff)
    if review.values:
        _add_values(groups, review.values)
    for reach, lines in _widest_first(groups):
        if reach.words:
            yield f"@@ {_cells(reach)} @@"
        yield from lines
    for notice in review.notices:
        for sibling_diff in notice.sibling_diffs:
            yield from _sibling_lines(sibling_diff)


def _cells(reach: Reach) -> str:
    return f"{reach.words} ({counted(reach.cell_count, 'cell')})"


def _widest_first(groups: dict[Reach, list[str]]) -> list[tuple[Reach, list[str]]]:
    return sorted(groups.items(), key=lambda group: (-group[0].cell_count, group[0].words))


def _add_values(groups: dict[Reach, list[str]], values: ValueChanges, *, two_cells: bool = False) -> None:
    for change in by_template(values.changes):
        reach = Reach.of(values.space, change.cells)
        groups.setdefault(reach, []).extend(change_lines(values, change, two_cells=two_cells))


def _notice_line(review: Review, notice: Notice) -> str:
    sign = _SIGNS.get(notice.kind.rpartition("-")[2], "~")
    note = f"  # {review.analysis.place(notice.source)}" if notice.source else ""
    if notice.path and notice.at:
        note = f"  # {review.analysis.spelt(notice.at).brief()}"
    return printable(f"{sign} {notice.message}{note}")


def _lack_lines(sibling_diff: SiblingDiff) -> Iterator[str]:
    """Yield the maps and lists that new cells lack. That is likely an oversight, so it stands before the details."""
    values = sibling_diff.values
    by_cells: dict[int, list[str]] = {}
    for at, cells in sibling_diff.lacks:
        by_cells.setdefault(cells, []).append(values.new.spelt(at).brief())
    for cells, paths in by_cells.items():
        yield f"~ in {values.space.describe(cells)} there is no {joined(paths, 'or')}, unlike in {sibling_diff.sibling}"


def _sibling_lines(sibling_diff: SiblingDiff) -> Iterator[str]:
    sibling = f"what {sibling_diff.sibling} was" if sibling_diff.is_gone else sibling_diff.sibling
    groups: dict[Reach, list[str]] = {}
    _add_values(groups, sibling_diff.values, two_cells=True)
    if same := without(sibling_diff.cells, union(change.cells for change in sibling_diff.values.changes)):
        yield f"@@ new: {_cells(Reach.of(sibling_diff.values.space, same))}, the same as {sibling} @@"
    for reach, lines in _widest_first(groups):
        yield f"@@ new: {_cells(reach)}, compared with {sibling} @@"
        yield from lines


def change_lines(values: ValueChanges, change: ValueChange, *, two_cells: bool = False) -> list[str]:
    """Return the lines of one change. With `two_cells` both sides exist, and so both origins are given."""
    start = f"{_SIGNS.get(change.kind, '~')} {values.new.spelt(change.at).brief()}:"
    if change.kind == "unknown":
        return [f"{start} has too many values to compare them all, and may have changed"]
    if change.kind == "reordered":
        return _reordering(values, change, start)
    words, block = _replacement(values, change) if change.old and change.new else _one_side(change)
    return [" ".join(filter(None, [start, words])) + _origins(values, change, two_cells), *block]


def _replacement(values: ValueChanges, change: ValueChange) -> tuple[str, list[str]]:
    """Return for a changed value what follows the path on its line, and the lines below it."""
    old, new = change.example or (change.old, change.new)
    assert old and new and change.old and change.new
    if _is_text(old, new):
        return "for example" if change.example else "", list(_changed_lines(old, new, values.new))
    words = _old_and_new(old, new)
    if change.example:
        before, after = emit.inline(change.old), emit.inline(change.new)
        words = f"{before if before == after else _around_difference(before, after)} (such as {words})"
    return words, []


def _old_and_new(old: Value, new: Value) -> str:
    before, after = emit.inline(old), emit.inline(new)
    return f"{before} (the masked part differs)" if before == after else _around_difference(before, after)


def _one_side(change: ValueChange) -> tuple[str, list[str]]:
    """Return for an added or removed value what follows the path on its line, and the lines below it."""
    value = change.old or change.new
    assert value is not None
    remarks = [f"(such as {summarize(side, width=_ITEM_WIDTH)})" for side in change.example or () if side]
    if change.after and not change.list_schema.unordered:
        remarks.append(_position(change))
    text = emit.inline(value)
    if _is_text(value):
        block = _shown_lines(str(value.scalar))
    elif (value.items or value.entries) and (len(text) > _ITEM_WIDTH or "\\n" in text):
        block = [line.text for line in emit.lines(value)]
    else:
        return " ".join([text, *remarks]), []
    return " ".join(remarks), [f"{_SIGNS[change.kind]}     {line}".rstrip() for line in block]


def _is_text(*sides: Value | None) -> bool:
    """Return whether all are strings, and one of them has several lines."""
    texts = [side.scalar for side in sides if side and isinstance(side.scalar, str)]
    return len(texts) == len(sides) and any("\n" in text.strip() for text in texts)


def source_of(change: ValueChange) -> Span | None:
    """Return where a changed value stands: on the new side if it is there, and otherwise on the old."""
    value = change.moves[0].item if change.moves else change.new or change.old
    return origin(value.write) if value else None


def _origins(values: ValueChanges, change: ValueChange, two_cells: bool) -> str:
    before = change.old and origin(change.old.write)
    after = change.new and origin(change.new.write)
    places = [side.place(span) for side, span in ((values.old, before), (values.new, after)) if span]
    if not places:
        return ""
    if two_cells:
        return printable(f"  # {' → '.join(dict.fromkeys(places))}")
    side = values.new if after else values.old
    every_place = list(dict.fromkeys([places[-1], *map(side.place, change.origins)]))
    return printable(f"  # {'' if after else 'was in '}{joined(every_place, most=_MAX_ORIGINS)}")


def _position(change: ValueChange) -> str:
    items = [item for item, _ in change.after if item]
    words = ["first"] if len(items) < len(change.after) else []
    if items:
        names = [item_name(item, change.list_schema.named_by) for item in items]
        words.append(f"after {joined(names, 'or', _MAX_NEIGHBOURS)}")
    return f"({', or '.join(words)})"


def _reordering(values: ValueChanges, change: ValueChange, start: str) -> list[str]:
    """Return a line for each run of items that have moved together."""
    runs: list[list[ItemMove]] = []
    for move in change.moves:
        if runs and move.stays_with_previous:
            runs[-1].append(move)
        else:
            runs.append([move])
    lines = []
    for run in runs:
        first, names = (
            run[0],
            joined([item_name(move.item, change.list_schema.named_by) for move in run], most=_MAX_MOVES),
        )
        now, was = (_after(item, change.list_schema.named_by) for item in (first.after, first.was_after))
        lines.append(f"{start} moved {names}: now {now}, was {was}{_note(values, origin(first.item.write))}")
    return lines or [f"{start} items reordered, in too many ways to list{_note(values, source_of(change))}"]


def _note(values: ValueChanges, source: Span | None) -> str:
    return f"  # {printable(values.new.place(source))}" if source else ""


def _after(item: Value | None, named_by: Sequence[str]) -> str:
    return f"after {item_name(item, named_by)}" if item else "first"


def _around_difference(old: str, new: str) -> str:
    """Return `old → new`. Only what both start or end with is ever left out."""
    if max(len(old), len(new)) <= _VALUE_WIDTH:
        return f"{old} → {new}"
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    start, end = max(0, start - _CONTEXT_CHARACTERS), max(0, end - _CONTEXT_CHARACTERS)
    lead, tail = "…" if start else "", "…" if end else ""
    return " → ".join(f"{lead}{text[start : len(text) - end]}{tail}" for text in (old, new))


def _changed_lines(old: Value, new: Value, analysis: Analysis) -> Iterator[str]:
    """Yield the hunks between two strings, each with the lines around it and the place where it starts."""
    old_text, new_text = str(old.scalar), str(new.scalar)
    # Only a line feed ends a line, as for a shell.
    before, after = (text.removesuffix("\n").split("\n") for text in (old_text, new_text))
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT_LINES):
        first_change = next(start for verb, _, _, start, _ in hunk if verb != "equal")
        yield f"    ⋮ {_where(new, first_change, analysis)}"
        for verb, old_start, old_end, new_start, new_end in hunk:
            went, came = before[old_start:old_end], after[new_start:new_end]
            if verb == "equal":
                yield from (f"      {_shown(line)}".rstrip() for line in went)
            else:
                yield from _replaced(went, came)
    if old_text.endswith("\n") != new_text.endswith("\n"):
        yield "    ⋮ it now ends with a line break" if new_text.endswith("\n") else "    ⋮ its last line break is gone"
    elif old_text == new_text:
        yield "    ⋮ the masked part differs"


def _replaced(went: list[str], came: list[str]) -> Iterator[str]:
    # Without quotes, a difference in trailing spaces would not be seen.
    unseen = {line.rstrip() for line in went} & {line.rstrip() for line in came}
    for sign, lines in (("-", went), ("+", came)):
        for line in lines:
            yield f"{sign}     {emit.double_quoted(line) if line.rstrip() in unseen else _shown(line)}".rstrip()


def _shown_lines(text: str) -> list[str]:
    return [_shown(line) for line in text.removesuffix("\n").split("\n")]


def _shown(line: str) -> str:
    return "\t".join(map(printable, line.split("\t")))


def _where(value: Value, index: int, analysis: Analysis) -> str:
    """Name a line of a value. Only in a literal block does it also stand on a line of the file."""
    node = value.write.value
    where = f"line {index + 1:,}"
    if isinstance(node, Scalar) and node.style == "|" and node.text.count("\n") == str(value.scalar).count("\n"):
        span = (node.origin or node).span
        where += f"  # {printable(analysis.label(span.path))}:{span.line + 1 + index}"
    return where
