"""Finds the keys that a typed path names, such as `os.users[name=root].uid`."""

import re
from collections.abc import Iterator

from merge_core.base.cells import union, without
from merge_core.model.analysis import Analysis
from merge_core.model.paths import ItemStep
from merge_core.query.items import names, positions
from merge_core.query.keys import MergedKey, root_key

_POSITION = re.compile(r"\[([0-9]{1,9})\]")
# A name is looked for among so many values of a template.
_MAX_SEARCHED_NAMES = 10_000


def find_keys(analysis: Analysis, path: str, cells: int | None = None) -> list[MergedKey]:
    """Return the keys that a path names. Keys may hold dots, names may hold brackets, and the section is optional."""
    root = root_key(analysis, cells)
    for start in (root, *root.children()):
        if found := _follow(start, f".{path}"):
            return found
    return find_keys(analysis.as_written, path, cells) if analysis.inheritance else []


def _follow(key: MergedKey, path: str) -> list[MergedKey]:
    return [found for inner, rest in _first_steps(key, path) for found in _follow(inner, rest)] if path else [key]


def _first_steps(key: MergedKey, path: str) -> Iterator[tuple[MergedKey, str]]:
    """Yield each key just below that the path starts with, and the rest of the path."""
    if path.startswith("."):
        for child in key.children():
            if path.startswith(step := f".{child.at.steps[-1]}"):
                yield child, path.removeprefix(step)
    elif path.startswith("[]"):
        yield from ((item, path[2:]) for item in key.items())
    elif position := _POSITION.match(path):
        yield from ((item, path[position.end() :]) for item in _at_position(key, int(position[1])))
    elif path.startswith("["):
        for closing in re.finditer(r"\]", path):
            field, equals, value = path[1 : closing.start()].partition("=")
            if equals:
                yield from _by_field(key, ItemStep(field, value), path[closing.end() :])


def _at_position(key: MergedKey, wanted: int) -> Iterator[MergedKey]:
    """Yield each item that stands at a position in some cell, in just those cells."""
    cells_by_slot = {part.slot: part.cells for position, part in positions(key.item_parts()) if position == wanted}
    for item in key.items():
        if cells := union(own & cells_by_slot.get(slot, 0) for slot, own in item.parts):
            yield _picked(item, cells)


def _picked(item: MergedKey, cells: int) -> MergedKey:
    """Take out of the scope the cells in which the item is there, but is not the one that the path picks."""
    return item.within(without(item.scope, without(item.cells, cells)))


def _by_field(key: MergedKey, wanted: ItemStep, rest: str) -> Iterator[tuple[MergedKey, str]]:
    repeat = _POSITION.match(rest)
    for item in key.items():
        step = item.item_step
        if step and step.field == wanted.field and wanted.value in (step.value, step.label or None):
            if repeat is None:
                yield item, rest
            elif int(repeat[1]) == (step.position or 0):
                yield item, rest[repeat.end() :]
            continue
        present = (part for part in item.parts if part.cells)
        named = (pair for part in present for pair in names(key.analysis, part, [wanted.field], _MAX_SEARCHED_NAMES))
        if cells := union(own for name, own in named if name == wanted):
            yield _picked(item, cells), rest
