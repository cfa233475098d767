"""The plain values of one write, each with its cells, as they may be shown."""

from collections.abc import Hashable
from typing import NamedTuple

from merge_core.base.cells import lowest
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, literal, written
from merge_core.model.template_texts import few_texts
from merge_core.model.tree import Write


class Shown(NamedTuple):
    value: Value
    cells: int
    identity: Hashable  # equal for equal values. It tells credentials apart, so it must not be shown.
    example: Value | None = None  # where `value` is a template that stands for too many to list


def scalar_values(analysis: Analysis, write: Write, cells: int, most: int) -> list[Shown]:
    """The write must survive in all of the cells."""
    as_written = written(analysis, write)
    if write.template is None:
        return [Shown(as_written, cells, identity_of(literal(write, write.value)))]
    texts = few_texts(analysis.variables, write.template, cells, most)
    if texts is None:
        example = value_in(analysis, write, lowest(cells))
        return [Shown(as_written, cells, ("template", write.template), example)]
    return [
        Shown(value_in(analysis, write, lowest(own)), own, identity_of(Value(write, text)))
        for text, own in texts.items()
    ]


def value_in(analysis: Analysis, write: Write, cell: int) -> Value:
    """The merged value of the write's slot, in a cell that has one."""
    value = Projection(analysis, cell).value(write.slot)
    assert value is not None
    return value


def identity_of(value: Value) -> Hashable:
    """Equal for values that differ at most in the order of their keys."""
    if value.items is not None:
        return value.tag, tuple(map(identity_of, value.items))
    if value.entries is not None:
        return value.tag, frozenset((key.identity, identity_of(inner)) for key, inner in value.entries)
    return emit.inline(value)
