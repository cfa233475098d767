"""What an editor has in view: its images and profiles, and the cell chosen for each."""

import os
from dataclasses import dataclass, field

from merge_core.model.analysis import Analysis, Root, Symbol
from merge_core.workspace.workspace import Workspace


@dataclass
class Session:
    workspace: Workspace
    roots: dict[Root, None] = field(default_factory=dict)
    # By value, not by number, so that a choice outlives changes to the matrix.
    chosen: dict[Root, dict[str, str]] = field(default_factory=dict)

    def readers(self, path: str) -> list[Analysis]:
        """The analyses that a file is part of, first those that know its fields."""
        roots = (root for root in self.workspace.known_readers(path) if root in self.roots)
        found = [analysis for analysis in self.workspace.analyses(roots) if path in analysis.documents]
        return sorted(found, key=lambda a: not any(outline.node.document.path == path for outline in a.outlines))

    def everything(self, symbol: Symbol | None = None) -> list[Analysis]:
        """With a symbol, also what lies around its owner, which the editor may not have open."""
        roots = list(self.roots)
        if symbol and symbol.owner and symbol.owner not in self.roots:
            roots += self.workspace.roots_under(os.path.dirname(symbol.owner.path))
        return self.workspace.analyses(roots)

    def chosen_cell(self, analysis: Analysis) -> int | None:
        wanted = self.chosen.get(analysis.root)
        return analysis.space.nearest(wanted) if wanted else None

    def cell_for(self, analysis: Analysis, among: int) -> int:
        """The chosen cell, or the one among these that is most like it."""
        return analysis.space.nearest(self.chosen.get(analysis.root, {}), among)


def cells_of_file(analysis: Analysis, path: str) -> int:
    """The cells that a file has a part in."""
    cells = 0
    for layer in analysis.layers:
        cells |= layer.cells if layer.node.document.path == path else 0
    for layer in {write.layer for write in analysis.writes_by_path.get(path, ())}:
        cells |= layer.cells
    return cells
