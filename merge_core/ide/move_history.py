"""Restores the paths that followed a file move when the user undoes that move, and rewrites them again on redo.

VS Code asks for no edits when it undoes a move. Its own history covers the rewritten paths only while it holds the
edited file: it forgets a file that has moved, and reopens closed files only for an edit that spans several.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from merge_core.base.edits import Edit, Move, Refusal, Replace
from merge_core.base.text import Document
from merge_core.db.sources import Source
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, address_of
from merge_core.editing.members import members_around
from merge_core.editing.splice import Moves, applied


class _Rewrite(NamedTuple):
    """The change to one path. Its keys locate it, because the file may be edited before the move is undone."""

    file: str  # before the move
    steps: tuple[str | int, ...]
    old: str
    new: str


class MoveHistory:
    def __init__(self) -> None:
        self._awaited: dict[frozenset[Move], list[_Rewrite]] = {}  # what to rewrite if these moves happen unannounced

    def announce(self, moves: Sequence[Move], edits: Sequence[Edit]) -> None:
        """Record the edits that the editor applies before it makes these moves."""
        self._awaited.pop(frozenset(moves), None)
        replacements = [edit for edit in edits if isinstance(edit, Replace)]
        paths = {edit.span.path for edit in replacements}
        is_one_file = len(paths) == 1 and len(replacements) == len(edits)
        # Where the editor's history works, a second edit from here would get in its way.
        if is_one_file or any(Moves(moves).forward(path) != path for path in paths):
            with suppress(Refusal):  # keys cannot locate anything in a file with a syntax error
                self._await_reversal(moves, [_rewrite_of(edit) for edit in replacements])

    def complete(self, moves: Sequence[Move], source: Source) -> list[Replace]:
        """Return the edits that are still missing after these moves, if they undo or redo recorded ones."""
        rewrites = self._awaited.pop(frozenset(moves), [])
        self._await_reversal(moves, rewrites)
        edits = []
        for rewrite in rewrites:
            document = source.read(Moves(moves).forward(rewrite.file))
            if isinstance(document, Document):
                with suppress(Refusal):  # the user has removed the path since
                    span = EditBuilder().node(NodeAddress(document, rewrite.steps)).span
                    if span.text == rewrite.old:
                        edits.append(Replace(span, rewrite.new))
        return edits

    def _await_reversal(self, moves: Sequence[Move], rewrites: list[_Rewrite]) -> None:
        if rewrites:
            self._awaited[frozenset(Move(move.new, move.old) for move in moves)] = [
                _Rewrite(Moves(moves).forward(file), steps, new, old) for file, steps, old, new in rewrites
            ]


def _rewrite_of(edit: Replace) -> _Rewrite:
    document = edit.span.document
    members = members_around(edit.span)
    address = address_of(members[-1]) if members else NodeAddress(document)
    edited = NodeAddress(Document(document.path, applied(document.text, [edit])), address.steps)
    return _Rewrite(
        document.path, address.steps, EditBuilder().node(address).span.text, EditBuilder().node(edited).span.text
    )
