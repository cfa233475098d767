"""What has changed in each image or profile since a revision, and which of its cells must be built again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from merge_core.base.cells import CellSpace, union, without
from merge_core.base.words import counted, quoted
from merge_core.ide.diff.alignment import Alignment, align
from merge_core.ide.diff.changes import Notice, Reach, Review, error_notice
from merge_core.ide.diff.inputs import ChangesAt, file_changes, setting_changes
from merge_core.ide.diff.siblings import kinships
from merge_core.ide.diff.values import value_changes
from merge_core.model.analysis import Analysis, Root
from merge_core.model.build_inputs import BuildInputs
from merge_core.model.frames import Renumbering, reframed
from merge_core.workspace.selection import CellChoice
from merge_core.workspace.workspace import Workspace

_ALL_CELLS = CellChoice({})


@dataclass
class Reviewer:
    old: Workspace
    new: Workspace
    changes_at: ChangesAt
    _inputs: dict[Root, BuildInputs] = field(default_factory=dict)
    _whole: dict[Root, Review | None] = field(default_factory=dict)  # of all cells, whichever were chosen

    def reviews(self, roots: Iterable[Root], choice: CellChoice = _ALL_CELLS) -> list[Review]:
        """Of those in which something has changed."""
        found = []
        for root in dict.fromkeys(roots):
            self._review_producers(root)
            if choice:
                found.append(self._review(root, choice))
            else:
                found.append(self._review_whole(root))
        return [review for review in found if review and review.change_count]

    def _review_producers(self, root: Root) -> None:
        """They count even if they were not asked about. A chain of them can be longer than Python's stack."""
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
            is_sound = analysis is not None and analysis.sections and not analysis.failed
            self._inputs[root] = analysis.build_inputs(self.new.files) if analysis and is_sound else BuildInputs()
        return self._inputs[root]

    def _review(self, root: Root, choice: CellChoice) -> Review | None:
        old, new = self.old.analysis(root), self.new.analysis(root)
        if old and not (old.layers and old.sections):
            old = None
        if new and not new.sections:
            new = None
        if new and new.failed:
            return Review(new, [error_notice(new)])
        if old and new:
            review = self._compared(align(old, new), choice)
        elif new:
            review = Review(new, list(_as_a_whole(new, choice.cells(new), gone=False)), stale=choice.cells(new))
        elif old:
            review = Review(old, list(_as_a_whole(old, choice.cells(old), gone=True)))
        else:
            return None
        review.skipped = self._inputs_of(root).skipped
        return review

    def _compared(self, alignment: Alignment, choice: CellChoice) -> Review:
        old, new = alignment.old, alignment.new
        review = Review(new)
        chosen, chosen_before = choice.cells(new), choice.cells(old)
        if not chosen and not chosen_before:
            return review
        if old.failed:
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
            kin = list(kinships(alignment, added, space.selected))
            review.notices.append(Notice("cells-added", _cells_message(reach, "added"), reach, kin=kin))
        if removed := alignment.gone(chosen_before):
            reach = Reach.of(old.space, removed)
            review.notices.append(Notice("cells-removed", _cells_message(reach, "removed"), reach))
        review.values = value_changes(before, new, space, kept)
        review.stale = added | union(change.cells for change in review.values.changes)
        for notice, cells in self._input_changes(alignment, space, kept):
            review.notices.append(notice)
            review.stale |= cells
        if old.failed or alignment.changes_slugs:
            review.stale = chosen
        return review

    def _input_changes(self, alignment: Alignment, space: CellSpace, cells: int) -> Iterator[tuple[Notice, int]]:
        old, new = alignment.old, alignment.new
        before, after = old.build_inputs(self.old.files), self._inputs_of(new.root)
        renumber = Renumbering(old.space, alignment.frame)
        settings = [setting._replace(cells=renumber(setting.cells)) for setting in before.settings]
        files = [file._replace(cells=renumber(file.cells)) for file in before.files]
        yield from setting_changes(settings, after.settings, space, cells, new.secrecy)
        yield from file_changes(new, files, after.files, self.changes_at, space, cells)
        for producer in after.producers:
            upstream = self._whole.get(producer.root)
            if upstream and upstream.stale and (own := cells & producer.consumers(upstream.analysis, upstream.stale)):
                message = f"{producer.at}: depends on {quoted(upstream.analysis.name)}, which changes"
                yield Notice("setting-changed", message, Reach.of(space, own), producer.at, source=producer.span), own


def _cells_message(reach: Reach, verb: str) -> str:
    return f"{counted(reach.cell_count, 'cell')} {verb}: {reach.words}"


def _as_a_whole(analysis: Analysis, cells: int, *, gone: bool) -> Iterator[Notice]:
    if cells:
        reach = Reach(analysis.space.describe(cells) or "all cells", cells.bit_count())
        message = f"{'removed' if gone else 'added'} as a whole, with {counted(reach.cell_count, 'cell')}"
        yield Notice("cells-removed" if gone else "cells-added", message, reach)
