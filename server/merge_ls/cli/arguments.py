"""The arguments that several commands share, and the analyses that they select."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from merge_core.base.errors import UsageError
from merge_core.base.words import printable, quoted
from merge_core.ide import clues
from merge_core.model.analysis import Analysis, Settings
from merge_core.workspace.reports import ambiguous_names, shown_path
from merge_core.workspace.selection import CellChoice, find_roots
from merge_core.workspace.workspace import Workspace
from merge_ls.cli.terminal import heading, one_line

PATH_HELP = "a folder, for all in or under it; or a file, for all that read it"


def add_format(parser: ArgumentParser, *formats: str) -> None:
    parser.add_argument("--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")


def add_path(parser: ArgumentParser) -> None:
    path = parser.add_argument("path", default=".", metavar="[PATH]", help=f"{PATH_HELP} (default: .)")
    # With nargs="?" it would count as left out wherever an option parts it from an earlier argument.
    path.required = False


def add_paths(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=f"{PATH_HELP} (default: .)")


def add_common(parser: ArgumentParser, *formats: str) -> None:
    """Add the output formats, and the options that say which cells and profiles are meant and how they are read."""
    add_format(parser, *formats)
    parser.add_argument("--show-secrets", action="store_true", help="print credentials instead of masking them")
    parser.add_argument("--no-config-checks", action="store_true", help="don't check Image Customizer's rules")
    cells = parser.add_argument_group("cells (the variants of an image, or the stacks of a Compose project)")
    cells.add_argument(
        "-s", "--select", action="append", default=[], metavar="AXIS=VALUE[,...]", help="only these cells"
    )
    cells.add_argument("--cell", action="append", default=[], metavar="SLUG", help="only the cell with this slug")
    profiles = parser.add_argument_group("heretic profiles")
    profiles.add_argument("--profile", metavar="NAME", help="this profile, with or without a local override")
    profiles.add_argument(
        "--heretic-home", default="", metavar="FOLDER", help="the global folder (default: ~/.heretic)"
    )


def open_workspace(options: Namespace) -> Workspace:
    home = options.heretic_home and os.path.abspath(os.path.expanduser(options.heretic_home))
    fail_on = tuple(getattr(options, "fail_on", ()))
    return Workspace(Settings(home, not options.no_config_checks, options.show_secrets, fail_on=fail_on))


def analyse(
    options: Namespace, paths: Sequence[str], with_dependents: bool = False
) -> tuple[list[Analysis], CellChoice]:
    choice = CellChoice.parse(options.select, options.cell)
    workspace = open_workspace(options)
    analyses = workspace.analyses(find_roots(workspace, paths, options.profile, with_dependents))
    choice.require_match(analyses)
    return analyses, choice


def note_errors(analyses: Sequence[Analysis]) -> bool:
    """Say which results the tool would not give, and return whether there are any."""
    failed = [analysis for analysis in analyses if analysis.failed and analysis.sections]
    ambiguous = ambiguous_names(analyses)
    for analysis in failed:
        name = heading(analysis) if analysis.name in ambiguous else printable(analysis.name)
        print(f"merge-ls: {name} has errors, so this is the best result so far", file=sys.stderr)
    return note_unread_files(analyses) or bool(failed)


def note_unread_files(analyses: Sequence[Analysis]) -> bool:
    """Name the base configs and package lists that a result lacks, and return whether there are any."""
    unread = {path: None for analysis in analyses if analysis.inheritance for path in analysis.inheritance.unread}
    for path in unread:
        message = "could not be read in full, so what builds on it is incomplete; see `merge-ls check`"
        print(f"merge-ls: {printable(shown_path(path))} {message}", file=sys.stderr)
    return bool(unread)


def unknown_key(analyses: list[Analysis], key: str) -> UsageError:
    """Return the error for a key that no layer writes, with what may have been meant and what was ignored."""
    message = f"no layer writes {quoted(key)}"
    if meant := clues.meant_key(analyses, key):
        message += f"; did you mean {quoted(meant)}?"
    notes = (note for analysis in analyses for note in clues.ignored_input(analysis, analyses, key))
    return UsageError("; ".join([message, *dict.fromkeys(map(one_line, notes))]))
