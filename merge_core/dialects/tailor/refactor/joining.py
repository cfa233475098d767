"""Plans how a statement joins what another layer says already: which keys, items and values that layer must gain."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_core.base.edits import Refusal
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK
from merge_core.dialects.tailor.refactor.passage import End, Passage, is_plain, removals, runs
from merge_core.dialects.tailor.refactor.statements import OVERRIDING, Statement
from merge_core.model.tree import Write

_TAKE_DIRECTIVES = ("config", "base", "outputs")


class NewKey(NamedTuple):
    source: Write


class NewItems(NamedTuple):
    source: Write  # of the list's key
    items: Sequence[Write]
    end: End


class NewRemovals(NamedTuple):
    source: Write  # of the list's key, with a `$remove`


class NewValue(NamedTuple):
    """The source overrides what the target says, in all of its cells, and so takes the place of that."""

    source: Write
    own: Write
    needs_directive: bool  # an earlier layer has a value too


Step = NewKey | NewItems | NewRemovals | NewValue


def planned(passage: Passage, statement: Statement) -> list[Step]:
    """Raises Refusal if the statement would mean something else there."""
    write = statement.write
    above = passage.statements.along(write.slot, passage.target.layer)[: len(write.slot.lineage()) - 1]
    if not passage.is_upward and any(own.verb in OVERRIDING for own in above):
        return []
    _require(passage.reaches(write.slot) and all(own.kind == "map" for own in above))
    steps = _for_items(passage, write, statement.items) if statement.items else _for_key(passage, write)
    _require(all(_has_room(passage, step) for step in steps))
    return steps


def _require(condition: bool) -> None:
    if not condition:
        raise Refusal("That would change what the layers merge into.")


def _for_key(passage: Passage, write: Write) -> list[Step]:
    own = passage.statements.write_in(passage.target.layer, write.slot)
    if own is None and passage.lets_through_as_written(write):
        return [NewKey(write)]
    if own is not None and own.verb in OVERRIDING and not passage.is_upward:
        return []
    _require(passage.lets_through(write))

    if own is not None and own.kind == write.kind == "scalar" and own.value.identity == write.value.identity:
        _require(passage.is_upward or write.verb == "write")
        return []
    if own is not None and write.verb in ("set", "replace") and passage.is_upward:
        earlier = (other for other in write.slot.writes if other.layer.rank < own.layer.rank or other.verb == "default")
        return [NewValue(write, own, needs_directive=any(other.cells & own.cells for other in earlier))]

    # What is left must be taken apart, which cannot be done to an include or an alias.
    _require(write.verb == "write" and write.kind != "scalar" and not write.node.via and not write.node.origin)
    _require(own is None or own.kind == write.kind)
    if write.kind == "map":
        return [step for entry in passage.statements.entries(write) for step in _for_key(passage, entry)]
    items = passage.statements.items(write)
    _require(all(passage.statements.written(item).document is write.node.document for item in items))
    if not removals(write):
        return _for_items(passage, write, items)
    # An earlier layer's `$remove` would not reach that layer's own items.
    _require(not passage.is_upward and not (own and own.node.via))
    _require(not any(node.via for node in removals(write)))
    return [NewRemovals(write), *_for_items(passage, write, items)]


def _for_items(passage: Passage, write: Write, items: Sequence[Write]) -> list[Step]:
    own = passage.statements.write_in(passage.target.layer, write.slot)
    if own is not None and own.verb in OVERRIDING and not passage.is_upward:
        return []
    _require(own is None or own.kind == "list")
    moving = set(items)
    staying = [item for item in passage.statements.items(write) if item not in moving]
    if own is not None and not passage.is_upward:
        unwanted = {node.identity for node in removals(own)}
        items = [item for item in items if item.node.identity not in unwanted]

    steps: list[Step] = []
    for run in runs(items):
        end = passage.end_for(write, run, staying, may_prepend=_field(write) in _TAKE_DIRECTIVES)
        if end is None:
            raise Refusal("That would change the order of a list.")
        steps.append(NewItems(write, run, end))
    return steps


def _field(write: Write) -> str | None:
    return write.slot.lineage()[0].name


def _has_room(passage: Passage, step: Step) -> bool:
    """Whether the target's text can take the step, and means the same by it."""
    statements, source = passage.statements, step.source
    if passage.target.rank == DEFINITION_RANK and _field(source) != "config":
        # image.yaml's other fields take no directives, and its `outputs` stand in place of the workspace's.
        has_default = any(write.verb == "default" for write in source.slot.lineage()[0].writes)
        if has_default or (isinstance(step, NewKey) and source.node.marked):
            return False
    if isinstance(step, NewValue):
        return statements.is_own(step.own)
    holders = statements.along(source.slot, passage.target.layer)
    if not holders:
        return passage.target.layer is None or statements.is_in_folder(passage.target.layer.node.span)
    holder = holders[-1]
    if isinstance(step, NewItems) and holder.slot is source.slot and is_plain(holder, "list") and holder.node.via:
        # A file that holds a list has no key to put `$prepend` under.
        return statements.can_add_to(holder) and not step.end.prepends
    return statements.can_add_to(holder)
