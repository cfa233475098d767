"""Finds the layers that repeat a statement, and the widest layer that could replace them."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from merge_core.base.cells import CellSpace, lowest, union, without
from merge_core.base.edits import Refusal
from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.dialects.tailor.refactor.fragments import TargetFragment, fragment_of, fragment_with, inline_fragment
from merge_core.dialects.tailor.refactor.move_planning import MoveChecker, MoveStep, plan_steps
from merge_core.dialects.tailor.refactor.statements import Statement, StatementIndex
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Condition, Layer, Write


class Hoist(NamedTuple):
    copies: list[Statement]  # in merge order; one of them may be in the target already
    leaving: list[Statement]  # the copies outside the target
    target: TargetFragment
    steps: list[MoveStep]


def value_identity(write: Write) -> Hashable:
    """Return a key that is equal for writes of the same value. A scalar is the same with and without `$set`."""
    return write.value.identity if write.kind == "scalar" else write.node.identity


class RepeatFinder:
    def __init__(self, statements: StatementIndex) -> None:
        self.statements = statements
        # Without these caches, each copy of a statement that cannot move would repeat the same search.
        self._plans: dict[tuple[str, tuple[Statement, ...]], Hoist | None] = {}
        self._free_values: dict[int, list[Condition]] = {}

    def hoist_of(self, subject: Statement) -> Hoist | None:
        """Plan to move a statement up. An item takes along the neighbours that all of its copies share."""
        write = subject.write
        others = self.statements.writes(write.slot).values()
        if not subject.items:
            identity = value_identity(write)
            return self._hoist(subject, [Statement(other) for other in others if value_identity(other) == identity])
        prepends = subject.items[0].verb == "prepend"
        length = self._items_from_inherited(write, prepends).index(subject.items[0]) + 1
        run = self.run(write, prepends, length)
        copies = [self.run(other, prepends, length) for other in others]
        return self._hoist(run, [copy for copy in copies if _identities(copy) == _identities(run)])

    def _items_from_inherited(self, write: Write, prepends: bool) -> list[Write]:
        """Return the prepended or appended items, nearest to the inherited ones first. Only those can move up."""
        items = [item for item in self.statements.items(write) if (item.verb == "prepend") == prepends]
        return items[::-1] if prepends else items

    def run(self, write: Write, prepends: bool, length: int) -> Statement:
        items = self._items_from_inherited(write, prepends)[:length]
        return Statement(write, tuple(items[::-1] if prepends else items))

    def _hoist(self, subject: Statement, copies: Sequence[Statement]) -> Hoist | None:
        """Return the plan for the widest target that can take the subject. The copies include the subject."""
        if len(copies) < 2:
            return None
        copies = [copy for copy in copies if _is_for_some_cells(copy.layer) and self.statements.can_move(copy)]
        if len(copies) < 2 or subject not in copies:
            return None
        adds_items = bool(subject.items) or self._adds_items(subject.write)
        for target in self._widest_first(subject.layer, [copy.layer for copy in copies]):
            served = [copy for copy in copies if _covers(target, copy.layer)]
            if adds_items:
                served = _disjoint(subject, served)
            if subject not in served or len(served) < 2 or union(copy.layer.cells for copy in served) != target.cells:
                continue
            if subject.items and (found := self._cached_plan(self._extend_runs(served), target)):
                return found
            if found := self._cached_plan(served, target):
                return found
        return None

    def _widest_first(self, subject: Layer, layers: list[Layer]) -> Iterator[TargetFragment]:
        """Yield the existing and possible layers that cover the subject's cells and stay within those of the layers."""
        image = self.statements.image
        space = image.space
        reach = union(layer.cells for layer in layers)
        if reach == space.selected:
            yield fragment_of(image.layers[0])  # this usually fits, which saves the search below
        outside = without(space.selected, reach)
        if outside not in self._free_values:
            self._free_values[outside] = list(_values_of_one_axis(space, outside))
        conditions = [*self._free_values[outside], *_one_value_of_some_axes(space, subject.cells, outside)]
        found = [*_fragments_within(image, subject, reach), *_new_fragments(image, subject, layers, conditions)]
        yield from sorted(found, key=lambda target: (-target.cells.bit_count(), target.layer is None, target.rank))

    def _extend_runs(self, copies: list[Statement]) -> list[Statement]:
        prepends = copies[0].items[0].verb == "prepend"
        length = 0
        for items in zip(*(self._items_from_inherited(copy.write, prepends) for copy in copies), strict=False):
            if len({item.node.identity for item in items}) > 1:
                break
            length += 1
        longer = [self.run(copy.write, prepends, length) for copy in copies]
        return longer if all(self.statements.can_move(copy) for copy in longer) else copies

    def _cached_plan(self, copies: list[Statement], target: TargetFragment) -> Hoist | None:
        key = (target.label, tuple(copies))
        if key not in self._plans:
            self._plans[key] = self._plan(copies, target)
        return self._plans[key]

    def _plan(self, copies: list[Statement], target: TargetFragment) -> Hoist | None:
        if self.statements.holds_secret(copies[0]):
            return None
        leaving = [copy for copy in copies if copy.layer is not target.layer]
        lead = next((copy for copy in leaving if copy.write.verb == "set"), leaving[0])
        try:
            steps = plan_steps(MoveChecker(self.statements, [copy.layer for copy in copies], target), lead)
        except Refusal:
            return None
        return Hoist(copies, leaving, target, steps)

    def _adds_items(self, write: Write) -> bool:
        if write.verb != "write":
            return False
        return bool(self.statements.items(write)) or any(map(self._adds_items, self.statements.entries(write)))


def _is_for_some_cells(layer: Layer) -> bool:
    """Return whether a layer has cells and is not a feature's fragment, whose values must stay tied to the feature."""
    return bool(layer.cells) and FEATURE not in layer.condition


def _identities(statement: Statement) -> list[Hashable]:
    return [item.node.identity for item in statement.items]


def _disjoint(subject: Statement, copies: list[Statement]) -> list[Statement]:
    """Return copies that share no cell with each other. Where two layers overlap, a list must keep both items."""
    kept = []
    cells = subject.layer.cells
    for copy in copies:
        if copy == subject or not copy.layer.cells & cells:
            kept.append(copy)
            cells |= copy.layer.cells
    return kept


def _covers(target: TargetFragment, layer: Layer) -> bool:
    return target.rank <= layer.rank and not without(layer.cells, target.cells)


def _fragments_within(image: Analysis, subject: Layer, reach: int) -> Iterator[TargetFragment]:
    for layer in image.layers[1:]:
        holds_subject = layer.rank <= subject.rank and not without(subject.cells, layer.cells)
        if holds_subject and _is_for_some_cells(layer) and not without(layer.cells, reach):
            yield fragment_of(layer)


def _new_fragments(
    image: Analysis, subject: Layer, layers: list[Layer], conditions: list[Condition]
) -> Iterator[TargetFragment]:
    for condition in conditions:
        target = fragment_with(image, condition) if subject.condition else inline_fragment(image, condition, layers)
        # A value for every cell belongs in image.yaml, or else stays where it is.
        if target is not None and target.layer is None and target.cells != image.space.selected:
            yield target


def _values_of_one_axis(space: CellSpace, outside: int) -> Iterator[Condition]:
    """Yield, for each axis, the condition with all the values that no outside cell has."""
    for axis, _ in space.axes:
        taken = set(space.values_in(axis, outside))
        free = [value for value in space.values_in(axis, space.selected) if value not in taken]
        if free:
            yield {axis: tuple(free)}


def _one_value_of_some_axes(space: CellSpace, cells: int, outside: int) -> Iterator[Condition]:
    """Yield wide conditions that hold in the given cells and in no outside cell."""
    coordinates = space.coordinates(lowest(cells))
    masks = {axis: space.where(axis, value) for axis, value in coordinates.items()}
    fixed = [axis for axis, mask in masks.items() if not without(cells, mask)]
    for first in fixed:
        # Drop as many axes as possible, starting with each one in turn.
        needed = fixed
        for axis in (first, *reversed(fixed)):
            outside_cells = outside
            for other in needed:
                if other != axis:
                    outside_cells &= masks[other]
            if not outside_cells:
                needed = [other for other in needed if other != axis]
        if needed:
            yield {axis: (coordinates[axis],) for axis in needed}
