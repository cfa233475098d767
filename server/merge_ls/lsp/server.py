"""The server's state, which the handlers share."""

import sys

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from merge_core.base.text import Document
from merge_core.db.sources import Disk
from merge_core.workspace.session import Session
from merge_core.workspace.tracker import Tracker
from merge_core.workspace.workspace import Workspace
from merge_ls import __version__
from merge_ls.lsp.addresses import Addresses
from merge_ls.lsp.client import Client
from merge_ls.lsp.convert import Converter
from merge_ls.lsp.inbox import Inbox
from merge_ls.lsp.options import Abilities
from merge_ls.lsp.protocol import Protocol
from merge_ls.lsp.publisher import Publisher
from merge_ls.lsp.scheduler import Scheduler
from merge_ls.lsp.views import Views


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # pygls's incremental sync corrupts a buffer that holds U+2028 or a form feed, and full sync is no slower.
        super().__init__("merge-ls", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        disk = Disk()
        self.session = Session(Workspace(source=disk))
        self.tracker = Tracker(self.session, disk.folder_stamp)
        self.addresses = Addresses(disk.real)
        self.client = Client(self)
        self.inbox = Inbox(self.protocol, self.client, self.session.workspace.files)
        self.texts: dict[str, str] = {}  # of open files, by URI
        self.views = Views(self.client, self.session, self.addresses)
        self.adapt_to(Abilities())

    def adapt_to(self, abilities: Abilities) -> None:
        """Builds the parts that count columns, once the client has said how it does."""
        self.client.abilities = abilities
        self.convert = Converter(self.addresses, abilities)
        self.publisher = Publisher(self.client, self.convert)
        self.scheduler = Scheduler(self.client, self.inbox, self.tracker, self.publisher, self.views)

    @property
    def abilities(self) -> Abilities:
        return self.client.abilities

    def document(self, uri: str) -> Document | None:
        """The file behind a request, up to date, if it is one of ours."""
        path = self.addresses.path(uri)
        if path is None:
            return None
        real = self.addresses.real(path)
        self.scheduler.wake()
        with self.inbox.serving_meanwhile(uri):
            self.tracker.ensure(path, real)
            readers = self.session.readers(real)
        return readers[0].documents[real].document if readers else None

    def report_server_error(self, error: Exception, source: object) -> None:
        if not isinstance(error, JsonRpcException):
            self.client.log_crash(error)
        elif error.code == types.ErrorCodes.InternalError:
            # pygls makes this error while it handles the real one, and leaves out where that came from.
            self.client.log_crash(sys.exception() or error)
