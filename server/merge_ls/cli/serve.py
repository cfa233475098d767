"""`merge-ls serve`"""

from argparse import ArgumentParser, Namespace

from merge_ls.lsp.launch import serve


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")
    # The server ends with its input, so it has no need to watch the client's process.
    parser.add_argument("--clientProcessId", metavar="PID", help="accepted for clients that pass it")


def run(options: Namespace) -> int:
    return serve()
