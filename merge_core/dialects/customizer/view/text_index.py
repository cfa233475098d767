"""Questions about pairs of list items, such as a repeated name. Masks answer them without looking at any cell."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from merge_core.base.cell_index import CellIndex
from merge_core.base.cells import without
from merge_core.dialects.customizer.view.values import Part
from merge_core.model.tree import Write


class Use(NamedTuple):
    """A field, in the cells in which it has a certain text."""

    field: Part
    cells: int
    write: Write

    @property
    def item(self) -> Part:
        assert self.field.parent is not None
        return self.field.parent


class Repeat(NamedTuple):
    text: str
    first: Use
    later: Use
    cells: int  # that have both


class Index:
    """Fields by their text. Empty texts are left out."""

    def __init__(self, fields: Iterable[Part], normal_form: Callable[[str], str] | None = None) -> None:
        self.uses: dict[str, list[Use]] = {}
        self.cells: dict[str, int] = {}  # for each text, the cells in which some field has it
        self.repeated: dict[str, int] = {}  # and those in which several have
        self._blocks = CellIndex()
        for field in fields:
            for text, cells, write in field.texts():
                if text:
                    self._add(normal_form(text) if normal_form else text, Use(field, cells, write))

    def _add(self, text: str, use: Use) -> None:
        if text not in self.uses:
            self.uses[text] = [use]
            self.cells[text] = use.cells
            return
        if shared := self.cells[text] & use.cells:
            self.repeated[text] = self.repeated.get(text, 0) | shared
        self.uses[text].append(use)
        self.cells[text] |= use.cells

    def first_uses(self, text: str, cells: int) -> Iterator[tuple[Use, int]]:
        """For each of the cells, the first field that has the text."""
        for use in self._blocks.candidates(self.uses.get(text, ()), cells):
            if shared := use.cells & cells:
                yield use, shared
                cells = without(cells, shared)
                if not cells:
                    return

    def repeats(self) -> Iterator[Repeat]:
        """Each field whose text an earlier write has too."""
        for text in self.repeated:
            # `$prepend` puts a later write first in the list.
            self.uses[text].sort(key=lambda use: use.write.order)
            self._blocks.forget(self.uses[text])
            seen = 0
            for later in self.uses[text]:
                if later.cells & seen:
                    for first, cells in self.first_uses(text, later.cells & seen):
                        yield Repeat(text, first, later, cells)
                seen |= later.cells


def repeats(items: Part, key: str) -> Iterator[Repeat]:
    """The items of a list that have the same text at a key."""
    counts = Counter(text for _, text in items.plain_texts(key))
    if None in counts:
        suspects = items.items()
    elif repeated := {text for text, count in counts.items() if text and count > 1}:
        suspects = items.items_that_may_have(key, repeated)
    else:
        suspects = []
    return Index(item[key] for item in suspects).repeats()


def equal_cells(one: Part, other: Part) -> int:
    """The cells in which two scalars have the same text."""
    cells = 0
    theirs = other.texts()
    for own in one.texts():
        for found in theirs:
            if found.text == own.text:
                cells |= own.cells & found.cells
    return cells


def differing_cells(one: Part, other: Part) -> int:
    """The cells in which two values inside list items surely differ, at any depth."""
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
