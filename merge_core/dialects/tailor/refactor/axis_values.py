"""The refactorings that copy or remove a value of an axis."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.edits import AxisChange, Create, Edit, Fix, Intent, Move, Refusal
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.tailor.layers.order import fragment_label
from merge_core.dialects.tailor.refactor.fragments import MATCH, fragment_of, fragment_with
from merge_core.dialects.tailor.refactor.move_planning import MoveChecker, plan_steps
from merge_core.dialects.tailor.refactor.statement_mover import StatementMover
from merge_core.dialects.tailor.refactor.statements import Statement, StatementIndex
from merge_core.editing import comments, insertion, removal, reshaping, snippets, strings
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, address_of_value
from merge_core.editing.members import file_comments
from merge_core.editing.removal import with_emptied_parents
from merge_core.model.analysis import Analysis, Caret, Symbol
from merge_core.model.tree import Condition, Layer
from merge_core.syntax.nodes import Node, at, entries_of, items_of, scalars_of


class AxisValue(NamedTuple):
    axis: str
    name: str
    node: Node  # in `matrix`

    def is_named_by(self, layer: Layer) -> bool:
        return self.name in layer.condition.get(self.axis, ())

    def positions_in(self, allowed: Node) -> list[int]:
        """Return the value's indexes among those that a condition allows, which are a list or a single scalar."""
        return [index for index, node in enumerate(scalars_of(allowed)) if node.text == self.name]


def value_at(image: Analysis, caret: Caret) -> AxisValue | None:
    if image.has_errors:
        return None
    for key, values in entries_of(at(image.layers[0].node, "matrix")):
        if any(node is caret.node for node in items_of(values)):
            value = AxisValue(key.label, caret.node.label, caret.node)
            return value if len(value.positions_in(values)) == 1 else None
    return None


def selectors(image: Analysis) -> list[Node]:
    definition = image.layers[0].node
    return [node for name in ("include", "exclude") for node in items_of(at(definition, "selectors", name))]


def operands(condition: Node) -> tuple[str, list[Node]]:
    """Return the operator of a `match` and its operands. A plain map from axes to values has the operator ""."""
    for name in ("all", "any"):
        found = at(condition, name)
        if found is not None and found.kind == "list" and not scalars_of(found):
            return name, items_of(found)
    found = at(condition, "not")
    return ("not", [found]) if found is not None and found.kind == "map" else ("", [])


def unaliased_address(node: Node) -> NodeAddress:
    if node.origin:
        raise Refusal(f"The condition on line {node.span.line} is an alias. Replace it with its value first.")
    return address_of_value(node)


def fragment_path(db: Database, layer: Layer) -> str:
    """Return a fragment's path as its folder lists it, without following a symbolic link to the file."""
    return os.path.join(db.real(os.path.dirname(layer.path)), os.path.basename(layer.path))


def sibling_path(db: Database, layer: Layer, condition: Condition) -> str:
    """Return the path of the fragment that has the layer's axes and the condition's values."""
    return os.path.join(db.real(os.path.dirname(layer.path)), fragment_label(condition).rpartition("/")[2])


def copy_value(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to add a value to an axis, whose cells get the same layers as those of another value.

    matrix: {tier: [small, large]}     ->     matrix: {tier: [small, small-copy, large]}
    by-tier/small.yaml                 ->     it stays, and by-tier/small-copy.yaml is its copy
    by-tier/small+large.yaml           ->     by-tier/small+small-copy+large.yaml
    match: {tier: small}               ->     match: {tier: [small, small-copy]}
    """
    value = value_at(image, caret)
    if value is None or image.fixed_name(Symbol("value", value.name, image.root, value.axis)):
        return
    taken = set(dict(image.space.axes)[value.axis])
    names = (f"{value.name}-copy{number}" if number > 1 else f"{value.name}-copy" for number in count(1))
    name = next(name for name in names if name not in taken)
    title = f"Copy the value {quoted(value.name)} to {quoted(name)}, with its fragments"
    intent = Intent(image=image.root.path, axis_change=AxisChange(value.axis, name, copy_of=value.name))
    yield Fix(
        title,
        partial(_copy_value_edits, image, caret.db, value, name),
        intent,
        "refactor.rewrite.copyValue",
        is_costly=True,
    )


def _copy_value_edits(image: Analysis, db: Database, value: AxisValue, name: str) -> list[Edit]:
    builder = EditBuilder()
    _add_after(builder, unaliased_address(value.node), name)
    for selector in selectors(image):
        _widen(builder, selector, value, name)

    others: list[Edit] = []
    for layer in image.layers[1:]:
        match = at(layer.node, MATCH)
        values = layer.condition.get(value.axis, ())
        if values == (value.name,):
            copy = EditBuilder()
            _widen(copy, match, value, name)
            path = sibling_path(db, layer, {**layer.condition, value.axis: (name,)})
            others.append(Create(path, copy.document(NodeAddress(layer.node.document)).text))
            continue
        _widen(builder, match, value, name)
        if value.name in values:
            position = values.index(value.name) + 1
            path = sibling_path(db, layer, {value.axis: (*values[:position], name, *values[position:])})
            others.append(Move(fragment_path(db, layer), path))
    return [*builder.edits(), *others]


def _widen(builder: EditBuilder, condition: Node | None, value: AxisValue, name: str) -> None:
    """Extend a condition so that it treats the new value like the old one."""
    if condition is None:
        return
    operator, inner = operands(condition)
    for operand in inner:
        _widen(builder, operand, value, name)
    allowed = at(condition, value.axis)
    if operator or allowed is None or not value.positions_in(allowed):
        return
    address = unaliased_address(condition).under(value.axis)
    if allowed.kind == "scalar":
        builder.apply(reshaping.wrap_in_list(builder.member(address)))
    _add_after(builder, address.under(value.positions_in(allowed)[0]), name)


def _add_after(builder: EditBuilder, item: NodeAddress, name: str) -> None:
    builder.apply(
        insertion.insert_after(builder.member(item), [snippets.item_from_text(strings.format_scalar(name, flow=True))])
    )


def remove_value(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to remove a value from an axis, with its cells and everything that applies only to them.

    matrix: {tier: [small, medium, large]}     ->     matrix: {tier: [medium, large]}
    by-tier/small.yaml                         ->     (gone)
    by-tier/small+medium.yaml                  ->     by-tier/medium.yaml, or merged into it if there is one
    match: {tier: [small, large]}              ->     match: {tier: [large]}
    """
    value = value_at(image, caret)
    if value is not None and without(image.space.selected, image.space.where(value.axis, value.name)):
        title = f"Remove the value {quoted(value.name)} from {quoted(value.axis)}, with its fragments"
        intent = Intent(image=image.root.path, axis_change=AxisChange(value.axis, value.name))
        yield Fix(
            title,
            partial(_remove_value_edits, image, caret.db, value),
            intent,
            "refactor.rewrite.removeValue",
            is_costly=True,
        )


def _remove_value_edits(image: Analysis, db: Database, value: AxisValue) -> list[Edit]:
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
                new = sibling_path(db, layer, {value.axis: others})
                moves.append(Move(fragment_path(db, layer), new))

    for selector in reversed(selectors(image)):
        if _constant_result(selector, value) is False:
            builder.apply(removal.remove_members(with_emptied_parents([builder.member(unaliased_address(selector))])))
        else:
            _simplify(builder, selector, value)
    builder.remove(unaliased_address(value.node))
    return [*builder.edits(), *moves]


def _delete(builder: EditBuilder, db: Database, layer: Layer) -> None:
    if layer.condition:
        builder.delete(fragment_path(db, layer))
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
