"""Tries an edit out on every image that rests on a file that it touches, before a user gets it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.edits import AxisChange, Edit, Intent, Refusal
from merge_core.base.findings import Diagnostic
from merge_core.base.text import LINE_BREAK, Document
from merge_core.base.words import quoted
from merge_core.db.sources import MISSING, Overlay, Unreadable
from merge_core.editing.allowed_changes import AllowedChanges
from merge_core.editing.edited import Edited
from merge_core.editing.layout import layout_of
from merge_core.model.analysis import Analysis
from merge_core.query.comparison import Difference, differences
from merge_core.query.frames import aligned
from merge_core.syntax.syntax_errors import STOPPING_CODES
from merge_core.workspace.workspace import Workspace

_SERIOUS = ("error", "warning")


class Outcome(NamedTuple):
    """What an edit does to one image."""

    before: Analysis
    after: Analysis
    differences: list[Difference]  # all are within the intent


class OtherChange(Refusal):
    """The edit would change a result that it does not mean to."""


def tried(
    workspace: Workspace, edits: Sequence[Edit], intent: Intent, *, may_add_errors: bool = False
) -> list[Outcome]:
    """Raises Refusal unless the edit keeps every comment, adds no error, and changes only what it means to.

    It knows of the images that the workspace has analysed.
    """
    edited = Edited(workspace.db.source, edits)
    _check_files(edited)
    _check_unsaved_text(edited)
    # The fragments of a value that is removed go with their comments.
    lost = set() if intent.axis_change else _comments_taken_out(edited)
    afterwards = Workspace(workspace.settings, edited)
    outcomes = []
    for before in workspace.analyses(workspace.roots_resting_on(set(edited.touched()))):
        after = afterwards.analysis(before.root)
        if after is None:
            if before.failed:
                continue  # it was known only by a name that the edit corrects
            raise Refusal(f"That would leave nothing of {before.name}.")
        for found in () if may_add_errors else new_problems(before, after, edited):
            if found.severity == "error":
                raise refusal_for_error(after, found)
        _check_inherited_files(before, after, edited)
        lost -= _found_in(after, lost)
        # An intent speaks of the files that are edited. A base config is verified where it is a root itself.
        before, after = before.as_written, after.as_written
        if intent.axis_change and before.root.path == intent.image and _has_other_axes(before, after):
            _check_axis_change(intent.axis_change, before, after)
            outcomes.append(Outcome(before, after, []))
        else:
            outcomes.append(Outcome(before, after, _stated_differences(before, after, edited, intent)))
    if lost:
        raise Refusal("That would lose a comment.")
    return outcomes


def _check_files(edited: Edited) -> None:
    for path in (*edited.created, *edited.moves.new_of.values()):
        # Where case means nothing to the system, a new name that differs only in case finds the file itself.
        old = edited.moves.backward(edited.moves.forward(path)) or path
        if edited.base.read(path) is not MISSING and (old == path or old.casefold() != path.casefold()):
            raise Refusal(f"{quoted(path)} exists already.")
    for path, offsets in edited.replaced.items():
        current = edited.base.read(path)
        if not isinstance(current, Document) or current.text != offsets.edits[0].span.document.text:
            raise Refusal("A file has changed since this was offered.")


def _check_unsaved_text(edited: Edited) -> None:
    """Refuse to delete a file that has unsaved changes.

    Editors discard the buffer of a deleted file, and Undo restores only what was on disk. A buffer follows a move.
    """
    if isinstance(buffers := edited.base, Overlay):
        for path in map(buffers.real, edited.deleted):
            if _lines(buffers.read(path)) != _lines(buffers.base.read(path)):
                name = quoted(os.path.basename(path))
                raise Refusal(f"That would delete {name} with its unsaved changes. Save it first.")


def _lines(read: Document | Unreadable) -> list[str]:
    """Split a file into lines, since an editor may change the line breaks of a file that it has only opened."""
    return LINE_BREAK.split(read.text.rstrip("\r\n")) if isinstance(read, Document) else []


def _has_other_axes(before: Analysis, after: Analysis) -> bool:
    """Several images can stand in one file, and so have one path."""
    return before.space.axes != after.space.axes


def _comments(read: Document | Unreadable) -> Counter[str] | None:
    """None for text that cannot be read to its end."""
    if not isinstance(read, Document):
        return Counter()
    layout = layout_of(read)
    return Counter(comment.text.rstrip() for comment in layout.comments) if layout.complete else None


def _comments_taken_out(edited: Edited) -> set[str]:
    """Of a file. They are not lost if the image still has them, as equal comments become one when values do."""
    found: set[str] = set()
    for path in (*edited.replaced, *edited.deleted):
        old, new = _comments(edited.base.read(path)), _comments(edited.read(edited.moves.forward(path)))
        if old is not None and new is not None:
            found.update(old - new)
    return found


def _found_in(analysis: Analysis, comments: set[str]) -> set[str]:
    found: set[str] = set()
    for root in analysis.documents.values():
        if any(comment in root.document.text for comment in comments):
            found.update(_comments(root.document) or ())
    return found


def new_problems(
    before: Analysis, after: Analysis, edited: Edited, fixed: Diagnostic | None = None
) -> Iterator[Diagnostic]:
    """Yield the errors and warnings that an edit causes. One is old if its like had the same line or cause before."""
    old = [found for found in before.diagnostics if found.severity in _SERIOUS]
    places = set()
    for found in old:
        if fixed is None or _place_of(found) != _place_of(fixed):
            span = edited.span(found.span)
            places.add((found.code, found.severity, span.path, span.line))
    causes = Counter((found.code, found.severity, found.cause) for found in old)
    # A file that could not be read hid the problems in it. The edit that fixes it does not cause them.
    was_hidden = fixed is not None and fixed.code in STOPPING_CODES
    for found in after.diagnostics:
        if found.severity not in _SERIOUS or (was_hidden and found.code not in STOPPING_CODES):
            continue
        kind = found.code, found.severity
        causes[*kind, found.cause] -= 1
        if (*kind, found.span.path, found.span.line) not in places and causes[*kind, found.cause] < 0:
            yield found


def _place_of(found: Diagnostic) -> tuple[str, str, int]:
    return found.code, found.span.path, found.span.start


def refusal_for_error(after: Analysis, error: Diagnostic) -> Refusal:
    return Refusal(f"That would cause an error in {after.name}, at {after.place(error.span)}: {error.message}")


def _check_inherited_files(before: Analysis, after: Analysis, edited: Edited) -> None:
    """A base config that does not parse is no error for those that build on it, but an edit must not break it."""
    for path in after.inheritance.unread if after.inheritance else ():
        if path in edited.replaced and before.inheritance and path not in before.inheritance.unread:
            raise Refusal(f"That would leave {quoted(after.label(path))} unreadable.")


def _stated_differences(before: Analysis, after: Analysis, edited: Edited, intent: Intent) -> list[Difference]:
    allowed_changes = AllowedChanges(intent, before, after, edited)
    if allowed_changes.everything:
        return []
    if (before.space.size, before.space.selected) != (after.space.size, after.space.selected):
        raise OtherChange(f"That would change which cells {before.name} has.")
    found = []
    for difference in differences(before, after):
        if cells := allowed_changes.unstated(difference):
            raise _refusal_for(difference, before, cells)
        found.append(difference)
    return found


def _check_axis_change(change: AxisChange, before: Analysis, after: Analysis) -> None:
    """Refuse unless exactly the value's cells are removed or added as copies, and all other cells stay the same."""
    axis, value, copy_of = change
    if copy_of is None:
        old, new = aligned(before, after)
        expected = without(old.space.selected, old.space.where(axis, value))
    else:
        old, new = aligned(before, after, values={(axis, value): copy_of})
        expected = old.space.selected
        # `${axis}` is meant to give the new name. Expanded with the old one, the copies must equal their originals.
        new = replace(new, variables=replace(new.variables, space=old.space))
    if new.space.selected != expected:
        raise Refusal(f"That would also change which other cells {before.name} has.")
    for difference in differences(old, new, expected):
        raise _refusal_for(difference, new, difference.cells)


def _refusal_for(difference: Difference, analysis: Analysis, cells: int) -> Refusal:
    where = f"{quoted(str(difference.at))} in {analysis.name}"
    if analysis.space.axes:
        where += f" ({analysis.space.describe(cells)})"
    if difference.kind == "unknown":
        return Refusal(f"{where} expands to too many values to verify that it stays the same.")
    return OtherChange(f"That would also change {where}.")
