"""Finds, in a long list of things that each lie in some cells, those that may lie in given ones."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from merge_core.base.cells import union

_BLOCK = 8
_SHORT_LIST = 32


class InCells(Protocol):
    @property
    def cells(self) -> int: ...


T = TypeVar("T", bound=InCells)
# The first level has one mask for each full block of the list, and each further level one for each block of masks.
_Levels = list[list[int]]


class CellIndex:
    """Keeps one mask for each block of a list, so that whole blocks can be passed over.

    Without it, a thousand fragments that write one key would each look at the writes of all the others.
    A list may grow at its end, and its things may lose cells. After any other change it must be forgotten.
    """

    def __init__(self) -> None:
        # By the id of each list: the list, held so that its id is not used again, and its masks.
        self._lists: dict[int, tuple[object, _Levels]] = {}

    def candidates(self, things: Sequence[T], cells: int) -> Sequence[T]:
        """All the things that have one of the cells, in their order, and perhaps some others."""
        if len(things) <= _SHORT_LIST:
            return things
        _, levels = self._lists.setdefault(id(things), (things, [[]]))
        _catch_up(levels, things)
        numbers: list[int] = []  # of the blocks that have one of the cells, on the level above
        covered = 0  # how many entries the level above stands for
        for masks in reversed(levels):
            numbers = [number for number in _entries(numbers, covered, len(masks)) if masks[number] & cells]
            covered = len(masks) * _BLOCK
        return [things[number] for number in _entries(numbers, covered, len(things))]

    def forget(self, things: Sequence[T]) -> None:
        self._lists.pop(id(things), None)


def _entries(blocks: list[int], covered: int, count: int) -> list[int]:
    """The numbers of the entries in some blocks, and of those at the end that fill no block yet."""
    numbers: list[int] = []
    for block in blocks:
        numbers += range(block * _BLOCK, (block + 1) * _BLOCK)
    numbers += range(covered, count)
    return numbers


def _catch_up(levels: _Levels, things: Sequence[InCells]) -> None:
    while (len(levels[0]) + 1) * _BLOCK <= len(things):
        start = len(levels[0]) * _BLOCK
        levels[0].append(union(thing.cells for thing in things[start : start + _BLOCK]))
        depth = 0
        while len(levels[depth]) % _BLOCK == 0:
            if depth + 1 == len(levels):
                levels.append([])
            levels[depth + 1].append(union(levels[depth][-_BLOCK:]))
            depth += 1
