"""What an edit's intent allows to change, in terms of the merged results before and after it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from merge_core.base.cells import without
from merge_core.base.edits import Intent
from merge_core.base.text import Span
from merge_core.editing.edited import Edited
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Layer, Slot, Write
from merge_core.query.comparison import Difference

_EVERY_CELL = -1
_KeyPath = tuple[str | None, ...]


class AllowedChanges:
    def __init__(self, intent: Intent, before: Analysis, after: Analysis, edited: Edited) -> None:
        self.everything = False  # the edit is to what decides the image's cells or settings
        # Each with the cells in which it may change. Paths serve both sides, but cannot tell list items apart.
        self._paths: dict[_KeyPath, int] = {}
        self._slots: dict[Slot, int] = {}
        self._holders: dict[Slot, int] = {}  # the items and lists around those slots
        self._cells = _EVERY_CELL if intent.cells is None else intent.cells
        if intent.image not in (None, before.root.path):
            return

        self._paths = dict.fromkeys(intent.keys, _EVERY_CELL)
        old_writes = _writes_at(before, intent.places)
        new_writes = _writes_at(after, [edited.span(place) for place in intent.places])
        for index, place in enumerate(intent.places):
            self._allow([*old_writes[index], *new_writes[index]])
            if intent.steers and not old_writes[index]:
                self._allow_layers(before, place)
                self._allow_layers(after, edited.span(place))
        files = {*intent.files, *map(edited.moves.forward, intent.files)}
        for analysis in (before, after):
            for path in files:
                self._allow_file(analysis, path)
        # A param that only one side defines still changes the strings that use it on both.
        names = [*intent.variables, *self._params(before), *self._params(after)]
        for analysis in (before, after):
            self._allow(templates_using(analysis, names))

    def _allow(self, writes: Iterable[Write]) -> None:
        for write in writes:
            lineage = write.slot.lineage()
            path = tuple(step.name for step in lineage)
            if None not in path:
                self._paths[path] = self._paths.get(path, 0) | write.cells
                continue
            self._slots[write.slot] = self._slots.get(write.slot, 0) | write.cells
            for step in lineage[path.index(None) - 1 :]:
                self._holders[step] = self._holders.get(step, 0) | write.cells

    def _allow_layers(self, analysis: Analysis, place: Span) -> None:
        own = [layer for layer in analysis.layers if layer.node.document.path == place.path]
        inner = [layer for layer in own[1:] if layer.node.span.holds(place.start)]
        self._allow_whole(analysis, inner or own[:1] or analysis.layers[:1])

    def _allow_file(self, analysis: Analysis, path: str) -> None:
        layers = [layer for layer in analysis.layers if path in (layer.path, layer.node.document.path)]
        writes = analysis.writes_in(path)
        self._allow_whole(analysis, layers)
        self._allow(writes)
        if path in analysis.documents and not layers and not writes:
            self.everything = True  # a file of settings

    def _allow_whole(self, analysis: Analysis, layers: Sequence[Layer]) -> None:
        if analysis.layers[:1] and analysis.layers[0] in layers:
            self.everything = True
        elif layers:
            self._allow(write for write in analysis.writes if write.layer in layers)

    def _params(self, analysis: Analysis) -> Iterator[str]:
        for name, bindings in analysis.variables.params.items():
            if any(self._allowed(binding.write.slot) for binding in bindings):
                yield name

    def _allowed(self, slot: Slot) -> int:
        cells = 0
        path: _KeyPath = ()
        for step in slot.lineage():
            path += (step.name,)
            cells |= self._paths.get(path, 0) | self._slots.get(step, 0)
        return cells

    def unstated(self, difference: Difference) -> int:
        """Return the cells in which the difference is more than was stated."""
        if self.everything:
            return 0
        cells = 0
        for slot in (difference.old, difference.new):
            if slot is not None:
                # An item whose name changes is told as one that goes and one that comes.
                cells |= self._allowed(slot) | self._holders.get(slot, 0)
        # An empty map comes or goes with its only key.
        path = tuple(step if isinstance(step, str) else None for step in difference.at.steps)
        if difference.kind in ("added", "removed") and None not in path:
            for inner, own in self._paths.items():
                if inner[: len(path)] == path:
                    cells |= own
        return without(difference.cells, cells & self._cells & difference.cells)


def templates_using(analysis: Analysis, names: Iterable[str]) -> list[Write]:
    """Return the strings that use the names, directly or through params."""
    reached = set(names)
    if not reached:
        return []
    names_in = analysis.variables.syntax.names_in
    users: dict[str, set[str]] = {}
    for name, bindings in analysis.variables.params.items():
        for binding in bindings:
            for used in names_in(binding.text):
                users.setdefault(used, set()).add(name)
    pending = list(reached)
    while pending:
        new = users.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return [write for write in analysis.writes if write.template and not reached.isdisjoint(names_in(write.template))]


def _writes_at(analysis: Analysis, places: Sequence[Span]) -> list[list[Write]]:
    """Return, for each place, the writes of the innermost key or item that holds it."""
    if not places:
        return []
    by_path: dict[str, list[tuple[int, int]]] = {}
    for index, place in enumerate(places):
        by_path.setdefault(place.path, []).append((place.start, index))
    for starts in by_path.values():
        starts.sort()

    found: list[list[Write]] = [[] for _ in places]
    lengths: dict[int, int] = {}  # of the shortest text found so far around each place
    for write in analysis.writes:
        for span in _texts_of(write):
            starts = by_path.get(span.path, [])
            length = span.end - span.start
            for _, index in starts[
                bisect_left(starts, (span.start, 0)) : bisect_right(starts, (span.end, len(places)))
            ]:
                if places[index].end > span.end or length > lengths.get(index, length):
                    continue
                if length < lengths.get(index, length):
                    found[index] = []
                lengths[index] = length
                found[index].append(write)
    return found


def _texts_of(write: Write) -> set[Span]:
    """Return the entry or item as it is written, and the includes and anchors that its value comes through."""
    nodes = [write.node, write.value, *write.node.via, *write.value.via]
    spans = {node.span for node in nodes} | {node.origin.span for node in nodes if node.origin}
    if write.key is not None:
        written = write.node.via[0] if write.node.via else write.node
        end = written.end if written.document is write.key.document else write.key.end
        spans.add(Span(write.key.document, write.key.start, max(end, write.key.end)))
    return spans
