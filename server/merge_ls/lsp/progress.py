"""Shows the progress of indexing, once it has taken long enough to be noticed."""

import time

from lsprotocol import types

from merge_ls.lsp.client import Client

_QUIET_SECONDS = 0.5


class Progress:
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
