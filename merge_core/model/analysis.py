"""The facts that a dialect returns and the features read."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self, cast

from merge_core.base.cells import CellSpace, each, union
from merge_core.base.edits import Fix
from merge_core.base.findings import Diagnostic, Finding, Findings
from merge_core.base.text import Span
from merge_core.db.database import Database
from merge_core.model.build_inputs import BuildInputs, InputIndex, NamedConfig, NamedFile, UnmergedFields
from merge_core.model.merge_log import MergeLog
from merge_core.model.paths import KeyPath
from merge_core.model.schema import ANY, Schema
from merge_core.model.secrecy import Secrecy
from merge_core.model.suppressions import Suppressions
from merge_core.model.tables import Table
from merge_core.model.tree import Layer, Rank, Slot, Write
from merge_core.model.variables import Variables
from merge_core.syntax.nodes import Node, as_string, entries_of


@dataclass(frozen=True)
class Settings:
    heretic_home: str = ""  # "" for ~/.heretic
    image_customizer: bool = True
    show_secrets: bool = False
    plain_configs: tuple[str, ...] = ()  # globs of plain Image Customizer files
    folders: tuple[str, ...] = ()  # where the relative ones among them start
    fail_on: tuple[str, ...] = ()  # The codes that fail `check`, even if `merge-ls.toml` ignores them.


class Root(NamedTuple):
    """What is analysed as one: an image, a workspace file or a profile."""

    dialect: str
    path: str
    name: str = ""


class Symbol(NamedTuple):
    kind: str  # file, param, axis, value, image, profile, input, toolchain, ...
    name: str
    owner: Root | None = None  # where the name has this meaning
    axis: str = ""  # of a value


class RenameRule(NamedTuple):
    """How the symbols of one kind may be renamed."""

    namespace: str  # Symbols of one namespace must have different names.
    accepts: Callable[[str], object]  # Whether a new name is valid.
    requirement: str  # What a user is told about a name that is not.
    is_in_result: bool = False  # The occurrences are values of the merged result, which a rename therefore changes.


class Occurrence(NamedTuple):
    symbol: Symbol
    span: Span
    defines: bool = False


class PathOccurrence(NamedTuple):
    """A name that is part of a file's path."""

    symbol: Symbol
    layer: Layer
    start: int
    end: int


class Link(NamedTuple):
    """Text that names a file."""

    span: Span
    path: str
    target: Span | None = None  # the part of the file that is read in its place
    relative_to: str = ""  # the file from whose folder the path starts, if it can be rewritten when files move


class Caret(NamedTuple):
    """Where a user asks for refactorings."""

    node: Node  # the key or scalar that the cursor is on
    write: Write | None  # of that key or item; a value of the matrix, for one, has none
    cell: int  # the chosen one, or else one that the write applies to
    db: Database


class SchemaRoot(NamedTuple):
    """A document, or a part of one, whose fields are known."""

    node: Node
    schema: Schema
    slot: Slot | None = None  # what it is merged into


class Directive(NamedTuple):
    name: str
    help: str
    on_lists: bool = False  # its value holds items for the list that it stands for
    combines: bool = False  # it may share a map with others that do
    names_inherited: bool = False  # those items are among the inherited ones
    includes: bool = False
    overrides: bool = False  # its value takes the place of any inherited one
    as_value: bool = False  # it is written as a bare value


class Inheritance(NamedTuple):
    """How a result builds on files that it only names, such as base configs, which a later tool merges under it."""

    as_written: Analysis  # The analysis without those files.
    cells: int  # The cells that name any.
    layers: Sequence[Layer]  # One for each time that a file is reached. They are not among the analysis's own.
    unread: Mapping[str, int]  # The files whose content is not known in full, with their cells.
    inexact_cells: int  # Here a change of those files may reach the build without showing in the tree.


@lru_cache(maxsize=1024)  # a hover names a dozen files, and `relpath` is slow
def relative_label(path: str, folder: str) -> str:
    """A file's name as users know it."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path


@dataclass(eq=False)
class Analysis:
    """All that is known of one root. Hold it for as long as you walk upwards from its slots or writes."""

    root: Root
    name: str
    folder: str  # what labels and relative paths start from
    space: CellSpace = field(default_factory=CellSpace)
    layers: list[Layer] = field(default_factory=list)
    tree: Slot = field(default_factory=Slot)
    log: MergeLog = field(default_factory=MergeLog)
    variables: Variables = field(default_factory=lambda: Variables(CellSpace()))
    # The keys of the tree that make up a result, each with the value that stands for none.
    sections: Mapping[str, object] = field(default_factory=dict)
    schema: Schema = ANY  # of the tree
    schema_roots: list[SchemaRoot] = field(default_factory=list)
    directives: Sequence[Directive] = ()
    recorded_occurrences: list[Occurrence] = field(default_factory=list)
    path_occurrences: list[PathOccurrence] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    inputs: InputIndex = field(default_factory=InputIndex)
    documents: dict[str, Node] = field(default_factory=dict)  # the root of each file that was read, by real path
    findings: Findings = field(default_factory=Findings)  # what the checks add to
    suppressions: Suppressions = field(default_factory=Suppressions)  # what they ask first
    diagnostics: list[Diagnostic] = field(default_factory=list)
    secrecy: Secrecy = field(default_factory=Secrecy)  # what must not be shown
    failed: bool = False  # the tool would give no result
    # An analysis between two keystrokes has no index of inputs, and lacks the diagnostics that `is_deferred` names.
    is_preliminary: bool = False
    inheritance: Inheritance | None = None  # with this, the tree and the log are those of the effective config

    @property
    def as_written(self) -> Self:
        """The analysis of the root's own files alone, which is what its tool writes and what edits work on."""
        return cast(Self, self.inheritance.as_written) if self.inheritance else self

    def for_editing(self, path: str) -> Self:
        """Return the analysis in which a file's directives take effect. They cannot reach what is inherited."""
        return self.as_written if path in self.as_written.documents else self

    # The editor has other tooling for these files, so hover speaks only of what layering adds.
    has_other_tooling: bool = False
    other_formats: set[str] = field(default_factory=set)  # The documents that are not YAML, by path.
    cells_fail_alone: bool = False  # The tool loads one cell at a time, so an error does not fail the others.

    @property
    def failed_cells(self) -> int:
        """The cells for which the tool would give no result."""
        if self.failed and self.cells_fail_alone:
            return union(found.mask or self.space.every for found in self.diagnostics if found.severity == "error")
        return self.space.every if self.failed else 0

    @property
    def writes(self) -> list[Write]:
        """Every write, in merge order."""
        return self.log.writes

    @property
    def item_removals(self) -> list[Write]:
        """The writes that name an item to take out of its list."""
        return [write for write, _ in self.log.removals if write.verb == "remove"]

    @property
    def main_section(self) -> str:
        """The section that holds the configuration itself. A dialect lists it first."""
        return next(iter(self.sections), "")

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        """Every occurrence of a name. A dialect may add those that are costly to find here, on first use."""
        return self.recorded_occurrences

    @property
    def has_errors(self) -> bool:
        """Whether the tool refuses it. An image that the tool passes over can be `failed` without that."""
        return any(found.severity == "error" for found in self.diagnostics)

    def read(self, root: Node, problems: Iterable[Finding] = (), is_complete: bool = True) -> None:
        """Record a file that was read, with its problems, and whether it could be parsed to its end."""
        self.documents[root.document.path] = root
        self.findings.extend(problems)
        if not is_complete:
            self.suppressions.suppress(root.document)

    def add_layer(self, label: str, path: str, node: Node, cells: int, section: str, schema: Schema) -> Layer:
        """Add a file whose whole content, of this schema, is merged into one section after the layers so far."""
        layer = Layer(label, path, node, cells, Rank(len(self.layers)))
        self.layers.append(layer)
        self.schema_roots.append(SchemaRoot(node, schema, self.tree.child(as_string(node, section))))
        return layer

    def copy(self) -> Self:
        """Return an analysis with the same tree, to which later steps can add findings, names and links."""
        return replace(
            self,
            findings=self.findings.copy(),
            suppressions=self.suppressions.copy(),
            recorded_occurrences=list(self.recorded_occurrences),
            links=list(self.links),
            documents=dict(self.documents),
        )

    def rendered_sections(self) -> dict[str, Slot | None]:
        """Return the sections as the tool writes them, and `effective` for the cells that build on other files."""
        sections = {name: self.as_written.tree.get(name) for name in self.sections}
        if self.inheritance and (merged := self.tree.get(self.main_section)):
            effective = sections["effective"] = copy(merged)
            effective.key, effective.name, effective.cells = None, "effective", self.inheritance.cells
        return sections

    def label(self, path: str) -> str:
        return relative_label(path, self.folder)

    def schema_at(self, slot: Slot) -> Schema:
        schema = self.schema
        for step in slot.lineage():
            schema = schema.under(step.name)
        return schema

    def place(self, span: Span) -> str:
        return f"{self.label(span.path)}:{span.line}"

    def key_path(self, slot: Slot) -> str:
        return slot.key_path()

    def spelt(self, at: KeyPath) -> KeyPath:
        """A path as users of the tool write it."""
        return at

    def directives_of(self, write: Write) -> list[str]:
        """Return the directives that a write is made with, whether they are spelt as keys, as a tag or as its value."""
        node = write.node
        spellings = [node.tag, *(key.label for key, _ in entries_of(node)), node.label if write.verb == "unset" else ""]
        names = {directive.name for directive in self.directives}
        return [spelling for spelling in spellings if spelling in names]

    def strategy(self, slot: Slot) -> str:
        """How layers combine at this key, where that is worth a sentence."""
        return ""

    @property
    def is_built_by_slug(self) -> bool:
        """Tell whether the tool takes slugs as the list of what to build. Otherwise a slug is only a name."""
        return False

    def cell_note(self, cell: int) -> str:
        """Return a word that must stand beside a cell's name, such as "guessed"."""
        return ""

    def slugs(self, cell: int) -> list[str]:
        """The names that the tool gives a cell."""
        return ["_".join([self.name, *self.space.coordinates(cell).values()])]

    def cells_named(self, slug: str) -> int:
        """Return the cells that have a slug, which starts with the name and the cell's values."""
        # Values may hold `_` themselves, so every way to split the slug is followed: the text so far, and its cells.
        ways = [(f"{self.name}_", self.space.selected)]
        for axis in self.space.axes:
            ways = [
                (f"{start}{value}_", cells & self.space.where(axis.name, value))
                for start, cells in ways
                for value in axis.values
                if f"{slug}_".startswith(f"{start}{value}_")
            ]
        candidates = union(cells for _, cells in ways)
        return union(1 << cell for cell in each(candidates) if slug in self.slugs(cell))

    def cells_with(self, axis: str, values: Sequence[str]) -> int:
        return self.space.where(axis, *values)

    def symbols(self, kind: str, db: Database) -> list[Symbol]:
        """The names of a kind that may be used here."""
        return list(dict.fromkeys(m.symbol for m in self.occurrences if m.defines and m.symbol.kind == kind))

    def other_variables(self, section: str) -> dict[str, str]:
        """The names beside axes and params that `${name}` takes under a top-level key, each with what it is."""
        return {}

    def include_steps(self, typed: str, db: Database) -> list[str] | None:
        """Once a half-typed include points inside a file: what may stand after its last slash."""
        return None

    def table(self, write: Write, cell: int) -> Table | None:
        """What the write's value amounts to in a cell, where a table says it best."""
        return None

    def build_inputs(self, db: Database) -> BuildInputs:
        return BuildInputs(files=list(self.inputs.files))

    def unmerged_inputs(self) -> Iterable[UnmergedFields | NamedFile]:
        """Return what names inputs outside the merged tree, and the files that the tool looks for by itself."""
        return ()

    def resolve_path(self, text: str, relative_to: str, db: Database) -> str | None:
        """Return the file that a path names, or None if that depends on the environment."""
        return os.path.normpath(os.path.join(os.path.dirname(relative_to), text))

    def read_named_config(self, path: str, db: Database) -> NamedConfig:
        """Read the file of a field that is marked `is_config`. A dialect that has such fields overrides this."""
        raise NotImplementedError

    def rename_rule(self, kind: str) -> RenameRule | None:
        """Return the rule for renaming symbols of a kind, or None if they cannot be renamed."""
        return None

    def fixed_name(self, symbol: Symbol) -> str:
        """Why the symbol must keep its name, or ""."""
        return ""

    def refactorings(self, caret: Caret) -> list[Fix]:
        """The edits that are offered at a place that has no problem."""
        return []

    def writes_in(self, path: str) -> list[Write]:
        """Return the writes whose key or value stands in a file, in merge order."""
        return self.log.writes_by_path.get(path, [])

    def occurrences_in(self, path: str) -> list[Occurrence]:
        return [occurrence for occurrence in self.occurrences if occurrence.span.document.path == path]
