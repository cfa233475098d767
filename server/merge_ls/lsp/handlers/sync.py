"""Start-up, settings, and the notifications that say what changed."""

from typing import Any

from lsprotocol import types

from merge_core.base.text import BYTE_ORDER_MARK, Document
from merge_ls.lsp.options import dig, read_settings
from merge_ls.lsp.server import Server


def initialize(server: Server, params: types.InitializeParams) -> None:
    given = server.protocol.initialization
    server.adapt_to(server.protocol.abilities)
    server.views.start(given["initializationOptions"])
    _configure(server, given["initializationOptions"])
    folders = given["workspaceFolders"] if isinstance(given["workspaceFolders"], list) else []
    for uri in [dig(folder, "uri") for folder in folders] or [given["rootUri"]]:
        if isinstance(uri, str):
            _add_folder(server, uri)


def initialized(server: Server, params: types.InitializedParams) -> None:
    if server.abilities.watches_files:
        # Everything, because an include or a payload file can have any name.
        options = {"watchers": [{"globPattern": "**/*"}]}
        watch = types.Registration("watch", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))
    server.scheduler.start()


def shutdown(server: Server, params: None) -> None:
    server.scheduler.stop()


def _configure(server: Server, given: Any) -> None:
    settings, complaints = read_settings(given, server.session.workspace.settings)
    for complaint in complaints:
        server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, complaint))
    server.tracker.configure(settings)


def configuration_changed(server: Server, params: types.DidChangeConfigurationParams) -> None:
    _configure(server, params.settings)
    server.scheduler.wake()


def _add_folder(server: Server, uri: str) -> None:
    if path := server.addresses.path(uri):
        server.addresses.learn(uri, path, is_folder=True)
        server.tracker.add_folder(server.addresses.real(path))


def folders_changed(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    for folder in params.event.removed:
        if path := server.addresses.path(folder.uri):
            server.tracker.remove_folder(server.addresses.real(path))
    for folder in params.event.added:
        _add_folder(server, folder.uri)
    server.scheduler.wake()


def _set_text(server: Server, uri: str, path: str, text: str, version: int) -> str:
    """Returns the file's real path."""
    real = server.addresses.real(path)
    if server.addresses.open_files.get(uri) != real:
        # It is new, or a link on its path leads elsewhere now.
        _close(server, uri)
        server.addresses.opened(uri, path)
    server.texts[uri] = text
    server.convert.versions[uri] = version
    _lay_over(server, path, real, text)
    server.scheduler.wake(real)
    return real


def _lay_over(server: Server, path: str, real: str, text: str) -> None:
    if text.startswith(BYTE_ORDER_MARK):
        server.convert.marked.add(real)
    else:
        server.convert.marked.discard(real)
    server.tracker.set_text(path, real, text)


def _close(server: Server, uri: str) -> None:
    real = server.addresses.open_files.get(uri)
    if real is None:
        return
    del server.texts[uri]
    del server.convert.versions[uri]
    if others := server.addresses.closed(uri):
        _lay_over(server, real, real, server.texts[others[0]])
    else:
        server.convert.marked.discard(real)
        server.tracker.close(real)
    server.publisher.respell(real)


def opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    path = server.addresses.path(document.uri)
    if path and not server.views.find(document.uri):
        _set_text(server, document.uri, path, document.text, document.version)


def changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    path = server.addresses.path(uri)
    if path is None or uri not in server.texts:
        return
    text = server.texts[uri]
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            document = Document("", text)
            start = server.convert.offset(document, change.range.start)
            end = server.convert.offset(document, change.range.end)
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    server.views.edited = _set_text(server, uri, path, text, params.text_document.version)


def closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    _close(server, params.text_document.uri)
    server.scheduler.wake()


def saved(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path := server.addresses.path(params.text_document.uri):
        server.tracker.changed_on_disk([path])
        server.scheduler.wake_for_disk()


def files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    def paths(kind: types.FileChangeType) -> list[str]:
        found = (server.addresses.path(event.uri) for event in params.changes if event.type == kind)
        return [path for path in found if path]

    kinds = types.FileChangeType
    server.tracker.changed_on_disk(paths(kinds.Changed), paths(kinds.Created), paths(kinds.Deleted))
    server.scheduler.wake_for_disk()


FEATURES = {
    types.INITIALIZE: initialize,
    types.INITIALIZED: initialized,
    types.SHUTDOWN: shutdown,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: configuration_changed,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: folders_changed,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: files_changed,
    types.TEXT_DOCUMENT_DID_OPEN: opened,
    types.TEXT_DOCUMENT_DID_CHANGE: changed,
    types.TEXT_DOCUMENT_DID_SAVE: saved,
    types.TEXT_DOCUMENT_DID_CLOSE: closed,
}
