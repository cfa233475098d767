"""Things that wait for each other: params, and images."""

import contextlib
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from merge_core.base.words import shorten

_MOST_STEPS = 8


def needed_first(needs: Mapping[str, Iterable[str]]) -> list[str]:
    """The names that lead to no circle, each after those that it needs."""
    sorter = TopologicalSorter(needs)
    with contextlib.suppress(CycleError):
        sorter.prepare()
    ordered: list[str] = []
    while ready := sorter.get_ready():
        ordered += ready
        sorter.done(*ready)
    return ordered


def circle_in_words(names: list[str]) -> str:
    """Such as "a → b → a"."""
    steps = [shorten(name) for name in names[:_MOST_STEPS]]
    if len(names) > _MOST_STEPS:
        steps.append("…")
    return " → ".join([*steps, steps[0]])
