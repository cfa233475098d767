"""What has changed in each root since a revision, and which of its cells must be built again."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from merge_core.base.cells import CellSpace, union, without
from merge_core.base.errors import UsageError
from merge_core.base.words import counted, quoted
from merge_core.db.git_changes import lies_in
from merge_core.db.revision import Revision
from merge_core.ide.diff.alignment import Alignment, align, sibling_diffs
from merge_core.ide.diff.changes import Notice, Reach, Review, error_notice
from merge_core.ide.diff.inputs import (
    changed_outputs,
    file_changes,
    other_files,
    renumbered,
    setting_changes,
    skip_changes,
    unmerged_files,
)
from merge_core.model.analysis import Analysis, Root
from merge_core.model.build_inputs import BuildInputs
from merge_core.query.changes import value_changes
from merge_core.query.frames import Renumbering, reframed
from merge_core.workspace.selection import CellChoice
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import Workspace

_ALL_CELLS = CellChoice({})


class Reviewer:
    def __init__(self, old: Workspace, new: Workspace, revision: Revision) -> None:
        self.old = old
        self.new = new
        self.revision = revision
        self.not_compared: dict[str, str] = {}  # the inputs that the reviews so far could not compare, and why
        self._changes_at = cache(revision.changes_at)
        self._inputs: dict[Root, BuildInputs] = {}
        self._whole: dict[Root, Review | None] = {}  # of all cells, whichever were chosen

    def reviews(self, roots: Iterable[Root], choice: CellChoice = _ALL_CELLS) -> list[Review]:
        """Return the reviews of the roots in which something has changed, and of their producers that have errors."""
        found: dict[Root, Review | None] = {}
        for root in dict.fromkeys(roots):
            self._review_producers(root)
            found[root] = self._review(root, choice) if choice else self._review_whole(root)
        found |= {root: review for root, review in self._whole.items() if review and review.has_errors}
        return [review for review in found.values() if review and review.change_count]

    def _review_producers(self, root: Root) -> None:
        """Review the images that a root is built from. A chain of them can be longer than Python's stack."""
        pending, seen = [(root, False)], set()
        while pending:
            current, is_ready = pending.pop()
            if is_ready and current != root:
                self._review_whole(current)
            elif current not in seen and current not in self._whole:
                seen.add(current)
                pending.append((current, True))
                pending += [(producer.root, False) for producer in self._inputs_of(current).producers]

    def _review_whole(self, root: Root) -> Review | None:
        if root not in self._whole:
            self._whole[root] = self._review(root, _ALL_CELLS)
        return self._whole[root]

    def _inputs_of(self, root: Root) -> BuildInputs:
        if root not in self._inputs:
            analysis = self.new.analysis(root)
            is_sound = analysis is not None and analysis.sections and analysis.failed_cells != analysis.space.every
            self._inputs[root] = analysis.build_inputs(self.new.db) if analysis and is_sound else BuildInputs()
        return self._inputs[root]

    def _review(self, root: Root, choice: CellChoice) -> Review | None:
        old, new = self.old.analysis(root), self.new.analysis(root)
        if old and not (old.layers and old.sections):
            old = None
        if new and not new.sections:
            new = None
        if new and new.failed_cells == new.space.every:
            return Review(new, [error_notice(new)])
        if old and new:
            review = self._compared(align(old, new), choice)
        elif new:
            review = Review(new, list(_as_a_whole(new, choice.cells(new), gone=False)), stale=choice.cells(new))
        elif old:
            review = Review(old, list(_as_a_whole(old, choice.cells(old), gone=True)))
        else:
            return None
        if new and choice.has_failures(new):
            review.notices.insert(0, error_notice(new))
        review.skipped = self._inputs_of(root).skipped
        if new and (cells := choice.cells(new)):
            named = [file.path for file in self._inputs_of(root).files if file.cells & cells]
            self.not_compared |= self.revision.not_compared([*new.documents, *named])
        return review

    def _compared(self, alignment: Alignment, choice: CellChoice) -> Review:
        old, new = alignment.old, alignment.new
        review = Review(new)
        chosen, chosen_before = choice.sound_cells(new), choice.cells(old)
        if not chosen and not chosen_before:
            return review
        had_errors = choice.has_failures(old)
        if had_errors and (old.failed_cells, old.space.axes) != (new.failed_cells, new.space.axes):
            message = "had errors before, so it is compared with what could be merged then"
            review.notices.append(Notice("was-error", message))
        review.notices += alignment.notices()
        before = reframed(old, alignment.frame)
        # Changes are put in words among the cells that both revisions have.
        space = CellSpace(new.space.axes)
        space.selected = before.space.selected & new.space.selected
        kept, added = chosen & space.selected, without(chosen, space.selected)
        if added:
            reach = Reach.of(new.space, added)
            siblings = list(sibling_diffs(alignment, added, space.selected))
            review.notices.append(Notice("cells-added", _cells_message(reach, "added"), reach, sibling_diffs=siblings))
        if removed := alignment.gone(chosen_before):
            reach = Reach.of(old.space, removed)
            review.notices.append(Notice("cells-removed", _cells_message(reach, "removed"), reach))
        review.values = value_changes(before, new, space, kept)
        review.stale = added
        self._compare_builds(review, alignment, space, kept)
        if (had_errors and not new.failed) or alignment.changes_slugs:
            review.stale = chosen
        return review

    def _compare_builds(self, review: Review, alignment: Alignment, space: CellSpace, cells: int) -> None:
        """Mark what is stale among the cells that both revisions have, and add the notices that say why."""
        old, new = alignment.old, alignment.new
        before = renumbered(old.build_inputs(self.old.db), Renumbering(old.space, alignment.frame))
        after = self._inputs_of(new.root)
        changes = review.values.changes if review.values else []
        review.stale |= union(change.cells for change in changes if change.at.steps[0] != after.outputs_section)
        review.stale_outputs = changed_outputs(before, after, cells)
        review.add(setting_changes(before.settings, after.settings, space, cells, new.secrecy))
        review.add(skip_changes(before, after, space, cells))
        files = unmerged_files(new, after.files)
        review.add(file_changes(new, before.files, files, self._changes_at, space, cells))
        review.add(self._producer_changes(alignment, space, cells))
        review.add(other_files(new, before.files, files, space, without(cells, review.stale)))
        review.add(self._unknown_changes(new, space, cells, without(cells, review.stale)))

    def _producer_changes(self, alignment: Alignment, space: CellSpace, cells: int) -> Iterator[tuple[Notice, int]]:
        for producer in self._inputs_of(alignment.new.root).producers:
            upstream = self._whole.get(producer.root)
            if upstream is None:
                continue
            now, earlier = upstream.analysis, self.old.analysis(producer.root)
            if now.failed or (earlier and _shared_axes(alignment.old, earlier) != _shared_axes(alignment.new, now)):
                own = producer.cells
            else:
                parts = [(None, upstream.stale), *upstream.stale_outputs.items()]
                own = union(producer.consumers(now, stale, output) for output, stale in parts if stale)
            if own := own & cells:
                state = "has errors" if now.failed else "changes"
                message = f"{producer.at}: depends on {quoted(now.name)}, which {state}"
                yield Notice("setting-changed", message, Reach.of(space, own), producer.at, source=producer.span), own

    def _unknown_changes(
        self, analysis: Analysis, space: CellSpace, cells: int, fresh: int
    ) -> Iterator[tuple[Notice, int]]:
        """Find what may hold a change that nothing else shows, and name the `fresh` cells that it may reach."""
        found: dict[tuple[str, str], int] = {}
        for path in [analysis.folder, *analysis.documents]:
            unreadable = self.revision.unreadable_changes(path)
            self.not_compared |= unreadable
            found |= dict.fromkeys(unreadable.items(), cells)
        for path, reason, own in analysis.inputs.gaps:
            if own & cells:
                self.not_compared[path] = reason
                # A cell whose inputs are not all known may read any file.
                if self._changes_at(self.revision.top):
                    found[path, reason] = found.get((path, reason), 0) | own
        for (path, reason), own in found.items():
            if own := own & fresh:
                message = f"file {analysis.label(path)} cannot be compared: {reason}"
                yield Notice("file-changed", message, Reach.of(space, own), path=path), own


def _shared_axes(consumer: Analysis, producer: Analysis) -> list[tuple[int, int]]:
    """Return the positions of the axes that pair the cells of two images, which a renamed axis can change."""
    positions = {axis.name: position for position, axis in enumerate(producer.space.axes)}
    return [(own, positions[axis.name]) for own, axis in enumerate(consumer.space.axes) if axis.name in positions]


def _cells_message(reach: Reach, verb: str) -> str:
    return f"{counted(reach.cell_count, 'cell')} {verb}: {reach.words}"


def _as_a_whole(analysis: Analysis, cells: int, *, gone: bool) -> Iterator[Notice]:
    if cells:
        reach = Reach(analysis.space.describe(cells) or "all cells", cells.bit_count())
        message = f"{'removed' if gone else 'added'} as a whole, with {counted(reach.cell_count, 'cell')}"
        yield Notice("cells-removed" if gone else "cells-added", message, reach)


def reviewer_for(new: Workspace, revision: Revision) -> Reviewer:
    return Reviewer(Workspace(new.settings, revision), new, revision)


def review_session(session: Session, folders: Sequence[str], against: str) -> tuple[list[Review], list[str]]:
    """Review all that an editor has open, in any number of repositories, and return also what was not compared.

    If no folder has the revision, the reason is raised.
    """
    new = session.workspace
    homes = {analysis.root: analysis.folder for analysis in session.everything()}
    revisions: list[Revision] = []
    problems: dict[str, str] = {}
    # A folder that is in no repository may hold some.
    for folder in dict.fromkeys([*folders, *homes.values()]):
        if not any(lies_in(folder, revision.top) for revision in revisions):
            try:
                revisions.append(Revision(folder, against, new.source))
            except UsageError as error:
                problems[folder] = str(error)
    if not revisions:
        raise UsageError(next(iter(problems.values()), "no folder is open, and no file that merge-ls knows"))
    reviews = []
    not_compared: dict[str, str] = {}
    for revision in sorted(revisions, key=lambda revision: revision.top, reverse=True):  # the inner of two first
        reviewer = reviewer_for(new, revision)
        roots = [root for root, home in homes.items() if lies_in(home, revision.top)]
        homes = {root: home for root, home in homes.items() if not lies_in(home, revision.top)}
        # What has been deleted since is a change too.
        for folder in [folder for folder in folders if lies_in(folder, revision.top)]:
            roots += reviewer.old.roots_under(folder)
        reviews += reviewer.reviews(roots)
        not_compared |= reviewer.not_compared
    reviews.sort(key=lambda review: review.analysis.root.path)
    reasons = dict.fromkeys(problems[home] for home in homes.values() if home in problems)
    return reviews, [*reasons, *(f"{path} ({reason})" for path, reason in not_compared.items())]
