"""Plans how to merge a statement into another layer, and refuses if that would change any result.

It uses only masks and ranks, so it is fast enough to decide what to offer. Verification makes the final check.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.base.edits import Refusal
from merge_core.dialects.tailor.format.directives import REMOVE
from merge_core.dialects.tailor.layers.order import DEFINITION_RANK
from merge_core.dialects.tailor.refactor.fragments import TargetFragment
from merge_core.dialects.tailor.refactor.statements import OVERRIDING, Statement, StatementIndex
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Node, at, items_of

_FIELDS_WITH_DIRECTIVES = ("config", "base", "outputs")


class ListPosition(NamedTuple):
    """The position of new items in a layer's list."""

    prepends: bool  # they go before the inherited items, instead of after them
    first: bool  # they go before the layer's other items on that side


def removals(write: Write) -> list[Node]:
    return items_of(at(write.node, REMOVE))


def is_plain(write: Write, kind: str) -> bool:
    return write.verb == "write" and write.kind == kind


class MoveChecker:
    """Checks a move from layers with equal values to a target. Only the cells that they share with it count."""

    def __init__(self, statements: StatementIndex, sources: Sequence[Layer], target: TargetFragment) -> None:
        self.statements = statements
        self.target = target
        self.sources = dict.fromkeys(sources)
        self.is_upward = any(target.rank < source.rank for source in sources)
        self._shared_cells = union(source.cells for source in sources) & target.cells
        ranks = [target.rank, *(source.rank for source in sources)]
        self._earliest, self._latest = min(ranks), max(ranks)
        self._overlaps: dict[Layer, list[Layer]] = {}  # for each other layer, the sources that it shares a cell with

    def _overlapping(self, writes: Iterable[Write]) -> Iterator[tuple[Write, Layer]]:
        """Pair each write of another layer with each source that shares a cell with it. Later layers are unaffected."""
        for write in writes:
            layer = write.layer
            if layer.rank > self._latest:
                break
            if layer in self.sources or layer is self.target.layer or write.verb == "default":
                continue
            if layer not in self._overlaps:
                shared = layer.cells & self._shared_cells
                self._overlaps[layer] = [source for source in self.sources if source.cells & shared]
            for source in self._overlaps[layer]:
                yield write, source

    def _crossed(self, writes: Iterable[Write]) -> Iterator[Write]:
        """Yield the writes whose order relative to the statement is reversed by the move."""
        for write, source in self._overlapping(write for write in writes if write.layer.rank >= self._earliest):
            if (write.layer.rank < source.rank) != (write.layer.rank < self.target.rank):
                yield write

    def reaches(self, slot: Slot) -> bool:
        """Return whether all maps above the slot are merged key by key in the layers that the move involves."""
        for step in slot.lineage()[:-1]:
            unusual = [write for write in step.writes if not is_plain(write, "map")]
            if not unusual:
                continue
            if any(self._crossed(unusual)):
                return False
            if self.is_upward and any(write.verb in OVERRIDING for write in self._source_writes(step)):
                return False
        return True

    def _source_writes(self, slot: Slot) -> list[Write]:
        writes = self.statements.writes(slot)
        return [writes[source] for source in self.sources if source is not self.target.layer]

    def can_move_write(self, write: Write) -> bool:
        """Return whether the write can move, without regard to its entries and items."""
        crossed = self._crossed(write.slot.writes)
        if write.verb in OVERRIDING or removals(write):
            return not any(crossed)
        if write.kind == "scalar":
            return all(other.verb == "write" and other.value.identity == write.value.identity for other in crossed)
        return all(is_plain(other, write.kind or "") for other in crossed)

    def can_move_unchanged(self, write: Write) -> bool:
        """Return whether the write can move with all of its content, if the target has no value there yet."""
        if not self.can_move_write(write):
            return False
        if write.verb in OVERRIDING:
            return True
        if write.kind == "map":
            return all(self.can_move_unchanged(entry) for entry in self.statements.entries(write))
        return all(
            self._keeps_order(write, run, ListPosition(run[0].verb == "prepend", True), ())
            and not self._is_removed(run, self._crossed(write.slot.writes))
            for run in split_by_side(self.statements.items(write))
        )

    def position_for(
        self, write: Write, run: Sequence[Write], staying: Sequence[Write], may_prepend: bool
    ) -> ListPosition | None:
        """Return where some of the write's items must go to keep every list's order, or None if no position does."""
        crossed = [*self._crossed(write.slot.writes), *(self._source_writes(write.slot) if self.is_upward else ())]
        if not all(is_plain(other, "list") for other in crossed) or self._is_removed(run, crossed):
            return None
        prepends = run[0].verb == "prepend"
        for end in (
            ListPosition(prepends, False),
            ListPosition(prepends, True),
            ListPosition(not prepends, False),
            ListPosition(not prepends, True),
        ):
            if (may_prepend or not end.prepends) and self._keeps_order(write, run, end, staying):
                return end
        return None

    def _is_removed(self, run: Sequence[Write], crossed: Iterable[Write]) -> bool:
        removed = {node.identity for other in crossed for node in removals(other)}
        return bool(removed) and any(item.node.identity in removed for item in run)

    def _keeps_order(self, write: Write, run: Sequence[Write], end: ListPosition, staying: Sequence[Write]) -> bool:
        """Return whether every other item stays on the same side of the moved items."""
        prepends = run[0].verb == "prepend"
        for other, source in self._overlapping(write.slot.writes):
            for other_prepends in self._sides(other):
                now = not prepends if other.layer.rank < source.rank else other_prepends
                then = not end.prepends if other.layer.rank < self.target.rank else other_prepends
                if now != then:
                    return False

        own = self.statements.write_in(self.target.layer, write.slot)
        for own_prepends in self._sides(own):
            now = not prepends if self.is_upward else own_prepends
            then = not end.first if own_prepends == end.prepends else own_prepends
            if now != then:
                return False

        for item in staying:
            item_prepends = item.verb == "prepend"
            now = item.order < run[0].order if item_prepends == prepends else item_prepends
            then = item_prepends if self.is_upward else not end.prepends
            if now != then:
                return False
        return True

    def _sides(self, write: Write | None) -> set[bool]:
        """Return a set that contains True if the write prepends items, and False if it appends some."""
        items = self.statements.items(write) if write else []
        return {item.verb == "prepend" for item in (*items[:1], *items[-1:])}


def split_by_side(items: Sequence[Write]) -> list[list[Write]]:
    """Split items into the prepended and the appended ones, and omit an empty group."""
    prepended = [item for item in items if item.verb == "prepend"]
    return [run for run in (prepended, list(items[len(prepended) :])) if run]


class NewKey(NamedTuple):
    source: Write


class NewItems(NamedTuple):
    source: Write  # the write of the list's key
    items: Sequence[Write]
    end: ListPosition


class NewRemovals(NamedTuple):
    source: Write  # the write of the list's key, which has a `$remove`


class NewValue(NamedTuple):
    """A step in which the source replaces the target's value, because it overrides that value in all of its cells."""

    source: Write
    own: Write
    needs_directive: bool  # an earlier layer has a value too


MoveStep = NewKey | NewItems | NewRemovals | NewValue


def plan_steps(checker: MoveChecker, statement: Statement) -> list[MoveStep]:
    """Return the steps that add the statement to the target. Raise Refusal if its meaning would change there."""
    write = statement.write
    above = checker.statements.along(write.slot, checker.target.layer)[: len(write.slot.lineage()) - 1]
    if not checker.is_upward and any(own.verb in OVERRIDING for own in above):
        return []
    _require(checker.reaches(write.slot) and all(own.kind == "map" for own in above))
    steps = _for_items(checker, write, statement.items) if statement.items else _for_key(checker, write)
    _require(all(_is_writable(checker, step) for step in steps))
    return steps


def _require(condition: bool) -> None:
    if not condition:
        raise Refusal("That would change the merged result.")


def _for_key(checker: MoveChecker, write: Write) -> list[MoveStep]:
    own = checker.statements.write_in(checker.target.layer, write.slot)
    if own is None and checker.can_move_unchanged(write):
        return [NewKey(write)]
    if own is not None and own.verb in OVERRIDING and not checker.is_upward:
        return []
    _require(checker.can_move_write(write))

    if own is not None and own.kind == write.kind == "scalar" and own.value.identity == write.value.identity:
        _require(checker.is_upward or write.verb == "write")
        return []
    if own is not None and write.verb in ("set", "replace") and checker.is_upward:
        earlier = (other for other in write.slot.writes if other.layer.rank < own.layer.rank or other.verb == "default")
        return [NewValue(write, own, needs_directive=any(other.cells & own.cells for other in earlier))]

    # Any other value must be merged part by part, which is impossible for an include or an alias.
    _require(write.verb == "write" and write.kind != "scalar" and not write.node.via and not write.node.origin)
    _require(own is None or own.kind == write.kind)
    if write.kind == "map":
        return [step for entry in checker.statements.entries(write) for step in _for_key(checker, entry)]
    items = checker.statements.items(write)
    _require(all(checker.statements.written(item).document is write.node.document for item in items))
    if not removals(write):
        return _for_items(checker, write, items)
    # An earlier layer's `$remove` would not reach that layer's own items.
    _require(not checker.is_upward and not (own and own.node.via))
    _require(not any(node.via for node in removals(write)))
    return [NewRemovals(write), *_for_items(checker, write, items)]


def _for_items(checker: MoveChecker, write: Write, items: Sequence[Write]) -> list[MoveStep]:
    own = checker.statements.write_in(checker.target.layer, write.slot)
    if own is not None and own.verb in OVERRIDING and not checker.is_upward:
        return []
    _require(own is None or own.kind == "list")
    moving = set(items)
    staying = [item for item in checker.statements.items(write) if item not in moving]
    if own is not None and not checker.is_upward:
        unwanted = {node.identity for node in removals(own)}
        items = [item for item in items if item.node.identity not in unwanted]

    steps: list[MoveStep] = []
    for run in split_by_side(items):
        end = checker.position_for(write, run, staying, may_prepend=write.slot.section in _FIELDS_WITH_DIRECTIVES)
        if end is None:
            raise Refusal("That would change the order of a list.")
        steps.append(NewItems(write, run, end))
    return steps


def _is_writable(checker: MoveChecker, step: MoveStep) -> bool:
    """Return whether the step can be written into the target's text, and has the same meaning there."""
    statements, source = checker.statements, step.source
    if checker.target.rank == DEFINITION_RANK and source.slot.section != "config":
        # The other fields of image.yaml take no directives, and its `outputs` replace the workspace's.
        has_default = any(write.verb == "default" for write in source.slot.lineage()[0].writes)
        if has_default or (isinstance(step, NewKey) and source.node.special_syntax):
            return False
    if isinstance(step, NewValue):
        return statements.is_exclusive(step.own)
    holders = statements.along(source.slot, checker.target.layer)
    if not holders:
        return checker.target.layer is None or statements.is_in_folder(checker.target.layer.node.span)
    holder = holders[-1]
    if isinstance(step, NewItems) and holder.slot is source.slot and is_plain(holder, "list") and holder.node.via:
        # A file that holds a list has no key to put `$prepend` under.
        return statements.can_add_to(holder) and not step.end.prepends
    return statements.can_add_to(holder)
