"""The server's state, which the handlers share."""

from __future__ import annotations

import json
import traceback

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from merge_core.base.text import Document
from merge_core.workspace.session import Session
from merge_core.workspace.tracker import Tracker
from merge_core.workspace.workspace import Workspace
from merge_ls import __version__
from merge_ls.lsp.addresses import Addresses
from merge_ls.lsp.convert import Converter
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
        self.session = Session(Workspace())
        self.tracker = Tracker(self.session)
        self.addresses = Addresses(self.session.workspace.files.source.real)
        self.convert = Converter(self.addresses, Abilities())
        self.texts: dict[str, str] = {}  # of open files, by URI
        self.views = Views(self)
        self.publisher = Publisher(self)
        self.scheduler = Scheduler(self)

    @property
    def abilities(self) -> Abilities:
        return self.convert.abilities

    def document(self, uri: str) -> Document | None:
        """The file behind a request, up to date, if it is one of ours."""
        path = self.addresses.path(uri)
        if path is None:
            return None
        self.tracker.ensure(path)
        self.scheduler.wake()
        real = self.addresses.real(path)
        return next((analysis.documents[real].document for analysis in self.session.readers(real)), None)

    def report_server_error(self, error: Exception, source: object) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError) and source is JsonRpcException:
            self.protocol.refuse(None, types.ErrorCodes.ParseError, "The message is not valid JSON.")
        elif not isinstance(error, JsonRpcException) or error.code == types.ErrorCodes.InternalError:
            self.log_crash(error.__context__ or error if isinstance(error, JsonRpcException) else error)

    def log_crash(self, error: BaseException) -> None:
        # An exception's own text may quote a user's file.
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-12))
        self.window_log_message(
            types.LogMessageParams(types.MessageType.Error, f"Internal {type(error).__name__}\n{trace}")
        )
