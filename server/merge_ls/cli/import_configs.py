"""`merge-ls import` turns plain Image Customizer files into one tailor image, and reports what it did."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from merge_core.base.edits import Refusal
from merge_core.base.errors import UsageError
from merge_core.base.words import counted, joined, printable, quoted, shorten
from merge_core.model import emit
from merge_core.model.analysis import Settings, relative_label
from merge_core.model.projection import plain
from merge_core.query.cell_differences import UniqueValue
from merge_core.secrets.search import ranges_in
from merge_core.workspace.importing import (
    Copy,
    ImportOptions,
    ImportResult,
    InputFile,
    InvalidInputError,
    import_configs,
)
from merge_core.workspace.reports import shown_path
from merge_core.workspace.workspace import Workspace
from merge_ls.cli import arguments
from merge_ls.cli.terminal import Painter, print_diagnostics
from merge_ls.output_files import PRIVATE_MODE, OutputFile, create_files, inherited_mode

_VALUE_WIDTH = 80
# Each setting that may have to be assumed, with its name in the report and the way to give it.
_SETTINGS = {
    "arch": ("architecture", "FILE:arch=arm64"),
    "base": ("base image", "--base"),
    "format": ("output format", "--output"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE[:axis=value,...]",
        help="a plain Image Customizer file and its cell (default: axes are inferred from the file names)",
    )
    parser.add_argument("--into", required=True, metavar="DIR", help="the image's folder; nothing there is overwritten")
    parser.add_argument("--name", help="the image's name (default: that of its folder)")
    parser.add_argument(
        "--base",
        action="append",
        default=[],
        metavar="[AXIS=VALUE:]PATH",
        help="the image to start from; repeatable, and may use ${axis} (default: each file's `input.image`)",
    )
    parser.add_argument(
        "--output",
        action="append",
        default=[],
        metavar="[AXIS=VALUE:]FORMAT",
        help="a format to build; repeatable, and may use ${axis} (default: each file's `output.image.format`)",
    )
    parser.add_argument(
        "--unordered", action="store_true", help="allow reordering packages, services and similar lists"
    )
    parser.add_argument(
        "--copy-payload", action="store_true", help="copy the scripts and other inputs that lie outside DIR into it"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would be written, and write nothing")
    parser.add_argument("--show-secrets", action="store_true", help="print credentials instead of masking them")
    arguments.add_format(parser, "text", "json")


def run(options: Namespace) -> int:
    inputs = [_parse_input(argument) for argument in options.files]
    bases, outputs = [*map(_parse_conditional, options.base)], [*map(_parse_conditional, options.output)]
    workspace = Workspace(Settings(show_secrets=options.show_secrets))
    try:
        wanted = ImportOptions(options.into, options.name, bases, outputs, options.unordered, options.copy_payload)
        result = import_configs(workspace, inputs, wanted)
        if not options.dry_run:
            _write(result, inputs)
    except InvalidInputError as error:
        print_diagnostics(error.diagnostics, error.analyses, sys.stderr)
        print("Nothing was written.", file=sys.stderr)
        return 1
    except Refusal as refusal:
        print(f"merge-ls: {printable(str(refusal))} Nothing was written.", file=sys.stderr)
        return 1

    alone: dict[int, list[UniqueValue]] = {cell: [] for cell in result.cells}
    for unique in result.unique_values:
        alone[unique.cell].append(unique)
    print_report = _print_json_report if options.format == "json" else _print_text_report
    print_report([path for path, _ in inputs], result, alone)
    sys.stdout.flush()
    _print_summary(result, options)
    return 0


def _parse_input(argument: str) -> InputFile:
    """Parse `FILE[:axis=value,...]`."""
    path, colon, pairs = argument.rpartition(":")
    if not colon or "=" not in pairs or os.path.exists(argument):
        return InputFile(argument, {})
    return InputFile(path, _parse_axes(pairs))


def _parse_conditional(argument: str) -> tuple[dict[str, str], str]:
    """Parse `[axis=value,...:]TEXT`."""
    pairs, colon, text = argument.partition(":")
    if not colon or "=" not in pairs or os.path.exists(argument):
        pairs, text = "", argument
    if not text:
        raise UsageError(f"--base and --output need a value, but {quoted(argument)} has none")
    return _parse_axes(pairs) if pairs else {}, text


def _parse_axes(pairs: str) -> dict[str, str]:
    axes: dict[str, str] = {}
    for pair in pairs.split(","):
        axis, equals, value = (part.strip() for part in pair.partition("="))
        if not (axis and equals and value) or axis in axes:
            raise UsageError(f"{quoted(pairs)} must be axis=value,... with each axis once")
        axes[axis] = value
    return axes


def _write(result: ImportResult, inputs: Sequence[InputFile]) -> None:
    image = result.image
    mode = inherited_mode(path for path, _ in inputs)
    private = {path for path, root in image.documents.items() if image.secrecy.holds_secret(root)}
    private |= {path for path, text in result.files if ranges_in(text)}  # comments can hold credentials too
    files = [OutputFile(path, text, PRIVATE_MODE if path in private else mode) for path, text in result.files]
    copies = [OutputFile(copy.path, "", _mode_of(copy), copy.source) for copy in sorted(result.copies)]
    try:
        create_files([*copies, *reversed(files)])  # An interrupted import leaves no image.yaml, as that is last.
    except OSError as error:
        raise Refusal(f"{shown_path(error.filename or image.folder)} cannot be written: {error.strerror}.") from error


def _mode_of(copy: Copy) -> int:
    """Return the mode of the source, which Image Customizer copies into the image. A credential stays private."""
    return os.stat(copy.source).st_mode & (0o700 if copy.holds_secret else 0o777)


def _print_json_report(paths: Sequence[str], result: ImportResult, alone: dict[int, list[UniqueValue]]) -> None:
    entries = [
        {
            "file": path,
            "axes": result.image.space.coordinates(cell),
            "slugs": result.image.slugs(cell),
            "assumed": assumed,
            "alone": [{"at": str(unique.at), "value": plain(unique.value)} for unique in alone[cell]],
        }
        for path, cell, assumed in zip(paths, result.cells, result.assumptions, strict=True)
    ]
    print(json.dumps(entries, indent=2))


def _print_text_report(paths: Sequence[str], result: ImportResult, alone: dict[int, list[UniqueValue]]) -> None:
    paint = Painter(sys.stdout)
    names = [printable(path) for path in paths]
    width = max(map(len, names))
    for name, cell in zip(names, result.cells, strict=True):
        axes = ",".join(f"{axis}={value}" for axis, value in result.image.space.coordinates(cell).items())
        print(f"{name:<{width}}  ->  {paint('bold', axes or 'the only cell')}")
    print()
    for file in result.files:
        print(printable(shown_path(file.path)))
    for copy in _copied_files(result):
        print(printable(f"{shown_path(copy.path)}  (from {relative_label(copy.source, os.getcwd())})"))
    for name, cell in zip(names, result.cells, strict=True):
        if alone[cell]:
            print(f"\nOnly in {paint('bold', name)}:")
        for unique in alone[cell]:
            print(f"  {printable(str(unique.at.beside_value()))}: {shorten(emit.inline(unique.value), _VALUE_WIDTH)}")
    for setting, (noun, option) in _SETTINGS.items():
        assumed = [(name, own[setting]) for name, own in zip(names, result.assumptions, strict=True) if setting in own]
        if assumed:
            files = "any file" if len(assumed) == len(names) else joined([name for name, _ in assumed], "or")
            value = paint("bold", assumed[0][1])
            print(f"\nNo {noun} is known for {files}, so {value} is assumed. Set it with {option}.")
    print()


def _copied_files(result: ImportResult) -> list[Copy]:
    return [copy for copy in sorted(result.copies) if not os.path.isdir(copy.source)]


def _print_summary(result: ImportResult, options: Namespace) -> None:
    written = f"{'Would write' if options.dry_run else 'Wrote'} {counted(len(result.files), 'file')}"
    if copies := _copied_files(result):
        written += f" and {'copy' if options.dry_run else 'copied'} {len(copies):,}"
    count = len(result.cells)
    exception = ", except for the order of unordered lists" if options.unordered else ""
    lines = [f"{written}. {count} of {count} cells equal their files{exception}."]
    if nouns := [noun for name, (noun, _) in _SETTINGS.items() if any(name in own for own in result.assumptions)]:
        lines.append(f"That comparison does not cover the assumed {joined(nouns)}.")
    narrowed = [] if options.dry_run else [copy for copy in copies if _lost_permissions(copy)]
    if narrowed:
        lines.append(
            f"A credential or the umask leaves {joined([shown_path(copy.path) for copy in narrowed])} with fewer "
            "permissions than the source. Set `permissions` in the config where the image needs them."
        )
    print("\n".join(map(printable, lines + result.warnings)), file=sys.stderr)


def _lost_permissions(copy: Copy) -> bool:
    """Return whether someone cannot read or run the copy who can its source."""
    return bool(os.stat(copy.source).st_mode & ~os.stat(copy.path).st_mode & 0o555)
