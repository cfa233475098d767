"""The options that all commands share, turned into analyses."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from merge_core.base.words import printable
from merge_core.model.analysis import Analysis, Settings
from merge_core.workspace.selection import CellChoice, find_roots
from merge_core.workspace.workspace import Workspace


def open_workspace(options: Namespace) -> Workspace:
    home = options.heretic_home and os.path.abspath(os.path.expanduser(options.heretic_home))
    return Workspace(Settings(home, not options.no_config_checks, options.show_secrets))


def analyse(options: Namespace, paths: Sequence[str]) -> tuple[list[Analysis], CellChoice]:
    choice = CellChoice.parse(options.select, options.cell)
    workspace = open_workspace(options)
    analyses = workspace.analyses(find_roots(workspace, paths, options.profile))
    choice.require_match(analyses)
    return analyses, choice


def note_errors(analyses: Sequence[Analysis]) -> bool:
    """Says which results are not ones that the tool would give, and returns whether there are any."""
    failed = [analysis for analysis in analyses if analysis.failed and analysis.sections]
    for analysis in failed:
        print(f"merge-ls: {printable(analysis.name)} has errors, so this is the best result so far", file=sys.stderr)
    return bool(failed)
