"""The messages that the server sends to the editor of its own accord."""

import time
import traceback

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from merge_core.base.words import printable
from merge_ls.lsp.options import ClientCapabilities

_QUIET_SECONDS = 0.5
# Python's messages for these name only types and paths. That of any other error may quote a secret from a user's file.
_ERRORS_WITHOUT_VALUES = (AttributeError, ImportError, IndexError, NameError, OSError, RecursionError, TypeError)


class Client:
    def __init__(self, connection: LanguageServer) -> None:
        self.connection = connection  # It has a method for each message that a server may send.
        self.capabilities = ClientCapabilities()

    def show_warning(self, message: str) -> None:
        self.connection.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))

    def log(self, message: str, level: types.MessageType = types.MessageType.Info) -> None:
        self.connection.window_log_message(types.LogMessageParams(level, message))

    def log_crash(self, error: BaseException, subject: str) -> None:
        """Log an unexpected exception, with the method or the path that the server was working on."""
        reason = f": {error}" if isinstance(error, _ERRORS_WITHOUT_VALUES) else ""
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-12))
        self.log(
            printable(f"Internal {type(error).__name__} in {subject}{reason}") + f"\n{trace}", types.MessageType.Error
        )

    def refresh_hints(self) -> None:
        if self.capabilities.refreshes_inlay_hints:
            self.connection.workspace_inlay_hint_refresh(None)
        if self.capabilities.refreshes_code_lenses:
            self.connection.workspace_code_lens_refresh(None)


class Progress:
    """Shows the progress of indexing, once it has taken long enough to be noticed."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._runs = 0
        self._token: str | None = None  # It identifies the run that the client was asked to show.
        self._begun = False  # The client has accepted the token.

    def report(self, started: float, message: str, percentage: int | None) -> None:
        if not self._client.capabilities.progress or time.monotonic() - started < _QUIET_SECONDS:
            return
        if self._token is None:
            self._runs += 1
            token = f"merge-ls-{self._runs}"
            self._token = token
            self._client.connection.window_work_done_progress_create(
                types.WorkDoneProgressCreateParams(token), lambda _: self._begin(token, message)
            )
        elif self._begun and percentage is not None:
            self._send(self._token, types.WorkDoneProgressReport(message=message, percentage=percentage))

    def _begin(self, token: str, message: str) -> None:
        if token == self._token:
            self._begun = True
            self._send(token, types.WorkDoneProgressBegin("Indexing", message=message, percentage=0))

    def end(self) -> None:
        if self._token and self._begun:
            self._send(self._token, types.WorkDoneProgressEnd())
        self._token = None
        self._begun = False

    def _send(self, token: str, value: object) -> None:
        self._client.connection.progress(types.ProgressParams(token, value))
