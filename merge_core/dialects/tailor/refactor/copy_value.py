"""Adds a value to an axis, whose cells get the same layers as those of another value.

matrix: {tier: [small, large]}     ->     matrix: {tier: [small, small-copy, large]}
by-tier/small.yaml                 ->     it stays, and by-tier/small-copy.yaml is its copy
by-tier/small+large.yaml           ->     by-tier/small+small-copy+large.yaml
match: {tier: small}               ->     match: {tier: [small, small-copy]}
"""

from collections.abc import Iterator
from functools import partial
from itertools import count

from merge_core.base.edits import AxisChange, Create, Edit, Fix, Intent, Move
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.tailor.refactor import axis_values
from merge_core.dialects.tailor.refactor.axis_values import AxisValue, operands, unaliased_address
from merge_core.dialects.tailor.refactor.fragments import MATCH
from merge_core.editing import insertion, reshaping, snippets, strings
from merge_core.editing.edit_builder import EditBuilder, NodeAddress
from merge_core.model.analysis import Analysis, Caret, Symbol
from merge_core.syntax.nodes import Node, at

KIND = "refactor.rewrite.copyValue"


def offers(image: Analysis, caret: Caret) -> Iterator[Fix]:
    value = axis_values.value_at(image, caret)
    if value is None or image.fixed_name(Symbol("value", value.name, image.root, value.axis)):
        return
    taken = set(dict(image.space.axes)[value.axis])
    names = (f"{value.name}-copy{number}" if number > 1 else f"{value.name}-copy" for number in count(1))
    name = next(name for name in names if name not in taken)
    title = f"Copy the value {quoted(value.name)} to {quoted(name)}, with its fragments"
    intent = Intent(image=image.root.path, axis_change=AxisChange(value.axis, name, copy_of=value.name))
    yield Fix(title, partial(_edits, image, caret.db, value, name), intent, KIND, is_costly=True)


def _edits(image: Analysis, db: Database, value: AxisValue, name: str) -> list[Edit]:
    builder = EditBuilder()
    _add_after(builder, unaliased_address(value.node), name)
    for selector in axis_values.selectors(image):
        _widen(builder, selector, value, name)

    others: list[Edit] = []
    for layer in image.layers[1:]:
        match = at(layer.node, MATCH)
        values = layer.condition.get(value.axis, ())
        if values == (value.name,):
            copy = EditBuilder()
            _widen(copy, match, value, name)
            path = axis_values.sibling_path(db, layer, {**layer.condition, value.axis: (name,)})
            others.append(Create(path, copy.document(NodeAddress(layer.node.document)).text))
            continue
        _widen(builder, match, value, name)
        if value.name in values:
            position = values.index(value.name) + 1
            path = axis_values.sibling_path(db, layer, {value.axis: (*values[:position], name, *values[position:])})
            others.append(Move(axis_values.fragment_path(db, layer), path))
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
