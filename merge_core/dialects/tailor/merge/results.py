"""What the merge gives to the steps after it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.model.tree import Layer, Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Node, Sequence


class ListEdit(Sequence):
    """The value of a write that has `$remove`, `$prepend` or `$append`: a list that stands where their map does."""

    __slots__ = ("written",)

    def __init__(self, written: Node) -> None:
        super().__init__(written.document, written.start, written.end, [])
        self.written = written


class Removal(NamedTuple):
    write: Write  # an `$unset`, or an item of `$remove`
    hits: int  # the cells in which there was something to remove


class Override(NamedTuple):
    write: Write  # a `$set`
    displaced: list[Write]


class Repeat(NamedTuple):
    item: Write
    inherited: Write  # an equal item of an earlier layer
    cells: int  # where the list got both


@dataclass(frozen=True)
class Log:
    """What the merger did. It grows layer by layer, and is only read after that."""

    writes: list[Write] = field(default_factory=list)  # in merge order
    runs: dict[Layer, slice] = field(default_factory=dict)  # where each layer's writes are among those
    templates: list[Write] = field(default_factory=list)  # those of `config` and `base` that hold a `${`
    removed_templates: list[Write] = field(default_factory=list)  # items of `$remove` that hold one, to be compared
    displaced: list[Write] = field(default_factory=list)  # those that later layers take out of all of their cells
    removals: list[Removal] = field(default_factory=list)
    overrides: list[Override] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    fillings: dict[Span, str] = field(default_factory=dict)  # for an include that failed, a text that would fit there

    def sort(self) -> None:
        """Puts all that was noted of the writes into their order."""
        self.templates.sort(key=lambda write: write.order)
        self.removed_templates.sort(key=lambda write: write.order)
        self.displaced.sort(key=lambda write: write.order)
        self.removals.sort(key=lambda removal: removal.write.order)
        self.overrides.sort(key=lambda override: override.write.order)
        self.repeats.sort(key=lambda repeat: repeat.item.order)


@dataclass(frozen=True)
class Merged:
    tree: Slot
    log: Log
    params: list[Write]  # every definition of a param
    variables: Variables
    skipped: int  # the cells that tailor merges, but then leaves out unless they are asked for
