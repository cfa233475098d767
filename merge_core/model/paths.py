"""A path into a merged result, with its list items named: `config.storage.disks[0].partitions[id=esp].size`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from merge_core.base.words import printable, shorten


class ItemStep(NamedTuple):
    """A step into a list: `[id=esp]`, `[=vim]` for a plain value, or `[0]`.

    Where a name repeats within a cell, the later items have a position too, among those of that name: `[id=esp][1]`.
    The step with neither stands for any item: `[]`.
    """

    field: str = ""
    value: str | None = None
    position: int | None = None
    label: str = ""  # a short name for people, where the value is a whole script

    def __str__(self) -> str:
        name = "" if self.value is None else f"[{self.field}={self.value}]"
        position = "" if self.position is None else f"[{self.position}]"
        return name + position or "[]"

    def brief(self) -> ItemStep:
        """Return the step as people read it, with a script replaced by its short name."""
        is_script = self.value is not None and "\n" in self.value.strip()
        return self._replace(value=self.label or shorten(self.value or "")) if self.label or is_script else self


Step = str | ItemStep


@dataclass(frozen=True)
class KeyPath:
    steps: tuple[Step, ...] = ()

    def __str__(self) -> str:
        parts = [f".{step}" if isinstance(step, str) else str(step) for step in self.steps]
        return "".join(parts).removeprefix(".")

    @property
    def key(self) -> str:
        """The spelling in which every item is `[]`."""
        return str(KeyPath(tuple(step if isinstance(step, str) else ItemStep() for step in self.steps)))

    @property
    def parent(self) -> KeyPath:
        return KeyPath(self.steps[:-1])

    def then(self, step: Step) -> KeyPath:
        return KeyPath((*self.steps, step))

    def starts_with(self, other: KeyPath) -> bool:
        return self.steps[: len(other.steps)] == other.steps

    def brief(self) -> str:
        """For people to read. It may not lead back to the item."""
        return printable(str(KeyPath(tuple(step if isinstance(step, str) else step.brief() for step in self.steps))))

    def beside_value(self) -> KeyPath:
        """For showing next to the value itself, where `[=vim]` would say it twice."""
        last = self.steps[-1] if self.steps else ""
        if isinstance(last, ItemStep) and not last.field and last.value is not None:
            return self.parent.then(ItemStep())
        return self
