"""Start-up, settings, and the notifications that say what changed."""

from typing import Any

from lsprotocol import types

from merge_core.base.text import BYTE_ORDER_MARK, Document
from merge_ls.lsp.convert import Converter
from merge_ls.lsp.options import dig, read_settings
from merge_ls.lsp.server import Server


def initialize(server: Server, params: types.InitializeParams) -> None:
    given = server.protocol.initialization
    server.convert = Converter(server.addresses, server.protocol.abilities)
    server.views.virtual = dig(given, "initializationOptions.virtualDocuments") is True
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
    workspace = server.session.workspace
    settings, complaints = read_settings(given, workspace.settings)
    for complaint in complaints:
        server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, complaint))
    if settings != workspace.settings:
        workspace.settings = settings
        server.tracker.unsearched = list(server.tracker.folders)
        server.tracker.settle()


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


def _set_text(server: Server, uri: str, path: str, text: str, version: int) -> None:
    real = server.addresses.real(path)
    server.texts[uri], server.convert.versions[uri] = text, version
    (server.convert.marked.add if text.startswith(BYTE_ORDER_MARK) else server.convert.marked.discard)(real)
    server.tracker.set_text(path, text)
    server.scheduler.wake(real)


def opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    if (path := server.addresses.path(document.uri)) and not server.views.find(document.uri):
        server.addresses.opened(document.uri, path)
        _set_text(server, document.uri, path, document.text, document.version)


def changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if uri not in server.texts or not (path := server.addresses.path(uri)):
        return
    text = server.texts[uri]
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = (server.convert.offset(Document("", text), p) for p in (change.range.start, change.range.end))
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    _set_text(server, uri, path, text, params.text_document.version)


def closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    if server.texts.pop(uri, None) is None or not (path := server.addresses.path(uri)):
        return
    real, others = server.addresses.real(path), server.addresses.closed(uri, path)
    del server.convert.versions[uri]
    server.convert.marked.discard(real)
    server.tracker.set_text(path, server.texts[others[0]] if others else None)
    server.publisher.respell(real)
    server.scheduler.wake()


def saved(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path := server.addresses.path(params.text_document.uri):
        server.tracker.changed_on_disk([path], [])
        server.scheduler.wake()


def files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    events = [(path, event.type) for event in params.changes if (path := server.addresses.path(event.uri))]
    created = [path for path, kind in events if kind == types.FileChangeType.Created]
    server.tracker.changed_on_disk([path for path, _ in events], created)
    server.scheduler.wake()
