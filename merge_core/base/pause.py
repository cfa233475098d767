"""Lets a caller do other work in the middle of a long analysis, without threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A loop over nodes or writes calls `point` once for this many of them, which is about a millisecond's work.
STRIDE = 256

_callback: ContextVar[Callable[[], None] | None] = ContextVar("callback", default=None)


def point() -> None:
    """A place where the work at hand may be interrupted, or abandoned by an exception."""
    callback = _callback.get()
    if callback is not None:
        callback()


@contextmanager
def calling(callback: Callable[[], None] | None) -> Iterator[None]:
    """Has every `point` within the block call the callback. It is called often, so it should look at a clock first."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)
