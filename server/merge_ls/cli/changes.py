"""What `diff` and `compare` print: changes as JSON, and as lines in colour."""

import sys
from collections.abc import Iterable, Iterator

from merge_core.base.cells import CellSpace
from merge_core.ide.diff.changes import Notice, Reach, Review, SiblingDiff
from merge_core.ide.diff.text import source_of
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value, plain
from merge_core.query.changes import ValueChange, ValueChanges
from merge_core.workspace.reports import Json, key_json, place_json, shown_path, subject_json
from merge_ls.cli.terminal import Painter

_STYLES = {"+ ": "added", "- ": "removed", "~ ": "changed", "? ": "warning", "@@": "faint"}


def print_lines(lines: Iterable[str]) -> None:
    paint = Painter(sys.stdout)
    for line in lines:
        if not line.startswith(" "):
            line = paint(_STYLES.get(line[:2].ljust(2), "bold"), line)
        sys.stdout.write(f"{line}\n")


def review_json(review: Review) -> Iterator[Json]:
    found = [_notice_json(review.analysis, notice) for notice in review.notices]
    if review.values:
        found += [change_json(review.values, change) for change in review.values.changes]
    for fields in found:
        yield subject_json(review.analysis) | fields


def _reach_json(reach: Reach) -> Json:
    return {"cells": reach.words, "cellCount": reach.cell_count}


def _notice_json(analysis: Analysis, notice: Notice) -> Json:
    result: Json = {"kind": notice.kind, **_reach_json(notice.reach), "message": notice.message}
    if notice.at:
        result |= key_json(analysis, notice.at)
    result |= {name: text for name, text in (("old", notice.old), ("new", notice.new)) if text is not None}
    if notice.source:
        result |= place_json(notice.source)
    result["origins"] = [place_json(notice.source)] if notice.source else []
    if notice.path:
        result["file"] = shown_path(notice.path)
    if notice.sibling_diffs:
        result["siblings"] = [_sibling_diff_json(sibling_diff) for sibling_diff in notice.sibling_diffs]
    return result


def _sibling_diff_json(sibling_diff: SiblingDiff) -> Json:
    changes = [change_json(sibling_diff.values, change) for change in sibling_diff.values.changes]
    space, analysis = sibling_diff.values.space, sibling_diff.values.new
    lacks = [key_json(analysis, at) | _reach_json(Reach.of(space, cells)) for at, cells in sibling_diff.lacks]
    return {
        **_reach_json(Reach.of(space, sibling_diff.cells)),
        "sibling": sibling_diff.sibling,
        "lacks": lacks,
        "changes": changes,
    }


def change_json(values: ValueChanges, change: ValueChange) -> Json:
    result: Json = {"kind": change.kind, **_reach_json(Reach.of(values.space, change.cells))}
    result |= key_json(values.new, change.at) | _sides_json(change.old, change.new)
    if change.example:
        result["example"] = _sides_json(*change.example)
    if change.after:
        result |= _position_json(values.space, change)
    if change.kind == "reordered":
        result["moved"] = [plain(move.item) for move in change.moves]
    result["origins"] = [place_json(span) for span in change.origins]
    source = source_of(change)
    return result | (place_json(source) if source else {})


def _sides_json(old: Value | None, new: Value | None) -> Json:
    return {name: plain(value) for name, value in (("old", old), ("new", new)) if value}


def _position_json(space: CellSpace, change: ValueChange) -> Json:
    first, *others = [
        {"after": plain(item) if item else None, **_reach_json(Reach.of(space, cells))} for item, cells in change.after
    ]
    return {"after": first["after"], "afterElsewhere": others} if others else {"after": first["after"]}
