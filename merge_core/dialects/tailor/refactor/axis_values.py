"""Finds an axis value and the places that name it, for the refactorings that remove or copy one."""

import os
from typing import NamedTuple

from merge_core.base.edits import Refusal
from merge_core.db.database import Database
from merge_core.dialects.tailor.layers.order import fragment_label
from merge_core.editing.edit_builder import NodeAddress, address_of_value
from merge_core.model.analysis import Analysis, Caret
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
