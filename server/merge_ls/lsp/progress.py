"""Shows the progress of indexing, once it has taken long enough to be noticed."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from lsprotocol import types

if TYPE_CHECKING:
    from merge_ls.lsp.server import Server

_QUIET_SECONDS = 0.5


class Progress:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._runs = 0
        self._token: str | None = None
        self._begun = False

    def report(self, started: float, message: str, percentage: int | None) -> None:
        if not self.server.abilities.progress or time.monotonic() - started < _QUIET_SECONDS:
            return
        if self._token is None:
            self._runs += 1
            token = self._token = f"merge-ls-{self._runs}"
            self.server.window_work_done_progress_create(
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
        self._token, self._begun = None, False

    def _send(self, token: str, value: object) -> None:
        self.server.progress(types.ProgressParams(token, value))
