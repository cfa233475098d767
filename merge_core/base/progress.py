"""Records what a long computation is doing, so that a front end can show it."""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_step: tuple[str, int, int] | None = None


def counting(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, and record which one is being worked on. Only an iterator needs its `total` given."""
    global _step
    if total is None:
        assert isinstance(items, Collection)
        total = len(items)
    outer = _step
    try:
        for number, item in enumerate(items, 1):
            # The outermost count says best how far the whole has come.
            _step = outer or ((label, number, total) if total > 1 else None)
            yield item
    finally:
        _step = outer


def current_step() -> str | None:
    """Return a text such as `Reading file 3 of 96`. Another thread may call this."""
    step = _step
    return step and f"{step[0]} {step[1]:,} of {step[2]:,}"
