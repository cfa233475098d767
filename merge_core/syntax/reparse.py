"""Plans the parse of an edited text, in which the entries and items that the edit has left alone are not read again.

Runs of such members are replaced with a comment of the same length, so the parser reads a short skeleton in which
every offset is still true. Each run's nodes are then copied from the earlier parse, and put behind the member that came
before them. If the edit has changed what that member is, as an open quote does, the whole text must be parsed.
"""

import re
from bisect import bisect_left
from itertools import groupby
from typing import NamedTuple

from merge_core.base.text import Document
from merge_core.base.words import shared_ends
from merge_core.syntax.nodes import Mapping, Node, Sequence

_ANCHOR_OR_ALIAS = re.compile(r"[&*][\w-]")
_BEFORE_A_MEMBER = {"map": re.compile(" *"), "list": re.compile(" *- +")}


class _Run(NamedTuple):
    """Whole lines of the new text that hold neighbouring members of one block collection."""

    start: int
    end: int
    nodes: list[Node]  # These are from the earlier parse. Of a map, they are its keys and values in turn.
    shift: int


class Reparse:
    def __init__(self, old_text: str, old_root: Node, new_text: str) -> None:
        self._old_text, self._new_text = old_text, new_text
        self._change_start, unchanged_end = shared_ends(old_text, new_text)
        self._change_end = len(old_text) - unchanged_end
        # An alias takes its value from another place, so it is always parsed, and so is its anchor.
        self._anchors = [found.start() for found in _ANCHOR_OR_ALIAS.finditer(old_text)]
        self._runs: dict[tuple[str, int], _Run] = {}  # The keys are the kind and the start of the member before a run.
        self._restored: set[int] = set()  # The starts of the runs that have been put back.
        self._plan(old_root)

    def skeleton(self) -> str:
        """Return the new text with a comment in place of each run."""
        pieces, position = [], 0
        for start, end in sorted(run[:2] for run in self._runs.values()):
            pieces += [self._new_text[position:start], "#" * (end - start - 1), "\n"]
            position = end
        return "".join([*pieces, self._new_text[position:]])

    def restore(self, kind: str, children: list[Node], document: Document) -> list[Node]:
        """Return the children of one of the skeleton's block collections, with the runs that belong among them."""
        width = 2 if kind == "map" else 1
        restored = []
        for index in range(0, len(children), width):
            restored += children[index : index + width]
            if run := self._runs.get((kind, children[index].start)):
                self._restored.add(run.start)
                restored += [node.moved(document, run.shift) for node in run.nodes]
        return restored

    def has_restored_all_before(self, offset: int) -> bool:
        """Return whether a parse that has ended at an offset has restored exactly the runs that it passed."""
        restored, self._restored = self._restored, set()
        return restored == {run.start for run in self._runs.values() if run.start < offset}

    def _plan(self, node: Node) -> None:
        if not isinstance(node, Mapping | Sequence) or node.flow or node.origin:
            return
        members = node.written() if isinstance(node, Mapping) else [(item,) for item in node.items]
        starts = [member[0].start for member in members]

        def can_be_left_out(index: int) -> bool:
            # The first and the last member fix the collection's extent, and the edit's neighbours show its effect.
            if not 0 < index < len(members) - 1:
                return False
            is_before = index + 2 < len(members) and starts[index + 2] < self._change_start
            is_after = self._line_start(starts[index - 1]) > self._change_end
            anchors = bisect_left(self._anchors, starts[index]), bisect_left(self._anchors, starts[index + 1])
            return (is_before or is_after) and anchors[0] == anchors[1]

        for is_left_out, group in groupby(range(len(members)), can_be_left_out):
            indexes = list(group)
            first, following = indexes[0], indexes[-1] + 1
            if is_left_out and all(self._starts_line(node.kind, starts[index]) for index in (first, following)):
                shift = len(self._new_text) - len(self._old_text) if starts[first] > self._change_end else 0
                start, end = (self._line_start(starts[index]) + shift for index in (first, following))
                nodes = [part for member in members[first:following] for part in member]
                self._runs[node.kind, starts[first - 1] + shift] = _Run(start, end, nodes, shift)
            else:
                for index in indexes:
                    self._plan(members[index][-1])

    def _line_start(self, offset: int) -> int:
        return self._old_text.rfind("\n", 0, offset) + 1

    def _starts_line(self, kind: str, offset: int) -> bool:
        return _BEFORE_A_MEMBER[kind].fullmatch(self._old_text, self._line_start(offset), offset) is not None
