"""Runs the server: on standard input and output, or on a channel that its host provides."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Protocol

from merge_ls.lsp.lazy_types import import_protocol_types


class Channel(Protocol):
    def start(self, on_arrival: Callable[[], object]) -> None:
        """From now on, calls the function on the event loop whenever there is something to receive."""

    def receive(self) -> bytes | None:
        """All that has come since the last call, without waiting. None when no more will."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...

    def on_termination(self, clean_up: Callable[[], None]) -> None:
        """Calls the function if the process is told to end."""


def serve() -> int:
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt):
        return asyncio.run(serve_on(_StandardStreams()))
    return 0


async def serve_on(channel: Channel) -> int:
    # pygls logs whole messages, and so the text of files that hold secrets.
    logging.disable()
    # Imports make many objects that live for good. Collections need not search them, now or later.
    gc.disable()
    import_protocol_types()
    from merge_ls.lsp.factory import create_server

    server = create_server()
    gc.freeze()
    gc.set_threshold(2_000, 3, 3)  # each edit leaves its old text behind, and small portions make short pauses
    gc.enable()
    server.protocol.set_writer(channel)
    server.inbox.receive = channel.receive
    channel.on_termination(server.views.close)
    channel.start(server.inbox.serve)
    try:
        await server.inbox.ended.wait()
    finally:
        server.views.close()
    return server.inbox.exit_status


class _StandardStreams:
    def __init__(self) -> None:
        # A stray print would corrupt the stream, so the protocol gets stdout to itself.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._chunks: deque[bytes] = deque()  # an empty one is the end, and stays

    def start(self, on_arrival: Callable[[], object]) -> None:
        loop = asyncio.get_running_loop()

        def read() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has ended
                while chunk := os.read(sys.stdin.fileno(), 1 << 20):
                    self._chunks.append(chunk)
                    loop.call_soon_threadsafe(on_arrival)
                self._chunks.append(b"")
                loop.call_soon_threadsafe(on_arrival)

        threading.Thread(target=read, daemon=True).start()

    def receive(self) -> bytes | None:
        arrived = []
        while self._chunks and self._chunks[0]:
            arrived.append(self._chunks.popleft())
        if not arrived and self._chunks and not self._chunks[0]:
            return None
        return b"".join(arrived)

    def write(self, data: bytes) -> None:
        # A client that has gone closes our input too, which ends the server.
        with contextlib.suppress(OSError):
            self._output.write(data)
            self._output.flush()

    def close(self) -> None:
        self._output.close()

    def on_termination(self, clean_up: Callable[[], None]) -> None:
        def end(number: int, frame: object) -> None:
            clean_up()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        signal.signal(signal.SIGTERM, end)
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, end)
