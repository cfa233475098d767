"""The plan of a file: the steps by which each service or resource is merged. The loader makes it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from merge_core.base.findings import Finding
from merge_core.base.text import Document
from merge_core.dialects.compose.documents import ComposeFile, Tag
from merge_core.dialects.compose.env_files import Environment
from merge_core.model.analysis import Link
from merge_core.syntax.nodes import Mapping, Node


@dataclass(eq=False)
class Source:
    """One file, read in one role."""

    path: str
    file: ComposeFile
    role: Literal["layer", "include", "library"]  # A library is a file that `extends` names.
    folder: str  # Its paths start here.
    environment: Environment

    @property
    def document(self) -> Document:
        return self.file.parsed.root.document


class Definition(NamedTuple):
    """A step that merges what one document says of a service or resource."""

    key: Node
    node: Node
    source: Source


class Overlay(NamedTuple):
    """A step that deletes the tagged paths, and then merges what its own steps give when they start from nothing."""

    tags: list[Tag]  # Their paths start at the service or resource.
    steps: list[Step]
    source: Source


class Checkpoint(NamedTuple):
    """The end of a document, where Compose drops repeated items, validates the model and expands short syntax."""

    completes: Source | None = None  # At the end of an include, this is its first file.


Step = Definition | Overlay | Checkpoint


class Resource(NamedTuple):
    """The steps that make one service, network, volume, secret, config or model."""

    key: Node
    steps: list[Step]
    size: int
    bases: tuple[Node, ...] = ()  # The keys of the services that it extends, to any depth.


Resources = dict[tuple[str, str], Resource]  # The key is the section and the name.


class DocumentPlan(NamedTuple):
    header: Mapping  # The document with its sections emptied.
    tags: list[Tag]
    resources: Resources


@dataclass(eq=False)
class FilePlan:
    """All that one file of a stack brings."""

    path: str
    documents: list[DocumentPlan] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)  # The file itself comes first, if it can be read.
    # Compose also loads these, and they can fail, although they add nothing. The section of a header is "".
    unused: list[tuple[str, Resource]] = field(default_factory=list)
    # For each name that two includes define, its section and name, and the earlier and the later definition's steps.
    clashes: list[tuple[tuple[str, str], list[Step], list[Step]]] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    is_broken: bool = False  # An error keeps a part from being read.
    is_partial: bool = False  # A part is remote, or is named by a variable that no env file sets.
