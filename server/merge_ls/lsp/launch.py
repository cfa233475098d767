"""Runs the server on standard input and output."""

import asyncio
import contextlib
import gc
import logging
import os
import sys
import threading
from typing import BinaryIO


def serve() -> int:
    # A stray print would corrupt the stream, so the protocol gets stdout to itself.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # pygls logs whole messages, and so the text of files that hold secrets.
    logging.disable()
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt, asyncio.IncompleteReadError):
        asyncio.run(_run(output))
    return 0


async def _run(output: BinaryIO) -> None:
    # Imports make many objects that live for good. Collections need not search them, now or later.
    gc.disable()
    from pygls.io_ import StdoutWriter, run_async

    from merge_ls.lsp.factory import create_server

    server = create_server()
    gc.freeze()
    gc.set_threshold(20_000, 3, 3)
    gc.enable()
    server.protocol.set_writer(StdoutWriter(output))
    reader = asyncio.StreamReader()
    threading.Thread(target=_pump, args=(reader, asyncio.get_running_loop()), daemon=True).start()
    try:
        await run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)
    finally:
        server.views.close()


def _pump(reader: asyncio.StreamReader, loop: asyncio.AbstractEventLoop) -> None:
    """Hands over all that has arrived at once. A burst of edits is then read to its end before anything is merged."""
    with contextlib.suppress(RuntimeError):  # the loop has ended
        while chunk := os.read(sys.stdin.fileno(), 1 << 20):
            loop.call_soon_threadsafe(reader.feed_data, chunk)
        loop.call_soon_threadsafe(reader.feed_eof)
