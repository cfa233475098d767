"""What an error leaves unknown, so that one mistake gives one diagnostic."""

from __future__ import annotations

from typing import NamedTuple

from merge_core.base.cells import combined, without
from merge_core.base.text import Document
from merge_core.model.tree import Slot

_EVERY_CELL = -1


class Name(NamedTuple):
    """Something that is known by its name, such as `Name("param", "size")`. Without a name, it is all of the kind."""

    kind: str
    name: str | None = None


class MapKey(NamedTuple):
    """A key of a map, whether or not any layer writes it. Without a name, it is every key of the map."""

    holder: Slot
    name: str | None = None


Subject = Slot | MapKey | Document | Name


class Suppressions:
    """A step that finds an error records what is unknown because of it. Later steps ask here before they report."""

    def __init__(self) -> None:
        self._cells = 0  # The cells of which nothing can be said.
        self._lost: dict[Subject, int] = {}  # For each subject, the cells in which it is unknown.

    @property
    def is_empty(self) -> bool:
        return not (self._cells or self._lost)

    def copy(self) -> Suppressions:
        twin = Suppressions()
        twin.take(self)
        return twin

    def take(self, other: Suppressions) -> None:
        """Add all that another instance has recorded."""
        self.suppress_cells(other._cells)
        for subject, cells in other._lost.items():
            self.suppress(subject, cells)

    def suppress_cells(self, cells: int) -> None:
        """Record that nothing can be said of these cells, as when one of their layers could not be read."""
        self._cells = combined(self._cells, cells)

    def suppress(self, subject: Subject, cells: int = _EVERY_CELL) -> None:
        """Record that a file does not parse, or that a value, a key or a name is not what its author meant."""
        self._lost[subject] = self.suppressed_cells(subject) | cells

    def suppressed_cells(self, subject: Subject) -> int:
        """Return the cells that were recorded for this very subject, and not for something that contains it."""
        return self._lost.get(subject, 0)

    def reportable(self, cells: int, about: Subject | None = None, *, deep: bool = False) -> int:
        """Return those of the cells in which a problem with the subject would not just follow from another one.

        A slot is unknown if it or anything above it is. With `deep`, it is also unknown if anything below it is.
        """
        cells = without(cells, self._cells)
        if not self._lost:
            return cells
        if deep and isinstance(about, Slot):
            for below in about.walk():
                cells = without(cells, self.suppressed_cells(below))
        while about is not None:
            cells = without(cells, self.suppressed_cells(about))
            about = _container(about)
        return cells

    def may_report(self, about: Document | Name) -> bool:
        """Say whether a problem in the text itself, which belongs to no cell, may be reported."""
        return about not in self._lost and _container(about) not in self._lost


def _container(subject: Subject) -> Subject | None:
    """Return the next wider subject. If that is unknown, so is this one."""
    if isinstance(subject, Slot):
        return subject.parent and MapKey(subject.parent, subject.name)
    if isinstance(subject, MapKey):
        return subject.holder if subject.name is None else MapKey(subject.holder)
    return Name(subject.kind) if isinstance(subject, Name) and subject.name is not None else None
