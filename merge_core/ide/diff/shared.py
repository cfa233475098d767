"""Regroups reviews for a reader, so that a change which several of them have is said once."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from merge_core.base.cells import CellSpace
from merge_core.ide.diff.changes import Member, Notice, Reach, Review
from merge_core.query.changes import ValueChange, ValueChanges, by_template
from merge_core.query.values import identity_of


class _Occurrence(NamedTuple):
    member: Member
    review: Review
    change: ValueChange | Notice


def with_shared_changes(reviews: Sequence[Review]) -> list[Review]:
    """Return a review for each set of roots and cells that share changes, and then what is left of each given one."""
    if len(reviews) < 2:
        return list(reviews)
    by_identity: dict[Hashable, list[_Occurrence]] = {}
    for review in reviews:
        repeats: Counter[Hashable] = Counter()
        for identity, reach, change in _changes_of(review):
            repeats[identity] += 1
            occurrence = _Occurrence(Member(review.analysis, reach), review, change)
            by_identity.setdefault((identity, repeats[identity]), []).append(occurrence)
    by_members: dict[tuple[Member, ...], list[list[_Occurrence]]] = {}
    own: dict[int, list[ValueChange | Notice]] = {}  # By the id of a review.
    for occurrences in by_identity.values():
        if len(occurrences) > 1:
            by_members.setdefault(tuple(one.member for one in occurrences), []).append(occurrences)
        else:
            own.setdefault(id(occurrences[0].review), []).append(occurrences[0].change)
    shared = [_shared_review(members, by_members[members]) for members in sorted(by_members, key=len, reverse=True)]
    return [*shared, *(_with_only(review, own[id(review)]) for review in reviews if id(review) in own)]


def _changes_of(review: Review) -> Iterator[tuple[Hashable, Reach, ValueChange | Notice]]:
    """Yield each change with its cells, and with something that is equal for changes that read the same."""
    for notice in review.notices:
        if notice.kind in ("file-changed", "setting-changed"):
            yield (notice.path, _reworded(notice, review, notice.path)), notice.reach, notice
        else:
            yield id(notice), notice.reach, notice
    if review.values:
        for change in by_template(review.values.changes):
            neighbours = () if change.list_schema.unordered else (item for item, _ in change.after)
            values = (change.old, change.new, *(change.example or ()), *neighbours)
            identity = (change.kind, change.at, *(value and identity_of(value) for value in values))
            yield identity, Reach.of(review.values.space, change.cells), change


def _reworded(notice: Notice, review: Review, label: str) -> str:
    """Return a notice's message with another name for its file, which each root names from its own folder."""
    if not notice.path:
        return notice.message
    return notice.message.replace(f"file {review.analysis.label(notice.path)}", f"file {label}", 1)


def _with_only(review: Review, changes: list[ValueChange | Notice]) -> Review:
    values = review.values and review.values._replace(changes=[one for one in changes if isinstance(one, ValueChange)])
    return replace(review, notices=[one for one in changes if isinstance(one, Notice)], values=values)


def _shared_review(members: tuple[Member, ...], changes: list[list[_Occurrence]]) -> Review:
    """Tell the changes as those of one cell, with places that start from the folder that holds all the members."""
    first = changes[0][0].review
    try:
        folder = os.path.commonpath([member.analysis.folder for member in members])
    except ValueError:  # They lie on different drives.
        folder = first.analysis.folder
    analysis = replace(first.analysis, name=f"Shared by {len(members):,}", folder=folder)
    told: list[ValueChange | Notice] = []
    for occurrences in changes:
        change = occurrences[0].change
        if isinstance(change, Notice):
            message = _reworded(change, first, analysis.label(change.path) if change.path else "")
            # Each member may name the file under another key.
            is_one_key = all(one.change.at == change.at for one in occurrences)
            told.append(replace(change, message=message, reach=Reach(), at=change.at if is_one_key else None))
        else:
            origins = [
                span for one in occurrences if isinstance(one.change, ValueChange) for span in one.change.origins
            ]
            told.append(replace(change, cells=1, origins=list(dict.fromkeys(origins))))
    values = first.values and ValueChanges(replace(first.values.old, folder=folder), analysis, CellSpace(), [])
    return _with_only(Review(analysis, values=values, members=members), told)
