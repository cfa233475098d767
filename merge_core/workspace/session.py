"""What an editor has in view: its images and profiles, and the cells that are chosen and previewed."""

import os
from dataclasses import dataclass, field

from merge_core.model.analysis import Analysis, Root, Symbol
from merge_core.workspace.workspace import Workspace

# Cells are held by value, not by number, so that they outlive changes to the matrix.
Choices = dict[Root, dict[str, str]]
# Editors keep what `choices_to_json` returns, so a later release must still read each earlier version.
_CHOICES_VERSION = 1


@dataclass
class Session:
    workspace: Workspace
    roots: dict[Root, None] = field(default_factory=dict)
    chosen: Choices = field(default_factory=dict)  # only ever by the user
    previewed: Choices = field(default_factory=dict)  # where the preview has followed a file to
    marked: Choices = field(default_factory=dict)  # to be compared with another

    def readers(self, path: str) -> list[Analysis]:
        """The analyses that a file is part of, first those that know its fields."""
        roots = (root for root in self.workspace.known_readers(path) if root in self.roots)
        found = [analysis for analysis in self.workspace.analyses(roots) if path in analysis.documents]

        def knows_fields(analysis: Analysis) -> bool:
            return any(outline.node.document.path == path for outline in analysis.outlines)

        return sorted(found, key=knows_fields, reverse=True)

    def everything(self, symbol: Symbol | None = None) -> list[Analysis]:
        """With a symbol, also what lies around its owner, which the editor may not have open."""
        roots = list(self.roots)
        if symbol and symbol.owner and symbol.owner not in self.roots:
            roots += self.workspace.roots_under(os.path.dirname(symbol.owner.path))
        return self.workspace.analyses(roots)

    def chosen_cell(self, analysis: Analysis) -> int | None:
        """None, too, while the matrix lacks the cell: another would be a choice that the user never made."""
        wanted = self.chosen.get(analysis.root)
        if not wanted:
            return None
        cell = analysis.space.nearest(wanted)
        values = analysis.space.coordinates(cell)
        common = wanted.keys() & values.keys()
        return cell if common and all(wanted[axis] == values[axis] for axis in common) else None

    def chosen_mask(self, analysis: Analysis) -> int:
        cell = self.chosen_cell(analysis)
        return 0 if cell is None else 1 << cell

    def choose(self, analysis: Analysis, wanted: dict[str, str]) -> None:
        """With nothing wanted there is no chosen cell, and the preview stays where it is."""
        if wanted and analysis.space.axes:
            cell = analysis.space.coordinates(analysis.space.nearest(wanted))
            self.chosen[analysis.root] = self.previewed[analysis.root] = cell
        else:
            self.chosen.pop(analysis.root, None)

    def cell_for(self, analysis: Analysis, among: int) -> int:
        """The one among these cells that is most like the chosen one, or else like the previewed one."""
        wanted = self.chosen.get(analysis.root) or self.previewed.get(analysis.root, {})
        return analysis.space.nearest(wanted, among & analysis.space.selected)

    def previewed_cell(self, analysis: Analysis) -> int:
        wanted = self.previewed.get(analysis.root) or self.chosen.get(analysis.root, {})
        return analysis.space.nearest(wanted)

    def follow(self, analysis: Analysis, among: int) -> bool:
        """Moves the preview to one of these cells, and says whether it was elsewhere. It chooses nothing."""
        before, cell = self.previewed_cell(analysis), self.cell_for(analysis, among)
        self.previewed[analysis.root] = analysis.space.coordinates(cell)
        return cell != before


def choices_to_json(choices: Choices) -> dict[str, object]:
    """For keeping them while the server is not running."""
    listed = [{"root": list(root), "cell": cell} for root, cell in choices.items()]
    return {"version": _CHOICES_VERSION, "choices": listed}


def choices_from_json(stored: object) -> Choices | None:
    """None if it is in no format that we know. A choice that cannot be read costs no more than choosing again."""
    if not isinstance(stored, dict) or stored.get("version") != _CHOICES_VERSION:
        return None
    listed = stored.get("choices")
    if not isinstance(listed, list):
        return None
    choices = {}
    for choice in listed:
        match choice:
            case {"root": [str(dialect), str(path), str(name)], "cell": dict(cell)}:
                if all(isinstance(value, str) for value in cell.values()):
                    choices[Root(dialect, path, name)] = cell
    return choices


def cells_of_file(analysis: Analysis, path: str) -> int:
    """The cells that a file has a part in."""
    layers = {layer for layer in analysis.layers if layer.node.document.path == path}
    layers.update(write.layer for write in analysis.writes_in(path))
    cells = 0
    for layer in layers:
        cells |= layer.cells
    return cells


def cells_at(analysis: Analysis, path: str, offset: int) -> int:
    """As `cells_of_file`, but in a file of several layers only those of the layer around the offset."""
    own = [layer for layer in analysis.layers if layer.node.document.path == path]
    for layer in reversed(own[1:]):
        if layer.node.span.holds(offset):
            return layer.cells
    return cells_of_file(analysis, path)
