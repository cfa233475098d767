"""The hover's words for a list or a map. `contrast` has the facts."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from merge_core.base.words import HIDDEN, counted
from merge_core.ide import explain, gist
from merge_core.ide import markdown as md
from merge_core.ide.hover.contrast import Fact, Group, contrast
from merge_core.ide.page import Page
from merge_core.ide.preview import origin
from merge_core.model.paths import At, Item
from merge_core.model.tree import Layer, Write
from merge_core.query.keys import MergedKey

_MOST_GROUPS = 6
_EXAMPLE_GROUPS = 3
_MOST_CLAUSES = 4  # of the first group
_MOST_LATER_CLAUSES = 2
_MOST_SHARED_CLAUSES = 2
_MOST_ALONE = 10  # rows of a value that is the same in all cells
_MOST_PATHS = 4
_LEAST_NAMES = 2
_ROW_WIDTH = 80  # characters of keys or items in one clause


class _Clause(NamedTuple):
    """Facts that are said in one breath. They have one origin, so that one link is true of them all."""

    facts: list[Fact]
    causes: list[Write]  # of the first fact, those in focus first


def paragraphs(page: Page, place: MergedKey, layer: Layer) -> list[str]:
    """The layer is the one in hand. Groups that have none of the cells in focus stand apart, after the others."""
    found = contrast(place, page.focus)
    words = _Words(page, place, layer)
    in_focus = page.focus.narrowed(place.cells)
    if not found.groups and not found.untold:
        rows = words.rows_alone(found.shared)
        headline = _headline(page, place, is_empty=not rows)
        if in_focus != place.cells and not any(HIDDEN in row for row in rows):
            headline += f"; the same{page.within(place.cells)}"
        return [headline, md.bullets(rows)]
    rows = [words.first_row(group) for group in found.groups[:1]]
    rows += page.rows(found.groups[1:], words.later_row, _room(page, found.groups) - 1, "groups of cells")
    own = sum(1 for group in found.groups[: len(rows)] if group.cells & in_focus)
    here, elsewhere = [*words.shared_rows(found.shared), *rows[:own]], rows[own:]
    if found.untold:
        page.overflows = True
        here.append(f"too varied to tell here: {words.paths([inner.at for inner in found.untold])}")
    others = f"Other cells\n{md.bullets(elsewhere)}" if elsewhere else ""
    return [_headline(page, place, is_empty=False), md.bullets(here), others]


def _room(page: Page, groups: list[Group]) -> int:
    """Of very many groups a few serve as examples, but the chosen cell is told in full."""
    if len(groups) <= _MOST_GROUPS + 1:
        return _MOST_GROUPS
    chosen = [group for group in groups[:_MOST_GROUPS] if group.cells & page.focus.chosen]
    return max(len(chosen), _EXAMPLE_GROUPS)


def _headline(page: Page, place: MergedKey, is_empty: bool) -> str:
    """What it is in the cells in focus, and the layers that have a part in that."""
    cells = page.focus.narrowed(place.cells)
    sources = page.sources([write for write, _ in explain.survivors(place.within(cells))], 3)
    where = f" in the **{page.chosen_name}**" if page.mark(cells & page.focus.chosen) else page.within(cells)
    if is_empty:
        return f"Empty{where}, set by {sources}"
    if count := _count_items(place, cells):
        return f"{counted(count, 'item')}{where}, set by {sources}"
    return f"Set{where} by {sources}"


def _count_items(place: MergedKey, cells: int) -> int | None:
    """How many items the cells have, if that is plainly the same in all."""
    counts = set()
    for slot, own in place.parts:
        if here := own & cells:
            having = (item.cells & here for item in slot.items or ())
            count = 0
            for mask in filter(None, having):
                if mask != here:
                    return None
                count += 1
            counts.add(count)
    return counts.pop() if len(counts) == 1 else None


class _Words:
    def __init__(self, page: Page, top: MergedKey, layer: Layer) -> None:
        self.page = page
        self.top = top
        self.layer = layer

    def paths(self, ats: list[At]) -> str:
        return self.page.series(list(dict.fromkeys(ats)), lambda at: md.code(self._relative(at)), _MOST_PATHS)

    def _relative(self, at: At) -> str:
        relative = gist.of_path(At(at.steps[len(self.top.at.steps) :]))
        match relative.steps:
            case [Item(field="", value=str(value))]:
                return value
            case [Item(value=None), *_] if isinstance(self.top.at.steps[-1], str):
                return f"{self.top.at.steps[-1]}{relative}"  # a bare `[0]` reads as a list
        return str(relative)

    def rows_alone(self, facts: list[Fact]) -> list[str]:
        """With nothing to contrast there is room for a row each, except that plain items share theirs."""
        cells = self.page.focus.narrowed(self.top.cells)
        if all(explain.is_plain_item(fact.place) for fact in facts):
            clauses = self._clauses(Group(cells, facts))
            return self.page.rows(clauses, lambda clause: self._listed(clause, 3 * _ROW_WIDTH), _MOST_ALONE)
        places = (place for fact in facts for place in fact.places())
        rows = []
        for place in islice(places, _MOST_ALONE):
            rows.append(md.code(gist.of_member(place), 3 * gist.WIDTH) + self._links(self._sources(place, cells)))
        if rest := sum(fact.size for fact in facts) - len(rows):
            self.page.overflows = True
            rows.append(f"… and {rest:,} more")
        return rows

    def shared_rows(self, facts: list[Fact]) -> Iterator[str]:
        """One at most, and with a link only if one place wrote it all, so that the groups start near the top."""
        cells = self.top.cells
        heading = "all cells" if cells == self.page.analysis.space.selected else f"all of {self.page.cells(cells)}"
        clauses = self._clauses(Group(cells, facts))
        if len(clauses) == 1 and len(clauses[0].causes) == 1:
            yield f"**{heading}** have {self._listed(clauses[0], _ROW_WIDTH)}"
            return
        by_parent: dict[MergedKey, list[Fact]] = {}
        for fact in facts:
            by_parent.setdefault(fact.parent, []).append(fact)
        told = [self._listed(_Clause(own, []), _ROW_WIDTH) for own in islice(by_parent.values(), _MOST_SHARED_CLAUSES)]
        if len(by_parent) > _MOST_SHARED_CLAUSES:
            if self.top not in by_parent:
                return
            depth = len(self.top.at.steps) + 1
            inner = [At(parent.at.steps[:depth]) for parent in by_parent if parent is not self.top]
            told[1:] = [f"parts of {self.paths(inner)}"]
        if told:
            yield f"**{heading}** have {', and '.join(told)}"

    def first_row(self, group: Group) -> str:
        return self._group_row(group, _MOST_CLAUSES)

    def later_row(self, group: Group) -> str:
        return self._group_row(group, _MOST_LATER_CLAUSES)

    def _group_row(self, group: Group, most: int) -> str:
        """A group with much to tell has room for so many clauses. Of the rest only the paths are named."""
        heading, mark = f"**{self.page.cells(group.cells)}**", self.page.mark(group.cells)
        clauses = self._clauses(group)
        if len(clauses) > most + 1:
            clauses.sort(key=self._rank)
        if len(clauses) == 1:
            return f"{heading} {self._said(clauses[0])}{mark}"
        if len(clauses) <= most + 1:
            return f"{heading}{mark}\n{md.bullets([self._said(clause) for clause in clauses])}"
        self.page.overflows = True
        rest = self.paths([self._region(fact) for clause in clauses[most:] for fact in clause.facts])
        rows = [*map(self._said, clauses[:most]), f"also differs in {rest}"]
        return f"{heading}{mark}\n{md.bullets(rows)}"

    def _rank(self, clause: _Clause) -> tuple[bool, bool]:
        """Where not all fits: what the layer in hand does, and then what needs no path through an item."""
        way = clause.facts[0].parent.at.steps[len(self.top.at.steps) :]
        is_own = any(write.layer is self.layer for write in clause.causes)
        return (not is_own, any(isinstance(step, Item) for step in way))

    def _region(self, fact: Fact) -> At:
        """Its path as far as the first list on the way, or in a list, as far as the item."""
        steps, depth = next(fact.places()).at.steps, len(self.top.at.steps) + 1
        while depth < len(steps) and isinstance(steps[depth], str):
            depth += 1
        return At(steps[:depth])

    def _clauses(self, group: Group) -> list[_Clause]:
        clauses: dict[object, _Clause] = {}
        for fact in group.facts:
            causes = self._causes(fact, group.cells)
            first = (causes[0].source.document, causes[0].verb == "prepend") if causes else None
            alike = (fact.verb, fact.parent, first, len(causes))
            clauses.setdefault(alike, _Clause([], causes)).facts.append(fact)
        return list(clauses.values())

    def _causes(self, fact: Fact, cells: int) -> list[Write]:
        """The writes that make it so in these cells."""
        if fact.verb != "lacks":
            return self._sources(fact.place, cells)
        fates = (fate for write in fact.place.writes() for fate in explain.fates(write))
        return list(dict.fromkeys(fate.culprit for fate in fates if fate.cells & cells))

    def _sources(self, place: MergedKey, cells: int) -> list[Write]:
        if len(place.parts) == 1 and len(place.parts[0].slot.writes) == 1:
            return place.parts[0].slot.writes
        own = [source for source in explain.survivors(place) if source.cells & cells]
        return [write for write, _ in self.page.focus.ranked(own, lambda source: source.cells)]

    def _links(self, causes: list[Write]) -> str:
        places = list(dict.fromkeys(map(origin, causes)))
        if not places:
            return ""
        others = f" and {counted(len(places) - 1, 'other')}" if len(places) > 1 else ""
        return f" · {self.page.link(places[0])}{others}"

    def _said(self, clause: _Clause) -> str:
        first = clause.facts[0]
        if first.verb == "reorders":
            what = "the items" if first.place is self.top else md.code(self._relative(first.place.at))
            return f"orders {what} differently"
        if first.verb == "is":
            return f"has {self._names(clause.facts, _ROW_WIDTH)}{self._links(clause.causes)}"
        if first.verb == "lacks":
            return f"lacks {self._listed(clause, _ROW_WIDTH)}"
        verb = "prepends" if all(write.verb == "prepend" for write in clause.causes) else "adds"
        return f"{verb} {self._listed(clause, _ROW_WIDTH, 'to')}"

    def _listed(self, clause: _Clause, width: int, preposition: str = "in") -> str:
        parent = self._relative(clause.facts[0].parent.at)
        where = f" {preposition} {md.code(parent)}" if parent else ""
        return f"{self._names(clause.facts, width)}{where}{self._links(clause.causes)}"

    def _names(self, facts: list[Fact], width: int) -> str:
        total = sum(fact.size for fact in facts)
        texts: list[str] = []
        for text in self._each_name(facts):
            width -= len(text) + 2
            if len(texts) >= _LEAST_NAMES and width < 0 and len(texts) < total - 1:
                self.page.overflows = True
                return f"{', '.join(texts)} and {total - len(texts):,} more"
            texts.append(md.code(text, 3 * gist.WIDTH))
        return ", ".join(texts)

    def _each_name(self, facts: list[Fact]) -> Iterator[str]:
        for fact in facts:
            if fact.outcome is None:
                yield from (gist.of_member(place, brief=True) for place in fact.places())
            else:
                value = gist.of_value(fact.outcome.value, [rival.value for rival in fact.rivals])
                yield f"{self._relative(fact.place.at)}: {value}"
