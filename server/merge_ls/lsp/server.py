"""The server's state, which all handlers share."""

import sys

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
from merge_ls.lsp.convert import Converter
from merge_ls.lsp.dispatcher import Dispatcher
from merge_ls.lsp.preview_documents import PreviewDocuments
from merge_ls.lsp.protocol import Protocol
from merge_ls.lsp.publisher import Publisher
from merge_ls.lsp.scheduler import Scheduler
from merge_ls.lsp.uri_map import UriMap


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
        self.publisher = Publisher(self.client, self.convert)
        self.previews = PreviewDocuments(self.client, self.session, self.uri_map)
        self.dispatcher = Dispatcher(self.protocol, self.client, self.session.workspace.db)
        self.scheduler = Scheduler(self.client, self.dispatcher, self.tracker, self.publisher, self.previews)

    def document(self, uri: str) -> Document | None:
        """Return the current text of the file at a URI, or None if no image or profile reads that file."""
        path = self.uri_map.path(uri)
        if path is None:
            return None
        real = self.uri_map.real(path)
        self.scheduler.request_sweep()
        self.tracker.prepare_for_request(path, real)
        readers = self.session.readers(real)
        return readers[0].documents[real].document if readers else None

    def report_server_error(self, error: Exception, source: object) -> None:
        if not isinstance(error, JsonRpcException):
            self.client.log_crash(error)
        elif error.code == types.ErrorCodes.InternalError:
            # pygls creates this error while it handles the original one, and drops the original's traceback.
            self.client.log_crash(sys.exception() or error)
