"""`merge-ls check` reports the problems of every cell."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from pathlib import Path

from merge_core.base.codes import Code
from merge_core.base.errors import UsageError
from merge_core.base.findings import Diagnostic
from merge_core.base.words import counted, nearest, printable
from merge_core.workspace.reports import diagnostic_json, diagnostics_of, shown_path
from merge_ls.cli import arguments
from merge_ls.cli.terminal import print_diagnostics

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "text", "json", "github")
    arguments.add_paths(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--hints", action="store_true", help="print hints too")
    parser.add_argument("--ignore", action="append", default=[], type=_code, metavar="CODE", help="leave this code out")
    parser.add_argument(
        "--fail-on", action="append", default=[], type=_code, metavar="CODE", help="fail on this code at any severity"
    )


def _code(text: str) -> Code:
    codes = {code.value: code for code in Code}
    if text not in codes:
        meant = nearest(text, codes)
        advice = f"; did you mean {meant}?" if meant else ""
        raise ArgumentTypeError(f"no diagnostic has the code {text!r}{advice}")
    return codes[text]


def run(options: Namespace) -> int:
    if both := [code for code in options.fail_on if code in options.ignore]:
        raise UsageError(f"{both[0]} is given to both --fail-on and --ignore")
    analyses, choice = arguments.analyse(options, options.paths, with_dependents=True)
    found = [diagnostic for diagnostic in diagnostics_of(analyses, choice) if diagnostic.code not in options.ignore]
    counts = Counter[str](diagnostic.severity for diagnostic in found)
    printed = [each for each in found if options.hints or each.severity != "hint" or each.fails_check]
    if options.format == "json":
        print(json.dumps([diagnostic_json(diagnostic) for diagnostic in found], indent=2))
    elif options.format == "github":
        sys.stdout.writelines(f"{_annotation(diagnostic)}\n" for diagnostic in printed)
    else:
        print_diagnostics(printed, analyses, sys.stdout)
    failing = Counter(diagnostic.code for diagnostic in found if diagnostic.fails_check)
    if options.format != "json":
        sys.stdout.flush()
        cells = sum(choice.cells(analysis).bit_count() for analysis in analyses)
        tally = ", ".join(counted(counts[name], name) for name in _GITHUB_LEVELS if counts[name]) or "no problems"
        advice = " Add --hints to see hints." if len(printed) < len(found) else ""
        print(f"Checked {counted(cells, 'merged result')}: {tally}.{advice}", file=sys.stderr)
        if failing:
            codes = ", ".join(f"{code} ({count:,})" for code, count in failing.items())
            print(f"The check fails on {codes}.", file=sys.stderr)
    return int(bool(counts["error"] or failing or (options.strict and counts["warning"])))


def _annotation(diagnostic: Diagnostic) -> str:
    fields = diagnostic_json(diagnostic)
    file = _repository_path(diagnostic.span.path)
    properties = {"file": file, "line": fields["line"], "endLine": fields["endLine"]}
    if fields["line"] == fields["endLine"]:  # GitHub takes columns only within one line
        properties |= {"col": fields["column"], "endColumn": fields["endColumn"]}
    properties["title"] = f"merge-ls {diagnostic.code}"
    escaped = (
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    lines = [
        # GitHub marks only ten lines of each level, and its log shows nothing but the message.
        f"{file}:{fields['line']}:{fields['column']}: {fields['message']} [{diagnostic.code}]",
        *(f"{_repository_path(other.span.path)}:{other.span.line}: {other.message}" for other in diagnostic.related),
    ]
    return f"::{_GITHUB_LEVELS[diagnostic.severity]} {','.join(escaped)}::{'%0A'.join(map(_escape, lines))}"


def _repository_path(path: str) -> str:
    """Return the path from the top of the repository, which is the only form that GitHub can place.

    The repository around the working directory comes first, so that a submodule's files keep its folder's name.
    """
    here, file = Path.cwd().resolve(), Path(path)
    for folder in (here, *here.parents, *file.parents):
        if file.is_relative_to(folder) and os.path.lexists(folder / ".git"):
            return file.relative_to(folder).as_posix()
    return shown_path(path)


def _escape(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
