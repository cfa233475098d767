"""`merge-ls check`"""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from merge_core.base.findings import Diagnostic
from merge_core.base.words import counted, printable
from merge_core.model.analysis import Analysis
from merge_core.workspace.reports import diagnostic_json, diagnostics_of
from merge_ls.cli import scope
from merge_ls.cli.terminal import Painter, describe

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}


def run(options: Namespace) -> int:
    analyses, choice = scope.analyse(options, options.paths)
    found = [diagnostic for diagnostic in diagnostics_of(analyses, choice) if diagnostic.code not in options.ignore]
    counts = Counter[str](diagnostic.severity for diagnostic in found)
    if options.format == "json":
        print(json.dumps([diagnostic_json(diagnostic) for diagnostic in found], indent=2))
    elif options.format == "github":
        sys.stdout.writelines(f"{_annotation(diagnostic)}\n" for diagnostic in found)
    else:
        print_diagnostics(found, analyses, sys.stdout, options.show_secrets)
        sys.stdout.flush()
        cells = sum(choice.cells(analysis).bit_count() for analysis in analyses)
        tally = ", ".join(counted(counts[name], name) for name in _GITHUB_LEVELS if counts[name]) or "no problems"
        print(f"Checked {counted(cells, 'merged result')}: {tally}.", file=sys.stderr)
    return int(bool(counts["error"] or (options.strict and counts["warning"])))


def print_diagnostics(found: Sequence[Diagnostic], analyses: Sequence[Analysis], stream: TextIO, reveal: bool) -> None:
    paint = Painter(stream)
    secrets = [] if reveal else [span for analysis in analyses for span in analysis.secrets]
    for diagnostic in found:
        print(*describe(diagnostic, paint, secrets), sep="\n", end="\n\n", file=stream)


def _annotation(diagnostic: Diagnostic) -> str:
    fields = diagnostic_json(diagnostic)
    properties = {"file": fields["file"], "line": fields["line"], "endLine": fields["endLine"]}
    if fields["line"] == fields["endLine"]:  # GitHub takes columns only within one line
        properties |= {"col": fields["column"], "endColumn": fields["endColumn"]}
    properties["title"] = f"merge-ls {diagnostic.code}"
    escaped = (
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    lines = [
        fields["message"],
        *(f"{other['file']}:{other['line']}: {other['message']}" for other in fields["related"]),
    ]
    return f"::{_GITHUB_LEVELS[diagnostic.severity]} {','.join(escaped)}::{'%0A'.join(map(_escape, lines))}"


def _escape(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
