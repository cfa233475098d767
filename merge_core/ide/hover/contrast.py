"""A list or map across cells: what all of them share, said once, and what each group adds, lacks or changes."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, NamedTuple

from merge_core.base.cells import without
from merge_core.ide import explain
from merge_core.ide.explain import Focus, Outcome
from merge_core.ide.hover.members import Member, is_constant, members_of
from merge_core.model.paths import Item
from merge_core.query.keys import MergedKey

# Further down, a key is compared only up to these sizes. More would not fit, and would slow a hover near the top.
_MOST_INNER_WRITES = 9
_MOST_INNER_ITEMS = 400
_MOST_INNER_VALUES = 4
_MOST_CLASSES = 6
_MOST_COUNTED = 40


class Fact(NamedTuple):
    """Something that is so in some cells, about a key or item at any depth."""

    verb: Literal["has", "lacks", "is", "reorders"]
    parent: MergedKey
    member: Member
    cells: int
    outcome: Outcome | None = None  # what it `is`
    rivals: tuple[Outcome, ...] = ()  # what it is in other cells

    @property
    def place(self) -> MergedKey:
        return self.member.place

    @property
    def size(self) -> int:
        """How many keys or items it is about."""
        return len(self.member.run) or 1

    def places(self) -> Iterator[MergedKey]:
        return self.member.places(self.parent)


class Group(NamedTuple):
    cells: int
    facts: list[Fact]


@dataclass
class Contrast:
    shared: list[Fact]  # about what all cells have, the outermost first
    groups: list[Group]  # those in focus first
    untold: list[MergedKey]  # too large or too varied to be compared in full


def contrast(place: MergedKey, focus: Focus) -> Contrast:
    """The place must be a list in all of its cells, or a map in all."""
    walk = _Walk(place, focus)
    walk.collection(place, place.cells)
    groups = _by_cells(walk.differences, [])
    classes = _by_class(place.cells, groups, walk.differences)
    by_cells = _with_lacks(place.cells, groups)
    # Where whole lists replace each other, a row for each distinct list is shorter. Where axes add up, it is longer.
    best = classes if classes and len(classes) < len(by_cells) else by_cells
    shared = sorted(walk.shared, key=lambda fact: len(fact.place.at.steps))
    return Contrast(shared, focus.ranked(best, lambda group: group.cells), walk.untold)


class _Walk:
    def __init__(self, top: MergedKey, focus: Focus) -> None:
        self.top = top
        self.focus = focus
        self.core = top  # the innermost place that is all there is to the top. It is compared however large it is.
        self.shared: list[Fact] = []
        self.differences: list[Fact] = []
        self.untold: list[MergedKey] = []

    def collection(self, place: MergedKey, around: int) -> None:
        """What all the cells `around` have is no difference. They are those of the top, or of an item on the way."""
        members, reordered = members_of(place, self.focus.first_cell(place.cells))
        if reordered:
            self.differences.append(Fact("reorders", place, Member(place), reordered))
        if place is self.core and len(members) == 1:
            self.core = members[0].place
        for member in members:
            inner = member.place
            presence = Fact("has", place, member, inner.cells)
            if member.run or _is_own_name(inner) or (len(inner.parts) == 1 and is_constant(inner.parts[0].slot)):
                self._note(presence, around)
            elif member.has_path and inner.cells in (explain.holding(inner, "map"), explain.holding(inner, "list")):
                self._nested(presence, around)
            else:
                self._values(presence, around)

    def _note(self, presence: Fact, around: int) -> None:
        if presence.cells != around:
            self.differences.append(presence)
        elif around == self.top.cells:
            self.shared.append(presence)

    def _nested(self, presence: Fact, around: int) -> None:
        """An item is named, and then how it differs inside. Of a key that differs inside, only its parts are told."""
        place, step = presence.place, presence.place.at.steps[-1]
        is_announced = isinstance(step, Item) and (step.value is not None or place.cells != around)
        if is_announced:
            self._note(presence, around)
        shared, differences, untold = len(self.shared), len(self.differences), len(self.untold)
        if place is not self.core and _is_large_list(place):
            self.untold.append(place)
        else:
            self.collection(place, place.cells if is_announced else around)
        is_whole = all(fact.verb == "has" and fact.cells == place.cells for fact in self.differences[differences:])
        if is_announced:
            del self.shared[shared:]
        elif is_whole and untold == len(self.untold):
            del self.shared[shared:], self.differences[differences:]
            self._note(presence, around)

    def _values(self, presence: Fact, around: int) -> None:
        place = presence.place
        most = _MOST_INNER_VALUES if _count_writes(place) <= _MOST_INNER_WRITES else 1
        found, unlisted = explain.outcomes(place, most, self.focus)
        if unlisted or any(outcome.example for outcome in found):
            self.untold.append(place)
        found = [outcome for outcome in found if not outcome.example]
        if len(found) == 1 and found[0].cells == place.cells:
            self._note(presence, around)
            return
        for outcome in found:
            if presence.member.has_path:
                rivals = tuple(other for other in found if other is not outcome)
                self.differences.append(Fact("is", presence.parent, presence.member, outcome.cells, outcome, rivals))
            else:
                variant = Member(place.within(outcome.cells), has_path=False, has_twin=True)
                self.differences.append(Fact("has", presence.parent, variant, outcome.cells))


def _count_writes(place: MergedKey) -> int:
    return sum(len(slot.writes) for slot, _ in place.parts)


def _is_large_list(place: MergedKey) -> bool:
    items = sum(len(slot.items or ()) for slot, _ in place.parts)
    return items > _MOST_INNER_ITEMS or (items > 0 and _count_writes(place) > _MOST_INNER_WRITES)


def _is_own_name(place: MergedKey) -> bool:
    """Its name is its value, so it cannot differ."""
    step = place.at.steps[-1]
    return isinstance(step, Item) and step.value is not None and not step.field


def _by_cells(facts: list[Fact], groups: list[Group]) -> list[Group]:
    """Adds each fact to the group of its cells."""
    # Hashing a mask would read all of it, while a comparison stops at the first difference.
    cells_of = attrgetter("cells")
    ordered = sorted(groups, key=cells_of)
    by_identity: dict[int, Group] = {}  # the items of one layer share their mask
    for fact in facts:
        if id(fact.cells) not in by_identity:
            index = bisect_left(ordered, fact.cells, key=cells_of)
            if index == len(ordered) or ordered[index].cells != fact.cells:
                groups.append(Group(fact.cells, []))
                ordered.insert(index, groups[-1])
            by_identity[id(fact.cells)] = ordered[index]
        by_identity[id(fact.cells)].facts.append(fact)
    return groups


def _by_class(cells: int, groups: list[Group], facts: list[Fact]) -> list[Group]:
    """A group for each set of cells that agree on everything, or none if those are many."""
    classes = [cells]
    for group in groups:
        halves = (half for whole in classes for half in (whole & group.cells, without(whole, group.cells)))
        classes = [half for half in halves if half]
        if len(classes) > _MOST_CLASSES:
            return []
    found = [Group(own, [fact for fact in facts if fact.cells & own]) for own in classes]
    return [group for group in found if group.facts]


def _with_lacks(cells: int, groups: list[Group]) -> list[Group]:
    """What was taken away, or what most cells have, is told of the cells that lack it. This changes the groups."""
    # Counting the cells of very many groups takes long, and few of those are shown.
    half = cells.bit_count() / 2 if len(groups) <= _MOST_COUNTED else None
    lacks = []
    for group in groups:
        is_most = half is not None and group.cells.bit_count() > half
        kept, others = [], 0
        for fact in group.facts:
            if fact.verb == "has" and not fact.member.has_twin and (is_most or _was_everywhere(fact.place, cells)):
                others = others or without(cells, group.cells)
                lacks.append(Fact("lacks", fact.parent, fact.member, others))
            else:
                kept.append(fact)
        group.facts[:] = kept
    return [group for group in _by_cells(lacks, groups) if group.facts]


def _was_everywhere(place: MergedKey, cells: int) -> bool:
    first = place.parts[0].slot.writes[0]
    return bool(first.fates) and (first.cells == cells or not without(cells, first.cells))
