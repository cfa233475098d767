"""The analysis of a Compose project, and a view of one stack's merged model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Span
from merge_core.db.database import Database
from merge_core.dialects.compose.documents import Tag
from merge_core.dialects.compose.env_files import Environment
from merge_core.dialects.compose.interpolation import text_of
from merge_core.dialects.compose.plan import FilePlan, Source
from merge_core.model.analysis import Analysis, Link
from merge_core.model.build_inputs import NamedFile
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Node, Scalar

_new_tuple = tuple.__new__  # The checks make thousands of values on each edit, and this takes half of the usual time.


@dataclass(eq=False)
class Stack:
    """The files that one `docker compose` command loads."""

    name: str
    folder: str  # The project directory, which is the folder of the first file.
    environment: Environment
    files: list[FilePlan]
    problems: list[Finding] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    is_guessed: bool = False
    written_name: Node | None = None  # The `name` that gives `${COMPOSE_PROJECT_NAME}` its value.

    @property
    def is_broken(self) -> bool:
        return any(file.is_broken for file in self.files) or any(file.is_refused for file in self.environment.files)

    @property
    def is_partial(self) -> bool:
        return any(file.is_partial for file in self.files)

    @property
    def paths(self) -> set[str]:
        """The real paths of the Compose files that it reads."""
        return {source.document.path for file in self.files for source in file.sources}


@dataclass(eq=False, kw_only=True)
class SourceLayer(Layer):
    """A Compose file, in stacks that have read the same files before it."""

    source: Source


class Survival(NamedTuple):
    """An entry or item that seems meant to displace earlier values, but does not."""

    key: Node
    node: Node
    earlier: list[Write]
    cells: int
    slot: Slot

    @property
    def surviving_cells(self) -> int:
        return union(write.effective_cells for write in self.earlier) & self.cells


def related_to(writes: list[Write], message: str) -> list[Related]:
    return [Related(write.span, message) for write in writes[:3]]


class StackValue(NamedTuple):
    """A value of the merged model in one stack."""

    slot: Slot
    cell: int  # The stack's mask.

    def get(self, *names: str) -> StackValue | None:
        slot, cell = self
        for name in names:
            if not slot.children or name not in slot.children:
                return None
            slot = slot.children[name]
        return _new_tuple(StackValue, (slot, cell)) if slot.cells & cell else None

    def members(self, *names: str) -> list[StackValue]:
        """Return the entries or items of the value at a path."""
        holder = self.get(*names) if names else self
        return self.among(holder.slot.below()) if holder else []

    def entries(self, *names: str) -> Iterable[Slot]:
        """Return the slots of the map at a path, for all stacks. A check that skips most of them need make no value."""
        holder = self.slot.get(*names)
        return holder.children.values() if holder and holder.children else ()

    def among(self, slots: Iterable[Slot]) -> list[StackValue]:
        """Return the values that these slots have in this stack."""
        cell = self.cell
        return [_new_tuple(StackValue, (slot, cell)) for slot in slots if slot.cells & cell]

    def text(self, *names: str) -> str:
        """Return the scalar at a path as Compose reads it, or "" if there is none."""
        value = self.get(*names)
        return text_of(value.node) if value else ""

    @property
    def name(self) -> str:
        return self.slot.name or ""

    @property
    def writes(self) -> list[Write]:
        return self.slot.effective_writes(self.cell)

    @property
    def write(self) -> Write:
        """The last write that gives it its value."""
        writes = self.slot.writes
        return writes[-1] if writes[-1].effective_cells & self.cell else self.writes[-1]

    @property
    def replaced_writes(self) -> list[Write]:
        """The writes that it has taken the place of, without those that a tag has deleted on purpose."""
        lost = ((write, by) for write in self.slot.writes for by, cells in write.overridden_by if cells & self.cell)
        return [write for write, by in lost if by.verb == "write"]

    @property
    def node(self) -> Node:
        """A scalar or a list item is whole in this node. Of a map or a list, it is only the last layer's part."""
        return self.write.value


@dataclass(eq=False)
class Project(Analysis):
    """A folder's stacks, as the cells of one axis."""

    stacks: list[Stack] = field(default_factory=list)
    named_files: list[NamedFile] = field(default_factory=list)
    values_in_keys: list[Scalar] = field(default_factory=list)  # Those of the variables that keys are made from.
    # The merge notes these for the checks of traps, which look at what is left in the end.
    empties: list[Survival] = field(default_factory=list)
    skipped: list[tuple[Node, Survival]] = field(default_factory=list)  # Each comes with the value that wins.
    missed_tags: list[tuple[Tag, Survival]] = field(default_factory=list)
    used_tags: set[Span] = field(default_factory=set)
    scratch_trees: list[Slot] = field(default_factory=list)  # Those notes may point into these.

    @cached_property
    def sources(self) -> list[Source]:
        files = dict.fromkeys(file for stack in self.stacks for file in stack.files)
        return [source for file in files for source in file.sources]

    def models(self) -> Iterator[tuple[Stack, StackValue]]:
        """Yield each stack that could be read, with its merged model."""
        config = self.tree.get("config")
        for position, stack in enumerate(self.stacks):
            if config and config.maps >> position & 1 and not stack.is_broken:
                yield stack, StackValue(config, 1 << position)

    def cells_of(self, stacks: Iterable[Stack]) -> int:
        return union(1 << self.stacks.index(stack) for stack in stacks)

    def unmerged_inputs(self) -> list[NamedFile]:
        return self.named_files

    def resolve_path(self, text: str, relative_to: str, db: Database) -> None:
        """Where a path starts depends on the stack, so the files are listed in `named_files` instead."""
