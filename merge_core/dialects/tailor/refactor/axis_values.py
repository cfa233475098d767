"""What removing and copying a value of an axis have in common: finding it, and the places that name it."""

import os
from typing import NamedTuple

from merge_core.base.edits import Refusal
from merge_core.db.queries import Files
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
        """Where it stands in what a condition allows for its axis: a list, or a single value."""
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
    """The operator of a `match` with its conditions. It is "" for a plain map from axes to values."""
    for name in ("all", "any"):
        found = at(condition, name)
        if found is not None and found.kind == "list" and not scalars_of(found):
            return name, items_of(found)
    found = at(condition, "not")
    return ("not", [found]) if found is not None and found.kind == "map" else ("", [])


def unaliased_address(node: Node) -> NodeAddress:
    if node.origin:
        raise Refusal(f"The condition on line {node.span.line} is an alias. Write it out first.")
    return address_of_value(node)


def fragment_path(files: Files, layer: Layer) -> str:
    """The fragment as its folder lists it: if it is a link, the link."""
    return os.path.join(files.real(os.path.dirname(layer.path)), os.path.basename(layer.path))


def sibling_path(files: Files, layer: Layer, condition: Condition) -> str:
    """The path of the fragment with the same axes as the layer, and other values."""
    return os.path.join(files.real(os.path.dirname(layer.path)), fragment_label(condition).rpartition("/")[2])
