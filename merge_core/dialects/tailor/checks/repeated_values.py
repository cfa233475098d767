"""The hint for what several layers repeat. It is given just where "Move up" is offered."""

from collections.abc import Hashable, Iterable

from merge_core.base.codes import Code
from merge_core.base.findings import MAX_RELATED, Related
from merge_core.base.text import Span
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND
from merge_core.dialects.tailor.refactor.move_planning import is_plain
from merge_core.dialects.tailor.refactor.repeats import Hoist, RepeatFinder, value_identity
from merge_core.dialects.tailor.refactor.statements import Statement, StatementIndex
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import entries_of, items_of

# This runs on every keystroke. Once the first repeats are fixed, the next ones get their turn.
_MAX_TRIES = 100


def report_repeated_values(image: Analysis) -> None:
    if len(image.layers) > 1 and not image.findings.has_errors:
        search = _RepeatSearch(image)
        for slot in image.tree.keyed():
            search.visit(slot, set())


class _RepeatSearch:
    def __init__(self, image: Analysis) -> None:
        self.image = image
        self.statements = StatementIndex(image)
        self.repeats = RepeatFinder(self.statements)
        self.tries = 0

    def visit(self, slot: Slot, reported: set[Layer]) -> None:
        """Report the repeats at and below a slot, except in the layers whose text around it is reported already."""
        writes = [write for write in slot.writes if write.layer not in reported] if reported else slot.writes
        if len(writes) < 2 or self.tries >= _MAX_TRIES:
            return
        groups = _equal_keys(writes) if reported else slot.derive(_all_equal_keys)
        if groups:
            reported = reported | self._report(groups)
        if slot.items:
            for prepends, copies in slot.derive(_equal_items):
                unreported = [write for write in copies if write.layer not in reported]
                if len(unreported) > 1:
                    self._report([[self.repeats.run(write, prepends, 1) for write in unreported]])
        for child in slot.keyed():
            if len(child.writes) > 1:
                self.visit(child, reported)

    def _report(self, groups: Iterable[list[Statement]]) -> set[Layer]:
        reported: set[Layer] = set()
        for copies in groups:
            if self.statements.around(copies[0].write) is None:
                continue
            served: set[Layer] = set()
            for copy in copies:
                if copy.layer in served or self.tries >= _MAX_TRIES:
                    continue
                self.tries += 1
                hoist = self.repeats.hoist_of(copy)
                if hoist is not None and hoist.target.layer is not copy.layer:
                    served.update(other.layer for other in hoist.copies)
                    self._add(hoist, copy.layer)
            reported |= served
        return reported

    def _add(self, hoist: Hoist, layer: Layer) -> None:
        first = next(copy for copy in hoist.copies if copy.layer is layer)
        others = [copy for copy in hoist.copies if copy is not first]
        places = self.statements.places(others)
        if len(hoist.leaving) == len(hoist.copies):
            advice = f"Move it up to say it once, in {hoist.target.label}."
        elif all(copy.write.verb == "set" for copy in hoist.leaving):
            return  # that is a `$set` which changes nothing, and has a hint of its own
        else:
            advice = "Move it up to say it only there."
        cause = f"{self.statements.name(first)} {'are' if len(first.items) > 1 else 'is'} the same in {places}"
        related = [Related(self._span(copy), "the same here") for copy in others[:MAX_RELATED]]
        self.image.findings.add(Code.REPEATED_VALUE, self._span(first), cause, advice, related=related)

    def _span(self, statement: Statement) -> Span:
        if statement.items:
            return self.statements.written(statement.items[0]).span.first_line()
        return statement.write.span


def _equal_items(slot: Slot) -> list[tuple[bool, list[Write]]]:
    """Return the writes that add an equal item, each group with whether they prepend it.

    Only the items next to the inherited ones can move up: the first appended, and the last prepended.
    """
    groups: dict[tuple[bool, Hashable], list[Write]] = {}
    for write in slot.writes:
        if not is_plain(write, "list"):
            continue
        lists = {key.label: body for key, body in entries_of(write.node)} or {APPEND: write.node}
        if appended := items_of(lists.get(APPEND)):
            groups.setdefault((False, appended[0].identity), []).append(write)
        if prepended := items_of(lists.get(PREPEND)):
            groups.setdefault((True, prepended[-1].identity), []).append(write)
    return [(prepends, copies) for (prepends, _), copies in groups.items() if len(copies) > 1]


def _all_equal_keys(slot: Slot) -> list[list[Statement]]:
    return _equal_keys(slot.writes)


def _equal_keys(writes: list[Write]) -> list[list[Statement]]:
    """Values are compared only if their sizes agree. A map of one key leaves the hint to that key."""
    by_size: dict[int, list[Write]] = {}
    for write in writes:
        node = write.node
        if write.kind == "scalar":
            by_size.setdefault(1, []).append(write)
        elif write.kind != "map" or write.verb != "write" or node.via or len(entries_of(node)) != 1:
            by_size.setdefault(node.size, []).append(write)
    groups: dict[Hashable, list[Write]] = {}
    for alike in by_size.values():
        if len(alike) > 1:
            for write in alike:
                groups.setdefault(value_identity(write), []).append(write)
    return [[Statement(write) for write in copies] for copies in groups.values() if len(copies) > 1]
