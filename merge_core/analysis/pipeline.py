"""The one pipeline that analyses every root, so that no dialect can leave out a step."""

import os
from collections.abc import Callable, Collection
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any

from merge_core.analysis.dialect import Dialect, LoadedRoot
from merge_core.analysis.inputs import index_inputs
from merge_core.analysis.secret_finder import find_secrets
from merge_core.analysis.secret_messages import masked_diagnostics
from merge_core.analysis.team_config import team_config
from merge_core.base import cancellation
from merge_core.base.codes import Code, is_deferred
from merge_core.base.findings import Diagnostic, diagnostic_of, is_silenced, one_for_each_place
from merge_core.db.database import Database
from merge_core.merge.merger import merge_contributions
from merge_core.model.analysis import Analysis, Root
from merge_core.model.secrecy import DeferredSecrecy, Secrecy
from merge_core.syntax.syntax_errors import STOPPING_CODES

# These problems are reported even in a file that could not be read to its end.
_UNREADABLE_FILE_CODES = {*STOPPING_CODES, Code.JSON_SYNTAX}


def analyse(db: Database, dialect: Dialect[Any], root: Root, is_preliminary: bool = False) -> Analysis | None:
    """Load, merge, index, check and mask a root. Return None if it no longer exists."""
    merged = db.query_as_part(load_and_merge, dialect.load, root)
    if merged is None:
        return None
    written = merged.copy()
    written.is_preliminary = is_preliminary
    if not is_preliminary:
        index_inputs(written, db)
    dialect.index_names(written, db)
    analysis: Analysis = dialect.inherit(written, db)
    # The checks need this too, because a fix must not copy a secret into another file.
    written.secrecy = analysis.secrecy = _secrecy_of(analysis, dialect.settings.show_secrets)
    dialect.check(analysis, db)
    analysis.diagnostics = _diagnostics_of(analysis)
    analysis.failed = analysis.has_errors
    dialect.adjust_diagnostics(analysis, db)
    _apply_team_config(analysis, db, dialect.settings.fail_on)
    analysis.diagnostics = masked_diagnostics(analysis, analysis.diagnostics)
    written.diagnostics, written.failed = analysis.diagnostics, analysis.failed
    return analysis


def load_and_merge(db: Database, load: Callable[[Database, Root], LoadedRoot | None], root: Root) -> Analysis | None:
    """Run the steps that look at no other root. The roots that depend on this one share the result, unchanged."""
    loaded = load(db, root)
    if loaded is None:
        return None
    analysis, contributions, resolve = loaded
    merge_contributions(analysis.tree, analysis.log, contributions)
    if resolve:
        resolve()
    return analysis


def _secrecy_of(analysis: Analysis, show_secrets: bool) -> Secrecy:
    """Put the search for secrets off until a value is shown, which most edits and most runs of `check` never do."""
    # A value that the dialect has made and marked is on no line. With an inheritance, the search would hold a cycle.
    if analysis.secrecy.marked or analysis.inheritance:
        return find_secrets(analysis, show_secrets)
    unchecked = copy(analysis)
    unchecked.documents, unchecked.suppressions = dict(analysis.documents), analysis.suppressions.copy()
    return DeferredSecrecy(show_secrets, partial(find_secrets, unchecked, show_secrets))


def _diagnostics_of(analysis: Analysis) -> list[Diagnostic]:
    """Turn the findings into diagnostics, leaving out those that are silenced or only follow from another problem."""
    reported = []
    for finding in analysis.findings.listed():
        cancellation.checkpoint()
        if analysis.is_preliminary and is_deferred(finding.code, finding.severity or finding.code.severity):
            continue
        # What was recovered from a file that doesn't parse serves hover and completion, but proves nothing.
        if not analysis.suppressions.may_report(finding.span.document) and finding.code not in _UNREADABLE_FILE_CODES:
            continue
        if finding.cells:
            finding = replace(finding, cells=analysis.suppressions.reportable(finding.cells))
            if not finding.cells:
                continue
        if not is_silenced(finding):
            reported.append(finding)
    return [diagnostic_of(finding, analysis.space) for finding in one_for_each_place(reported, analysis.space)]


def _apply_team_config(analysis: Analysis, db: Database, fail_on: Collection[str]) -> None:
    """Add the problems of the root's `merge-ls.toml`, and treat each diagnostic as the nearest such file says."""
    own_config = team_config(db, analysis.folder)
    problems = [diagnostic_of(problem, analysis.space) for problem in own_config.problems if not is_silenced(problem)]
    # To go on with the default settings would give wrong results in silence.
    analysis.failed |= any(problem.severity == "error" for problem in problems)
    diagnostics = []
    config_of = cache(lambda path: team_config(db, os.path.dirname(path)))
    for diagnostic in [*analysis.diagnostics, *problems]:
        config = config_of(diagnostic.span.path)
        config = config if config.path else own_config
        if diagnostic.code in fail_on or diagnostic.code in config.fail_on:
            diagnostics.append(replace(diagnostic, fails_check=True))
        elif diagnostic.code not in config.ignore or (diagnostic in problems and diagnostic.severity == "error"):
            diagnostics.append(diagnostic)
        elif diagnostic.severity == "error":
            diagnostics.append(replace(diagnostic, is_ignored=True))
    analysis.diagnostics = diagnostics
