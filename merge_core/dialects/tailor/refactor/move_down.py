"""Moves a key or an item into the fragments of one axis, so that each can then be changed by itself.

    image.yaml:           config: {os: {hostname: one}}     ->     (gone)
    by-tier/small.yaml:   (none)                            ->     config: {os: {hostname: one}}
    by-tier/large.yaml:   hostname: {$set: two}             ->     hostname: two

A fragment that overrides or removes it gets nothing, and loses the directive that it needed for that.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from merge_core.base.cells import union, without
from merge_core.base.edits import NO_CHANGE, Edit, Fix, Refusal
from merge_core.base.words import quoted
from merge_core.dialects.tailor.refactor.fragments import Fragment, fragment_for, fragment_of
from merge_core.dialects.tailor.refactor.joining import Step, planned
from merge_core.dialects.tailor.refactor.passage import Passage
from merge_core.dialects.tailor.refactor.statements import Statement, Statements
from merge_core.dialects.tailor.refactor.transfer import Transfer
from merge_core.model.analysis import Analysis, Caret
from merge_core.model.tree import Layer, Slot, Write

KIND = "refactor.move.down"
_MOST_FRAGMENTS = 100

_Plan = list[tuple[Fragment, list[Step]]]


def offers(image: Analysis, caret: Caret) -> Iterator[Fix]:
    statements = Statements(image)
    subject = statements.around(caret.write)
    if subject is None or image.has_errors or not statements.can_move(subject) or statements.holds_secret(subject):
        return
    for axis in image.space.axes:
        targets = _targets(image, subject.layer, axis.name)
        try:
            plan = [(target, planned(Passage(statements, [subject.layer], target), subject)) for target in targets]
        except Refusal:
            continue
        if any(steps for _, steps in plan):
            title = f"Move {statements.name(subject)} down into the fragments of {quoted(axis.name)}"
            yield Fix(title, partial(_edits, statements, subject, plan), NO_CHANGE, KIND, is_costly=True)


def _targets(image: Analysis, source: Layer, axis: str) -> list[Fragment]:
    """Later fragments that share out the source's cells by the axis. [] if there are none such."""
    space = image.space
    values = {}
    for name, _ in space.axes:
        if name == axis or name in source.condition or (source.has_match and _narrows(image, source, name)):
            values[name] = space.values_in(name, source.cells)
    choices = list(islice(product(*values.values()), _MOST_FRAGMENTS + 1))
    if len(values[axis]) < 2 or len(choices) > _MOST_FRAGMENTS:
        return []

    inline = [layer for layer in image.layers if not layer.condition and layer.rank > source.rank]
    targets = []
    for choice in choices:
        target = fragment_for(image, dict(zip(values, choice, strict=True)))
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


def _edits(statements: Statements, subject: Statement, plan: _Plan) -> list[Edit]:
    transfer = Transfer(statements)
    transfer.take_out(subject)
    for target, steps in plan:
        if steps:
            transfer.put(target, steps, [subject])
    layers = {target.layer for target, _ in plan}
    idle = [write for write in _displacing(subject) if write.layer in layers and statements.is_own(write)]
    # From the end, so that the positions of the earlier items hold.
    for write in sorted(idle, key=lambda write: write.order, reverse=True):
        if write.verb in ("set", "replace"):
            if not write.node.via and not write.node.origin:
                transfer.unwrap(write)
        elif _has_other_content(write.slot if write.verb == "remove" else write.slot.parent, write.cells):
            transfer.drop(write)
    return transfer.edits()


def _displacing(subject: Statement) -> set[Write]:
    """The directives that do nothing but override or remove the subject, or a part of it."""
    slots = {slot for part in subject.parts for slot in part.slot.walk()}
    moving = {write for slot in slots for write in slot.writes if write.layer is subject.layer}
    found = {culprit for write in moving for culprit, _ in write.fates}
    for item in subject.write.slot.items or ():
        if item.writes[0] not in moving:
            found.difference_update(culprit for culprit, _ in item.writes[0].fates)

    def meets_only_the_subject(culprit: Write) -> bool:
        earlier = (write for write in culprit.slot.writes if write.order < culprit.order and write not in moving)
        return culprit.slot in slots and not any(write.cells & culprit.cells for write in earlier)

    return {culprit for culprit in found if culprit.verb == "remove" or meets_only_the_subject(culprit)}


def _has_other_content(slot: Slot | None, cells: int) -> bool:
    """Otherwise the directive's own text may be all that keeps an empty map or list in the result."""
    return slot is not None and not without(cells, union(below.cells for below in slot.below()))
