"""The server's main loop. It handles the client's messages, and is the one place that cancels and retries work.

A job is a request or a step of background work. If a message arrives while a job is in a long analysis, the job is
cancelled by unwinding and is retried after the message. Each cancellation doubles the time for which the job may run
undisturbed, so a long analysis finishes even under a steady stream of requests.
"""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from merge_core.base import cancellation
from merge_core.db.database import Database
from merge_ls.lsp.client import Client
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.protocol import Protocol

_CONTENT_LENGTH = re.compile(rb"content-length: *(\d{1,12})", re.IGNORECASE)
_END_OF_HEADER = b"\r\n\r\n"
_FIRST_TIME_SLICE_SECONDS = 0.05  # A job that finishes sooner than this is never cancelled.
_INPUT_CHECK_SECONDS = 0.005
_WORKSPACE_METHODS = (
    types.TEXT_DOCUMENT_RENAME,
    types.TEXT_DOCUMENT_REFERENCES,
    types.CODE_ACTION_RESOLVE,
    types.WORKSPACE_WILL_RENAME_FILES,
    types.WORKSPACE_SYMBOL,
)
_WORKSPACE_COMMANDS = ("merge-ls.diff", "merge-ls.applyAction", "merge-ls.roots")


class _IndexNeeded(BaseException):
    """Unwinds a handler that must wait for the index. It is not an `Exception`, so that pygls lets it pass."""


@dataclass
class _Job:
    work: Callable[[], object]  # It may be cancelled at any query, so it must be safe to call again.
    message: Any = None  # The message that the job handles, or None for background work.
    time_slice: float = _FIRST_TIME_SLICE_SECONDS


class Dispatcher:
    def __init__(self, protocol: Protocol, client: Client, db: Database) -> None:
        self._protocol = protocol
        self._client = client
        self._db = db
        self.is_indexed: Callable[[], bool] = lambda: True  # The scheduler replaces this when it starts.
        self.is_paused = False  # Until the folders' settings have arrived, any answer could be wrong.
        self._receive: Callable[[], bytes | None] = bytes
        self._unparsed = bytearray()
        self._queue: deque[Any] = deque()
        self._deferred: list[Any] = []  # The messages that `_must_defer` held back, in their order of arrival.
        self._jobs: dict[Hashable, _Job] = {}  # The jobs that are yet to start, or were cancelled.
        self._woken = asyncio.Event()
        self._idle = asyncio.Event()
        self._input_ended = False
        self._exit_status: int | None = None

    async def run(self, receive: Callable[[], bytes | None]) -> int:
        """Serve until the client exits or `receive` returns None, and return the process's exit status."""
        self._receive = receive
        while True:
            self._woken.clear()
            self._read_input()
            # A whole batch is handled before any job runs, so a burst of edits is analysed only once.
            for _ in range(len(self._queue)):
                self._dispatch(self._queue.popleft())
                if self._exit_status is not None:
                    return self._exit_status
            if self._input_ended and not self._queue:
                return 0
            if self._jobs:
                self._attempt(min(self._jobs, key=lambda key: self._jobs[key].time_slice))
            if not self._jobs:
                self._idle.set()
            await asyncio.sleep(0)
            if not (self._queue or self._jobs or self._input_ended):
                await self._woken.wait()

    def wake(self) -> None:
        self._woken.set()

    async def wait_until_idle(self) -> None:
        """Return once the messages that have arrived are dispatched and all jobs have finished."""
        self._idle.clear()
        self.wake()
        await self._idle.wait()

    def submit(self, key: Hashable, work: Callable[[], object]) -> None:
        """Queue background work. It replaces any unfinished job with the same key, which is stale by now."""
        self._jobs[key] = _Job(work)
        self.wake()

    def run_or_queue(self, work: Callable[[], object], message: Any = None) -> bool:
        """Run work now, and return whether it finished. If it was cancelled, it stays queued until it does finish."""
        key = work if message is None else id(message)
        self._jobs[key] = _Job(work, message)
        return self._attempt(key, is_retry=False)

    def resume_deferred(self) -> None:
        """Dispatch the deferred messages again, because what they were waiting for may have happened."""
        self._queue.extendleft(reversed(self._deferred))
        self._deferred = []
        self.wake()

    def require_index(self) -> None:
        """Have the current request handled again later, unless the workspace is indexed."""
        if not self.is_indexed():
            raise _IndexNeeded

    def _attempt(self, key: Hashable, is_retry: bool = True) -> bool:
        job = self._jobs.pop(key)
        next_check = time.monotonic() + job.time_slice

        def should_cancel() -> bool:
            nonlocal next_check
            # Only the workspace's queries are cancelled: they have no side effects, and keep their finished parts.
            if time.monotonic() < next_check or not self._db.is_computing:
                return False
            next_check = time.monotonic() + _INPUT_CHECK_SECONDS
            self._read_input()
            return bool(self._queue) or self._input_ended

        try:
            with cancellation.cancel_when(should_cancel):
                job.work()
        except cancellation.Cancelled:
            job.time_slice *= 2
            self._jobs[key] = job
            return False
        except _IndexNeeded:
            self._deferred.append(job.message)
            return False
        except Exception as error:
            self._client.log_crash(error, get_nested(job.message, "method") or "background work")
        if is_retry and job.message:
            self.resume_deferred()
        return True

    def _read_input(self) -> None:
        received = self._receive()
        self._input_ended = received is None
        if received:
            self._unparsed += received
            self._queue.extend(self._parse_messages())

    def _parse_messages(self) -> Iterator[Any]:
        while (header_end := self._unparsed.find(_END_OF_HEADER)) >= 0:
            length = _CONTENT_LENGTH.search(self._unparsed, 0, header_end)
            start = header_end + len(_END_OF_HEADER)
            end = start + int(length[1]) if length else start
            if len(self._unparsed) < end:
                return
            body = self._unparsed[start:end]
            del self._unparsed[:end]
            try:
                yield json.loads(body)
            except (ValueError, RecursionError):
                self._protocol.send_error(None, types.ErrorCodes.ParseError, "The message is not valid JSON.")

    def _dispatch(self, message: Any) -> None:
        method = get_nested(message, "method")
        if method == types.EXIT:
            self._exit_status = 0 if self._protocol.is_shutting_down else 1
        elif method == types.CANCEL_REQUEST and self._withdraw(request_id := get_nested(message, "params.id")):
            self._protocol.send_error(request_id, types.LSPErrorCodes.RequestCancelled, "The request was cancelled.")
            self.resume_deferred()
        elif self._must_defer(message):
            self._deferred.append(message)
        else:
            self.run_or_queue(lambda: self._protocol.handle_message(message), message)
        if method == types.SHUTDOWN:
            # Background work ends here, but each unanswered request is still owed a response.
            self._deferred = self._unanswered()
            self._jobs.clear()
            self.resume_deferred()

    def _unanswered(self) -> list[Any]:
        return [*(job.message for job in self._jobs.values() if job.message), *self._deferred]

    def _withdraw(self, request_id: object) -> bool:
        """Drop a request that is deferred or awaits a retry, and return whether there was one."""
        for message in self._unanswered():
            if "id" in message and message["id"] == request_id:
                if not self._jobs.pop(id(message), None):
                    self._deferred.remove(message)
                return True
        return False

    def _must_defer(self, message: Any) -> bool:
        """Return whether a message must wait for the workspace's index, or for an earlier message.

        An edit waits for the earlier requests about its document, so that their positions keep their meaning. A
        request waits for earlier edits, and for a cancelled request that needs the same analysis.
        """
        if get_nested(message, "method") is None or self._protocol.is_shutting_down:
            return False
        if self.is_paused:
            return bool(message["method"] != types.SHUTDOWN)
        has_deferred_edits = any("id" not in earlier for earlier in self._deferred)
        if self._needs_whole_workspace(message) and (has_deferred_edits or not self.is_indexed()):
            return True
        uri = _document_uri(message)
        return uri is not None and any(
            _document_uri(earlier) == uri and not ("id" in message and self._needs_whole_workspace(earlier))
            for earlier in self._unanswered()
        )

    def _needs_whole_workspace(self, message: dict[str, Any]) -> bool:
        method = message["method"]
        if method == types.WORKSPACE_EXECUTE_COMMAND:
            return get_nested(message, "params.command") in _WORKSPACE_COMMANDS
        if method == types.TEXT_DOCUMENT_CODE_ACTION:
            capabilities = self._client.capabilities
            return capabilities.code_action_literals and not capabilities.resolves_code_action_edits
        return method in _WORKSPACE_METHODS


def _document_uri(message: dict[str, Any]) -> object:
    arguments = get_nested(message, "params.arguments")
    if isinstance(arguments, list) and arguments:
        return get_nested(arguments[0], "uri")
    return get_nested(message, "params.textDocument.uri")
