"""Builds a server: which handler answers what."""

import inspect
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from merge_ls.lsp.handlers import commands, editing, reading, sync
from merge_ls.lsp.server import Server

Handler = Callable[[Server, Any], Any]

_ANY_FILE = types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")
_ACTION_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite, types.CodeActionKind.Source]
_OPTIONS = {
    types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(trigger_characters=["$", "{", "/"]),
    types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(_ACTION_KINDS),
    types.WORKSPACE_WILL_RENAME_FILES: types.FileOperationRegistrationOptions([_ANY_FILE]),
}
_FEATURES: dict[str, Handler] = {
    types.INITIALIZE: sync.initialize,
    types.INITIALIZED: sync.initialized,
    types.SHUTDOWN: sync.shutdown,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: sync.configuration_changed,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: sync.folders_changed,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: sync.files_changed,
    types.TEXT_DOCUMENT_DID_OPEN: sync.opened,
    types.TEXT_DOCUMENT_DID_CHANGE: sync.changed,
    types.TEXT_DOCUMENT_DID_SAVE: sync.saved,
    types.TEXT_DOCUMENT_DID_CLOSE: sync.closed,
    types.TEXT_DOCUMENT_HOVER: reading.hover,
    types.TEXT_DOCUMENT_DEFINITION: reading.definition,
    types.TEXT_DOCUMENT_REFERENCES: reading.references,
    types.TEXT_DOCUMENT_DOCUMENT_LINK: reading.document_links,
    types.TEXT_DOCUMENT_INLAY_HINT: reading.inlay_hints,
    types.TEXT_DOCUMENT_CODE_LENS: reading.code_lenses,
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: reading.document_symbols,
    types.WORKSPACE_SYMBOL: reading.workspace_symbols,
    types.WORKSPACE_TEXT_DOCUMENT_CONTENT: commands.content,
    types.TEXT_DOCUMENT_COMPLETION: editing.completion,
    types.TEXT_DOCUMENT_CODE_ACTION: editing.code_actions,
    types.TEXT_DOCUMENT_PREPARE_RENAME: editing.prepare_rename,
    types.TEXT_DOCUMENT_RENAME: editing.rename,
    types.WORKSPACE_WILL_RENAME_FILES: editing.will_rename_files,
}
_COMMANDS: dict[str, Handler] = {
    commands.CELLS: commands.cells,
    commands.CHOOSE_CELL: commands.choose_cell,
    commands.PREVIEW: commands.preview,
    commands.DIFF: commands.diff,
    commands.REVEAL: commands.reveal,
}
# pygls would keep a second copy of each buffer, and fails on a change to one that it hasn't seen.
_OURS_ALONE = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


def create_server() -> Server:
    server = Server()
    for method in _OURS_ALONE:
        del server.protocol.fm.builtin_features[method]
    for method, handler in _FEATURES.items():
        server.feature(method, _OPTIONS.get(method))(_bound(server, handler))
    for name, handler in _COMMANDS.items():
        server.command(name)(_bound(server, handler))
    return server


def _bound(server: Server, handler: Handler) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        return handler(server, arguments[0] if arguments else None)

    async def call_and_wait(*arguments: Any) -> Any:
        return await call(*arguments)

    return call_and_wait if inspect.iscoroutinefunction(handler) else call
