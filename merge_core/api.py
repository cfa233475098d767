"""The public Python interface. Everything else in this package may change between releases."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from merge_core.base.cells import each
from merge_core.base.errors import UsageError
from merge_core.model.analysis import Analysis, Settings
from merge_core.workspace import reports
from merge_core.workspace.selection import CellChoice, find_roots
from merge_core.workspace.workspace import Workspace

__all__ = ["UsageError", "check", "render"]


def _analyses(
    path: str | os.PathLike[str], profile: str | None, settings: Settings, with_dependents: bool = False
) -> list[Analysis]:
    workspace = Workspace(settings)
    return workspace.analyses(find_roots(workspace, [os.fspath(path)], profile, with_dependents))


def check(
    path: str | os.PathLike[str] = ".", *, profile: str | None = None, heretic_home: str = ""
) -> list[dict[str, Any]]:
    """The diagnostics, as `merge-ls check --format json` gives them. Raises UsageError if nothing is at the path."""
    analyses = _analyses(path, profile, Settings(heretic_home), with_dependents=True)
    return [reports.diagnostic_json(found) for found in reports.diagnostics_of(analyses)]


def render(
    path: str | os.PathLike[str] = ".",
    *,
    select: Sequence[str] = (),
    profile: str | None = None,
    heretic_home: str = "",
    show_secrets: bool = False,
) -> Iterator[dict[str, Any]]:
    """The merged cells, as `merge-ls render --format json` gives them. What has an error is left out."""
    analyses = _analyses(path, profile, Settings(heretic_home, show_secrets=show_secrets))
    choice = CellChoice.parse(select)
    choice.require_match(analyses)
    return (reports.cell_json(analysis, cell) for analysis in analyses for cell in each(choice.sound_cells(analysis)))
