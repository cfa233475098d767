"""Resolves the paths, the profile and the cells that a user names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from merge_core.analysis.team_config import FILE_NAME
from merge_core.base.cells import without
from merge_core.base.errors import UsageError
from merge_core.base.words import listed, quoted
from merge_core.dialects.team_config import TeamConfigDialect
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.workspace import Workspace


def find_roots(
    workspace: Workspace, paths: Sequence[str], profile: str | None = None, with_dependents: bool = False
) -> list[Root]:
    """Return the roots that some paths mean. Raise `UsageError` if there is nothing to check.

    A plain config means itself. With `with_dependents`, it also means the plain configs that build on it.
    """
    roots: list[Root] = []
    roots_here = cache(lambda: workspace.roots_under(os.getcwd()))
    for path in paths:
        full = os.path.abspath(path)
        if is_folder := workspace.is_folder(full):
            found = [*workspace.roots_for_folder(full), *workspace.roots_under(full)]
            if all(map(_is_team_config, found)):
                found += workspace.roots_around(full)
        elif not workspace.exists(full):
            raise UsageError(f"{path} does not exist")
        else:
            found = workspace.roots_reading(full)
            # A root that lies further away may read the file too.
            if all(map(workspace.is_fallback, found)):
                real = workspace.db.real(full)
                others = workspace.analyses(root for root in roots_here() if not workspace.is_fallback(root))
                readers = [analysis.root for analysis in others if real in analysis.documents]
                found = readers or found or workspace.roots_for_file(full)
                # A package list is known only through the configs that name it.
                if with_dependents or not found:
                    found = [*found, *(one.root for one in workspace.analyses(roots_here()) if real in one.documents)]
        if profile is not None:
            named = workspace.profile(full if is_folder else os.path.dirname(full), profile)
            found = [root for root in found if (root.dialect, root.name) == (named.dialect, profile)] or [named]
        roots += found
    has_content = not all(map(_is_team_config, roots)) or any(os.path.basename(path) == FILE_NAME for path in paths)
    if not has_content and not any(analysis.failed for analysis in workspace.analyses(roots)):
        kinds = "tailor image, heretic profile, Image Customizer config or Compose project"
        raise UsageError(f"found no {kinds} at {', '.join(paths[:5])}")
    return list(dict.fromkeys(roots))


def _is_team_config(root: Root) -> bool:
    return root.dialect == TeamConfigDialect.name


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

    def sound_cells(self, analysis: Analysis) -> int:
        """Return the chosen cells for which the tool would give a result."""
        return without(self.cells(analysis), analysis.failed_cells)

    def has_failures(self, analysis: Analysis) -> bool:
        """Return whether the tool would give no result for some of what is chosen."""
        return bool(self.cells(analysis) & analysis.failed_cells) if analysis.cells_fail_alone else analysis.failed

    def require_match(self, analyses: Sequence[Analysis]) -> None:
        if not self or any(self.has_failures(analysis) or self.cells(analysis) for analysis in analyses):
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
