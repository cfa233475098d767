"""The merged values and keys that hold a text, after interpolation. Only what may be shown is searched."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice

from merge_core.base.cells import without
from merge_core.base.text import Span
from merge_core.base.words import shorten
from merge_core.ide.preview import origin
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.paths import At
from merge_core.model.projection import Value, variants, written
from merge_core.model.template_texts import Query, cells_matching
from merge_core.model.tree import Slot, Write
from merge_core.query.equality import by_write
from merge_core.query.keys import MergedKey, sections
from merge_core.query.values import Shown, identity_of, scalar_values

# A map or list is listed with so many values at most, since each of them may be large.
_MOST_COLLECTIONS = 16
_WIDTH = 100


@dataclass
class Hit:
    """One value from one origin. It is whole for as long as the analysis is held."""

    analysis: Analysis
    at: At
    write: Write
    value: Value
    cells: int
    example: Value | None = None  # where `value` stands for too many to list
    in_key: bool = False  # it is the key that holds the text

    @property
    def source(self) -> Span | None:
        return self.write.span if self.in_key and origin(self.write) else origin(self.write)


def find(analysis: Analysis, query: Query, cells: int, most_values: int, *, keys: bool = True) -> list[Hit]:
    """In the order of the result. A template with more than `most_values` values is one hit."""
    search = _Search(analysis, query, most_values, keys)
    hits: dict[Hashable, Hit] = {}
    for section in sections(analysis, cells):
        search.mark(section.parts[0].slot, cells)
        for hit in search.hits(section):
            # A file that several layers include is one origin.
            known = hits.setdefault((hit.at, hit.source, identity_of(hit.value), hit.example is None), hit)
            if known is not hit and known.cells & hit.cells:
                hits[len(hits)] = hit
            elif known is not hit:
                known.cells |= hit.cells
    return list(hits.values())


def text_of(value: Value) -> str:
    """A plain value as it is searched: a string without quotes or escapes."""
    return value.scalar if isinstance(value.scalar, str) else emit.inline(value)


def excerpt(hit: Hit, query: Query) -> str:
    """The value on one line. Of a long text, that is the part with the first match."""
    if hit.write.kind != "scalar":
        return "{…}" if hit.write.kind == "map" else "[…]"
    if hit.example:
        return f"{shorten(emit.inline(hit.value), _WIDTH)}, such as {_around_match(hit.example, query)}"
    return _around_match(hit.value, query)


def _around_match(value: Value, query: Query) -> str:
    text = text_of(value)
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


class _Search:
    def __init__(self, analysis: Analysis, query: Query, most_values: int, keys: bool) -> None:
        self.analysis = analysis
        self.query = query
        self.most_values = most_values
        self.keys = keys
        self.matching: dict[Write, int] = {}  # the cells in which a write's value may hold the text
        self.leads: set[Slot] = set()  # the slots with a match at or below them

    def mark(self, slot: Slot, cells: int) -> bool:
        """Naming items takes longer than searching them, so only the ways to a match are walked as places."""
        found = self._key_matches(slot)
        for write in slot.writes:
            if write.kind == "scalar" and write.survives and (own := self._cells_matching(write, cells)):
                self.matching[write] = own
                found = True
        for below in slot.below():
            found |= self.mark(below, cells)
        if found:
            self.leads.add(slot)
        return found

    def _key_matches(self, slot: Slot) -> bool:
        return self.keys and slot.name is not None and self.query.matches(slot.name)

    def _cells_matching(self, write: Write, cells: int) -> int:
        if write.template is not None:
            return cells_matching(self.analysis.variables, write.template, write.survives & cells, self.query)
        value = written(self.analysis, write)
        return write.survives & cells if self.query.matches(text_of(value)) else 0

    def hits(self, place: MergedKey) -> Iterator[Hit]:
        leads = [part for part in place.parts if part.cells and part.slot in self.leads]
        for slot, cells in leads:
            for write, own in by_write(slot, cells):
                if write and self._key_matches(slot):
                    yield from self._by_key(place.at, write, own)
                elif write and (matching := self.matching.get(write, 0) & own):
                    yield from self._by_value(place.at.beside_value(), write, matching)
        if any(below in self.leads for slot, _ in leads for below in slot.below()):
            for inner in place.below():
                yield from self.hits(inner)

    def _by_value(self, at: At, write: Write, cells: int) -> Iterator[Hit]:
        for found in scalar_values(self.analysis, write, cells, self.most_values):
            # What was matched inside a credential is no longer there once that is masked.
            if self.query.matches(text_of(found.example or found.value)):
                yield Hit(self.analysis, at, write, found.value, found.cells, found.example)

    def _by_key(self, at: At, write: Write, cells: int) -> Iterator[Hit]:
        if write.kind == "scalar":
            values = scalar_values(self.analysis, write, cells, self.most_values)
        else:
            values = self._collections(write, cells)
        for found in values:
            yield Hit(self.analysis, at, write, found.value, found.cells, found.example, in_key=True)

    def _collections(self, write: Write, cells: int) -> list[Shown]:
        """Each value of a map or list. If they are too many, the first cell's is the example for all."""
        most = min(self.most_values, _MOST_COLLECTIONS)
        found = []
        left = cells
        for value, own in islice(variants(self.analysis, write.slot, cells), most):
            found.append(Shown(value, own, None))
            left = without(left, own)
        return [Shown(found[0].value, cells, None, found[0].value)] if left else found
