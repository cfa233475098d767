"""What reaches a build besides the merged results. `diff` compares it, to know what must be built again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from merge_core.base.text import Span
from merge_core.model.paths import At

if TYPE_CHECKING:
    from merge_core.model.analysis import Analysis, Root


class Setting(NamedTuple):
    """One plain value, such as the toolchain's tag. Names that only choose among entries are followed, not listed."""

    at: At
    topic: str  # the same for settings that take each other's place, such as the paths of two base images
    value: str
    cells: int
    span: Span | None = None  # None for a default


class NamedFile(NamedTuple):
    """A file or folder whose content goes into the build."""

    path: str
    at: At  # where it is named
    cells: int
    only_forces_rebuild: bool = False  # the build does not read it


class Producer(NamedTuple):
    """Another image that is built first."""

    root: Root
    at: At
    span: Span
    # Given the producer's analysis and some of its cells: our cells that are built from those.
    consumers: Callable[[Analysis, int], int]


@dataclass
class BuildInputs:
    settings: list[Setting] = field(default_factory=list)
    files: list[NamedFile] = field(default_factory=list)
    producers: list[Producer] = field(default_factory=list)
    skipped: int = 0  # the cells that the tool builds only when asked for them by name
