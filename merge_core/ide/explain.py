"""A key's effective values with their cells, and what became of each write to it."""

from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.words import HIDDEN, counted
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value, literal, variants
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Mapping


@dataclass
class Outcome:
    value: Value
    cells: int
    origins: list[Write] = field(default_factory=list)
    example: Value | None = None  # where `value` is a template that stands for too many to list


class Explanation(NamedTuple):
    outcomes: list[Outcome]  # the one for the first cell first
    unlisted: int  # cells whose values there was no room for


class Fate(NamedTuple):
    verb: str  # "overridden", "removed" or "unset"
    culprit: Write
    cells: int


def outcomes(
    analysis: Analysis, slot: Slot, most: int, first: int | None = None, *, cells: int, reveal: bool = False
) -> Explanation:
    """Lists at most so many, and looks at no more, however many cells there are."""
    cells &= slot.cells
    found = list(islice(variants(analysis, slot, cells, first, reveal=reveal), most + 1))
    listed: dict[str, Outcome] = {}
    if len(found) > most and not cells & (slot.maps | slot.lists):
        for write in sorted(slot.survivors(cells), key=lambda write: first is None or not write.survives >> first & 1):
            if len(listed) < most:
                value, alike = next(variants(analysis, slot, own := write.survives & cells, first, reveal=reveal))
                template = Value(write, write.template) if write.template and alike != own else None
                _note(listed, Outcome(template or value, own, example=value if template else None))
    else:
        for value, alike in found[:most]:
            _note(listed, Outcome(value, alike))
    for outcome in listed.values():
        outcome.origins = slot.survivors(outcome.cells)
        cells = without(cells, outcome.cells)
    return Explanation(list(listed.values()), cells)


def _note(listed: dict[str, Outcome], outcome: Outcome) -> None:
    known = listed.setdefault(emit.inline(outcome.value), outcome)
    known.cells |= outcome.cells


def fates(write: Write) -> list[Fate]:
    verbs = {"unset": "unset", "remove": "removed"}
    return [Fate(verbs.get(culprit.verb, "overridden"), culprit, cells) for culprit, cells in write.fates]


def removed_by(removal: Write) -> list[Write]:
    return [item.writes[0] for item in removal.slot.items or () if any(c is removal for c, _ in item.writes[0].fates)]


def directives_of(analysis: Analysis, write: Write) -> list[str]:
    """The directives that a write is made with, as its author spelt them."""
    names = {directive.name for directive in analysis.directives}
    if isinstance(write.node, Mapping):
        return [key.label for key, _ in write.node.entries if key.label in names]
    return [write.node.label] if write.verb == "unset" else []


def as_written(analysis: Analysis, write: Write, reveal: bool = False) -> str:
    """One write's own value on one line, before interpolation."""
    if write.secret and not reveal:
        return HIDDEN
    if write.kind == "scalar" or write.verb == "remove":
        return emit.inline(literal(write, write.value))
    own = [
        found
        for below in write.slot.below()
        for found in below.writes
        if found.layer is write.layer and found.order > write.order
    ]
    if write.kind == "list":
        return f"[{', '.join(as_written(analysis, item, reveal) for item in own[:20])}{', …' * (len(own) > 20)}]"
    if write.kind == "map" and own:
        pairs = (f"{emit.key(w.key or w.node)}: {as_written(analysis, w, reveal)}" for w in own[:20])
        return f"{{{', '.join(pairs)}{', …' * (len(own) > 20)}}}"
    return "{}" if write.kind == "map" else " ".join(directives_of(analysis, write))


def summary(analysis: Analysis, write: Write, reveal: bool = False) -> str:
    """As written if that is short, else its size."""
    text = as_written(analysis, write, reveal) if write.value.size < 200 else ""
    if write.kind in ("map", "list") and not 0 < len(text) <= 80:
        size = sum(any(w.layer is write.layer for w in below.writes) for below in write.slot.below())
        return counted(size, "key" if write.kind == "map" else "item")
    return text


def find_slots(analysis: Analysis, dotted: str) -> list[Slot]:
    """The slots that a key path names. Keys may hold dots, `[]` stands for each item, and the section is optional."""

    def below(slot: Slot, rest: str) -> list[Slot]:
        if not rest:
            return [slot]
        if rest.startswith("[]"):
            return [found for item in slot.items or () for found in below(item, rest[2:])]
        names = ((child, f".{child.name}") for child in slot.keyed())
        return [found for child, name in names if rest.startswith(name) for found in below(child, rest[len(name) :])]

    starts = (analysis.tree, *analysis.tree.keyed())
    return next((found for start in starts if (found := below(start, f".{dotted}"))), [])
