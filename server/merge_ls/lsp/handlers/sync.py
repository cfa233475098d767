"""Handles the lifecycle, the settings, and the notifications of changed documents and files."""

from typing import Any

from lsprotocol import types

from merge_core.base.text import BYTE_ORDER_MARK, Document
from merge_ls.lsp.convert import Buffer
from merge_ls.lsp.options import ClientCapabilities, get_nested, read_settings
from merge_ls.lsp.server import Server


def initialize(server: Server, params: types.InitializeParams) -> None:
    raw = server.protocol.initialize_params
    server.client.capabilities = ClientCapabilities.read(raw)
    server.previews.start(raw.get("initializationOptions"))
    _configure(server, raw.get("initializationOptions"))
    folders = raw["workspaceFolders"] if isinstance(raw.get("workspaceFolders"), list) else []
    for uri in [get_nested(folder, "uri") for folder in folders] or [raw.get("rootUri")]:
        if isinstance(uri, str):
            _add_folder(server, uri)


def initialized(server: Server, params: types.InitializedParams) -> None:
    if server.client.capabilities.watches_files:
        # All files are watched, because an include or a payload file can have any name.
        options = {"watchers": [{"globPattern": "**/*"}]}
        watch = types.Registration("watch", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))
    server.scheduler.start()


def shutdown(server: Server, params: None) -> None:
    server.scheduler.stop()


def _configure(server: Server, values: Any) -> None:
    settings, warnings = read_settings(values, server.session.workspace.settings)
    for warning in warnings:
        server.client.show_warning(warning)
    server.tracker.configure(settings)


def did_change_configuration(server: Server, params: types.DidChangeConfigurationParams) -> None:
    _configure(server, params.settings)
    server.scheduler.request_sweep()


def _add_folder(server: Server, uri: str) -> None:
    if path := server.uri_map.path(uri):
        server.uri_map.record_folders(uri, path, is_folder=True)
        server.tracker.add_folder(server.uri_map.real(path))


def did_change_workspace_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    for folder in params.event.removed:
        if path := server.uri_map.path(folder.uri):
            server.tracker.remove_folder(server.uri_map.real(path))
    for folder in params.event.added:
        _add_folder(server, folder.uri)
    server.scheduler.request_sweep()


def _set_text(server: Server, uri: str, path: str, text: str, version: int) -> str:
    """Store a buffer's new text, and return the real path of its file."""
    real = server.uri_map.real(path)
    if server.uri_map.open_files.get(uri) != real:
        # The buffer is new, or a link on its path now has another target.
        _close(server, uri)
        server.uri_map.opened(uri, path)
    server.convert.buffers[uri] = Buffer(text, version)
    _overlay(server, path, real, text)
    server.scheduler.note_edit(real)
    return real


def _overlay(server: Server, path: str, real: str, text: str) -> None:
    if text.startswith(BYTE_ORDER_MARK):
        server.convert.files_with_bom.add(real)
    else:
        server.convert.files_with_bom.discard(real)
    server.tracker.set_text(path, real, text)


def _close(server: Server, uri: str) -> None:
    real = server.uri_map.open_files.get(uri)
    if real is None:
        return
    del server.convert.buffers[uri]
    if others := server.uri_map.closed(uri):
        _overlay(server, real, real, server.convert.buffers[others[0]].text)
    else:
        server.convert.files_with_bom.discard(real)
        server.tracker.close(real)
    server.publisher.note_uri_change(real)


def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    path = server.uri_map.path(document.uri)
    if path and not server.previews.find(document.uri):
        _set_text(server, document.uri, path, document.text, document.version)


def did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    path = server.uri_map.path(uri)
    if path is None or uri not in server.convert.buffers:
        return
    text = server.convert.buffers[uri].text
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            document = Document("", text)
            start = server.convert.offset(document, change.range.start)
            end = server.convert.offset(document, change.range.end)
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    server.previews.edited = _set_text(server, uri, path, text, params.text_document.version)


def did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    _close(server, params.text_document.uri)
    server.scheduler.request_sweep()


def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path := server.uri_map.path(params.text_document.uri):
        server.tracker.changed_on_disk([path])
        server.scheduler.note_disk_change()


def did_change_watched_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    def paths(kind: types.FileChangeType) -> list[str]:
        found = (server.uri_map.path(event.uri) for event in params.changes if event.type == kind)
        return [path for path in found if path]

    kinds = types.FileChangeType
    server.tracker.changed_on_disk(paths(kinds.Changed), paths(kinds.Created), paths(kinds.Deleted))
    server.scheduler.note_disk_change()


FEATURES = {
    types.INITIALIZE: initialize,
    types.INITIALIZED: initialized,
    types.SHUTDOWN: shutdown,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: did_change_configuration,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: did_change_workspace_folders,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: did_change_watched_files,
    types.TEXT_DOCUMENT_DID_OPEN: did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: did_change,
    types.TEXT_DOCUMENT_DID_SAVE: did_save,
    types.TEXT_DOCUMENT_DID_CLOSE: did_close,
}
