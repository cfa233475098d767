"""The `merge-ls` command: its arguments, and its exit status."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import redirect_stderr, redirect_stdout

from merge_core.base.errors import UsageError
from merge_core.base.words import printable
from merge_ls import __version__
from merge_ls.cli.log_safety import LogSafeStream
from merge_ls.cli.progress import showing_progress

# Each has a module of its name, with `add_arguments` and `run`.
COMMANDS = {
    "check": "report what is wrong, in every cell",
    "render": "print the merged results",
    "explain": "show a key's values and every write to it",
    "find": "find the merged values and keys that hold a text",
    "compare": "show what differs between two cells",
    "table": "show all that differs between cells",
    "diff": "show what the working tree changes in the merged results",
    "import": "make one image of plain Image Customizer files",
    "serve": "run the language server on standard input and output",
}
_MODULES = {"import": "import_configs"}  # where the name is a keyword


def build_parser(wanted: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    """Only the wanted commands get their arguments, so that none pays for the imports of another."""
    parser = argparse.ArgumentParser(
        prog="merge-ls",
        description="Shows what layered configuration merges into, where each value comes from and what is wrong. "
        "It knows tailor images, Image Customizer configs, heretic profiles and Compose projects. "
        "Each variant of one is called a cell.",
        epilog="The exit status is 0 if all is fine, 1 for errors (for diff and compare, differences; for find, no "
        "match), and 2 for bad usage or if nothing is found at PATH.",
    )
    parser.add_argument("--version", action="version", version=f"merge-ls {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in wanted:
            module = importlib.import_module(f"merge_ls.cli.{_MODULES.get(name, name)}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Nearly all that is imported and built lives until the end, so frequent collections would only search it in vain.
    gc.set_threshold(200_000, 50, 100)
    parser = build_parser(arguments[:1])
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.print_help(sys.stderr)
        return 2
    if options.command == "serve":
        # The server has its own ways with standard output and with garbage.
        return int(options.run(options))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python would search all objects for garbage on its way out
    # Annotations are meant for a CI runner, and YAML has to stay as it is.
    is_verbatim = getattr(options, "format", "") in ("github", "yaml")
    try:
        with showing_progress():
            output = sys.stdout if is_verbatim else LogSafeStream(sys.stdout)
            with redirect_stdout(output), redirect_stderr(LogSafeStream(sys.stderr)):
                status: int = options.run(options)
        sys.stdout.flush()
    except UsageError as error:
        print(f"merge-ls: {printable(str(error))}", file=LogSafeStream(sys.stderr))
        return 2
    except OSError as error:
        # To Windows a pipe that its reader has closed is an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL) or error.filename:
            raise
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
