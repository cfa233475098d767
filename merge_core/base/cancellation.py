"""Cooperative cancellation, which lets a caller abandon a long analysis without threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A loop over nodes or writes calls `checkpoint` once for this many of them, which is about a millisecond's work.
STRIDE = 256

# This is not a context variable, because an asyncio task would inherit that and be cancelled with nobody to catch it.
_should_cancel: Callable[[], bool] | None = None


class Cancelled(BaseException):
    """Unwinds cancelled work. It is not an `Exception`, so that code which handles crashes lets it pass."""


def checkpoint() -> None:
    """Raise `Cancelled` if the caller wants the current work abandoned. Every long loop must call this regularly."""
    if _should_cancel is not None and _should_cancel():
        raise Cancelled


@contextmanager
def cancel_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Cancel the block at the first `checkpoint` where the condition holds. It is tested often, so it must be cheap."""
    global _should_cancel
    outer, _should_cancel = _should_cancel, condition
    try:
        yield
    finally:
        _should_cancel = outer
