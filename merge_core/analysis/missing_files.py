"""Reports the inputs that do not exist."""

import os
from collections import Counter

from merge_core.analysis.likely_paths import likely_path
from merge_core.analysis.team_config import team_config
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.editing.fixes import change_to
from merge_core.model.analysis import Analysis
from merge_core.model.build_inputs import NamedFile
from merge_core.syntax.nodes import Node, Scalar

MAX_REPORTS_PER_TEMPLATE = 8
MAX_SUGGESTIONS = 20
_SAMPLE_SUFFIXES = (".example", ".sample", ".dist", ".template")


def check_missing_files(analysis: Analysis, db: Database) -> None:
    """Go by folder listings, as an input may be large or secret and need not be opened."""
    reports: Counter[Node] = Counter()
    for named in analysis.inputs.files:
        node = named.node
        if node is None or not named.field.report_missing or reports[node] == MAX_REPORTS_PER_TEMPLATE:
            continue
        folder, name = os.path.split(db.real(named.path))
        listing = db.entries(folder)
        if not name or name in listing:
            kind = "file" if listing.get(name) == "file" else "folder"
            # A template with too many values is indexed by its folder.
            if named.field.kind not in (None, kind) and (node.text == named.text or analysis.inputs.is_complete):
                reports[node] += 1
                cause = f"{_subject(named)} is a {kind}, but a {named.field.kind} is needed here"
                analysis.findings.add(Code.FILE_NOT_FOUND, node.span, cause, cells=named.cells, severity="warning")
            continue
        if team_config(db, os.path.dirname(node.span.path)).is_generated(named.path):
            continue
        reports[node] += 1
        advice, fixes = "", []
        if node.text == named.text and len(reports) <= MAX_SUGGESTIONS:
            # A file of the same name in another folder is a worse guess than a sample in this one.
            if suffix := next((one for one in _SAMPLE_SUFFIXES if db.entry_kind(named.path + one)), None):
                advice = f"You can start it from a copy of {quoted(node.text.rstrip('/') + suffix)}."
            elif meant := _meant(analysis, db, node):
                advice, fixes = f"Did you mean {quoted(meant)}?", [change_to(node, meant)]
        cause = f"{_subject(named)} {absence_in_words(db, named.path)}"
        finding = Finding(Code.FILE_NOT_FOUND, node.span, cause, advice, named.cells, fixes=fixes)
        # Any other input may still be built, but without this one the config itself is not whole.
        if named.field.is_config:
            finding.severity = "warning"
        else:
            finding.cause += " yet"
        analysis.findings.take(finding)


def absence_in_words(db: Database, path: str) -> str:
    """Say that nothing is found at a path, although its folder may list a link there."""
    return "is a link to a file that does not exist" if db.entry_kind(path) else "does not exist"


def _subject(named: NamedFile) -> str:
    return quoted(named.text) if named.text else "This path"


def _meant(analysis: Analysis, db: Database, node: Scalar) -> str | None:
    holder = next((link.relative_to for link in analysis.links if link.span == node.content), "")
    start = os.path.dirname(holder) or analysis.folder
    # A file that is read from a folder above, such as a workspace's manifest, marks how far to look.
    above = [
        folder for folder in map(os.path.dirname, analysis.documents) if start.startswith(os.path.join(folder, ""))
    ]
    return likely_path(db, start, node.text, min(above, default=start))
