"""What the steps of an image's analysis note down on their way, beside the results that they return."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace

from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings
from merge_core.base.text import Span
from merge_core.model.analysis import Link, Occurrence, PathOccurrence, Root, Symbol, relative_label
from merge_core.model.suppressions import Suppressions
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import Node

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


@dataclass(frozen=True)
class Notes:
    """Steps only ever add to these."""

    root: Root
    folder: str
    findings: Findings = field(default_factory=Findings)
    suppressions: Suppressions = field(default_factory=Suppressions)
    documents: dict[str, Node] = field(default_factory=dict)
    occurrences: list[Occurrence] = field(default_factory=list)
    path_occurrences: list[PathOccurrence] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @staticmethod
    def of(root: Root) -> Notes:
        return Notes(root, os.path.dirname(root.path))

    def take(self, other: Notes) -> None:
        """Adds those of a step whose result is kept from one analysis to the next."""
        if other.findings:
            self.findings.extend(other.findings.listed())
        self.suppressions.take(other.suppressions)
        self.documents.update(other.documents)
        self.occurrences.extend(other.occurrences)
        self.path_occurrences.extend(other.path_occurrences)
        self.links.extend(other.links)

    def read(self, root: Node) -> None:
        self.documents[root.document.path] = root

    def label(self, path: str) -> str:
        return relative_label(path, self.folder)

    def occurrence(self, kind: str, name: str, span: Span, *, axis: str = "", defines: bool = False) -> None:
        self.occurrences.append(Occurrence(Symbol(kind, name, self.root, axis), span, defines))

    def report_in(self, layer: Layer, finding: Finding) -> None:
        """A problem that tailor meets only when a cell uses the layer."""
        if layer.cells and finding.code not in _OF_THE_FILE:
            finding = replace(finding, cells=layer.cells)
        if not layer.cells and finding.is_error and finding.code not in _MALFORMED:
            finding = replace(finding, severity="warning")
        self.findings.take(finding)
