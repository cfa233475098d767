"""Says in words how the layers combine at a key."""

from merge_core.base.words import quoted
from merge_core.merge.policy import MergePolicy
from merge_core.model.tree import Slot

_SENTENCES = {
    "replace": "Replace: a local value takes the place of the whole global one.",
    "shallow": "Shallow merge: the keys of both layers are kept, and where both have one the local value wins whole.",
    "deep": "Deep merge: maps are merged at every level, and local lists and scalars replace global ones.",
    "union": "Union: the global items, then the local ones, without duplicates.",
}


def path_of(slot: Slot) -> tuple[str, ...]:
    """Return the keys that lead from the slot's section to the slot."""
    return tuple(step.name or "" for step in slot.lineage()[1:])


def _strategy_of(root: MergePolicy, slot: Slot) -> str:
    policy = root.at(path_of(slot))
    if slot.maps:
        return policy.maps
    return policy.lists if slot.lists else "replace"


def written_whole(root: MergePolicy, slot: Slot) -> Slot:
    """Return the slot that a local layer must write whole to change this one."""
    return next((step for step in slot.lineage()[1:] if _strategy_of(root, step) not in ("shallow", "deep")), slot)


def describe(root: MergePolicy, slot: Slot) -> str:
    unit = written_whole(root, slot)
    path, strategy = path_of(unit), _strategy_of(root, unit)
    if strategy != "replace":
        return _SENTENCES[strategy]
    if unit is not slot:
        return f"Replace: a local {quoted('.'.join(path))} takes the place of the whole global one."
    if root.at(path).maps == "deep":
        return _SENTENCES["deep"]
    named = root.at(path[:-1]).fields.get(path[-1])
    if len(path) > 1 and not (named and named.maps == named.lists == "replace"):
        return f"Shallow merge of {quoted('.'.join(path[:-1]))}: the local value of this key wins whole."
    return _SENTENCES["replace"]
