"""Runs the server on standard input and output, or on a channel that its host provides."""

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
        """Arrange for the function to be called on the event loop whenever there is input to receive."""

    def receive(self) -> bytes | None:
        """Return the input that has arrived since the last call, without waiting, or None once it has ended."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...

    def on_termination(self, clean_up: Callable[[], None]) -> None:
        """Arrange for the function to be called if a signal ends the process."""


def serve() -> int:
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt):
        return asyncio.run(serve_on(_StandardStreams()))
    return 0


async def serve_on(channel: Channel) -> int:
    # pygls logs whole messages, which include the text of files that hold secrets.
    logging.disable()
    # Imports create many objects that are never freed, so the garbage collector need not scan them now or later.
    gc.disable()
    import_protocol_types()
    from merge_ls.lsp.handlers import Server

    server = Server()
    gc.freeze()
    # An edit frees about as many objects as it creates, so with this margin typing seldom meets a collection.
    gc.set_threshold(60_000, 3, 3)
    gc.enable()
    server.protocol.set_writer(channel)
    channel.on_termination(server.previews.close)
    channel.start(server.dispatcher.wake)
    try:
        return await server.dispatcher.run(channel.receive)
    finally:
        server.previews.close()


class _StandardStreams:
    def __init__(self) -> None:
        # A stray print would corrupt the stream, so the protocol gets stdout to itself.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._chunks: deque[bytes] = deque()  # An empty chunk marks the end of the input, and is never removed.

    def start(self, on_arrival: Callable[[], object]) -> None:
        loop = asyncio.get_running_loop()

        def read() -> None:
            with contextlib.suppress(RuntimeError):  # The event loop has closed.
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
        # A client that has exited closes our input too, which ends the server.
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
