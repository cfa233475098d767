"""The state of one editor: its roots, and the cells that are chosen and previewed."""

import os
from dataclasses import dataclass, field

from merge_core.model.analysis import Analysis, Root, Symbol
from merge_core.workspace.workspace import Workspace

# A cell is stored by its axis values and not by its number, so that it survives changes to the matrix.
Choices = dict[Root, dict[str, str]]
# Editors store what `choices_to_json` returns, so a later release must still read each earlier version.
_CHOICES_VERSION = 1


@dataclass
class Session:
    workspace: Workspace
    roots: dict[Root, None] = field(default_factory=dict)
    chosen: Choices = field(default_factory=dict)  # Only the user chooses a cell.
    previewed: Choices = field(default_factory=dict)  # The preview also moves by following a file.
    marked: Choices = field(default_factory=dict)  # A cell is marked to be compared with another.

    def readers(self, path: str, *, preliminary: bool = False) -> list[Analysis]:
        """Return the analyses that read a file, starting with those that have a schema for it and do not inherit it."""
        roots = (root for root in self.workspace.known_readers(path) if root in self.roots)
        analyses = map(self.workspace.preliminary_analysis if preliminary else self.workspace.analysis, roots)
        found = [analysis for analysis in analyses if analysis and path in analysis.documents]

        def has_schema(analysis: Analysis) -> bool:
            return any(outline.node.document.path == path for outline in analysis.schema_roots)

        return sorted(
            found, key=lambda analysis: (has_schema(analysis), path in analysis.as_written.documents), reverse=True
        )

    def everything(self, symbol: Symbol | None = None) -> list[Analysis]:
        """Return all of the session's analyses, and those near a symbol's owner if that lies outside the session."""
        roots = list(self.roots)
        if symbol and symbol.owner and symbol.owner not in self.roots:
            roots += self.workspace.roots_under(os.path.dirname(symbol.owner.path))
        return self.workspace.analyses(roots)

    def chosen_cell(self, analysis: Analysis) -> int | None:
        """Return the chosen cell, or None if there is none or the matrix no longer has it. No other is substituted."""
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
        """Choose the cell nearest to these axis values. An empty map clears the choice and leaves the preview alone."""
        if wanted and analysis.space.axes:
            cell = analysis.space.coordinates(analysis.space.nearest(wanted))
            self.chosen[analysis.root] = self.previewed[analysis.root] = cell
        else:
            self.chosen.pop(analysis.root, None)

    def cell_for(self, analysis: Analysis, among: int) -> int:
        """Return the cell among these that is nearest to the chosen cell, or else to the previewed one."""
        wanted = self.chosen.get(analysis.root) or self.previewed.get(analysis.root, {})
        return analysis.space.nearest(wanted, among & analysis.space.selected)

    def previewed_cell(self, analysis: Analysis) -> int:
        wanted = self.previewed.get(analysis.root) or self.chosen.get(analysis.root, {})
        return analysis.space.nearest(wanted)

    def follow(self, analysis: Analysis, among: int) -> bool:
        """Move the preview to one of these cells without choosing it, and return whether it moved."""
        before, cell = self.previewed_cell(analysis), self.cell_for(analysis, among)
        self.previewed[analysis.root] = analysis.space.coordinates(cell)
        return cell != before


def choices_to_json(choices: Choices) -> dict[str, object]:
    """Serialize the chosen cells, so that they survive a restart of the server."""
    listed = [{"root": list(root), "cell": cell} for root, cell in choices.items()]
    return {"version": _CHOICES_VERSION, "choices": listed}


def choices_from_json(stored: object) -> Choices | None:
    """Read stored choices, skipping malformed ones. Return None if the format or its version is unknown."""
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
    """Return the cells that a file contributes to."""
    inherited = analysis.inheritance.layers if analysis.inheritance else ()
    layers = {layer for layer in (*analysis.layers, *inherited) if layer.node.document.path == path}
    layers.update(write.layer for write in analysis.writes_in(path))
    cells = 0
    for layer in layers:
        cells |= layer.cells
    return cells


def cells_at(analysis: Analysis, path: str, offset: int) -> int:
    """Return the cells of the layer at an offset if the file has several layers, and otherwise those of the file."""
    own = [layer for layer in analysis.layers if layer.node.document.path == path]
    for layer in reversed(own[1:]):
        if layer.node.span.holds(offset):
            return layer.cells
    return cells_of_file(analysis, path)
