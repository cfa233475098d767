"""Reports the inputs that do not exist."""

import os
from collections import Counter

from merge_core.analysis.team_config import team_config
from merge_core.base.codes import Code
from merge_core.base.words import nearest, quoted
from merge_core.db.database import Database
from merge_core.editing.fixes import change_to
from merge_core.model.analysis import Analysis
from merge_core.syntax.nodes import Node

MAX_REPORTS_PER_TEMPLATE = 8
MAX_SUGGESTIONS = 20


def check_missing_files(analysis: Analysis, db: Database) -> None:
    """Go by folder listings, as an input may be large or secret and need not be opened."""
    reports: Counter[Node] = Counter()
    for named in analysis.inputs.files:
        node = named.node
        if node is None or not named.field.report_missing or reports[node] == MAX_REPORTS_PER_TEMPLATE:
            continue
        folder, name = os.path.split(db.real(named.path))
        listing = db.entries(folder)
        if not name or name in listing or team_config(db, os.path.dirname(node.span.path)).is_generated(named.path):
            continue
        reports[node] += 1
        advice, fixes = "", []
        can_retype = node.text == named.text and named.text.rstrip("/").endswith(name)
        if can_retype and len(reports) <= MAX_SUGGESTIONS and (meant := nearest(name, listing)):
            path = named.text.rstrip("/").removesuffix(name) + meant
            advice, fixes = f"Did you mean {quoted(path)}?", [change_to(node, path)]
        cause = f"{quoted(named.text) if named.text else 'This file'} does not exist yet"
        analysis.findings.add(Code.FILE_NOT_FOUND, node.span, cause, advice, cells=named.cells, fixes=fixes)
