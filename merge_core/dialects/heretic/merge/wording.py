"""The table of strategies in words, and what follows from it for one key."""

from merge_core.base.words import quoted
from merge_core.dialects.heretic.merge.strategies import Path, Strategy, Table
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Kind

_SENTENCES: dict[Strategy, str] = {
    "replace": "Replace: a local value takes the place of the whole global one.",
    "shallow": "Shallow merge: the keys of both layers are kept, and where both have one the local value wins whole.",
    "deep": "Deep merge: maps are merged at every level, and local lists and scalars replace global ones.",
    "union": "Union: the global items, then the local ones, without duplicates.",
}


def path_of(slot: Slot) -> Path:
    """The keys below the slot's section."""
    return tuple(step.name or "" for step in slot.lineage()[1:])


def _strategy_of(table: Table, slot: Slot) -> Strategy:
    kind: Kind = "scalar"
    if slot.maps:
        kind = "map"
    elif slot.lists:
        kind = "list"
    return table.strategy(path_of(slot), kind)


def written_whole(table: Table, slot: Slot) -> Slot:
    """The slot that a local layer must write whole to change this one."""
    for step in slot.lineage()[1:]:
        if _strategy_of(table, step) not in ("shallow", "deep"):
            return step
    return slot


def describe(table: Table, slot: Slot) -> str:
    unit = written_whole(table, slot)
    path, strategy = path_of(unit), _strategy_of(table, unit)
    if strategy != "replace":
        return _SENTENCES[strategy]
    if unit is not slot:
        return f"Replace: a local {quoted('.'.join(path))} takes the place of the whole global one."
    declared = table.declared(path)
    if "deep" in declared:
        return _SENTENCES["deep"]
    if len(path) > 1 and "replace" not in declared:
        return f"Shallow merge of {quoted('.'.join(path[:-1]))}: the local value of this key wins whole."
    return _SENTENCES["replace"]
