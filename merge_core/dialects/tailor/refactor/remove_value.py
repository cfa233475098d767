"""Removes a value from an axis, with its cells and everything that applies only to them.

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
from merge_core.db.database import Database
from merge_core.dialects.tailor.refactor import axis_values
from merge_core.dialects.tailor.refactor.axis_values import AxisValue, operands, unaliased_address
from merge_core.dialects.tailor.refactor.fragments import MATCH, fragment_of, fragment_with
from merge_core.dialects.tailor.refactor.move_checker import MoveChecker
from merge_core.dialects.tailor.refactor.move_steps import plan_steps
from merge_core.dialects.tailor.refactor.statement_mover import StatementMover, with_emptied_parents
from merge_core.dialects.tailor.refactor.statements import Statement, StatementIndex
from merge_core.editing import comments, removal
from merge_core.editing.edit_builder import EditBuilder, NodeAddress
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
        yield Fix(title, partial(_edits, image, caret.db, value), intent, KIND, is_costly=True)


def _edits(image: Analysis, db: Database, value: AxisValue) -> list[Edit]:
    builder = EditBuilder()
    moves = []
    # Remove from the end, so that the indexes of earlier items stay valid.
    for layer in reversed(image.layers[1:]):
        match = at(layer.node, MATCH)
        others = tuple(name for name in layer.condition.get(value.axis, ()) if name != value.name)
        if (value.is_named_by(layer) and not others) or (match and _constant_result(match, value) is False):
            _delete(builder, db, layer)
            continue
        if match and _constant_result(match, value):
            builder.remove(unaliased_address(layer.node).under(MATCH))
        elif match:
            _simplify(builder, match, value)
        if value.is_named_by(layer):
            successor = fragment_with(image, {value.axis: others})
            if successor is not None and successor.layer is not None:
                _merge(builder, image, layer, successor.layer)
                _delete(builder, db, layer)
            else:
                new = axis_values.sibling_path(db, layer, {value.axis: others})
                moves.append(Move(axis_values.fragment_path(db, layer), new))

    for selector in reversed(axis_values.selectors(image)):
        if _constant_result(selector, value) is False:
            builder.apply(removal.remove_members(with_emptied_parents([builder.member(unaliased_address(selector))])))
        else:
            _simplify(builder, selector, value)
    builder.remove(unaliased_address(value.node))
    return [*builder.edits(), *moves]


def _delete(builder: EditBuilder, db: Database, layer: Layer) -> None:
    if layer.condition:
        builder.delete(axis_values.fragment_path(db, layer))
    else:
        members = with_emptied_parents([builder.member(unaliased_address(layer.node))])
        builder.apply(removal.remove_members(members, with_comments=True))


def _constant_result(condition: Node, value: AxisValue) -> bool | None:
    """Return the condition's result once the value is gone, or None if that still depends on the cell."""
    operator, inner = operands(condition)
    results = [_constant_result(operand, value) for operand in inner]
    if not operator:
        allowed = scalars_of(at(condition, value.axis))
        return False if allowed and all(node.text == value.name for node in allowed) else None
    if operator == "not":
        return None if results[0] is None else not results[0]
    decisive = operator == "any"
    if decisive in results:
        return decisive
    return None if None in results or not results else not decisive


def _simplify(builder: EditBuilder, condition: Node, value: AxisValue) -> None:
    """Remove the value from a condition that still depends on the cell."""
    operator, inner = operands(condition)
    for operand in reversed(inner):
        if _constant_result(operand, value) is None:
            _simplify(builder, operand, value)
        else:
            builder.remove(unaliased_address(operand))
    allowed = at(condition, value.axis)
    if allowed is not None and not operator:
        for position in reversed(value.positions_in(allowed)):
            builder.remove(unaliased_address(allowed).under(position))


def _merge(builder: EditBuilder, image: Analysis, layer: Layer, successor: Layer) -> None:
    """Merge a layer into the later one that already has the layer's new file name."""
    statements = StatementIndex(image)
    mover, target = StatementMover(statements, builder), fragment_of(successor)
    checker = MoveChecker(statements, [layer], target)
    try:
        if layer.has_match or successor.has_match:
            raise Refusal("One of them has a `match`.")
        for key, _ in entries_of(layer.node):
            slot = image.tree.get(key.label)
            if write := slot and statements.writes(slot).get(layer):
                mover.put(target, plan_steps(checker, Statement(write)), [Statement(write)])
    except Refusal as refusal:
        raise Refusal(f"{layer.label} would have to be merged into {successor.label}. {refusal}") from None
    for comment in file_comments(layer.node.document):
        builder.apply(comments.insert_above_value(builder, NodeAddress(successor.node.document), comment))
