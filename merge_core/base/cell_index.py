"""Speeds up the search of a long list for the items that apply to given cells."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from merge_core.base.cells import union

_BLOCK_SIZE = 8
MAX_UNINDEXED_LENGTH = 32


class HasCells(Protocol):
    @property
    def cells(self) -> int: ...


T = TypeVar("T", bound=HasCells)
# The first level has one mask for each full block of the list, and each further level one for each block of masks.
_Levels = list[list[int]]


class CellIndex:
    """Keeps one mask for each block of a list, so that whole blocks can be skipped.

    Without it, a thousand fragments that write one key would each look at the writes of all the others.
    A list may grow at its end, and its items may lose cells. After any other change it must be forgotten.
    """

    def __init__(self) -> None:
        # The key is a list's id. The list is stored beside its masks so that the id cannot be reused.
        self._lists: dict[int, tuple[object, _Levels]] = {}

    def candidates(self, items: Sequence[T], cells: int) -> Sequence[T]:
        """Return, in order, all items that apply to one of the cells, and possibly some others."""
        if len(items) <= MAX_UNINDEXED_LENGTH:
            return items
        _, levels = self._lists.setdefault(id(items), (items, [[]]))
        _index_new_items(levels, items)
        numbers: list[int] = []  # The blocks of the level above that have one of the cells.
        covered = 0  # The number of entries that the level above summarizes.
        for masks in reversed(levels):
            numbers = [number for number in _entries(numbers, covered, len(masks)) if masks[number] & cells]
            covered = len(masks) * _BLOCK_SIZE
        return [items[number] for number in _entries(numbers, covered, len(items))]

    def forget(self, items: Sequence[T]) -> None:
        self._lists.pop(id(items), None)


def _entries(blocks: list[int], covered: int, count: int) -> list[int]:
    """Return the indexes of the entries in some blocks, and of the trailing ones that do not fill a block yet."""
    numbers: list[int] = []
    for block in blocks:
        numbers += range(block * _BLOCK_SIZE, (block + 1) * _BLOCK_SIZE)
    numbers += range(covered, count)
    return numbers


def _index_new_items(levels: _Levels, items: Sequence[HasCells]) -> None:
    while (len(levels[0]) + 1) * _BLOCK_SIZE <= len(items):
        start = len(levels[0]) * _BLOCK_SIZE
        levels[0].append(union(item.cells for item in items[start : start + _BLOCK_SIZE]))
        depth = 0
        while len(levels[depth]) % _BLOCK_SIZE == 0:
            if depth + 1 == len(levels):
                levels.append([])
            levels[depth + 1].append(union(levels[depth][-_BLOCK_SIZE:]))
            depth += 1
