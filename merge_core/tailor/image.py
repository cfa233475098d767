"""An image's analysis, with what tailor's rules need beyond the common facts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from merge_core.base.cells import each
from merge_core.base.findings import Finding, Findings, Fix
from merge_core.base.text import Document, Span
from merge_core.files.queries import Files
from merge_core.model.analysis import Analysis, Mention, Symbol
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Node, Scalar
from merge_core.tailor import manifest as manifests
from merge_core.tailor.manifest import Manifest
from merge_core.tailor.refactor.override import override, removals

INPUTS = "inputs."


@dataclass(eq=False)
class Image(Analysis):
    findings: Findings = field(default_factory=Findings)
    manifest: Manifest | None = None
    axes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as declared; the space may be wider
    features: list[str] = field(default_factory=list)
    # These keep one fault from being reported again as others.
    vague_axes: set[str] | None = field(default_factory=set)  # whose values are at fault; None for all
    vague_params: set[str] = field(default_factory=set)
    vague_fields: set[str] = field(default_factory=set)  # misspelt, or of the wrong type
    damaged: dict[Slot, int] = field(default_factory=dict)  # where a fault left out what the author meant to write
    broken: set[Document] = field(default_factory=set)  # that don't parse
    templates: list[Write] = field(default_factory=list)
    quoted_templates: list[Scalar] = field(default_factory=list)  # under `$remove`, where they are only compared
    architectures: dict[str, int] = field(default_factory=dict)
    formats: list[tuple[str, int]] = field(default_factory=list)  # one for each output, with its cells

    @property
    def definition(self) -> Node:
        return self.layers[0].node

    def symbol(self, kind: str, name: str, axis: str = "") -> Symbol:
        return Symbol(kind, name, self.root, axis)

    def mention(self, kind: str, name: str, span: Span, *, axis: str = "", defines: bool = False) -> None:
        self.mentions.append(Mention(self.symbol(kind, name, axis), span, defines))

    def damage(self, slot: Slot, cells: int) -> None:
        self.damaged[slot] = self.damaged.get(slot, 0) | cells

    def doubtful(self, slot: Slot) -> int:
        """The cells in which the slot may lack something, through a fault at it or above it."""
        cells = self.findings.unknown
        for step in (self.tree, *slot.lineage()) if self.damaged else ():
            cells |= self.damaged.get(step, 0)
        return cells

    def report(self, finding: Finding, layer: Layer) -> None:
        """A fault that tailor meets only when a cell uses the layer."""
        unused = not layer.cells and finding.is_error and finding.code not in _MALFORMED
        severity = "warning" if unused else finding.severity
        cells = None if finding.code in _OF_THE_FILE or not layer.cells else layer.cells
        self.findings.take(replace(finding, cells=cells, severity=severity))

    def slugs(self, cell: int) -> list[str]:
        parts = [self.name, *self.space.coordinates(cell).values()]
        if "arch" not in self.axes:
            parts += [arch for arch, cells in self.architectures.items() if cells >> cell & 1]
        return ["_".join([*parts, name]) for name, cells in self.formats if cells >> cell & 1]

    def cells_named(self, slug: str) -> int:
        # Values may hold `_` themselves, so every way to split the slug is followed.
        ways = [(f"{self.name}_", self.space.selected)]
        for axis in self.space.axes:
            longer = ((f"{start}{value}_", value, cells) for start, cells in ways for value in axis.values)
            ways = [
                (start, cells & self.space.where(axis.name, v)) for start, v, cells in longer if slug.startswith(start)
            ]
        return sum({1 << cell for _, cells in ways for cell in each(cells) if slug in self.slugs(cell)})

    def cells_with(self, axis: str, values: Sequence[str]) -> int:
        if axis == "arch" and axis not in self.axes:
            return sum(self.architectures.get(value, 0) for value in set(values))
        return super().cells_with(axis, values)

    def symbols(self, kind: str, files: Files) -> list[Symbol]:
        if kind == "image" and self.manifest:
            return [self.manifest.symbol(kind, name) for name in files.ask(manifests.members, self.manifest.path)]
        return super().symbols(kind, files)

    def fixed_name(self, symbol: Symbol) -> str:
        if symbol == self.symbol("axis", "arch") or (symbol.kind == "value" and symbol.axis == "arch"):
            return "tailor takes each cell's architecture from the axis `arch`, whose values are fixed."
        return ""

    def override(self, slot: Slot, cell: int, files: Files) -> Fix | None:
        return override(self, slot, cell, files)

    def removals(self, item: Write, cell: int, files: Files) -> list[Fix]:
        return list(removals(self, item, cell, files))


_MALFORMED = {
    "exclusive-directives",
    "directive-not-sole",
    "misplaced-directive",
    "invalid-unset",
    "directive-value",
    "unknown-directive",
    "reserved-directive",
    "limit-exceeded",
}
_OF_THE_FILE = {
    "yaml-syntax",
    "duplicate-key",
    "unreadable-file",
    "limit-exceeded",
    "byte-order-mark",
    "merge-key",
    "unreleased-syntax",
}
