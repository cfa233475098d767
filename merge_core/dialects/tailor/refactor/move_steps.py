"""Plans how to merge a statement into another layer: which keys, items and values that layer must gain."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_core.base.edits import Refusal
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK
from merge_core.dialects.tailor.refactor.move_checker import (
    ListPosition,
    MoveChecker,
    is_plain,
    removals,
    split_by_side,
)
from merge_core.dialects.tailor.refactor.statements import OVERRIDING, Statement
from merge_core.model.tree import Write

_FIELDS_WITH_DIRECTIVES = ("config", "base", "outputs")


class NewKey(NamedTuple):
    source: Write


class NewItems(NamedTuple):
    source: Write  # the write of the list's key
    items: Sequence[Write]
    end: ListPosition


class NewRemovals(NamedTuple):
    source: Write  # the write of the list's key, which has a `$remove`


class NewValue(NamedTuple):
    """A step in which the source replaces the target's value, because it overrides that value in all of its cells."""

    source: Write
    own: Write
    needs_directive: bool  # an earlier layer has a value too


MoveStep = NewKey | NewItems | NewRemovals | NewValue


def plan_steps(checker: MoveChecker, statement: Statement) -> list[MoveStep]:
    """Return the steps that add the statement to the target. Raise Refusal if its meaning would change there."""
    write = statement.write
    above = checker.statements.along(write.slot, checker.target.layer)[: len(write.slot.lineage()) - 1]
    if not checker.is_upward and any(own.verb in OVERRIDING for own in above):
        return []
    _require(checker.reaches(write.slot) and all(own.kind == "map" for own in above))
    steps = _for_items(checker, write, statement.items) if statement.items else _for_key(checker, write)
    _require(all(_is_writable(checker, step) for step in steps))
    return steps


def _require(condition: bool) -> None:
    if not condition:
        raise Refusal("That would change the merged result.")


def _for_key(checker: MoveChecker, write: Write) -> list[MoveStep]:
    own = checker.statements.write_in(checker.target.layer, write.slot)
    if own is None and checker.can_move_unchanged(write):
        return [NewKey(write)]
    if own is not None and own.verb in OVERRIDING and not checker.is_upward:
        return []
    _require(checker.can_move_write(write))

    if own is not None and own.kind == write.kind == "scalar" and own.value.identity == write.value.identity:
        _require(checker.is_upward or write.verb == "write")
        return []
    if own is not None and write.verb in ("set", "replace") and checker.is_upward:
        earlier = (other for other in write.slot.writes if other.layer.rank < own.layer.rank or other.verb == "default")
        return [NewValue(write, own, needs_directive=any(other.cells & own.cells for other in earlier))]

    # Any other value must be merged part by part, which is impossible for an include or an alias.
    _require(write.verb == "write" and write.kind != "scalar" and not write.node.via and not write.node.origin)
    _require(own is None or own.kind == write.kind)
    if write.kind == "map":
        return [step for entry in checker.statements.entries(write) for step in _for_key(checker, entry)]
    items = checker.statements.items(write)
    _require(all(checker.statements.written(item).document is write.node.document for item in items))
    if not removals(write):
        return _for_items(checker, write, items)
    # An earlier layer's `$remove` would not reach that layer's own items.
    _require(not checker.is_upward and not (own and own.node.via))
    _require(not any(node.via for node in removals(write)))
    return [NewRemovals(write), *_for_items(checker, write, items)]


def _for_items(checker: MoveChecker, write: Write, items: Sequence[Write]) -> list[MoveStep]:
    own = checker.statements.write_in(checker.target.layer, write.slot)
    if own is not None and own.verb in OVERRIDING and not checker.is_upward:
        return []
    _require(own is None or own.kind == "list")
    moving = set(items)
    staying = [item for item in checker.statements.items(write) if item not in moving]
    if own is not None and not checker.is_upward:
        unwanted = {node.identity for node in removals(own)}
        items = [item for item in items if item.node.identity not in unwanted]

    steps: list[MoveStep] = []
    for run in split_by_side(items):
        end = checker.position_for(write, run, staying, may_prepend=_field(write) in _FIELDS_WITH_DIRECTIVES)
        if end is None:
            raise Refusal("That would change the order of a list.")
        steps.append(NewItems(write, run, end))
    return steps


def _field(write: Write) -> str | None:
    return write.slot.lineage()[0].name


def _is_writable(checker: MoveChecker, step: MoveStep) -> bool:
    """Return whether the step can be written into the target's text, and has the same meaning there."""
    statements, source = checker.statements, step.source
    if checker.target.rank == DEFINITION_RANK and _field(source) != "config":
        # The other fields of image.yaml take no directives, and its `outputs` replace the workspace's.
        has_default = any(write.verb == "default" for write in source.slot.lineage()[0].writes)
        if has_default or (isinstance(step, NewKey) and source.node.has_special_syntax):
            return False
    if isinstance(step, NewValue):
        return statements.is_exclusive(step.own)
    holders = statements.along(source.slot, checker.target.layer)
    if not holders:
        return checker.target.layer is None or statements.is_in_folder(checker.target.layer.node.span)
    holder = holders[-1]
    if isinstance(step, NewItems) and holder.slot is source.slot and is_plain(holder, "list") and holder.node.via:
        # A file that holds a list has no key to put `$prepend` under.
        return statements.can_add_to(holder) and not step.end.prepends
    return statements.can_add_to(holder)
