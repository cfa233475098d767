"""Extracts the blocks that several layers still repeat into included files."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from merge_core.dialects.tailor.format.directives import INCLUDE, REMOVE, UNSET
from merge_core.dialects.tailor.importing.axes import ASCII_WORD, Coordinates, matrix_of, unused_name
from merge_core.dialects.tailor.importing.drafts import DraftNode, from_data
from merge_core.dialects.tailor.importing.values import SourceValue

FOLDER = "shared"

_MIN_VALUES = 6  # a smaller block is easier to read in place
_FILE_COST = 3  # in values, like all costs of the search
_MAX_NAME_LENGTH = 60


def include_saving(size: int, count: int) -> int:
    """Return the cost that is saved by including a block of `size` values instead of writing it `count` times."""
    if size < _MIN_VALUES:
        return 0
    return max((count - 1) * size - count - _FILE_COST, 0)


class _Block(NamedTuple):
    draft: DraftNode
    keys: tuple[str, ...]
    identity: Hashable
    size: int


def extract(configs: Sequence[DraftNode], cell_of: Mapping[SourceValue, Coordinates]) -> dict[str, DraftNode]:
    """Replace repeated blocks of the drafts with `$include`, and return the included files by their paths."""
    files: dict[str, DraftNode] = {}
    roots: list[tuple[DraftNode, tuple[str, ...]]] = [(config, ("config",)) for config in configs]
    while True:
        duplicates: dict[Hashable, list[_Block]] = {}
        for root, keys in roots:
            for block in _blocks(root, keys):
                duplicates.setdefault(block.identity, []).append(block)
        worthwhile = [group for group in duplicates.values() if include_saving(group[0].size, len(group))]
        if not worthwhile:
            return files
        # The largest goes first, since it holds the smaller ones. Of `a: {b: [item]}`, the list is the one to name.
        group = max(worthwhile, key=lambda group: (group[0].size, len(group[0].keys), bool(group[0].draft.key)))
        first = group[0].draft
        shared = DraftNode(entries=first.entries, items=first.items)
        for block in group[1:]:
            _merge_sources(shared, block.draft)
        name = _name(group[0].keys, shared, cell_of)
        taken = [path.removesuffix(".yaml") for path in files]
        path = unused_name(f"{FOLDER}/{name}", taken, "-") + ".yaml"
        for block in group:
            block.draft.entries, block.draft.items = {}, []
            block.draft.put(INCLUDE, from_data(path))
        files[path] = shared
        roots.append((shared, group[0].keys))


def _blocks(root: DraftNode, keys: tuple[str, ...]) -> list[_Block]:
    """Return the maps and lists that can be extracted, which are those with no directive but `$include`."""
    found: list[_Block] = []

    def visit(draft: DraftNode, keys: tuple[str, ...], is_item: bool) -> _Block | None:
        if not draft.children:
            return None if draft.yaml == UNSET else _Block(draft, keys, draft.yaml, 1)
        items = [visit(item, keys, True) for item in draft.items]
        entries = {}
        for inner in draft.entries.values():
            # A directive's value may be an include, but removed items should stay visible.
            own = keys if inner.key.startswith("$") else (*keys, inner.key)
            entries[inner.key] = None if inner.key == REMOVE else visit(inner, own, False)
        children = [child for child in (*items, *entries.values()) if child]
        if len(children) < len(draft.children) or any(key.startswith("$") and key != INCLUDE for key in entries):
            return None
        identities = [child.identity for child in children]
        identity = tuple(identities) if items else frozenset(zip(entries, identities, strict=True))
        block = _Block(draft, keys, identity, sum(child.size for child in children))
        # A list that is included as an item would be spliced in.
        if not (is_item and items) and INCLUDE not in entries:
            found.append(block)
        return block

    visit(root, keys, False)
    return found


def _merge_sources(kept: DraftNode, duplicate: DraftNode) -> None:
    by_key = {inner.key: inner for inner in duplicate.entries.values()}
    others = duplicate.items or [by_key[inner.key] for inner in kept.entries.values()]
    for child, other in zip(kept.children, others, strict=True):
        child.sources += other.sources
        _merge_sources(child, other)


def _name(keys: tuple[str, ...], block: DraftNode, cell_of: Mapping[SourceValue, Coordinates]) -> str:
    """Name a file after its key and the axis values that its cells share, or else a word that only it has."""
    key = re.sub("(?<=[a-z])(?=[A-Z])", "-", keys[-1])
    if keys[-2:-1] in (("packages",), ("services",)):
        key = f"{keys[-2]}-{key}"
    cells = [cell_of[source] for child in block.children for source in child.sources]
    words = _shared_values(cells, list(cell_of.values())) or _distinctive_word(block, cells, cell_of)
    return "-".join(ASCII_WORD.findall(" ".join([key, *words])))[:_MAX_NAME_LENGTH].lower() or "part"


def _shared_values(cells: Sequence[Coordinates], all_cells: Sequence[Coordinates]) -> list[str]:
    if not cells:
        return []
    everywhere = matrix_of(all_cells)
    return [values[0] for axis, values in matrix_of(cells).items() if len(values) == 1 < len(everywhere[axis])]


def _distinctive_word(
    block: DraftNode, cells: Sequence[Coordinates], cell_of: Mapping[SourceValue, Coordinates]
) -> list[str]:
    """Return an item's name, or else a size, that occurs in the block and in no other cell."""
    elsewhere = {value.template for value, cell in cell_of.items() if cell not in cells}
    values = [source for draft in block.walk() for source in draft.sources[:1]]
    names = [item.item_name(value) for value in values for item in value.items]
    sizes = [value.template for value in values if value.key and value.key.label == "size"]
    for text in names + sizes:
        if text and elsewhere and text not in elsewhere:
            return [text.rpartition("/")[2]]
    return []
