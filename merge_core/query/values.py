"""The values of a key or a variable, each with its cells and its origins.

Values are found as they are written first, and then their templates are expanded. Each step reads one cell and learns
which other cells would have read the same, so the work depends on the number of values and not on that of cells.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from merge_core.base.cells import lowest, union, without
from merge_core.base.words import HIDDEN
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, Value, literal, written
from merge_core.model.tree import Slot, Write
from merge_core.query.items import SlotPart
from merge_core.query.provenance import EffectiveWrite, effective_writes

T = TypeVar("T")
_Reader = Callable[[Projection], Value | None]

# Cells that come by one value in different ways are found one way at a time, so more are read than are listed.
_READS_PER_VALUE = 16
# A map or list may be large, so no more of its forms than this are read.
_MAX_COLLECTIONS = 16


class Focus(NamedTuple):
    """The cells that the reader cares for most."""

    chosen: int = 0  # the mask of the chosen cell, if there is one
    own: int = 0  # the cells of the text in hand

    def narrowed(self, cells: int) -> int:
        return cells & self.chosen or cells & self.own or cells

    def first_cell(self, cells: int) -> int:
        return lowest(self.narrowed(cells))

    def ranked(self, things: Iterable[T], cells_of: Callable[[T], int]) -> list[T]:
        """Put first what holds in the chosen cell, then in just the cells in hand, and then in some of them."""

        def rank(thing: T) -> tuple[bool, bool, bool]:
            cells = cells_of(thing)
            own = cells & self.own
            return (not cells & self.chosen, not own, own != cells and own != self.own)

        listed = list(things)
        return sorted(listed, key=rank) if len(listed) > 1 else listed


NO_FOCUS = Focus()


@dataclass(eq=False)
class ValueGroup:
    """One value, with credentials masked, and the cells that have it."""

    value: Value
    cells: int
    identity: Hashable  # equal for equal values. It tells credentials apart, so it must not be shown.
    origins: list[EffectiveWrite] = field(default_factory=list)
    example: Value | None = None  # one cell's value, where `value` stands for too many to list

    @property
    def writes(self) -> list[Write]:
        return sorted({write for write, _ in self.origins}, key=lambda write: write.order)


def values_by_cell(
    analysis: Analysis, parts: Sequence[SlotPart], limit: int, focus: Focus = NO_FOCUS, *, expand: bool = True
) -> list[ValueGroup]:
    """Group all the cells of the parts by their values, with those in focus first.

    A template with more than `limit` values, or with more than one if `expand` is off, is one group with an example.
    """
    sources: list[tuple[ValueGroup, _Reader | None]] = []
    for slot, cells in parts:
        if collections := cells & (slot.maps | slot.lists):
            sources += _collections(analysis, slot, collections, min(limit, _MAX_COLLECTIONS), focus)
    for write, cells in effective_writes(parts):
        if write.kind == "scalar":
            read = partial(Projection.scalar, write=write) if write.template is not None else None
            sources.append((_as_written(analysis, write, cells), read))
    return _expand_all(analysis, sources, limit if expand else 0, focus)


def param_values(analysis: Analysis, name: str, limit: int, focus: Focus) -> list[ValueGroup]:
    """Group the cells that define a param by its value, in the way of `values_by_cell`."""
    bindings = [binding for binding in analysis.variables.params.get(name, ()) if binding.cells]
    sources = [(_as_written(analysis, one.write, one.cells), _variable(one.write, name)) for one in bindings]
    return _expand_all(analysis, sources, limit, focus)


def first_variable_values(analysis: Analysis, use: Write, name: str, cells: int, limit: int) -> list[ValueGroup]:
    """Return the first few values that a variable takes in the cells. They need not cover all of the cells."""
    return _read_values(analysis, _variable(use, name), cells, limit, NO_FOCUS)


def first_values(analysis: Analysis, parts: Sequence[SlotPart], limit: int) -> list[ValueGroup]:
    """Return the first few values of the parts with all templates expanded. They need not cover all of the cells."""

    def read(projection: Projection) -> Value | None:
        return projection.value(next(slot for slot, cells in parts if projection.has(cells)))

    groups = _read_values(analysis, read, union(cells for _, cells in parts), limit, NO_FOCUS)
    for group in groups:
        group.origins = effective_writes(SlotPart(slot, cells & group.cells) for slot, cells in parts)
    return groups


def value_in(analysis: Analysis, parts: Iterable[SlotPart], cell: int) -> Value:
    """Return the merged value in one cell, which one of the parts must have."""
    value = Projection(analysis, cell).value(next(slot for slot, cells in parts if cells >> cell & 1))
    assert value is not None
    return value


def value_around(analysis: Analysis, parts: Iterable[SlotPart], cell: int) -> tuple[Value, int]:
    """Return the merged value in one cell, with all the cells that come by it in the same way."""
    slot, cells = next(part for part in parts if part.cells >> cell & 1)
    projection = Projection(analysis, cell)
    value = projection.value(slot)
    assert value is not None
    if projection.has_masked_template:  # The params behind the stars may tell cells apart.
        projection = Projection(analysis, cell, masked=False)
        projection.value(slot)
    return value, projection.alike(cells)


def identity_of(value: Value) -> Hashable:
    """Return something that is equal for values that differ at most in the order of their keys."""
    if value.items is not None:
        return value.tag, tuple(map(identity_of, value.items))
    if value.entries is not None:
        return value.tag, frozenset((key.identity, identity_of(inner)) for key, inner in value.entries)
    return (value.tag, value.scalar) if isinstance(value.scalar, str) else emit.inline(value)


def _variable(write: Write, name: str) -> _Reader:
    return lambda projection: Value(write, projection.expand(f"${{{name}}}"))


def _cells_of(groups: Iterable[ValueGroup]) -> int:
    return union(group.cells for group in groups)


def _as_written(analysis: Analysis, write: Write, cells: int) -> ValueGroup:
    value = written(analysis, write)
    identity = identity_of(value)
    if HIDDEN in str(identity):
        identity = identity, identity_of(literal(write, write.value))
    return ValueGroup(value, cells, identity, [EffectiveWrite(write, cells)])


def _collections(
    analysis: Analysis, slot: Slot, cells: int, limit: int, focus: Focus
) -> Iterator[tuple[ValueGroup, _Reader | None]]:
    """Yield the maps and lists that a slot holds, before their templates are expanded."""
    read = partial(Projection.value, slot=slot)
    groups = _read_values(analysis, read, cells, limit, focus, interpolate=False)
    if rest := without(cells, _cells_of(groups)):
        unlisted = _read(analysis, read, rest, focus)
        groups.append(ValueGroup(unlisted.value, rest, slot, example=unlisted.value))
    has_template = any(write.template is not None for inner in slot.walk() for write in inner.writes)
    for group in groups:
        group.origins = effective_writes([SlotPart(slot, group.cells)])
        yield group, read if has_template and not group.example else None


def _expand_all(
    analysis: Analysis, sources: Sequence[tuple[ValueGroup, _Reader | None]], limit: int, focus: Focus
) -> list[ValueGroup]:
    """Expand each value that comes with a reader for its templates, and join the equal results."""
    groups: dict[Hashable, ValueGroup] = {}
    for source, read in focus.ranked(sources, lambda pair: pair[0].cells):
        expanded = _read_values(analysis, read, source.cells, limit, focus) if read else [source]
        if read and _cells_of(expanded) != source.cells:
            expanded = [replace(source, identity=("template", source.identity), example=expanded[0].value)]
        for group in expanded:
            group.origins = [EffectiveWrite(w, own & group.cells) for w, own in source.origins if own & group.cells]
            _join(groups, group)
        # Once the values cannot be listed in full, expanding further templates would only take time.
        if expanded[0].example or len(groups) > limit:
            limit = 0
    return focus.ranked(groups.values(), lambda group: group.cells)


def _read_values(
    analysis: Analysis, read: _Reader, cells: int, limit: int, focus: Focus, *, interpolate: bool = True
) -> list[ValueGroup]:
    """Read cells until none is left or there are more than `limit` values. The first one is always read."""
    groups: dict[Hashable, ValueGroup] = {}
    for _ in range(limit * _READS_PER_VALUE or 1):
        group = _read(analysis, read, cells, focus, interpolate=interpolate)
        if groups and len(groups) >= limit and group.identity not in groups:
            break
        cells = without(cells, group.cells)
        _join(groups, group)
        if not cells:
            break
    return list(groups.values())


def _read(analysis: Analysis, read: _Reader, cells: int, focus: Focus, *, interpolate: bool = True) -> ValueGroup:
    """Return the value of the first cell, with all the cells that come by it in the same way."""
    projection = Projection(analysis, focus.first_cell(cells), interpolate=interpolate)
    value = read(projection)
    assert value is not None
    identity = identity_of(value)
    if HIDDEN in str(identity):  # two credentials look the same, and are not
        projection = Projection(analysis, projection.cell, masked=False, interpolate=interpolate)
        identity = identity, identity_of(read(projection) or value)
    return ValueGroup(value, projection.alike(cells), identity)


def _join(groups: dict[Hashable, ValueGroup], group: ValueGroup) -> None:
    known = groups.setdefault(group.identity, group)
    if known is not group:
        known.cells |= group.cells
        known.origins += group.origins
