"""An image's analysis, with what tailor's rules need beyond the common facts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from merge_core.base.cells import union
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import ConfigAnalysis
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.layers import pointers
from merge_core.dialects.tailor.manifest import Manifest
from merge_core.dialects.tailor.unmerged_inputs import unmerged_inputs
from merge_core.model.analysis import Caret, RenameRule, Symbol
from merge_core.model.build_inputs import BuildInputs, NamedFile, UnmergedFields
from merge_core.syntax.nodes import Node

# Axes and params share the names of `${...}`.
_NAMESPACES = {"param": "variable", "axis": "variable", "value": "value"}
# Such a name is safe in a file name, a `${...}` and a selector on the command line.
_NAME = re.compile(r"\w[\w.-]*")


@dataclass(eq=False)
class Image(ConfigAnalysis):
    manifest: Manifest | None = None
    axes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as declared
    features: tuple[str, ...] = ()
    architectures: dict[str, int] = field(default_factory=dict)  # each with its cells
    formats: list[tuple[str, int]] = field(default_factory=list)  # one for each output, with its cells
    skipped: int = 0  # the cells that a fragment leaves out of the build
    loading_problems: Sequence[Finding] = ()  # those that tailor meets before it merges anything

    @property
    def definition(self) -> Node:
        return self.layers[0].node

    def symbol(self, kind: str, name: str, axis: str = "") -> Symbol:
        return Symbol(kind, name, self.root, axis)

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
        return pointers.next_steps(db, self.folder, typed)

    def unmerged_inputs(self) -> Iterable[UnmergedFields | NamedFile]:
        return unmerged_inputs(self, self.manifest)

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
        from merge_core.dialects.tailor.refactor.catalog import REFACTORINGS  # not needed for the first diagnostics

        return [fix for refactoring in REFACTORINGS for fix in refactoring(self, caret)]
