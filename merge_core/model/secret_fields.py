"""Finds the credentials in a merged tree by its shape, and in the params that feed them."""

from collections.abc import Iterator
from functools import cache

from merge_core.base.words import nearest
from merge_core.model.analysis import Analysis
from merge_core.model.secrecy import Secrecy, values_in
from merge_core.model.shapes import ANY, Field, Shape
from merge_core.model.tree import Slot
from merge_core.model.variables import Variables, names_in
from merge_core.secrets.names import could_be_credential, names_credential
from merge_core.syntax.nodes import Node, Scalar, entries_of, items_of

_ARGUMENTS = "arguments"  # a list under this name is a command line
_UNKNOWN = Shape("any")  # under a key that the shape does not have
_PASSWORD = Shape("record", fields={"type": Field(ANY, ""), "value": Field(Shape("any", secret=True), "")})


def find_secrets(analysis: Analysis, show_secrets: bool) -> Secrecy:
    secrecy = Secrecy(show_secrets)
    for slot, shape in _slots_to_search(analysis.tree, analysis.shape):
        for write in slot.writes:
            _mark(secrecy, write.value, shape, slot.name)
    for removal in analysis.item_removals:
        if removal.value.kind == "map":
            _mark_below(secrecy, removal.value, analysis.shape_at(removal.slot).under(None), None)
    _mark_params(secrecy, analysis.variables)
    return secrecy


@cache
def _may_hold_secret(shape: Shape) -> bool:
    """Most of a tree is left alone, which keeps this step out of an edit's time."""
    if shape.secret or shape is _UNKNOWN or shape.kind == "map" or _ARGUMENTS in shape.fields:
        return True
    inner = [*shape.options, *(known.shape for known in shape.fields.values())]
    return any(map(_may_hold_secret, inner)) or (shape.item is not None and _may_hold_secret(shape.item))


def _is_secret_record(shape: Shape) -> bool:
    return any(known.shape.secret for known in shape.fields.values())


def _shape_under(shape: Shape, name: str | None) -> Shape:
    """A misspelt or misplaced key does not make its value public."""
    if name == "password" and name not in shape.fields and shape.kind != "map":
        return _PASSWORD
    if shape is _UNKNOWN:
        return _UNKNOWN
    if name is None or not shape.fields or name in shape.fields:
        return shape.under(name)
    if _is_secret_record(shape):
        return Shape("any", secret=True)
    meant = nearest(name, [key for key, known in shape.fields.items() if _may_hold_secret(known.shape)])
    return shape.under(meant) if meant else _UNKNOWN


def _slots_to_search(slot: Slot, shape: Shape) -> Iterator[tuple[Slot, Shape]]:
    yield slot, shape
    for below in slot.below():
        inner = _shape_under(shape, below.name)
        if inner.secret or below.name == _ARGUMENTS or _may_hold_secret(inner):
            yield from _slots_to_search(below, inner)


def _mark(secrecy: Secrecy, node: Node, shape: Shape, name: str | None) -> None:
    # A scalar in the place of a password's record is most likely the password itself.
    if shape.secret or (isinstance(node, Scalar) and _is_secret_record(shape)):
        for scalar in values_in(node):
            if scalar.text != "$unset":
                secrecy.hide(scalar)
    elif name == _ARGUMENTS:
        secrecy.hide_arguments(items_of(node))
        secrecy.hide_random_words(node)
    elif shape.kind == "map":
        for key, value in entries_of(node):
            if names_credential(key.label):
                secrecy.hide_likely(value)
            secrecy.hide_random_words(value)


def _mark_below(secrecy: Secrecy, node: Node, shape: Shape, name: str | None) -> None:
    """For a value that has no slots, because it only names an item to remove."""
    _mark(secrecy, node, shape, name)
    for key, value in entries_of(node):
        _mark_below(secrecy, value, _shape_under(shape, key.label), key.label)
    for item in items_of(node):
        _mark_below(secrecy, item, shape.under(None), None)


def _mark_params(secrecy: Secrecy, variables: Variables) -> None:
    """A param that goes into a credential is one too, and so are the params that go into it."""
    pending = [name for scalar in secrecy.marked for name in names_in(scalar.text)]
    for name, bindings in variables.params.items():
        if names_credential(name) and any(could_be_credential(binding.text) for binding in bindings):
            pending.append(name)
    seen = set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        for binding in variables.params.get(name, ()):
            # A write that lost a conflict has no binding, and its value is as secret as the winner's.
            for write in binding.write.slot.writes:
                secrecy.hide(write.value)
                secrecy.params += values_in(write.value)
            pending += names_in(binding.text)
