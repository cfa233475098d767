"""What reaches a build besides the merged results. `diff` compares it, to know what must be built again."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from merge_core.base.text import Span
from merge_core.model.paths import KeyPath
from merge_core.model.schema import FileField, Schema
from merge_core.syntax.nodes import Node, Scalar

if TYPE_CHECKING:
    from merge_core.model.analysis import Analysis, Root


class Setting(NamedTuple):
    """One plain value, such as the toolchain's tag. Names that only choose among entries are followed, not listed."""

    at: KeyPath
    topic: str  # the same for settings that take each other's place, such as the paths of two base images
    value: str
    cells: int
    span: Span | None = None  # None for a default
    affects_artifact: bool = True  # False if it only decides how or when the same artifact is built


class NamedFile(NamedTuple):
    """A file or folder whose content goes into the build of some cells. It need not exist."""

    path: str
    at: KeyPath  # the key that names it, or that names the config through which it is reached
    cells: int
    field: FileField = FileField()
    node: Scalar | None = None  # None if the tool looks for the file by itself
    text: str = ""  # the node's text after interpolation; empty if it must not be shown

    @property
    def only_forces_rebuild(self) -> bool:
        return self.field.only_forces_rebuild


class InputGap(NamedTuple):
    """A reason why some cells may read files that the index lacks."""

    path: str  # the file whose text could not be followed
    reason: str
    cells: int


class InputIndex(NamedTuple):
    """The files that an analysis's cells read besides its layers and includes, followed to any depth."""

    files: Sequence[NamedFile] = ()
    configs: Mapping[str, Node] = {}  # the root of each named config that was followed, by real path
    is_complete: bool = False  # False if some text that may name a file could not be read or expanded
    gaps: Sequence[InputGap] = ()


class UnmergedFields(NamedTuple):
    """A part of a document that may name inputs, but is not merged into the tree."""

    node: Node
    schema: Schema
    at: KeyPath
    relative_to: str  # the file from whose folder its paths start
    cells: int  # 0 if its paths are only to be linked


class NamedConfig(NamedTuple):
    """A config that another one names, as its tool reads it."""

    root: Node
    schema: Schema
    is_complete: bool  # it exists, and could be read to its end


class Producer(NamedTuple):
    """Another image that is built first."""

    root: Root
    at: KeyPath
    span: Span
    cells: int  # those of ours that need it
    # Takes the producer's analysis, some of its cells and one of their outputs, or None for all of them.
    # Returns our cells that are built from those.
    consumers: Callable[[Analysis, int, str | None], int]


@dataclass
class BuildInputs:
    settings: list[Setting] = field(default_factory=list)
    files: list[NamedFile] = field(default_factory=list)
    producers: list[Producer] = field(default_factory=list)
    skipped: int = 0  # the cells that the tool leaves out of a build of everything
    # Where a cell has a slug for each of its outputs: the section that lists them, and the cells that have each,
    # by the name that ends its slug and by its settings.
    outputs_section: str = ""
    outputs: dict[tuple[str, Hashable], int] = field(default_factory=dict)
