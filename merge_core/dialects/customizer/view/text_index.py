"""Compares list items with each other, as for a duplicate name, by their masks and without visiting any cell."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import union, without
from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.model.tree import Write


class TextUse(NamedTuple):
    """A field, in the cells in which it has a certain text."""

    field: ConfigValue
    cells: int
    write: Write

    @property
    def item(self) -> ConfigValue:
        assert self.field.parent is not None
        return self.field.parent


class Duplicate(NamedTuple):
    text: str
    first: TextUse
    later: TextUse
    cells: int  # The cells that have both.


class TextIndex:
    """An index of fields by their text. Empty texts are left out."""

    def __init__(self, fields: Iterable[ConfigValue], normal_form: Callable[[str], str] | None = None) -> None:
        self.uses: dict[str, list[TextUse]] = {}
        self.cells: dict[str, int] = {}  # For each text, the cells in which some field has it.
        self.repeated: dict[str, int] = {}  # For each text, the cells in which several fields have it.
        self._blocks = CellIndex()
        for field in fields:
            for text, cells, write in field.texts():
                if text:
                    self._add(normal_form(text) if normal_form else text, TextUse(field, cells, write))

    def _add(self, text: str, use: TextUse) -> None:
        if text not in self.uses:
            self.uses[text] = [use]
            self.cells[text] = use.cells
            return
        if shared := self.cells[text] & use.cells:
            self.repeated[text] = self.repeated.get(text, 0) | shared
        self.uses[text].append(use)
        self.cells[text] |= use.cells

    def first_uses(self, text: str, cells: int) -> Iterator[tuple[TextUse, int]]:
        """Yield the first field that has the text in each of the cells, with the cells in which it is the first."""
        for use in self._blocks.candidates(self.uses.get(text, ()), cells):
            if shared := use.cells & cells:
                yield use, shared
                cells = without(cells, shared)
                if not cells:
                    return

    def duplicates(self) -> Iterator[Duplicate]:
        """Yield each field whose text an earlier write has too."""
        for text in self.repeated:
            # `$prepend` puts a later write first in the list.
            self.uses[text].sort(key=lambda use: use.write.order)
            self._blocks.forget(self.uses[text])
            seen = 0
            for later in self.uses[text]:
                if later.cells & seen:
                    for first, cells in self.first_uses(text, later.cells & seen):
                        yield Duplicate(text, first, later, cells)
                seen |= later.cells


def duplicates(items: ConfigValue, key: str) -> Iterator[Duplicate]:
    """Yield the items of a list that have the same text at a key."""
    counts = Counter(text for _, text in items.plain_texts(key))
    if None in counts:
        suspects = items.items()
    elif repeated := {text for text, count in counts.items() if text and count > 1}:
        suspects = items.items_that_may_have(key, repeated)
    else:
        suspects = []
    return TextIndex(item[key] for item in suspects).duplicates()


def equal_cells(one: ConfigValue, other: ConfigValue) -> int:
    """Return the cells in which two scalars have the same text."""
    theirs = other.texts()
    return union(own.cells & found.cells for own in one.texts() for found in theirs if found.text == own.text)


def differing_cells(one: ConfigValue, other: ConfigValue) -> int:
    """Return the cells in which two values inside list items certainly differ, at any depth."""
    both = one.within & other.within
    cells = (one.given ^ other.given) & both
    own_items, their_items = one.items(), other.items()
    if len(own_items) != len(their_items):
        return both
    for own, theirs in zip(own_items, their_items, strict=True):
        cells |= differing_cells(own, theirs)
    for name in {child.name for child in (*one.keyed(), *other.keyed())}:
        cells |= differing_cells(one[name], other[name])
    known = one.where(bool) & other.where(bool)
    return cells | without(known, equal_cells(one, other))
