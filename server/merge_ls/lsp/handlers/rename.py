"""Handles renaming a symbol, and updating the paths to a file that is moved."""

from lsprotocol import types

from merge_core.base.edits import Move, Refusal
from merge_core.db.sources import entry_path
from merge_core.editing.splice import Moves
from merge_core.ide import rename as renaming
from merge_core.ide.file_moves import Plan, follow_moves
from merge_ls.lsp.handlers.requests import request_failed, resolve_position
from merge_ls.lsp.server import Server, feature

_ANY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")]
)


@feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(server: Server, params: types.PrepareRenameParams) -> types.Range | None:
    cursor = resolve_position(server, params.text_document.uri, params.position)
    occurrence = cursor and renaming.renamable(server.session, *cursor)
    return server.convert.range(occurrence.span) if occurrence else None


@feature(types.TEXT_DOCUMENT_RENAME)
def rename(server: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    cursor = resolve_position(server, params.text_document.uri, params.position)
    if cursor is None:
        return None
    try:
        plan = renaming.rename(server.session, *cursor, params.new_name)
    except Refusal as refusal:
        raise request_failed(str(refusal)) from None
    if not server.convert.can_apply(plan.edits):
        raise request_failed("This rename also renames files, which this editor does not support.")
    _show_notes(server, plan.notes)
    return server.convert.edit(plan.edits, moves_first=server.previews.virtual and _must_move_first(plan, cursor[0]))


def _must_move_first(plan: Plan, path: str) -> bool:
    """Return whether the file moves must precede the text edits.

    In VS Code a moved file loses its undo history, so Ctrl+Z there undoes the rename only if the text edits come last.
    But paths must be edited first: VS Code reports the move to the server, which would rewrite them a second time.
    """
    return Moves(plan.edits).forward(path) != path and not plan.rewrites_paths


def _show_notes(server: Server, notes: list[str]) -> None:
    if notes:
        server.client.show_warning(" ".join(notes))


def _moves(server: Server, params: types.RenameFilesParams) -> list[Move]:
    real = server.uri_map.real
    pairs = ((server.uri_map.path(file.old_uri), server.uri_map.path(file.new_uri)) for file in params.files)
    return [Move(entry_path(real, old), entry_path(real, new)) for old, new in pairs if old and new]


@feature(types.WORKSPACE_WILL_RENAME_FILES, _ANY_FILE)
def will_rename_files(server: Server, params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    moves = _moves(server, params)
    try:
        plan = follow_moves(server.session, moves, may_create=server.client.capabilities.file_operations)
    except Refusal as refusal:
        plan = Plan([], [f"The paths to the moved files were not updated. {refusal}"])
    server.move_history.announce(moves, plan.edits)
    _show_notes(server, plan.notes)
    return server.convert.edit(plan.edits) if plan.edits else None


@feature(types.WORKSPACE_DID_RENAME_FILES, _ANY_FILE)
def did_rename_files(server: Server, params: types.RenameFilesParams) -> None:
    edits = server.move_history.complete(_moves(server, params), server.session.workspace.db.source)
    if edits and server.client.capabilities.applies_edits and (edit := server.convert.edit(edits)):
        server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, "Update paths"))
