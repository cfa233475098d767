"""The hover for a key or a list item: its values in all cells, their origins, and what they displaced."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from merge_core.base.cells import lowest, without
from merge_core.base.text import Span
from merge_core.base.words import counted
from merge_core.ide import explain
from merge_core.ide import markdown as md
from merge_core.ide.cursor import context_of
from merge_core.ide.explain import Outcome
from merge_core.ide.preview import origin
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection, variants
from merge_core.model.shapes import Field
from merge_core.model.tree import Slot, Write

MOST_VALUES = 10
_CHOSEN = " · **chosen cell**"
_MOST_MAPS = 3
_MOST_LINES = 14
_MOST_ROWS = 12
_MOST_IN_A_ROW = 6


@dataclass
class Writer:
    analysis: Analysis
    address: Callable[[str], str]  # of a file, for a link
    chosen: int | None

    def link(self, span: Span | None) -> str:
        if span is None:
            return "the default"
        return md.link(self.analysis.place(span), f"{self.address(span.path)}#L{span.line}")

    def within(self, cells: int) -> str:
        words = self.analysis.space.describe(cells)
        return f" in {md.text(words)}" if words else ""

    def is_chosen(self, cells: int) -> bool:
        return self.chosen is not None and bool(cells >> self.chosen & 1)

    def mark(self, cells: int) -> str:
        return _CHOSEN if self.is_chosen(cells) else ""

    def source(self, write: Write) -> str:
        return " ".join([self.link(origin(write)), *map(md.code, explain.directives_of(self.analysis, write))])

    def sources(self, writes: list[Write]) -> str:
        return ", ".join([*map(self.source, writes[:3]), *[f"{len(writes) - 3} more"] * (len(writes) > 3)])

    def paragraphs(self, write: Write) -> Iterator[str]:
        analysis, slot = self.analysis, write.slot
        if write.verb == "remove":
            yield f"**{md.code(analysis.key_path(slot))}**"
            rows = [
                f"{self.link(item.source)}{self.within(item.cells & write.cells)}" for item in explain.removed_by(write)
            ]
            yield f"Removes the item from\n{md.bullets(rows, _MOST_ROWS)}" if rows else "Removes nothing."
            return
        yield f"**{md.code(analysis.key_path(slot), 200)}**"
        if help := " ".join(filter(None, [field_help(context_of(analysis, slot).field), analysis.strategy(slot)])):
            yield help
        if slot.lists:
            yield from self._items(slot, write)
        if slot.maps:
            yield from self._maps(slot, write)
        rows = self._scalars(slot)
        if absent := without(analysis.space.selected, slot.cells):
            where = self.within(absent) if slot.name is not None or not slot.cells else ""
            rows += [f"*not set*{where}{self.mark(absent)}"] * (bool(where) or not slot.cells)
        if rows:
            yield md.bullets(chosen_first(rows), MOST_VALUES + 2)
        yield from self._displaced(slot, write)

    def _scalars(self, slot: Slot) -> list[str]:
        cells = slot.holding("scalar")
        found = explain.outcomes(self.analysis, slot, MOST_VALUES, self.chosen, cells=cells)
        rows = [self._scalar(outcome) for outcome in found.outcomes]
        return rows + [f"… other values{self.within(found.unlisted)}"] * bool(found.unlisted)

    def _scalar(self, outcome: Outcome) -> str:
        chosen = self.is_chosen(outcome.cells)
        row = f"{md.code(emit.inline(outcome.value))}{self.within(outcome.cells)}"
        if outcome.example:
            row += f", {'here' if chosen else 'such as'} {md.code(emit.inline(outcome.example))}"
        return f"{row} · {self.sources(outcome.origins)}{self.mark(outcome.cells)}"

    def _maps(self, slot: Slot, write: Write) -> Iterator[str]:
        first = self.chosen if self.is_chosen(slot.maps) else lowest(write.cells & slot.maps or slot.maps)
        most = _MOST_MAPS if sum(1 for _ in islice(slot.walk(), 3 * _MOST_LINES)) < 3 * _MOST_LINES else 1
        found = explain.outcomes(self.analysis, slot, most, first, cells=slot.maps)
        for outcome in found.outcomes:
            where = self.within(outcome.cells).strip()
            heading = f"{where[:1].upper()}{where[1:]}{self.mark(outcome.cells)}"
            lines = [line.text for line in emit.lines(outcome.value)]
            yield f"{heading}\n{md.block(lines, _MOST_LINES if most == 1 else 8)}".lstrip()
        if found.unlisted:
            yield f"Other cells have other values ({found.unlisted.bit_count():,} more)."
        yield f"From {self.sources([w for w in slot.writes if w.survives and w.kind == 'map'])}"

    def _items(self, slot: Slot, hovered: Write) -> Iterator[str]:
        items = [item.writes[0] for item in slot.items or () if item.cells]
        if self.chosen is not None and self.is_chosen(slot.lists):
            projection = Projection(self.analysis, self.chosen)
            own = [item for item in items if projection.has(item.survives)]
            yield f"{counted(len(own), 'item')} in the **chosen cell**\n{self._rows(own, hovered)}".rstrip()
            items = [item for item in items if not projection.has(item.survives)]
            if items:
                yield f"Only in other cells\n{self._rows(items, hovered)}"
        else:
            yield (
                self._rows(items, hovered)
                or f"`[]`{self.within(slot.lists)} · {self.sources(slot.survivors(slot.lists))}"
            )

    def _rows(self, items: list[Write], hovered: Write) -> str:
        """Neighbours from one file that are in the same cells share a row."""
        runs = [list(run) for _, run in groupby(items, lambda item: (item.layer, item.node.document, item.survives))]
        own = [index for index, run in enumerate(runs) if run[0].layer is hovered.layer]
        kept = sorted(list(dict.fromkeys([*own[: _MOST_ROWS // 2], *range(len(runs))]))[:_MOST_ROWS])
        rows = []
        for run in (runs[index] for index in kept):
            room = _MOST_IN_A_ROW if run[0].kind == "scalar" else 3
            shown = ", ".join(self._item(item) for item in run[:room]) + f" and {len(run) - room:,} more" * (
                len(run) > room
            )
            everywhere = run[0].survives == run[0].slot.parent.lists if run[0].slot.parent else False
            rows.append(f"{shown}{'' if everywhere else self.within(run[0].survives)} · {self.link(origin(run[0]))}")
        rest = len(items) - sum(len(runs[index]) for index in kept)
        return md.bullets(rows + [f"… and {counted(rest, 'more item')}"] * (rest > 0), _MOST_ROWS + 1)

    def _item(self, item: Write) -> str:
        found = list(islice(variants(self.analysis, item.slot, item.survives, self.chosen), 4))
        texts = list(dict.fromkeys(emit.inline(value) for value, _ in found))
        if len(texts) == 1 or self.is_chosen(item.survives):
            return md.code(texts[0], 70)
        written = md.code(explain.as_written(self.analysis, item), 70)
        if item.kind != "scalar":
            return written
        return f"{written} ({'such as ' + md.code(texts[0]) if len(found) > 3 else ' or '.join(map(md.code, texts))})"

    def _displaced(self, slot: Slot, hovered: Write) -> Iterator[str]:
        lost = [write for write in slot.writes if write.fates and (write.kind != "list" or not slot.items)]
        lost += [item.writes[0] for item in slot.items or () if item.writes[0].fates]
        # What the hovered layer did, or suffered, comes first.
        lost.sort(key=lambda w: w.layer is not hovered.layer and all(c.layer is not hovered.layer for c, _ in w.fates))
        rows = []
        for write in lost[:_MOST_ROWS]:
            fates = sorted(explain.fates(write), key=lambda fate: fate.culprit.layer is not hovered.layer)
            told = [f"{fate.verb} by {self.link(fate.culprit.span)}{self.within(fate.cells)}" for fate in fates[:2]]
            told += [f"{len(fates) - 2} more"] * (len(fates) > 2)
            shown = (
                explain.summary(self.analysis, write)
                if write.slot is slot
                else explain.as_written(self.analysis, write)
            )
            rows.append(f"{md.code(shown, 70)} from {self.link(origin(write))}: {'; '.join(told)}")
        if rows:
            yield f"Displaced\n{md.bullets(rows, 8, len(lost))}"


def chosen_first(rows: Iterable[str]) -> list[str]:
    return sorted(rows, key=lambda row: not row.endswith(_CHOSEN))


def field_help(field: Field | None) -> str:
    if field is None:
        return ""
    return f"{field.help} [Documentation]({field.link})" if field.link else field.help
