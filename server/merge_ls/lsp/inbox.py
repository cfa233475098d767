"""Takes the client's messages in order, but lets one wait without holding up those that don't concern it.

A request waits if it needs the whole workspace and that is still being indexed, or if it needs an analysis that was
paused to serve it. Edits to its document then wait too, so that its positions keep their meaning.
"""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lsprotocol import types

from merge_core.base import pause
from merge_core.db.queries import Busy, Files
from merge_ls.lsp import collector
from merge_ls.lsp.client import Client
from merge_ls.lsp.options import dig
from merge_ls.lsp.protocol import Protocol

_LENGTH = re.compile(rb"content-length: *(\d{1,12})", re.IGNORECASE)
_END_OF_HEADER = b"\r\n\r\n"
_PATIENCE_SECONDS = 0.05  # work that is done sooner is never paused
_SECONDS_BETWEEN_PAUSES = 0.005
_MOST_PAUSED = 3  # each paused analysis keeps its part of the call stack
_WHOLE_WORKSPACE = (
    types.TEXT_DOCUMENT_RENAME,
    types.TEXT_DOCUMENT_REFERENCES,
    types.CODE_ACTION_RESOLVE,
    types.WORKSPACE_WILL_RENAME_FILES,
    types.WORKSPACE_SYMBOL,
)
_WHOLE_WORKSPACE_COMMANDS = ("merge-ls.diff",)


class Inbox:
    def __init__(self, protocol: Protocol, client: Client, files: Files) -> None:
        self._protocol = protocol
        self._client = client
        self._files = files
        # Gives the bytes that have come since it was last called, without waiting, and None when no more will.
        self.receive: Callable[[], bytes | None] = bytes
        # These two are the scheduler's.
        self.is_indexed: Callable[[], bool] = lambda: True
        self.after_pause: Callable[[], None] = lambda: None
        self.exit_status = 0
        self.ended = asyncio.Event()
        self._unread = bytearray()
        self._queue: deque[Any] = deque()
        self._waiting: list[Any] = []
        self._paused: list[str | None] = []  # for each paused piece of work, the document whose request it serves

    def serve(self) -> bool:
        """Handles all that has arrived, so a burst of edits is read to its end before anything is merged.

        Says whether there was anything.
        """
        received = self.receive()
        if received:
            self._unread += received
            self._queue.extend(self._complete_messages())
        had_messages = bool(self._queue)
        while self._queue and not self.ended.is_set():
            self._handle(self._queue.popleft())
        if received is None:
            self.ended.set()
        return had_messages

    def retry(self) -> None:
        """For when what the waiting messages wait for may be over."""
        if self._waiting:
            self._queue.extendleft(reversed(self._waiting))
            self._waiting = []
            self.serve()

    @contextmanager
    def serving_meanwhile(self, uri: str | None = None) -> Iterator[None]:
        """If the work inside takes long, it is paused for each message. Edits to the given document wait for it."""
        patient_until = next_pause = time.monotonic() + _PATIENCE_SECONDS

        def at_pause_point() -> None:
            nonlocal next_pause
            if time.monotonic() > next_pause and len(self._paused) < _MOST_PAUSED:
                self._serve_in_pause(uri)
                next_pause = time.monotonic() + _SECONDS_BETWEEN_PAUSES

        try:
            with pause.calling(at_pause_point):
                yield
        finally:
            if self._waiting and time.monotonic() > patient_until:
                asyncio.get_running_loop().call_soon(self.retry)

    def _serve_in_pause(self, uri: str | None) -> None:
        self._paused.append(uri)
        try:
            with self._files.aside(), pause.calling(None):
                if self.serve():
                    self.after_pause()
        finally:
            self._paused.pop()

    def _complete_messages(self) -> Iterator[Any]:
        while (header_end := self._unread.find(_END_OF_HEADER)) >= 0:
            length = _LENGTH.search(self._unread, 0, header_end)
            start = header_end + len(_END_OF_HEADER)
            end = start + int(length[1]) if length else start
            if len(self._unread) < end:
                return
            body = self._unread[start:end]
            del self._unread[:end]
            try:
                yield json.loads(body)
            except (ValueError, RecursionError):
                self._protocol.refuse(None, types.ErrorCodes.ParseError, "The message is not valid JSON.")

    def _handle(self, message: Any) -> None:
        method = dig(message, "method")
        if method == types.EXIT:
            self.exit_status = 0 if self._protocol.is_shutting_down else 1
            self.ended.set()
            return
        if method == types.CANCEL_REQUEST and self._cancel(dig(message, "params.id")):
            return
        if self._must_wait(message):
            self._waiting.append(message)
            return
        try:
            with collector.held_back():
                self._protocol.handle_message(message)
        except Busy:
            self._waiting.append(message)
        except Exception as error:
            self._client.log_crash(error)
        if method == types.SHUTDOWN:
            self.retry()  # indexing will never end now, and each request is owed an answer

    def _cancel(self, request_id: object) -> bool:
        for index, message in enumerate(self._waiting):
            if "id" in message and message["id"] == request_id:
                del self._waiting[index]
                self._protocol.refuse(request_id, types.LSPErrorCodes.RequestCancelled, "The request was cancelled.")
                self.retry()
                return True
        return False

    def _must_wait(self, message: Any) -> bool:
        if dig(message, "method") is None or self._protocol.is_shutting_down:
            return False
        waiting_edits = [earlier for earlier in self._waiting if "id" not in earlier]
        if self._needs_whole_workspace(message) and (self._paused or waiting_edits or not self.is_indexed()):
            return True
        uri = _document_of(message)
        if uri is None:
            return False
        if "id" in message:
            return any(_document_of(earlier) == uri for earlier in waiting_edits)
        return uri in self._paused or any(_document_of(earlier) == uri for earlier in self._waiting)

    def _needs_whole_workspace(self, message: dict[str, Any]) -> bool:
        method = message["method"]
        if method == types.WORKSPACE_EXECUTE_COMMAND:
            return dig(message, "params.command") in _WHOLE_WORKSPACE_COMMANDS
        if method == types.TEXT_DOCUMENT_CODE_ACTION:
            return not self._client.abilities.resolves_edits
        return method in _WHOLE_WORKSPACE


def _document_of(message: dict[str, Any]) -> object:
    arguments = dig(message, "params.arguments")
    if isinstance(arguments, list) and arguments:
        return dig(arguments[0], "uri")
    return dig(message, "params.textDocument.uri")
