"""Handles the lifecycle, the settings, and the notifications of changed documents and files."""

from lsprotocol import types

from merge_core.base.text import Document
from merge_core.base.words import printable
from merge_ls.lsp.options import ClientCapabilities, get_nested
from merge_ls.lsp.server import Server, feature
from merge_ls.lsp.uri_map import Buffer


@feature(types.INITIALIZE)
def initialize(server: Server, params: types.InitializeParams) -> None:
    raw = server.protocol.initialize_params
    server.client.capabilities = ClientCapabilities(raw)
    server.previews.start(raw.get("initializationOptions"))
    server.configuration.update(raw.get("initializationOptions"))
    folders = raw["workspaceFolders"] if isinstance(raw.get("workspaceFolders"), list) else []
    for uri in [get_nested(folder, "uri") for folder in folders] or [raw.get("rootUri")]:
        if isinstance(uri, str):
            _add_folder(server, uri)


@feature(types.INITIALIZED)
def initialized(server: Server, params: types.InitializedParams) -> None:
    if server.client.capabilities.watches_files:
        # All files are watched, because an include or a payload file can have any name.
        options = {"watchers": [{"globPattern": "**/*"}]}
        watch = types.Registration("watch", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))
    server.configuration.request_folder_settings()


@feature(types.SHUTDOWN)
def shutdown(server: Server, params: None) -> None:
    server.scheduler.stop()


@feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def did_change_configuration(server: Server, params: types.DidChangeConfigurationParams) -> None:
    server.configuration.update(params.settings)
    server.configuration.request_folder_settings()


def _add_folder(server: Server, uri: str) -> None:
    if path := server.uri_map.path(uri):
        server.uri_map.record_folders(uri, path, is_folder=True)
        server.tracker.add_folder(server.uri_map.real(path))


@feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_workspace_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    for folder in params.event.removed:
        if path := server.uri_map.path(folder.uri):
            server.tracker.remove_folder(server.uri_map.real(path))
    for folder in params.event.added:
        _add_folder(server, folder.uri)
    server.configuration.request_folder_settings()


def _set_text(server: Server, uri: str, path: str, text: str, version: int) -> str:
    """Store a buffer's new text, and return the real path of its file."""
    real = server.uri_map.real(path)
    buffer = server.uri_map.buffers.get(uri)
    if buffer is None or buffer.real != real:
        # The buffer is new, or a link on its path now has another target.
        _close(server, uri)
        server.uri_map.record_folders(uri, path, is_folder=False)
    server.uri_map.buffers[uri] = Buffer(real, text, version)
    server.tracker.set_text(path, real, text)
    server.scheduler.note_edit(real, is_typing=buffer is not None)
    return real


def _close(server: Server, uri: str) -> None:
    closed = server.uri_map.buffers.pop(uri, None)
    if closed is None:
        return
    if other := next(iter(server.uri_map.buffers_of(closed.real).values()), None):
        server.tracker.set_text(other.real, other.real, other.text)
    else:
        server.tracker.close(closed.real)
    server.publisher.note_uri_change(closed.real)


@feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    path = server.uri_map.path(document.uri)
    if path and not server.previews.find(document.uri):
        _set_text(server, document.uri, path, document.text, document.version)


@feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    path = server.uri_map.path(uri)
    if path is None or uri not in server.uri_map.buffers:
        if path and not server.previews.find(uri):
            server.client.log(f"Skipped a change to {printable(path)}, which is not open.", types.MessageType.Warning)
        return
    text = server.uri_map.buffers[uri].text
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            document = Document("", text)
            start = server.convert.offset(document, change.range.start)
            end = server.convert.offset(document, change.range.end)
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    server.previews.edited = _set_text(server, uri, path, text, params.text_document.version)


@feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    _close(server, params.text_document.uri)
    server.scheduler.request_sweep()


@feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path := server.uri_map.path(params.text_document.uri):
        server.tracker.changed_on_disk([path])
        server.scheduler.note_disk_change()


@feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_watched_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    def paths(kind: types.FileChangeType) -> list[str]:
        found = (server.uri_map.path(event.uri) for event in params.changes if event.type == kind)
        return [path for path in found if path]

    kinds = types.FileChangeType
    server.tracker.changed_on_disk(paths(kinds.Changed), paths(kinds.Created), paths(kinds.Deleted))
    server.scheduler.note_disk_change()
