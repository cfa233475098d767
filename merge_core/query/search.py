"""The merged values and keys that hold a text, after interpolation. Only what may be shown is searched."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from merge_core.base.cells import union, without
from merge_core.base.text import Span
from merge_core.base.words import shorten
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Value, written
from merge_core.model.template_texts import Query, cells_matching
from merge_core.model.tree import Slot
from merge_core.query.keys import MergedKey, sections
from merge_core.query.provenance import origin
from merge_core.query.values import ValueGroup, values_by_cell

_WIDTH = 100


@dataclass
class Hit:
    """One value from one origin."""

    key: MergedKey
    at: KeyPath  # the key's path, where that does not repeat the value
    group: ValueGroup
    source: Span | None
    cells: int


def find(analysis: Analysis, query: Query, cells: int, max_values: int, *, keys: bool = True) -> list[Hit]:
    """Return the hits in the order of the result. A template with more than `max_values` values is one hit."""
    search = _Search(analysis, query, max_values, keys)
    hits: dict[Hashable, Hit] = {}
    for section in sections(analysis, cells):
        search.mark(section.parts[0].slot, cells)
        for hit in search.hits(section):
            # A file that several layers include is one origin.
            known = hits.setdefault((hit.at, hit.source, hit.group.identity), hit)
            if known is not hit and known.cells & hit.cells:
                hits[len(hits)] = hit
            elif known is not hit:
                known.cells |= hit.cells
    return list(hits.values())


def excerpt(hit: Hit, query: Query) -> str:
    """Put a hit's value on one line. Of a long text, that is the part with the first match."""
    value, example = hit.group.value, hit.group.example
    if value.write.kind != "scalar":
        return "{…}" if value.write.kind == "map" else "[…]"
    if example:
        return f"{shorten(emit.inline(value), _WIDTH)}, such as {_around_match(example, query)}"
    return _around_match(value, query)


def _searched_text(value: Value) -> str:
    return value.scalar if isinstance(value.scalar, str) else emit.inline(value)


def _around_match(value: Value, query: Query) -> str:
    text = _searched_text(value)
    if len(text) <= _WIDTH and "\n" not in text:
        return emit.inline(value)
    lines = text.splitlines()
    numbers = [number for number, line in enumerate(lines, 1) if query.matches(line)] or [1]
    line = lines[numbers[0] - 1].strip()
    start = query.folded(line).find(query.folded(query.text))
    if len(line) > _WIDTH and start > _WIDTH // 2:
        line = "…" + line[start - _WIDTH // 4 :]
    if len(lines) == 1:
        return shorten(line, _WIDTH)
    more = f", and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
    return f"{shorten(line, _WIDTH)} (line {numbers[0]} of {len(lines):,}{more})"


@dataclass
class _Search:
    analysis: Analysis
    query: Query
    max_values: int
    keys: bool
    # For each slot with a match at or below it, the cells in which its own value may match.
    marked: dict[Slot, int] = field(default_factory=dict)

    def mark(self, slot: Slot, cells: int) -> bool:
        """Mark the slots that lead to a match, since pairing all items would take longer than searching them."""
        matching = 0
        for write in slot.writes:
            if write.template is not None:
                matching |= cells_matching(
                    self.analysis.variables, write.template, write.effective_cells & cells, self.query
                )
            elif write.kind == "scalar" and self.query.matches(_searched_text(written(self.analysis, write))):
                matching |= write.effective_cells & cells
        marked_below = [below for below in slot.below() if self.mark(below, cells)]
        if matching or marked_below or self._name_matches(slot):
            self.marked[slot] = matching
        return slot in self.marked

    def _name_matches(self, slot: Slot) -> bool:
        return self.keys and slot.name is not None and self.query.matches(slot.name)

    def hits(self, key: MergedKey) -> Iterator[Hit]:
        marked = [part for part in key.parts if part.cells and part.slot in self.marked]
        if not marked:
            return
        by_name = self._name_matches(marked[0].slot)
        cells = key.cells if by_name else union(self.marked[slot] & own for slot, own in marked)
        for group in values_by_cell(self.analysis, key.within(cells).parts, self.max_values):
            # What was matched inside a credential is no longer there once that is masked.
            if by_name or self.query.matches(_searched_text(group.example or group.value)):
                left = group.cells  # a map or list that several layers write is found at the first of them
                for write, own in group.origins:
                    if own & left:
                        source = write.span if by_name and origin(write) else origin(write)
                        yield Hit(key, key.at.beside_value(), group, source, own & left)
                        left = without(left, own)
        if any(below in self.marked for slot, _ in marked for below in slot.below()):
            for inner in key.below():
                yield from self.hits(inner)
