"""Orders dependency graphs, such as those of params and of images, and describes their cycles."""

import contextlib
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from merge_core.base.words import shorten

MAX_SHOWN_STEPS = 8


def needed_first(needs: Mapping[str, Iterable[str]]) -> list[str]:
    """Return the names that do not depend on a cycle, each after its dependencies."""
    sorter = TopologicalSorter(needs)
    with contextlib.suppress(CycleError):
        sorter.prepare()
    ordered: list[str] = []
    while ready := sorter.get_ready():
        ordered += ready
        sorter.done(*ready)
    return ordered


def describe_cycle(names: list[str]) -> str:
    """Format a cycle, such as "a → b → a"."""
    steps = [shorten(name) for name in names[:MAX_SHOWN_STEPS]]
    if len(names) > MAX_SHOWN_STEPS:
        steps.append("…")
    return " → ".join([*steps, steps[0]])
