"""An image's analysis, which the steps of loading fill in and tailor's checks read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding
from merge_core.base.text import Span
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import ConfigAnalysis
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.fields import FEATURE, INPUTS
from merge_core.dialects.tailor.layers.include_targets import next_pointer_steps
from merge_core.dialects.tailor.manifest import Manifest
from merge_core.model.analysis import Analysis, Caret, Occurrence, RenameRule, Symbol
from merge_core.model.build_inputs import BuildInputs, NamedFile, UnmergedFields
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.suppressions import Name
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Node, Scalar, at, scalar_at, string_of

# Axes and params share the names of `${...}`.
_NAMESPACES = {"param": "variable", "axis": "variable", "value": "value"}
# Such a name is safe in a file name, a `${...}` and a selector on the command line.
_NAME = re.compile(r"\w[\w.-]*")
# These stay errors even in a layer that no cell uses.
_MALFORMED = {
    Code.EXCLUSIVE_DIRECTIVES,
    Code.DIRECTIVE_NOT_SOLE,
    Code.MISPLACED_DIRECTIVE,
    Code.INVALID_UNSET,
    Code.DIRECTIVE_VALUE,
    Code.UNKNOWN_DIRECTIVE,
    Code.RESERVED_DIRECTIVE,
    Code.LIMIT_EXCEEDED,
}
# These are problems of a file as such, so their messages name no cells.
_OF_THE_FILE = {
    Code.YAML_SYNTAX,
    Code.DUPLICATE_KEY,
    Code.UNREADABLE_FILE,
    Code.LIMIT_EXCEEDED,
    Code.BYTE_ORDER_MARK,
    Code.MERGE_KEY,
    Code.UNRELEASED_SYNTAX,
}
LOCK_FILE = "tailor.lock"


_IMAGE_SETTINGS = fields.without_fields(fields.IMAGE, *fields.MERGED.fields, "fragments")
_WORKSPACE_SETTINGS = fields.without_fields(fields.MANIFEST, "images")
_BASE_IMAGE = fields.MANIFEST.under("baseImages").under(None)
_SIGNING_PROFILE = fields.MANIFEST.under("signing").under("profiles").under("")


@dataclass(eq=False)
class Image(ConfigAnalysis):
    manifest: Manifest | None = None
    axes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as declared
    features: tuple[str, ...] = ()
    positions: dict[str, dict[str, int]] = field(default_factory=dict)  # for each axis, the first index of each value
    architectures: dict[str, int] = field(default_factory=dict)  # each with its cells
    formats: list[tuple[str, int]] = field(default_factory=list)  # one for each output, with its cells
    skipped: int = 0  # the cells that a fragment leaves out of the build
    loading_problems: Sequence[Finding] = ()  # those that tailor meets before it merges anything

    @property
    def definition(self) -> Node:
        return self.layers[0].node

    @property
    def toolchain(self) -> Node | None:
        """The toolchain that the image is built with, unless that is the built-in one."""
        chosen = at(self.definition, "toolchain")
        if self.manifest is None:
            return None if string_of(chosen) == "ic" else chosen
        return self.entry_named("toolchain", chosen or manifests.default_of(self.manifest, "toolchain"))

    @property
    def signing_profile(self) -> Node | None:
        chosen = scalar_at(self.definition, "signing")
        if chosen is None or chosen.value is False:
            return None
        if chosen.value is True:
            chosen = manifests.default_of(self.manifest, "signing profile") if self.manifest else None
        return self.entry_named("signing profile", chosen)

    @property
    def output_artifacts(self) -> Node | None:
        default = at(self.manifest.root, "defaults", "outputArtifacts") if self.manifest else None
        return at(self.definition, "outputArtifacts") or default

    def entry_named(self, kind: str, name: Node | None) -> Node | None:
        """Return the entry of tailor.yaml that a name stands for. Anything else stands for itself."""
        return self.manifest.named[kind].get(name.text, name) if self.manifest and isinstance(name, Scalar) else name

    def symbol(self, kind: str, name: str, axis: str = "") -> Symbol:
        return Symbol(kind, name, self.root, axis)

    def declared(self, axis: str) -> Mapping[str, int] | None:
        """Return the index of each value of an axis, for the places in which `feature` counts as one."""
        return first_indexes(self.features) if axis == FEATURE else self.positions.get(axis)

    def is_invalid(self, field_name: str) -> bool:
        """Return whether a top-level field is misspelt or of the wrong type."""
        return not self.suppressions.may_report(Name("field", field_name))

    def strings(self, slot: Slot | None) -> Iterator[tuple[Write, str, int]]:
        """Yield each text that a slot ends up with, together with its write and its cells."""
        for write, node in slot.scalars() if slot else ():
            if isinstance(node.value, str):
                for text, cells in self.variables.texts_of(write, write.effective_cells):
                    if "${" not in text:
                        yield write, text, cells

    def take(self, part: Analysis) -> None:
        """Add what was recorded while a file was read. That record is kept until the file changes."""
        self.findings.extend(part.findings.listed())
        self.suppressions.take(part.suppressions)
        self.documents.update(part.documents)
        self.recorded_occurrences += part.recorded_occurrences
        self.path_occurrences += part.path_occurrences
        self.links += part.links

    def with_same_matrix(self) -> Image:
        """Return an image that has this one's cells, and nothing else yet."""
        part = Image(self.root, self.name, self.folder, self.space)
        part.axes, part.features, part.positions = self.axes, self.features, self.positions
        return part

    def record(self, kind: str, name: str, span: Span, *, axis: str = "", defines: bool = False) -> None:
        self.recorded_occurrences.append(Occurrence(self.symbol(kind, name, axis), span, defines))

    def report_in(self, layer: Layer, finding: Finding) -> None:
        """Report a problem that tailor meets only when a cell uses the layer."""
        if layer.cells and finding.code not in _OF_THE_FILE:
            finding = replace(finding, cells=layer.cells)
        if not layer.cells and finding.is_error and finding.code not in _MALFORMED:
            finding = replace(finding, severity="warning")
        self.findings.take(finding)

    def report_when_built(self, problem: Finding) -> None:
        """Report an error that tailor meets only after it has dropped the skipped cells. In those it is a warning."""
        if built := without(problem.cells or 0, self.skipped):
            problem = replace(problem, cells=built)
        elif problem.cells:
            advice = f"{problem.advice} tailor skips these cells, and refuses this only when they are asked for."
            problem = replace(problem, advice=advice.strip(), severity="warning")
        self.findings.take(problem)

    @property
    def is_built_by_slug(self) -> bool:
        return True

    def slugs(self, cell: int) -> list[str]:
        parts = [self.name, *self.space.coordinates(cell).values()]
        if "arch" not in self.axes:
            parts += [arch for arch, cells in self.architectures.items() if cells >> cell & 1]
        return ["_".join([*parts, name]) for name, cells in self.formats if cells >> cell & 1]

    def cells_with(self, axis: str, values: Sequence[str]) -> int:
        if axis == "arch" and axis not in self.axes:
            return union(self.architectures.get(value, 0) for value in values)
        return super().cells_with(axis, values)

    def symbols(self, kind: str, db: Database) -> list[Symbol]:
        if kind == "image" and self.manifest:
            return [self.manifest.symbol(kind, name) for name in db.query(manifests.members, self.manifest.path)]
        return super().symbols(kind, db)

    def other_variables(self, section: str) -> dict[str, str]:
        if section == "base":
            return {}
        return {INPUTS + m.symbol.name: "input" for m in self.occurrences if m.defines and m.symbol.kind == "input"}

    def include_steps(self, typed: str, db: Database) -> list[str] | None:
        return next_pointer_steps(db, self.folder, typed)

    def unmerged_inputs(self) -> Iterable[UnmergedFields | NamedFile]:
        return _unmerged_inputs(self)

    def build_inputs(self, db: Database) -> BuildInputs:
        from merge_core.dialects.tailor.build_inputs import read_build_inputs  # `check` does not need it

        # The analysis of a tailor.yaml has no layers, and builds nothing.
        return read_build_inputs(self, db) if self.layers else BuildInputs(files=list(self.inputs.files))

    def rename_rule(self, kind: str) -> RenameRule | None:
        if kind not in _NAMESPACES:
            return super().rename_rule(kind)
        requirement = "A name must start with a letter or a digit, and may contain only those, `_`, `.` and `-`."
        return RenameRule(_NAMESPACES[kind], _NAME.fullmatch, requirement)

    def fixed_name(self, symbol: Symbol) -> str:
        if symbol == self.symbol("axis", "arch") or (symbol.kind == "value" and symbol.axis == "arch"):
            return "tailor takes each cell's architecture from the axis `arch`, whose values are fixed."
        return ""

    def refactorings(self, caret: Caret) -> list[Fix]:
        # The first diagnostics do not need these modules.
        from merge_core.dialects.tailor.refactor import axis_values, cell_edits, includes, moves

        # Each runs whenever the cursor moves, so it must decide cheaply and leave the edits to the Fix's function.
        refactorings = (
            cell_edits.override,
            cell_edits.remove_item,
            moves.move_up,
            moves.move_down,
            includes.extract,
            includes.inline,
            axis_values.copy_value,
            axis_values.remove_value,
        )
        return [fix for refactoring in refactorings for fix in refactoring(self, caret)]


def first_indexes(values: tuple[str, ...]) -> dict[str, int]:
    indexes: dict[str, int] = {}
    for index, value in enumerate(values):
        indexes.setdefault(value, index)
    return indexes


def _unmerged_inputs(image: Image) -> Iterator[UnmergedFields | NamedFile]:
    """Yield what names inputs outside the merged fields: the rest of image.yaml, and parts of tailor.yaml."""
    manifest = image.manifest
    if not image.layers:
        if manifest:  # This is the analysis of tailor.yaml itself, which has links but no cells.
            yield UnmergedFields(manifest.root, _WORKSPACE_SETTINGS, KeyPath(), manifest.path, 0)
        return
    definition, every = image.definition, image.space.selected
    yield UnmergedFields(definition, _IMAGE_SETTINGS, KeyPath(), image.root.path, every)
    # The lock file pins the containers and the base images that a tag would leave open.
    yield NamedFile(
        os.path.join(manifest.folder if manifest else image.folder, LOCK_FILE), KeyPath(("toolchain",)), every
    )
    if manifest is None:
        return
    for _, name, cells in image.strings(image.tree.get("base", "ref")):
        if entry := manifest.named["base image"].get(name):
            yield UnmergedFields(
                entry, _BASE_IMAGE, KeyPath(("baseImages", ItemStep("name", name))), manifest.path, cells
            )
    if profile := image.signing_profile:
        yield UnmergedFields(profile, _SIGNING_PROFILE, KeyPath(("signing",)), manifest.path, every)
