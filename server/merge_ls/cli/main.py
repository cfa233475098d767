"""The `merge-ls` command: its arguments, and its exit status."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from merge_core.base.findings import CODES
from merge_core.base.words import nearest, printable
from merge_ls import __version__


def _code(text: str) -> str:
    if text not in CODES:
        meant = nearest(text, CODES)
        raise argparse.ArgumentTypeError(
            f"no diagnostic has the code {text!r}" + (f"; did you mean {meant}?" if meant else "")
        )
    return text


def _shared() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    images = shared.add_argument_group("images")
    images.add_argument(
        "-s", "--select", action="append", default=[], metavar="AXIS=VALUE[,...]", help="only these cells"
    )
    images.add_argument("--cell", action="append", default=[], metavar="SLUG", help="only the cell with this slug")
    images.add_argument("--no-config-checks", action="store_true", help="don't check Image Customizer's keys")
    profiles = shared.add_argument_group("profiles")
    profiles.add_argument("--profile", metavar="NAME", help="this profile, with or without a local override")
    profiles.add_argument(
        "--heretic-home", default="", metavar="FOLDER", help="the global folder (default: ~/.heretic)"
    )
    profiles.add_argument("--show-secrets", action="store_true", help="print credentials instead of masking them")
    return shared


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="merge-ls",
        description="Shows what layered configuration merges into, where each value comes from and what is wrong.",
        epilog="Exit status: 0 fine; 1 errors found (for diff, differences); 2 bad usage or nothing found.",
    )
    parser.add_argument("--version", action="version", version=f"merge-ls {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    shared = _shared()

    def command(name: str, summary: str, *formats: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, parents=[shared])
        added.add_argument("--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")
        return added

    where = "a folder, or a file that images or profiles read"
    check = command("check", "report what is wrong, in every cell", "text", "json", "github")
    check.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=f"{where} (default: .)")
    check.add_argument("--strict", action="store_true", help="fail on warnings too")
    check.add_argument("--ignore", action="append", default=[], type=_code, metavar="CODE", help="leave this code out")
    render = command("render", "print the merged results", "yaml", "json")
    render.add_argument("path", nargs="?", default=".", metavar="PATH", help=f"{where} (default: .)")
    render.add_argument("--annotate", action="store_true", help="note each value's origin as a comment")
    explain = command("explain", "show a key's values and every write to it", "text", "json")
    explain.add_argument("path", metavar="PATH", help=where)
    explain.add_argument("key", metavar="KEY", help="a dotted key, such as config.os.hostname")
    diff = command("diff", "show what the working tree changes in the merged results", "text", "json")
    diff.add_argument("path", nargs="?", default=".", metavar="PATH", help=f"{where} (default: .)")
    diff.add_argument("--against", default="HEAD", metavar="REF", help="a git revision (default: HEAD)")
    serve = commands.add_parser("serve", help="run the language server on standard input and output")
    serve.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.print_help(sys.stderr)
        return 2
    if options.command == "serve":
        # Importing pygls takes longer than a whole check, so only this command does.
        from merge_ls.lsp.launch import serve

        return serve()
    from merge_core.workspace.selection import UsageError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Nearly all that is built here lives until the end, so frequent collections would only search it in vain.
    gc.set_threshold(200_000, 50, 100)
    try:
        status: int = importlib.import_module(f"merge_ls.cli.{options.command}").run(options)
        sys.stdout.flush()
    except UsageError as error:
        print(f"merge-ls: {printable(str(error))}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
