"""The server's state, which all handlers share, and the decorators that register them."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from merge_core.base.text import Document
from merge_core.db.sources import Disk
from merge_core.ide.move_history import MoveHistory
from merge_core.workspace.session import Session
from merge_core.workspace.tracker import RootTracker
from merge_core.workspace.workspace import Workspace
from merge_ls import __version__
from merge_ls.lsp.client import Client
from merge_ls.lsp.configuration import Configuration
from merge_ls.lsp.convert import Converter
from merge_ls.lsp.dispatcher import Dispatcher
from merge_ls.lsp.preview_documents import PreviewDocuments
from merge_ls.lsp.protocol import Protocol
from merge_ls.lsp.publisher import Publisher
from merge_ls.lsp.scheduler import Scheduler
from merge_ls.lsp.uri_map import UriMap

_Handler = TypeVar("_Handler", bound=Callable[["Server", Any], Any])
_registrations: list[Callable[["Server"], object]] = []


def feature(method: str, options: object = None) -> Callable[[_Handler], _Handler]:
    """Register the handler of a request or notification, with the options that the server announces for it."""
    return _registering(lambda server: server.feature(method, options))


def command(name: str) -> Callable[[_Handler], _Handler]:
    """Register the handler of a command, which takes one JSON argument."""
    return _registering(lambda server: server.command(name))


def _registering(decorator_of: Callable[["Server"], Any]) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _registrations.append(lambda server: decorator_of(server)(_bound(server, handler)))
        return handler

    return register


def _bound(server: "Server", handler: _Handler) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        return handler(server, arguments[0] if arguments else None)

    async def call_and_wait(*arguments: Any) -> Any:
        return await call(*arguments)

    return call_and_wait if inspect.iscoroutinefunction(handler) else call


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # pygls's incremental sync corrupts a buffer that holds U+2028 or a form feed, and full sync is no slower.
        super().__init__("merge-ls", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        disk = Disk()
        self.session = Session(Workspace(source=disk))
        self.tracker = RootTracker(self.session, disk.folder_stamp)
        self.uri_map = UriMap(disk.real)
        self.move_history = MoveHistory()
        self.client = Client(self)
        self.convert = Converter(self.uri_map, self.client)
        self.publisher = Publisher(self.protocol, self.convert)
        self.previews = PreviewDocuments(self.client, self.session, self.uri_map)
        self.dispatcher = Dispatcher(self.protocol, self.client, self.session.workspace.db)
        self.scheduler = Scheduler(self.client, self.dispatcher, self.tracker, self.publisher, self.previews)
        self.configuration = Configuration(self.client, self.uri_map, self.tracker, self.dispatcher, self.scheduler)
        self.protocol.drop_document_handlers()
        for register in _registrations:
            register(self)

    def document(self, uri: str) -> Document | None:
        """Return the current text of the file at a URI, or None if no root reads that file."""
        path = self.uri_map.path(uri)
        if path is None:
            return None
        real = self.uri_map.real(path)
        self.scheduler.request_sweep()
        self.tracker.prepare_for_request(path, real)
        readers = self.session.readers(real, preliminary=True)
        return readers[0].documents[real].document if readers else None

    def report_server_error(self, error: Exception, source: object) -> None:
        if not isinstance(error, JsonRpcException):
            self.client.log_crash(error, self.protocol.method)
        elif error.code == types.ErrorCodes.InternalError:
            # pygls creates this error while it handles the original one, and drops the original's traceback.
            self.client.log_crash(sys.exception() or error, self.protocol.method)
