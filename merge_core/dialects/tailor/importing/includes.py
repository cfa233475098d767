"""Moves the blocks that the layers still repeat into files of their own."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from merge_core.dialects.tailor.format.directives import INCLUDE, REMOVE, UNSET
from merge_core.dialects.tailor.importing.axes import Cell, matrix_of, unused_name
from merge_core.dialects.tailor.importing.content import Content
from merge_core.dialects.tailor.importing.drafts import Draft, of_data

FOLDER = "shared"

_FEWEST_VALUES = 6  # less is quicker read in place
_FILE_COST = 3  # counted in values, as the search does
_LONGEST_NAME = 60
_WORD = re.compile(r"[A-Za-z0-9]+")


def saving(size: int, count: int) -> int:
    """What an include saves if a block of so many values is written so often."""
    if size < _FEWEST_VALUES:
        return 0
    return max((count - 1) * size - count - _FILE_COST, 0)


class _Block(NamedTuple):
    draft: Draft
    keys: tuple[str, ...]
    identity: Hashable
    size: int


def extract(configs: Sequence[Draft], cell_of: Mapping[Content, Cell]) -> dict[str, Draft]:
    """The new files by their paths. The drafts are changed to include them."""
    files: dict[str, Draft] = {}
    tops: list[tuple[Draft, tuple[str, ...]]] = [(config, ("config",)) for config in configs]
    while True:
        twins: dict[Hashable, list[_Block]] = {}
        for top, keys in tops:
            for block in _blocks(top, keys):
                twins.setdefault(block.identity, []).append(block)
        worthwhile = [group for group in twins.values() if saving(group[0].size, len(group))]
        if not worthwhile:
            return files
        # The largest goes first, since it holds the smaller ones. Of `a: {b: [item]}`, the list is the one to name.
        group = max(worthwhile, key=lambda group: (group[0].size, len(group[0].keys), bool(group[0].draft.key)))
        first = group[0].draft
        shared = Draft(entries=first.entries, items=first.items)
        for block in group[1:]:
            _take_sources(shared, block.draft)
        name = _name(group[0].keys, shared, cell_of)
        taken = [path.removesuffix(".yaml") for path in files]
        path = unused_name(f"{FOLDER}/{name}", taken, "-") + ".yaml"
        for block in group:
            block.draft.entries, block.draft.items = {}, []
            block.draft.put(INCLUDE, of_data(path))
        files[path] = shared
        tops.append((shared, group[0].keys))


def _blocks(top: Draft, keys: tuple[str, ...]) -> list[_Block]:
    """The maps and lists that have no directive but `$include`."""
    found: list[_Block] = []

    def visit(draft: Draft, keys: tuple[str, ...], is_item: bool) -> _Block | None:
        if not draft.parts:
            return None if draft.yaml == UNSET else _Block(draft, keys, draft.yaml, 1)
        items = [visit(item, keys, True) for item in draft.items]
        entries = {}
        for inner in draft.entries.values():
            # A directive's value may be an include, but what is removed should be seen.
            own = keys if inner.key.startswith("$") else (*keys, inner.key)
            entries[inner.key] = None if inner.key == REMOVE else visit(inner, own, False)
        parts = [part for part in (*items, *entries.values()) if part]
        if len(parts) < len(draft.parts) or any(key.startswith("$") and key != INCLUDE for key in entries):
            return None
        identities = [part.identity for part in parts]
        identity = tuple(identities) if items else frozenset(zip(entries, identities, strict=True))
        block = _Block(draft, keys, identity, sum(part.size for part in parts))
        # A list that is included as an item would be spliced in.
        if not (is_item and items) and INCLUDE not in entries:
            found.append(block)
        return block

    visit(top, keys, False)
    return found


def _take_sources(kept: Draft, twin: Draft) -> None:
    for own, other in _paired_parts(kept, twin):
        own.sources += other.sources
        _take_sources(own, other)


def _paired_parts(kept: Draft, twin: Draft) -> Iterator[tuple[Draft, Draft]]:
    yield from zip(kept.items, twin.items, strict=True)
    by_key = {inner.key: inner for inner in twin.entries.values()}
    yield from ((inner, by_key[inner.key]) for inner in kept.entries.values())


def _name(keys: tuple[str, ...], block: Draft, cell_of: Mapping[Content, Cell]) -> str:
    """Its key, and the axis values that its cells have in common, or else a word that only this block has."""
    key = re.sub("(?<=[a-z])(?=[A-Z])", "-", keys[-1])
    if keys[-2:-1] in (("packages",), ("services",)):
        key = f"{keys[-2]}-{key}"
    cells = [cell_of[source] for part in block.parts for source in part.sources]
    words = _shared_values(cells, list(cell_of.values())) or _own_word(block, cells, cell_of)
    return "-".join(_WORD.findall(" ".join([key, *words])))[:_LONGEST_NAME].lower() or "part"


def _shared_values(cells: Sequence[Cell], all_cells: Sequence[Cell]) -> list[str]:
    if not cells:
        return []
    everywhere = matrix_of(all_cells)
    return [values[0] for axis, values in matrix_of(cells).items() if len(values) == 1 < len(everywhere[axis])]


def _own_word(block: Draft, cells: Sequence[Cell], cell_of: Mapping[Content, Cell]) -> list[str]:
    """An item's name, or else a size, that the block has and no other cell."""
    elsewhere = {content.template for content, cell in cell_of.items() if cell not in cells}
    contents = [source for draft in block.walk() for source in draft.sources[:1]]
    names = [item.name_in(content) for content in contents for item in content.items]
    sizes = [content.template for content in contents if content.key and content.key.label == "size"]
    for text in names + sizes:
        if text and elsewhere and text not in elsewhere:
            return [text.rpartition("/")[2]]
    return []
