"""The facts that hover and `explain` tell of a key: its values with their cells, and what became of each write."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from merge_core.base.cells import lowest, union, without
from merge_core.base.words import HIDDEN, counted
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value, expansions, variants, written
from merge_core.model.tree import Write
from merge_core.query.keys import MergedKey
from merge_core.syntax.nodes import Kind, Mapping

T = TypeVar("T")

# Cells that come by one value in different ways are found one way at a time, so more are looked at than listed.
_LOOKS_PER_VALUE = 4
_MOST_INLINE = 20
_SUMMARY_WIDTH = 60
_FATES = {"unset": "unset", "remove": "removed"}


class Focus(NamedTuple):
    """The cells that the reader cares for most."""

    chosen: int = 0  # the mask of one cell, if there is such a one
    own: int = 0  # the cells of the text in hand

    def narrowed(self, cells: int) -> int:
        return cells & self.chosen or cells & self.own or cells

    def first_cell(self, cells: int) -> int:
        return lowest(self.narrowed(cells))

    def ranked(self, things: Iterable[T], cells_of: Callable[[T], int]) -> list[T]:
        """What holds in the chosen cell, then in just the cells in hand, then in some of them, then the rest."""

        def rank(thing: T) -> tuple[bool, bool, bool]:
            cells = cells_of(thing)
            own = cells & self.own
            return (not cells & self.chosen, not own, own != cells and own != self.own)

        return sorted(things, key=rank)


NO_FOCUS = Focus()


@dataclass
class Outcome:
    value: Value
    cells: int
    origins: list[Write] = field(default_factory=list)
    example: Value | None = None  # where `value` is a template that stands for too many to list


class Explanation(NamedTuple):
    outcomes: list[Outcome]  # those in focus first
    unlisted: int  # cells whose values there was no room for


class Survivor(NamedTuple):
    write: Write
    cells: int  # where it gives a place its value, or a part of that


class Fate(NamedTuple):
    verb: str  # "overridden", "removed" or "unset"
    culprit: Write
    cells: int


def survivors(place: MergedKey) -> list[Survivor]:
    """In the order of the merge."""
    found = []
    for slot, cells in place.parts:
        for write in slot.writes:
            if own := write.survives & cells:
                found.append(Survivor(write, own))
    return sorted(found, key=lambda survivor: survivor.write.order)


def holding(place: MergedKey, kind: Kind) -> int:
    """The cells in which the place has a value of this kind."""
    return union(slot.holding(kind) & cells for slot, cells in place.parts)


def outcomes(place: MergedKey, most: int, focus: Focus = NO_FOCUS) -> Explanation:
    """Lists at most so many values, and looks at few more, however many cells there are."""
    sources = survivors(place)
    if all(write.kind == "scalar" for write, _ in sources):
        found = _scalars(place.analysis, sources, most, focus)
    else:
        found = list(islice(_whole_values(place, focus), most * _LOOKS_PER_VALUE))
    listed = focus.ranked(_joined(found), lambda outcome: outcome.cells)[:most]
    for outcome in listed:
        outcome.origins = [write for write, cells in sources if cells & outcome.cells]
    return Explanation(listed, without(place.cells, union(outcome.cells for outcome in listed)))


def _scalars(analysis: Analysis, sources: list[Survivor], most: int, focus: Focus) -> list[Outcome]:
    """Reads the writes, not the cells. Only templates need more, and only those that may be listed get it."""
    found: list[Outcome] = []
    templates: dict[str, list[Survivor]] = {}
    for source in sources:
        if source.write.template is None:
            found.append(Outcome(written(analysis, source.write), source.cells))
        else:
            templates.setdefault(source.write.template, []).append(source)
    if not templates:
        return found
    groups = focus.ranked(templates.values(), lambda group: union(cells for _, cells in group))
    expanded = (
        Outcome(value, cells)
        for group in groups
        for source in focus.ranked(group, lambda source: source.cells)
        for value, cells in variants(analysis, source.write.slot, source.cells)
    )
    if len(groups) <= most and (listed := _if_few(expanded, most)):
        return sorted(found + listed, key=lambda outcome: outcome.value.write.order)
    return found + [_template(analysis, group, focus) for group in groups[:most]]


def _if_few(found: Iterator[Outcome], most: int) -> list[Outcome]:
    """All of them, or none if they have more values than that."""
    listed, values = [], set()
    for outcome in found:
        listed.append(outcome)
        values.add(outcome.value.scalar)
        if len(values) > most or len(listed) > most * _LOOKS_PER_VALUE:
            return []
    return listed


def _template(analysis: Analysis, group: list[Survivor], focus: Focus) -> Outcome:
    """A template's one value if it has only one, else the template with an example."""
    cells = union(own for _, own in group)
    cell = focus.first_cell(cells)
    write = next(write for write, own in group if own >> cell & 1)
    value, _ = next(variants(analysis, write.slot, 1 << cell))
    _, alike = next(expansions(analysis, write.template or "", cells, cell))
    if alike == cells:
        return Outcome(value, cells)
    return Outcome(written(analysis, write), cells, example=value)


def _whole_values(place: MergedKey, focus: Focus) -> Iterator[Outcome]:
    for slot, cells in focus.ranked(place.parts, lambda part: part.cells):
        if cells:
            for value, alike in variants(place.analysis, slot, cells, focus.first_cell(cells)):
                yield Outcome(value, alike)


def _joined(found: list[Outcome]) -> list[Outcome]:
    by_text: dict[object, Outcome] = {}
    for outcome in found:
        text = emit.inline(outcome.value)
        # Two credentials look the same, and are not.
        behind_mask = outcome.value.write.value.identity if HIDDEN in text else None
        known = by_text.setdefault((text, behind_mask, outcome.example is None), outcome)
        if known is not outcome:
            known.cells |= outcome.cells
    return list(by_text.values())


def fates(write: Write) -> list[Fate]:
    return [Fate(_FATES.get(culprit.verb, "overridden"), culprit, cells) for culprit, cells in write.fates]


def removals(item: Write) -> list[Fate]:
    """The fates that an item met by itself, and not along with its list."""
    return [fate for fate in fates(item) if fate.culprit.verb == "remove" and fate.culprit.slot is item.slot.parent]


def displaced_items(place: MergedKey) -> list[Write]:
    return [item.writes[0] for slot, _ in place.parts for item in slot.items or () if item.writes[0].fates]


def removed_by(removal: Write) -> list[Write]:
    items = (item.writes[0] for item in removal.slot.items or ())
    return [item for item in items if any(culprit is removal for culprit, _ in item.fates)]


def cells_in_words(analysis: Analysis, cells: int) -> str:
    """Empty where there is only one cell, and so nothing to tell apart."""
    selected = analysis.space.selected
    if cells & selected and selected.bit_count() == 1:
        return ""
    return analysis.space.describe(cells)


def is_plain_item(place: MergedKey) -> bool:
    write = place.parts[0].slot.writes[-1]
    return write.key is None and write.kind == "scalar"


def directives_of(analysis: Analysis, write: Write) -> list[str]:
    """The directives that a write is made with, as its author spelt them."""
    if isinstance(write.node, Mapping):
        names = {directive.name for directive in analysis.directives}
        return [key.label for key, _ in write.node.entries if key.label in names]
    return [write.node.label] if write.verb == "unset" else []


def as_written(analysis: Analysis, write: Write) -> str:
    """One write's own value on one line, before interpolation."""
    if write.kind == "scalar" or write.verb == "remove":
        return emit.inline(written(analysis, write))
    if write.kind is None:
        return " ".join(directives_of(analysis, write))
    own = _writes_below(write)
    parts = [as_written(analysis, inner) for inner in own[:_MOST_INLINE]]
    if write.kind == "map":
        parts = [f"{emit.key(inner.key or inner.node)}: {part}" for inner, part in zip(own, parts, strict=False)]
    if len(own) > _MOST_INLINE:
        parts.append("…")
    text = ", ".join(parts)
    return f"[{text}]" if write.kind == "list" else f"{{{text}}}"


def summary(analysis: Analysis, write: Write) -> str:
    """As written, or for a map or list that would be too long, its size."""
    if write.kind not in ("map", "list"):
        return as_written(analysis, write)
    if write.value.size < _SUMMARY_WIDTH and len(text := as_written(analysis, write)) <= _SUMMARY_WIDTH:
        return text
    return f"a {write.kind} of {counted(len(_writes_below(write)), 'key' if write.kind == 'map' else 'item')}"


def _writes_below(write: Write) -> list[Write]:
    """The keys or items that one write brings."""
    below = (inner for slot in write.slot.below() for inner in slot.writes)
    return [inner for inner in below if inner.layer is write.layer and inner.order > write.order]
