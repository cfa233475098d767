"""`merge-ls render` prints each merged result as soon as it is made, so that memory stays flat."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from pathlib import PurePath

from merge_core.base import progress
from merge_core.base.cells import each
from merge_core.base.errors import UsageError
from merge_core.base.words import counted, printable, quoted
from merge_core.db.database import Database
from merge_core.ide.render import RenderOptions, configs, results
from merge_core.model.analysis import Analysis
from merge_core.model.projection import cells_with_secrets, secret_writes
from merge_core.workspace.reports import ambiguous_names, diagnostics_of, shown_path
from merge_ls.cli import arguments
from merge_ls.cli.terminal import place_and_column, print_diagnostics
from merge_ls.output_files import PRIVATE_MODE, OutputFile, find_overwritten_input, inherited_mode, write_file

_NO_FILE_NAME = re.compile(r"[/\\:\x00]")

Chosen = list[tuple[Analysis, int]]  # each analysis with the cells to render


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "yaml", "json")
    arguments.add_path(parser)
    parser.add_argument("--annotate", action="store_true", help="note each value's origin as a comment")
    parser.add_argument("--out-dir", metavar="DIR", help="write each cell's config alone to DIR/SLUG.yaml")


def run(options: Namespace) -> int:
    layout = RenderOptions(options.format == "json", options.annotate)
    if layout.annotate and layout.as_json:
        raise UsageError("--annotate writes comments, which JSON does not have")
    options.no_config_checks = True  # they give only warnings, which are not printed here
    analyses, choice = arguments.analyse(options, [options.path])
    if options.out_dir is not None:
        analyses = _without_earlier_output(analyses, options.out_dir)
    chosen = [(analysis, cells) for analysis in analyses if (cells := choice.sound_cells(analysis))]
    failed = [analysis for analysis in analyses if choice.has_failures(analysis)]
    errors = [found for found in diagnostics_of(failed) if found.severity == "error"]
    print_diagnostics(errors, analyses, sys.stderr)
    for analysis in failed:
        if analysis.sections:
            print(f"merge-ls: {_why_left_out(analysis)}", file=sys.stderr)
    if options.out_dir is None:
        _print(chosen, layout)
        _report_masked(chosen)
        arguments.note_unread_files(analyses)
    elif not options.show_secrets and any(cells_with_secrets(one.as_written, cells) for one, cells in chosen):
        print("merge-ls: nothing is written, because a config holds a credential; use --show-secrets", file=sys.stderr)
        return 1
    else:
        inputs = _inputs(analyses, arguments.open_workspace(options).db)
        _write_files(chosen, layout, options.out_dir, inputs, _name_prefixes(analyses))
    return int(any(analysis.has_errors for analysis in failed))


def _without_earlier_output(analyses: list[Analysis], folder: str) -> list[Analysis]:
    """Leave out the configs that a search finds in the output folder, unless they are all that was asked for."""
    real = os.path.realpath(folder)
    others = [analysis for analysis in analyses if analysis.root.path != os.path.join(real, f"{analysis.name}.yaml")]
    return others if any(analysis.sections for analysis in others) else analyses


def _report_masked(chosen: Chosen) -> None:
    places = {
        write.value.span
        for analysis, cells in chosen
        if not analysis.secrecy.is_shown
        for section in analysis.sections
        for write in secret_writes(analysis, analysis.tree.get(section), cells)
    }
    if places:
        print(f"merge-ls: masked {counted(len(places), 'credential')}; see --show-secrets", file=sys.stderr)


def _why_left_out(analysis: Analysis) -> str:
    found = diagnostics_of([analysis])
    # In an image that tailor never loads, the problems that would be errors are warnings.
    problems = [problem for problem in found if problem.severity == "error"]
    problems = problems or [problem for problem in found if problem.code.severity == "error"]
    name = printable(analysis.name)
    if analysis.failed_cells != analysis.space.every:
        name += f" ({printable(analysis.space.describe(analysis.failed_cells))})"
    if not problems:
        return f"{name} is left out, because of problems that are silenced or ignored"
    cause = "a problem" if len(problems) == 1 else f"{len(problems):,} problems that `check` reports. The first"
    first = problems[0]
    return f"{name} is left out, because of {cause}: {place_and_column(first.span)}: {printable(first.message)}"


def _print(chosen: Chosen, options: RenderOptions) -> None:
    ambiguous = ambiguous_names(analysis for analysis, _ in chosen)
    by_root = (results(analysis, cells, options, analysis.name in ambiguous) for analysis, cells in chosen)
    texts = _with_progress(chain.from_iterable(by_root), chosen)
    if not options.as_json:
        sys.stdout.writelines(texts)
        return
    opening = "["
    for text in texts:
        sys.stdout.write(f"{opening}\n{text}")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def _inputs(analyses: list[Analysis], db: Database) -> Iterator[str]:
    """Yield every file and folder that is read, also by the cells and images that are not rendered."""
    for analysis in analyses:
        yield from analysis.documents
        yield from (file.path for file in analysis.build_inputs(db).files)


def _write_files(
    chosen: Chosen, options: RenderOptions, folder: str, inputs: Iterable[str], prefixes: dict[Analysis, str]
) -> None:
    paths_by_cell = _paths(chosen, folder, ".json" if options.as_json else ".yaml", prefixes)
    if found := find_overwritten_input(chain.from_iterable(paths_by_cell), inputs):
        raise UsageError(f"nothing is written, because {found[0]} would change the input {shown_path(found[1])}")
    texts = _with_progress(chain.from_iterable(configs(analysis, cells, options) for analysis, cells in chosen), chosen)
    try:
        os.makedirs(folder or os.curdir, exist_ok=True)
        for paths, text, mode in zip(paths_by_cell, texts, _modes(chosen), strict=True):
            for path in paths:
                write_file(OutputFile(path, text, mode))
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or folder}: {error.strerror}") from error
    print(f"Wrote {counted(sum(map(len, paths_by_cell)), 'file')} to {printable(folder)}.", file=sys.stderr)


def _modes(chosen: Chosen) -> Iterator[int]:
    """Yield the mode of each cell's files."""
    for analysis, cells in chosen:
        written = analysis.as_written
        mode, private = inherited_mode(written.documents), cells_with_secrets(written, cells)
        yield from (PRIVATE_MODE if private >> cell & 1 else mode for cell in each(cells))


def _name_prefixes(analyses: list[Analysis]) -> dict[Analysis, str]:
    """Return for the roots that share a name the part of their folders' paths that differs, as a file name's start.

    A slug that a tool builds by is left as it is, because scripts look for the file under that name.
    """
    prefixes = {}
    for name in ambiguous_names(analyses):
        namesakes = [analysis for analysis in analyses if analysis.name == name and not analysis.is_built_by_slug]
        parts = [PurePath(analysis.folder).parts[1:] for analysis in namesakes]
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*parts, strict=False))))
        for analysis, own in zip(namesakes, parts, strict=True):
            prefixes[analysis] = "".join(f"{part}_" for part in own[shared:])
    return prefixes


def _paths(chosen: Chosen, folder: str, extension: str, prefixes: dict[Analysis, str]) -> list[list[str]]:
    """Return the paths of each cell's files, one for each of its slugs."""
    owners: dict[str, tuple[Analysis, int]] = {}  # by slug, in one case as some file systems see it
    paths = []
    for analysis, cells in chosen:
        for cell in each(cells):
            # A cell with no output has no slug.
            slugs = analysis.slugs(cell) or ["_".join([analysis.name, *analysis.space.coordinates(cell).values()])]
            slugs = [prefixes.get(analysis, "") + slug for slug in slugs]
            for slug in slugs:
                if _NO_FILE_NAME.search(slug):
                    raise UsageError(f"nothing is written, because the slug {quoted(slug)} cannot be a file's name")
                other, other_cell = owners.setdefault(slug.casefold(), (analysis, cell))
                if (other, other_cell) != (analysis, cell):
                    where = " and ".join(dict.fromkeys(shown_path(owner.folder) for owner in (other, analysis)))
                    raise UsageError(f"nothing is written, because two cells in {where} have the slug {quoted(slug)}")
            paths.append([os.path.join(folder, slug + extension) for slug in dict.fromkeys(slugs)])
    return paths


def _with_progress(texts: Iterable[str], chosen: Chosen) -> Iterator[str]:
    return progress.counting(texts, "Rendering cell", sum(cells.bit_count() for _, cells in chosen))
