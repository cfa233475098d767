"""What a user means by paths, a profile's name and a choice of cells."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from merge_core.base.errors import UsageError
from merge_core.base.words import listed, quoted
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.workspace import Workspace


def find_roots(workspace: Workspace, paths: Sequence[str], profile: str | None = None) -> list[Root]:
    roots: list[Root] = []
    nearby: list[Root] | None = None
    for path in paths:
        full = os.path.abspath(path)
        if not os.path.lexists(full):
            raise UsageError(f"{path} does not exist")
        if os.path.isdir(full):
            found = workspace.roots_under(full) or workspace.roots_around(full)
        elif not (found := workspace.roots_reading(full)):
            nearby = workspace.roots_under(os.getcwd()) if nearby is None else nearby
            found = [a.root for a in workspace.analyses(nearby) if workspace.db.real(full) in a.documents]
            if not found and workspace.looks_like_a_plain_config(full):
                found = [workspace.plain_config(full)]
        if profile is not None:
            named = workspace.profile(full if os.path.isdir(full) else os.path.dirname(full), profile)
            found = [root for root in found if (root.dialect, root.name) == (named.dialect, profile)] or [named]
        roots += found
    if not roots:
        message = f"found no tailor image or heretic profile at {', '.join(paths[:5])}"
        if any(os.path.isdir(path) for path in paths):
            raise UsageError(f"{message}; a plain Image Customizer file must be named by itself")
        raise UsageError(f"{message}, and no Image Customizer config either")
    return list(dict.fromkeys(roots))


@dataclass(frozen=True)
class CellChoice:
    """As in tailor: values of one axis add up, different axes narrow, and slugs narrow further."""

    values: dict[str, list[str]]
    slugs: Sequence[str] = ()

    @staticmethod
    def parse(selectors: Sequence[str], slugs: Sequence[str] = ()) -> "CellChoice":
        values: dict[str, list[str]] = {}
        for pair in filter(None, ",".join(selectors).split(",")):
            axis, _, value = pair.partition("=")
            if not axis or not value:
                raise UsageError(f"a selector is written axis=value, not {quoted(pair)}")
            values.setdefault(axis, []).append(value)
        return CellChoice(values, slugs)

    @staticmethod
    def of_one_cell(spelling: str) -> "CellChoice":
        """`axis=value,...`, or a slug."""
        return CellChoice.parse([spelling]) if "=" in spelling else CellChoice({}, [spelling])

    def __bool__(self) -> bool:
        return bool(self.values or self.slugs)

    def cells(self, analysis: Analysis) -> int:
        cells = analysis.space.selected
        for axis, values in self.values.items():
            cells &= analysis.cells_with(axis, values)
        named = 0
        for slug in self.slugs:
            named |= analysis.cells_named(slug)
        return cells & named if self.slugs else cells

    def require_match(self, analyses: Sequence[Analysis]) -> None:
        if not self or any(analysis.failed or self.cells(analysis) for analysis in analyses):
            return
        known: dict[str, dict[str, None]] = {}
        for axis in (axis for analysis in analyses for axis in analysis.space.axes):
            known.setdefault(axis.name, {}).update(dict.fromkeys(axis.values))
        hint = ""
        for name, values in self.values.items():
            if name not in known:
                hint = f": the axes are {listed(known, 'and')}" if known else ": there are no axes"
            elif not known[name].keys() >= set(values):
                hint = f": {quoted(name)} has {listed(known[name], 'and')}"
        if self.slugs and not hint:
            slugs = (slug for a in analyses if a.space.selected for slug in a.slugs(a.space.nearest({})))
            hint = f": a slug looks like {next(slugs, 'name_amd64_cosi')}"
        raise UsageError(f"no cell matches that choice{hint}")
