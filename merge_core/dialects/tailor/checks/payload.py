"""Paths to the files that a build takes in: scripts, additional files, package lists and sources."""

import os
from itertools import islice

from merge_core.base.codes import Code
from merge_core.base.words import nearest, quoted
from merge_core.db.queries import Files
from merge_core.db.sources import Listing
from merge_core.editing.fixes import change_to
from merge_core.model.analysis import Analysis, Link
from merge_core.model.conform import texts
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node, at, scalars_of

_MOST_PATHS = 8
_MOST_SUGGESTIONS = 20


class Payload:
    def __init__(self, analysis: Analysis, files: Files) -> None:
        self.analysis = analysis
        self.files = files
        self._listings: dict[str, Listing] = {}
        self._missing = 0

    def link_fields(self, definition: Node) -> None:
        sources = self.analysis.tree.get("rpmSources")
        for item in (sources.items if sources else None) or ():
            self.link(item.writes[0])
        for node in scalars_of(at(definition, "extraDependencies")):
            self._link(node, node.text, None)

    def link(self, write: Write) -> None:
        for text, cells in islice(texts(self.analysis, write, write.survives), _MOST_PATHS):
            self._link(write.value, text, cells)

    def _link(self, node: Node, text: str, cells: int | None) -> None:
        parent, _, name = text.rstrip("/").rpartition("/")
        if "${" in text or name in ("", ".", ".."):
            return
        if parent not in self._listings:
            self._listings[parent] = self.files.entries(os.path.join(self.analysis.folder, parent))
        listing = self._listings[parent]
        if name in listing:
            self.analysis.links.append(
                Link(
                    node.content, os.path.normpath(os.path.join(self.analysis.folder, text)), None, self.analysis.folder
                )
            )
        # Where the whole folder is missing, it is most likely made by an earlier step of the build.
        elif listing and not os.path.isabs(text):
            self._missing += 1
            meant = nearest(name, listing) if self._missing <= _MOST_SUGGESTIONS and node.label == text else None
            advice, fixes = "", []
            if meant:
                path = f"{parent}/{meant}" if parent else meant
                advice, fixes = f"Did you mean {quoted(path)}?", [change_to(node, path)]
            self.analysis.findings.add(
                Code.FILE_NOT_FOUND, node.span, f"{quoted(text)} does not exist yet", advice, cells=cells, fixes=fixes
            )
