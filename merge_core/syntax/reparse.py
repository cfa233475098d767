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
        self._restored: list[int] = []  # The starts of the runs that have been put back.
        self._plan(old_root, len(old_text) if old_text.endswith("\n") else None)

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
                self._restored.append(run.start)
                restored += [node.moved(document, run.shift) for node in run.nodes]
        return restored

    def has_restored_all_before(self, offset: int) -> bool:
        """Return whether a parse that ended at an offset has restored each run before it once, and no other."""
        restored, self._restored = self._restored, []
        return sorted(restored) == sorted(run.start for run in self._runs.values() if run.start < offset)

    def _plan(self, node: Node, end: int | None) -> None:
        """Find the runs at and below a node. `end` is where the line after the node starts, if that is certain."""
        if not (type(node) is Mapping or type(node) is Sequence) or node.flow or node.origin:
            return
        members = node.written() if isinstance(node, Mapping) else [(item,) for item in node.items]
        starts = [member[0].start for member in members]
        # An edit can change the members next to it, as by continuing a text, so those do not count as unchanged.
        is_before = end is not None and end < self._change_start
        count_before = len(members) if is_before else bisect_left(starts, self._change_start) - 2
        first_after = bisect_left(starts, self._old_text.find("\n", self._change_end) + 1 or len(self._old_text) + 1)

        def end_of(index: int) -> int | None:
            if count_before <= index < first_after:
                return None
            return end if index + 1 == len(members) else self._start_of_member(node.kind, starts[index + 1])

        def can_be_left_out(index: int) -> bool:
            stop = starts[index + 1] if index + 1 < len(members) else end
            if stop is None or index == 0 or count_before <= index <= first_after:
                return False
            return bisect_left(self._anchors, starts[index]) == bisect_left(self._anchors, stop)

        for is_left_out, group in groupby(range(len(members)), can_be_left_out):
            indexes = list(group)
            first, last = indexes[0], indexes[-1]
            if is_left_out and (start := self._start_of_member(node.kind, starts[first])) and (stop := end_of(last)):
                shift = len(self._new_text) - len(self._old_text) if start > self._change_end else 0
                nodes = [part for member in members[first : last + 1] for part in member]
                self._runs[node.kind, starts[first - 1] + shift] = _Run(start + shift, stop + shift, nodes, shift)
            else:
                for index in indexes:
                    if members[index][-1].height:
                        self._plan(members[index][-1], end_of(index))

    def _start_of_member(self, kind: str, offset: int) -> int | None:
        """Return the start of the line on which a key or an item stands, unless something else stands before it."""
        line_start = self._old_text.rfind("\n", 0, offset) + 1
        return line_start if _BEFORE_A_MEMBER[kind].fullmatch(self._old_text, line_start, offset) else None
