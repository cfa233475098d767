"""`merge-ls render`. Cells are printed as they are made, so that memory stays flat."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator

from merge_core.base.cells import each
from merge_core.base.words import printable
from merge_core.ide.preview import preview
from merge_core.model.analysis import Analysis
from merge_core.workspace.reports import cell_json, diagnostics_of
from merge_core.workspace.selection import UsageError
from merge_ls.cli import scope
from merge_ls.cli.check import print_diagnostics

_QUIET_SECONDS = 1.0
_PROGRESS_SECONDS = 0.2


def run(options: Namespace) -> int:
    if options.annotate and options.format == "json":
        raise UsageError("--annotate writes comments, which JSON does not have")
    analyses, choice = scope.analyse(options, [options.path])
    chosen = [(analysis, choice.cells(analysis)) for analysis in analyses if not analysis.failed]
    # An image that tailor never loads can be faulty without that being an error.
    errors = [found for found in diagnostics_of(analyses) if found.severity == "error"]
    print_diagnostics(errors, analyses, sys.stderr, options.show_secrets)
    for analysis in analyses:
        if analysis.failed and analysis.sections:
            print(
                f"merge-ls: {printable(analysis.name)} is left out, because of faults that `check` reports",
                file=sys.stderr,
            )
    opening = "["
    for analysis, cell in _with_progress(chosen):
        if options.format == "json":
            sys.stdout.write(f"{opening}\n{json.dumps(cell_json(analysis, cell, options.show_secrets))}")
            opening = ","
        else:
            sys.stdout.write(
                f"---\n{preview(analysis, cell, annotate=options.annotate, reveal=options.show_secrets).text}"
            )
    if options.format == "json":
        print("[]" if opening == "[" else "\n]")
    return int(bool(errors))


def _with_progress(chosen: list[tuple[Analysis, int]]) -> Iterator[tuple[Analysis, int]]:
    cells = ((analysis, cell) for analysis, mask in chosen for cell in each(mask))
    # Results that scroll by on the same terminal are progress enough.
    if not sys.stderr.isatty() or sys.stdout.isatty():
        yield from cells
        return
    total, due, shown = sum(mask.bit_count() for _, mask in chosen), time.monotonic() + _QUIET_SECONDS, False
    try:
        for done, pair in enumerate(cells):
            if time.monotonic() > due:
                print(f"\rRendering cell {done + 1:,} of {total:,}", end="", file=sys.stderr, flush=True)
                due, shown = time.monotonic() + _PROGRESS_SECONDS, True
            yield pair
    finally:
        print("\r\x1b[K" * shown, end="", file=sys.stderr, flush=True)
