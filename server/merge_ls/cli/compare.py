"""`merge-ls compare` shows what differs between two cells."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from merge_core.base.errors import UsageError
from merge_core.ide.compare import Cell, compare, comparison_lines, only_cell
from merge_core.workspace.reports import subject_json
from merge_core.workspace.selection import CellChoice, find_roots
from merge_core.workspace.workspace import Workspace
from merge_ls.cli import arguments
from merge_ls.cli.changes import change_json, print_lines

_SIDE_HELP = "AXIS=VALUE[,...] that leaves one cell, a slug, a profile's name, or a plain Image Customizer file"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "text", "json")
    parser.add_argument("path", metavar="PATH", help=arguments.PATH_HELP)
    parser.add_argument("left", metavar="A", help=_SIDE_HELP)
    parser.add_argument("right", metavar="B", help="the same, for the other side")


def run(options: Namespace) -> int:
    if not os.path.lexists(options.path):
        raise UsageError(f"{options.path} does not exist")
    workspace = arguments.open_workspace(options)
    left, right = _side(workspace, options, options.left), _side(workspace, options, options.right)
    has_errors = arguments.note_errors(list(dict.fromkeys([left.analysis, right.analysis])))
    values = compare(left, right)
    if options.format == "json":
        subject = subject_json(right.analysis)
        print(json.dumps([subject | change_json(values, change) for change in values.changes], indent=2))
    elif values.changes:
        print_lines(comparison_lines(left, right, values))
    else:
        print("The two are the same.", file=sys.stderr)
    return int(bool(values.changes) or has_errors)


def _side(workspace: Workspace, options: Namespace, spelling: str) -> Cell:
    if os.path.isfile(spelling):
        return _plain_file(workspace, spelling)
    within = CellChoice.parse(options.select, options.cell)
    try:
        analyses = workspace.analyses(find_roots(workspace, [options.path], options.profile))
        return only_cell(analyses, CellChoice.of_one_cell(spelling), spelling, within)
    except UsageError:
        if spelling.endswith((".yaml", ".yml")):
            raise UsageError(f"{spelling} does not exist") from None
        # A global profile needs no file in the project.
        for profile in workspace.analyses([workspace.profile(os.path.abspath(options.path), spelling)]):
            if profile.layers:
                return Cell(profile, 0)
        raise


def _plain_file(workspace: Workspace, path: str) -> Cell:
    full = os.path.abspath(path)
    # A layer would be read without complaint, and then differ in every key.
    readers = workspace.analyses(root for root in workspace.roots_reading(full) if not workspace.is_fallback(root))
    if any(layer.path == full for reader in readers for layer in reader.layers):
        raise UsageError(f"{path} is a layer, not a plain Image Customizer file; name a cell that uses it")
    analysis = workspace.analysis(workspace.plain_config(full))
    if analysis is None:
        raise UsageError(f"{path} cannot be read")
    return Cell(analysis, 0)
