"""`merge-ls import`"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from merge_core.base.edits import Refusal
from merge_core.base.errors import UsageError
from merge_core.base.words import counted, printable, quoted, shorten
from merge_core.ide.drift import Oddity, oddities
from merge_core.model import emit
from merge_core.model.analysis import Settings
from merge_core.model.projection import plain
from merge_core.workspace.importing import BrokenInput, Imported, Input, import_configs
from merge_core.workspace.reports import shown_path
from merge_core.workspace.workspace import Workspace
from merge_ls.cli import arguments
from merge_ls.cli.terminal import Painter, print_diagnostics
from merge_ls.output_files import PRIVATE_MODE, OutputFile, create_files, inherited_mode

_LONGEST_VALUE = 80


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE[:axis=value,...]",
        help="a plain Image Customizer file and its cell (default: axes are drawn from the file names)",
    )
    parser.add_argument("--into", required=True, metavar="DIR", help="the image's folder; nothing there is overwritten")
    parser.add_argument("--name", help="the image's name (default: that of its folder)")
    parser.add_argument("--base", metavar="PATH", help="the image to start from (default: each file's `input.image`)")
    parser.add_argument("--unordered", action="store_true", help="free the order of packages, services and their like")
    parser.add_argument("--dry-run", action="store_true", help="say what would be written, and write nothing")
    parser.add_argument("--show-secrets", action="store_true", help="print credentials instead of masking them")
    arguments.add_format(parser, "text", "json")


def run(options: Namespace) -> int:
    inputs = [_input(argument) for argument in options.files]
    workspace = Workspace(Settings(show_secrets=options.show_secrets))
    try:
        imported = import_configs(
            workspace, inputs, options.into, name=options.name, base=options.base, unordered=options.unordered
        )
        if not options.dry_run:
            _write(imported, inputs)
    except BrokenInput as broken:
        print_diagnostics(broken.diagnostics, broken.analyses, sys.stderr)
        print("Nothing was written.", file=sys.stderr)
        return 1
    except Refusal as refusal:
        print(f"merge-ls: {printable(str(refusal))} Nothing was written.", file=sys.stderr)
        return 1

    alone: dict[int, list[Oddity]] = {cell: [] for cell in imported.cells}
    for oddity in oddities(imported.image, "config"):
        alone[oddity.cell].append(oddity)
    if options.format == "json":
        print(json.dumps(_json(inputs, imported, alone), indent=2))
    else:
        _print_report(inputs, imported, alone)
    sys.stdout.flush()
    _print_summary(imported, options)
    return 0


def _input(argument: str) -> Input:
    path, colon, pairs = argument.rpartition(":")
    if not colon or "=" not in pairs or os.path.exists(argument):
        return Input(argument, {})
    axes: dict[str, str] = {}
    for pair in pairs.split(","):
        axis, equals, value = (part.strip() for part in pair.partition("="))
        if not (axis and equals and value) or axis in axes:
            raise UsageError(f"{quoted(pairs)} must be axis=value,... with each axis once")
        axes[axis] = value
    return Input(path, axes)


def _write(imported: Imported, inputs: Sequence[Input]) -> None:
    image = imported.image
    mode = inherited_mode(path for path, _ in inputs)
    private = {path for path, root in image.documents.items() if image.secrecy.holds_secret(root)}
    files = [OutputFile(path, text, PRIVATE_MODE if path in private else mode) for path, text in imported.files]
    try:
        create_files(files[::-1])  # image.yaml comes last, so that an interrupted import leaves no image
    except OSError as error:
        raise Refusal(f"{shown_path(error.filename or image.folder)} cannot be written: {error.strerror}.") from error


def _json(inputs: Sequence[Input], imported: Imported, alone: dict[int, list[Oddity]]) -> list[object]:
    return [
        {
            "file": path,
            "axes": imported.image.space.coordinates(cell),
            "slugs": imported.image.slugs(cell),
            "alone": [{"at": str(oddity.at), "value": plain(oddity.value)} for oddity in alone[cell]],
        }
        for (path, _), cell in zip(inputs, imported.cells, strict=True)
    ]


def _print_report(inputs: Sequence[Input], imported: Imported, alone: dict[int, list[Oddity]]) -> None:
    paint = Painter(sys.stdout)
    names = [printable(path) for path, _ in inputs]
    width = max(map(len, names))
    for name, cell in zip(names, imported.cells, strict=True):
        axes = ",".join(f"{axis}={value}" for axis, value in imported.image.space.coordinates(cell).items())
        print(f"{name:<{width}}  ->  {paint('bold', axes or 'the only cell')}")
    print()
    for file in imported.files:
        print(printable(shown_path(file.path)))
    for name, cell in zip(names, imported.cells, strict=True):
        if alone[cell]:
            print(f"\nOnly in {paint('bold', name)}:")
        for oddity in alone[cell]:
            print(f"  {printable(str(oddity.at.beside_value()))}: {shorten(emit.inline(oddity.value), _LONGEST_VALUE)}")
    print()


def _print_summary(imported: Imported, options: Namespace) -> None:
    verb = "Would write" if options.dry_run else "Wrote"
    count = len(imported.cells)
    but = ", but for the order of lists in which it means nothing" if options.unordered else ""
    print(
        f"{verb} {counted(len(imported.files), 'file')}. {count} of {count} cells equal their files{but}.",
        file=sys.stderr,
    )
    for advice in imported.advice:
        print(printable(advice), file=sys.stderr)
