"""Removes a value from an axis, with its cells and all that serves only them.

matrix: {tier: [small, medium, large]}     ->     matrix: {tier: [medium, large]}
by-tier/small.yaml                         ->     (gone)
by-tier/small+medium.yaml                  ->     by-tier/medium.yaml, or merged into it if there is one
match: {tier: [small, large]}              ->     match: {tier: [large]}
"""

from collections.abc import Iterator
from functools import partial

from merge_core.base.cells import without
from merge_core.base.edits import AxisChange, Edit, Fix, Intent, Move, Refusal
from merge_core.base.words import quoted
from merge_core.db.queries import Files
from merge_core.dialects.tailor.refactor import axis_values
from merge_core.dialects.tailor.refactor.axis_values import AxisValue, operands, spot_in_place
from merge_core.dialects.tailor.refactor.fragments import MATCH, fragment_of, fragment_with
from merge_core.dialects.tailor.refactor.joining import planned
from merge_core.dialects.tailor.refactor.passage import Passage
from merge_core.dialects.tailor.refactor.statements import Statement, Statements
from merge_core.dialects.tailor.refactor.transfer import Transfer, with_emptied_parents
from merge_core.editing import comments, removal
from merge_core.editing.drafts import Drafts, Spot
from merge_core.editing.members import file_comments
from merge_core.model.analysis import Analysis, Caret
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import Node, at, entries_of, scalars_of

KIND = "refactor.rewrite.removeValue"


def offers(image: Analysis, caret: Caret) -> Iterator[Fix]:
    value = axis_values.value_at(image, caret)
    if value is not None and without(image.space.selected, image.space.where(value.axis, value.name)):
        title = f"Remove the value {quoted(value.name)} from {quoted(value.axis)}, with its fragments"
        intent = Intent(image=image.root.path, axis_change=AxisChange(value.axis, value.name))
        yield Fix(title, partial(_edits, image, caret.files, value), intent, KIND, is_costly=True)


def _edits(image: Analysis, files: Files, value: AxisValue) -> list[Edit]:
    drafts = Drafts()
    moves = []
    # Everything goes from the end, so that the positions of the earlier items hold.
    for layer in reversed(image.layers[1:]):
        match = at(layer.node, MATCH)
        others = tuple(name for name in layer.condition.get(value.axis, ()) if name != value.name)
        if (value.is_named_by(layer) and not others) or (match and _verdict(match, value) is False):
            _delete(drafts, files, layer)
            continue
        if match and _verdict(match, value):
            drafts.remove(spot_in_place(layer.node).under(MATCH))
        elif match:
            _simplify(drafts, match, value)
        if value.is_named_by(layer):
            heir = fragment_with(image, {value.axis: others})
            if heir is not None and heir.layer is not None:
                _merge(drafts, image, layer, heir.layer)
                _delete(drafts, files, layer)
            else:
                new = axis_values.entry_beside(files, layer, {value.axis: others})
                moves.append(Move(axis_values.entry_of_layer(files, layer), new))

    for selector in reversed(axis_values.selectors(image)):
        if _verdict(selector, value) is False:
            drafts.apply(removal.removed(with_emptied_parents([drafts.member(spot_in_place(selector))])))
        else:
            _simplify(drafts, selector, value)
    drafts.remove(spot_in_place(value.node))
    return [*drafts.edits(), *moves]


def _delete(drafts: Drafts, files: Files, layer: Layer) -> None:
    if layer.condition:
        drafts.delete(axis_values.entry_of_layer(files, layer))
    else:
        members = with_emptied_parents([drafts.member(spot_in_place(layer.node))])
        drafts.apply(removal.removed(members, with_comments=True))


def _verdict(condition: Node, value: AxisValue) -> bool | None:
    """Whether the condition holds always or never once the value is gone. None if that still depends on the cell."""
    operator, inner = operands(condition)
    verdicts = [_verdict(operand, value) for operand in inner]
    if not operator:
        allowed = scalars_of(at(condition, value.axis))
        return False if allowed and all(node.text == value.name for node in allowed) else None
    if operator == "not":
        return None if verdicts[0] is None else not verdicts[0]
    decisive = operator == "any"
    if decisive in verdicts:
        return decisive
    return None if None in verdicts or not verdicts else not decisive


def _simplify(drafts: Drafts, condition: Node, value: AxisValue) -> None:
    """Takes the value out of a condition that still depends on the cell."""
    operator, inner = operands(condition)
    for operand in reversed(inner):
        if _verdict(operand, value) is None:
            _simplify(drafts, operand, value)
        else:
            drafts.remove(spot_in_place(operand))
    allowed = at(condition, value.axis)
    if allowed is not None and not operator:
        for position in reversed(value.positions_in(allowed)):
            drafts.remove(spot_in_place(allowed).under(position))


def _merge(drafts: Drafts, image: Analysis, layer: Layer, heir: Layer) -> None:
    """The layer's new name is that of a later one, which takes over what it says."""
    statements = Statements(image)
    transfer, target = Transfer(statements, drafts), fragment_of(heir)
    passage = Passage(statements, [layer], target)
    try:
        if layer.has_match or heir.has_match:
            raise Refusal("One of them has a `match`.")
        for key, _ in entries_of(layer.node):
            slot = image.tree.get(key.label)
            if write := slot and statements.writes(slot).get(layer):
                transfer.put(target, planned(passage, Statement(write)), [Statement(write)])
    except Refusal as refusal:
        raise Refusal(f"{layer.label} would have to be merged into {heir.label}. {refusal}") from None
    for comment in file_comments(layer.node.document):
        drafts.apply(comments.above_value(drafts, Spot(heir.node.document), comment))
