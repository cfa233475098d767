"""What a fault leaves unknown, so that one mistake gives one error."""

from __future__ import annotations

from typing import NamedTuple

from merge_core.base.cells import combined, without
from merge_core.base.text import Document
from merge_core.model.tree import Slot


class Name(NamedTuple):
    """Something that is known by its name, such as `Name("param", "size")`. Without a name, all of the kind."""

    kind: str
    name: str | None = None


Subject = Slot | Document | Name


class Doubts:
    """A step that meets a fault says what was lost to it. A later step asks here before it reports anything.

    There is one question: may this be reported here? `reportable` asks it of a fault that lies in some cells, and
    `may_report` of one that lies in the text itself.
    """

    def __init__(self) -> None:
        self._cells = 0  # the cells of which nothing can be said
        self._slots: dict[Slot, int] = {}  # for each, the cells in which it lacks what the author meant to write
        self._lost: set[Document | Name] = set()

    @property
    def has_lost_values(self) -> bool:
        return bool(self._slots)

    @property
    def is_empty(self) -> bool:
        return not (self._cells or self._slots or self._lost)

    def copy(self) -> Doubts:
        twin = Doubts()
        twin.take(self)
        return twin

    def take(self, other: Doubts) -> None:
        """What is unknown there is unknown here too."""
        self._cells = combined(self._cells, other._cells)
        self._lost |= other._lost
        for slot, cells in other._slots.items():
            self.lose_value(slot, cells)

    def lose_cells(self, cells: int) -> None:
        """Nothing can be said of these cells, as when one of their layers could not be read."""
        self._cells |= cells

    def lose_value(self, slot: Slot, cells: int) -> None:
        """In these cells the slot, or something below it, lacks what the author meant to write."""
        self._slots[slot] = self._slots.get(slot, 0) | cells

    def lose(self, subject: Document | Name) -> None:
        """A file does not parse, or a name is declared or given its value in text that is at fault."""
        self._lost.add(subject)

    def reportable(self, cells: int, about: Subject | None = None, *, deep: bool = False) -> int:
        """Those of the cells in which a fault in the subject would be the author's, and not follow from another.

        A slot is in doubt through a fault at it or above it; with `deep`, also through one below it.
        """
        cells = without(cells, self._cells)
        if about is None:
            return cells
        if not isinstance(about, Slot):
            return cells if self.may_report(about) else 0
        if not self._slots:
            return cells
        step: Slot | None = about
        while step is not None:
            cells = without(cells, self._slots.get(step, 0))
            step = step.parent
        if deep:
            for part in about.walk():
                cells = without(cells, self._slots.get(part, 0))
        return cells

    def may_report(self, about: Document | Name) -> bool:
        if about in self._lost:
            return False
        return not (isinstance(about, Name) and Name(about.kind) in self._lost)
