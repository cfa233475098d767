"""The refactorings that move a value to wider or narrower layers without changing any result."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from merge_core.base.cells import union, without
from merge_core.base.edits import NO_CHANGE, Edit, Fix, Refusal
from merge_core.base.words import quoted
from merge_core.dialects.tailor.refactor.fragments import TargetFragment, fragment_for, fragment_of
from merge_core.dialects.tailor.refactor.move_planning import MoveChecker, MoveStep, plan_steps
from merge_core.dialects.tailor.refactor.repeats import Hoist, RepeatFinder
from merge_core.dialects.tailor.refactor.statement_mover import StatementMover
from merge_core.dialects.tailor.refactor.statements import Statement, StatementIndex
from merge_core.model.analysis import Analysis, Caret
from merge_core.model.tree import Layer, Slot, Write

_MAX_FRAGMENTS = 100

_Plan = list[tuple[TargetFragment, list[MoveStep]]]


def move_up(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to move a value that several layers repeat into the widest layer that fits.

    by-tier/small.yaml:   config: {os: {hostname: one}}     ->     (gone)
    by-tier/large.yaml:   config: {os: {hostname: one}}     ->     (gone)
    image.yaml:           config: {}                        ->     config: {os: {hostname: one}}
    """
    statements = StatementIndex(image)
    subject = statements.around(caret.write)
    hoist = RepeatFinder(statements).hoist_of(subject) if subject and not image.has_errors else None
    if hoist is not None:
        sources = statements.places(hoist.leaving)
        title = f"Move {statements.name(hoist.copies[0])} up to {hoist.target.label}, from {sources}"
        yield Fix(title, partial(_move_up_edits, statements, hoist), NO_CHANGE, "refactor.move.up", is_costly=True)


def _move_up_edits(statements: StatementIndex, hoist: Hoist) -> list[Edit]:
    mover = StatementMover(statements)
    for copy in hoist.leaving:
        mover.remove(copy)
    mover.put(hoist.target, hoist.steps, hoist.leaving)
    return mover.edits()


def move_down(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to move a key or an item into the fragments of one axis, so that each can be changed by itself.

        image.yaml:           config: {os: {hostname: one}}     ->     (gone)
        by-tier/small.yaml:   (none)                            ->     config: {os: {hostname: one}}
        by-tier/large.yaml:   hostname: {$set: two}             ->     hostname: two

    A fragment that overrides or removes the value gets no copy, and loses the directive that it no longer needs.
    """
    statements = StatementIndex(image)
    subject = statements.around(caret.write)
    if subject is None or image.has_errors or not statements.can_move(subject) or statements.holds_secret(subject):
        return
    for axis in image.space.axes:
        targets = _targets(image, subject.layer, axis.name)
        try:
            plan = [
                (target, plan_steps(MoveChecker(statements, [subject.layer], target), subject)) for target in targets
            ]
        except Refusal:
            continue
        if any(steps for _, steps in plan):
            title = f"Move {statements.name(subject)} down into the fragments of {quoted(axis.name)}"
            yield Fix(
                title,
                partial(_move_down_edits, statements, subject, plan),
                NO_CHANGE,
                "refactor.move.down",
                is_costly=True,
            )


def _targets(image: Analysis, source: Layer, axis: str) -> list[TargetFragment]:
    """Return the later fragments that partition the source's cells by the axis, or [] if there are none."""
    space = image.space
    values = {}
    for name, _ in space.axes:
        if name == axis or name in source.condition or (source.has_match and _narrows(image, source, name)):
            values[name] = space.values_in(name, source.cells)
    choices = list(islice(product(*values.values()), _MAX_FRAGMENTS + 1))
    if len(values[axis]) < 2 or len(choices) > _MAX_FRAGMENTS:
        return []

    inline = [layer for layer in image.layers if not layer.condition and layer.rank > source.rank]
    targets = []
    for choice in choices:
        target = fragment_for(image, dict(zip(values, choice, strict=True)), after=source)
        if target is None:
            return []
        if target.layer is None:
            target = next((fragment_of(layer) for layer in inline if layer.cells == target.cells), target)
        if target.rank <= source.rank or (target.layer and target.layer.cells != target.cells):
            return []
        if target.cells:
            targets.append(target)
    return targets if union(target.cells for target in targets) == source.cells else []


def _narrows(image: Analysis, layer: Layer, axis: str) -> bool:
    return image.space.values_in(axis, layer.cells) != image.space.values_in(axis, image.space.selected)


def _move_down_edits(statements: StatementIndex, subject: Statement, plan: _Plan) -> list[Edit]:
    mover = StatementMover(statements)
    mover.remove(subject)
    for target, steps in plan:
        if steps and target.layer:
            mover.put(target, steps, [subject])
    layers = {target.layer for target, _ in plan}
    redundant = [
        write for write in _overriding_directives(subject) if write.layer in layers and statements.is_exclusive(write)
    ]
    # Remove from the end, so that the indexes of earlier items stay valid.
    for write in sorted(redundant, key=lambda write: write.order, reverse=True):
        if write.verb in ("set", "replace"):
            if not write.node.via and not write.node.origin:
                mover.unwrap(write)
        elif _has_other_content(write.slot if write.verb == "remove" else write.slot.parent, write.cells):
            mover.drop(write)
    # New items of `fragments` all go to one index and shift the others, so they come last and in reverse.
    for target, steps in reversed(plan):
        if steps and not target.layer:
            mover.put(target, steps, [subject])
    return mover.edits()


def _overriding_directives(subject: Statement) -> set[Write]:
    """Return the directives whose only effect is to override or remove the subject or a part of it."""
    slots = {slot for part in subject.parts for slot in part.slot.walk()}
    moving = {write for slot in slots for write in slot.writes if write.layer is subject.layer}
    found = {directive for write in moving for directive, _ in write.overridden_by}
    for item in subject.write.slot.items or ():
        if item.writes[0] not in moving:
            found.difference_update(directive for directive, _ in item.writes[0].overridden_by)

    def meets_only_the_subject(directive: Write) -> bool:
        earlier = (write for write in directive.slot.writes if write.order < directive.order and write not in moving)
        return directive.slot in slots and not any(write.cells & directive.cells for write in earlier)

    return {directive for directive in found if directive.verb == "remove" or meets_only_the_subject(directive)}


def _has_other_content(slot: Slot | None, cells: int) -> bool:
    """Return whether a map or list has content in all the cells. If not, a directive may be all that creates it."""
    return slot is not None and not without(cells, union(below.cells for below in slot.below()))
