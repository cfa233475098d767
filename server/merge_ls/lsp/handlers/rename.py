"""Renaming a name, and following a file that moves."""

import os

from lsprotocol import types

from merge_core.base.edits import Move, Refusal
from merge_core.editing.tracking import Moves
from merge_core.ide import rename as renaming
from merge_core.ide.file_moves import Plan, follow_moves
from merge_ls.lsp.handlers.requests import failure, place
from merge_ls.lsp.server import Server

_ANY_FILE = types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")


def prepare_rename(server: Server, params: types.PrepareRenameParams) -> types.Range | None:
    at = place(server, params.text_document.uri, params.position)
    mention = at and renaming.renamable(server.session, *at)
    return server.convert.range(mention.span) if mention else None


def rename(server: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    at = place(server, params.text_document.uri, params.position)
    if at is None:
        return None
    try:
        plan = renaming.rename(server.session, *at, params.new_name)
    except Refusal as refusal:
        raise failure(str(refusal)) from None
    if not server.convert.can_apply(plan.edits):
        raise failure("This renames files too, which the editor cannot do for us.")
    _tell(server, plan.notes)
    return server.convert.edit(plan.edits, moves_first=server.views.virtual and _must_move_first(plan, at[0]))


def _must_move_first(plan: Plan, path: str) -> bool:
    """In VS Code a file that moves loses its history, so Ctrl+Z there undoes the rename only if the text comes last.

    Paths must be edited before, though: VS Code tells us of the move, and we would rewrite them a second time.
    """
    return Moves(plan.edits).forward(path) != path and not plan.rewrites_paths


def _tell(server: Server, notes: list[str]) -> None:
    if notes:
        server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, " ".join(notes)))


def will_rename_files(server: Server, params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    def entry(path: str) -> str:
        """Moving a link does not move what it points to."""
        return os.path.join(server.addresses.real(os.path.dirname(path)), os.path.basename(path))

    pairs = ((server.addresses.path(file.old_uri), server.addresses.path(file.new_uri)) for file in params.files)
    moves = [Move(entry(old), entry(new)) for old, new in pairs if old and new]
    try:
        plan = follow_moves(server.session, moves, may_create=server.convert.abilities.file_operations)
    except Refusal as refusal:
        _tell(server, [f"The paths to what you move were left as they are. {refusal}"])
        return None
    _tell(server, plan.notes)
    return server.convert.edit(plan.edits) if plan.edits else None


FEATURES = {
    types.TEXT_DOCUMENT_PREPARE_RENAME: prepare_rename,
    types.TEXT_DOCUMENT_RENAME: rename,
    types.WORKSPACE_WILL_RENAME_FILES: will_rename_files,
}
OPTIONS = {types.WORKSPACE_WILL_RENAME_FILES: types.FileOperationRegistrationOptions([_ANY_FILE])}
