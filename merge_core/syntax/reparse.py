"""Plans the parse of an edited text, in which the entries and items that the edit has left alone are not read again.

Runs of such members are replaced with a comment of the same length, so the parser reads a short skeleton in which
every offset is still true. It holds the changed lines, the member before them and the one after them, and the keys
that lead there. Each run's nodes are then copied from the earlier parse, and put beside a member of the skeleton. If
the edit has changed what that member is, as an open quote does, the whole text must be parsed.
"""

import re
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

from merge_core.base.text import Document
from merge_core.base.words import shared_end, shared_start
from merge_core.syntax.nodes import Mapping, Node, Sequence

_ANCHOR = re.compile(r"&[\w-]")
_ANCHOR_OR_ALIAS = re.compile(r"[&*][\w-]")
# After this indicator a key starts on a later line, where it looks like the start of an entry.
_LONE_KEY_INDICATOR = re.compile(r"\?(?<!\S\?)[ \t]*[#\r\n]")
_BEFORE_A_MEMBER = {"map": re.compile(" *"), "list": re.compile(" *- +")}
_start_of = attrgetter("start")
# The copies of each run, by its first node and its length. A broken text is parsed several times, with the same runs.
Copies = dict[tuple[Node, int, int], list[Node]]


class _Neighbour(NamedTuple):
    """The member of the skeleton beside which a run belongs."""

    kind: str  # This is the kind of the collection that holds it.
    depth: int
    start: int


class _Run(NamedTuple):
    """Whole lines of the new text that hold neighbouring members of one block collection."""

    start: int
    end: int
    nodes: list[Node]  # These are from the earlier parse. Of a map, they are its keys and values in turn.
    shift: int
    collection_start: int


class Reparse:
    def __init__(self, old_text: str, old_root: Node, new_text: str, copies: Copies) -> None:
        self._old_text, self._new_text, self._copies = old_text, new_text, copies
        self._change_start = shared_start(old_text, new_text)
        # The common suffix may reach back to the start of the line, as it does when whole lines are added or removed.
        self._first_changed_line = old_text.rfind("\n", 0, self._change_start) + 1
        unchanged_end = shared_end(old_text, new_text, self._first_changed_line)
        old_end, new_end = len(old_text) - unchanged_end, len(new_text) - unchanged_end
        self.changed_range = self._first_changed_line, new_end
        ends_with_a_line = old_text.endswith("\n", 0, old_end) and new_text.endswith("\n", 0, new_end)
        self._next_unchanged_line = (
            old_end if ends_with_a_line else old_text.find("\n", old_end) + 1 or len(old_text) + 1
        )
        # An alias takes its value from another place, so it is always parsed, and so is its anchor.
        anchors = _ANCHOR_OR_ALIAS.finditer(old_text) if _ANCHOR.search(old_text) else ()
        self._anchors = [found.start() for found in anchors]
        self._early_runs: dict[_Neighbour, _Run] = {}  # These stand before the change, and before their neighbours.
        self._late_runs: dict[_Neighbour, _Run] = {}  # These stand after both.
        self._reads_past_the_change = False  # The skeleton has a member after the change, which shows that it ends.
        self._restored_count = 0
        if not _LONE_KEY_INDICATOR.search(old_text):
            self._plan(old_root, 0, len(old_text))

    def skeleton(self) -> str:
        """Return the new text with a comment in place of each run."""
        pieces, position = [], 0
        for start, end in sorted(run[:2] for run in (*self._early_runs.values(), *self._late_runs.values())):
            pieces += [self._new_text[position:start], "#" * (end - start - 1), "\n"]
            position = end
        return "".join([*pieces, self._new_text[position:]])

    def restore(
        self, kind: str, depth: int, start: int, children: list[Node], closed_at: int | None, document: Document
    ) -> tuple[int, list[Node]]:
        """Return the start and the children of one of the skeleton's block collections, with the runs put back."""
        width = 2 if kind == "map" else 1
        restored = []
        for index in range(0, len(children), width):
            neighbour = _Neighbour(kind, depth, children[index].start)
            if run := self._early_runs.get(neighbour):
                restored += self._copy(run, document)
                start = min(start, run.collection_start)
            restored += children[index : index + width]
            if (run := self._late_runs.get(neighbour)) and closed_at is not None:
                following = children[index + width].start if index + width < len(children) else closed_at
                if restored[-1].end <= run.start and run.end <= following:
                    restored += self._copy(run, document)
        return start, restored

    def is_faithful(self, error_offset: int | None) -> bool:
        """Return whether the parse that has just ended gave what a parse of the whole text would."""
        count, self._restored_count = self._restored_count, 0
        if error_offset is None:
            return count == len(self._early_runs) + len(self._late_runs)
        # An open quote or bracket may end inside a late run, and then the error is another one.
        return count == len(self._early_runs) and all(error_offset < run.start for run in self._late_runs.values())

    def _copy(self, run: _Run, document: Document) -> list[Node]:
        self._restored_count += 1
        key = (run.nodes[0], len(run.nodes), run.shift)
        if key not in self._copies:
            self._copies[key] = [node.moved(document, run.shift) for node in run.nodes]
        return self._copies[key]

    def _plan(self, node: Node, depth: int, end: int | None) -> None:
        """Find the runs at and below a node. `end` is where the line after the node starts, if that is certain."""
        if not (type(node) is Mapping or type(node) is Sequence) or node.flow or node.origin:
            return
        width, children = 2 if node.kind == "map" else 1, list(node.children())
        heads = children[::width]  # These are the keys, or the items.
        first_late = bisect_left(heads, self._next_unchanged_line, key=_start_of)

        def boundary(index: int) -> int | None:
            """Return the start of a member's line, unless something else stands before the member."""
            if index == len(heads):
                return end
            line_start = self._old_text.rfind("\n", 0, heads[index].start) + 1
            is_alone = _BEFORE_A_MEMBER[node.kind].fullmatch(self._old_text, line_start, heads[index].start)
            return line_start if is_alone else None

        def can_precede_a_late_run(index: int) -> bool:
            """The member must be sure to keep its column, as that decides which collection the run belongs to."""
            if index < first_late:
                return index >= 0 and heads[index].start <= self._change_start
            return node.kind == "map" or boundary(index) is not None

        index = 0
        for needed in [*self._needed_members(node, heads, first_late), len(heads)]:
            stop = next((stop for stop in range(needed, index, -1) if boundary(stop) is not None), index)
            while index <= needed and index < len(heads):
                is_late = index >= first_late
                has_neighbour = not is_late or (self._reads_past_the_change and can_precede_a_late_run(index - 1))
                if index < stop and has_neighbour and (start := boundary(index)) is not None:
                    run = _Run(start, boundary(stop) or 0, children[index * width : stop * width], 0, node.start)
                    self._add_run(run, _Neighbour(node.kind, depth, heads[index - 1 if is_late else stop].start))
                    index = stop
                    continue
                self._reads_past_the_change |= is_late and boundary(index) is not None
                if (value := children[index * width + width - 1]).height:
                    self._plan(value, depth + 1, boundary(index + 1) if index + 1 >= first_late else None)
                index += 1

    def _needed_members(self, node: Node, heads: list[Node], first_late: int) -> list[int]:
        """Return the indexes of the members that must be parsed. An edit can continue the one before it."""
        first_changed = max(bisect_left(heads, self._first_changed_line, key=_start_of) - 1, 0)
        anchors = self._anchors[bisect_left(self._anchors, heads[0].start) : bisect_left(self._anchors, node.end)]
        with_anchors = (bisect_left(heads, offset + 1, key=_start_of) - 1 for offset in anchors)
        return sorted({*range(first_changed, first_late), *with_anchors})

    def _add_run(self, run: _Run, neighbour: _Neighbour) -> None:
        """Record a run and its neighbour, which are given with their offsets in the old text."""
        if run.start < self._first_changed_line:
            self._early_runs[neighbour] = run
            return
        shift = len(self._new_text) - len(self._old_text)
        if neighbour.start >= self._next_unchanged_line:
            neighbour = _Neighbour(neighbour.kind, neighbour.depth, neighbour.start + shift)
        self._late_runs[neighbour] = _Run(run.start + shift, run.end + shift, run.nodes, shift, run.collection_start)
