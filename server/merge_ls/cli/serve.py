"""`merge-ls serve`"""

import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")
    # The server ends with its input, so it has no need to watch the client's process.
    parser.add_argument("--clientProcessId", metavar="PID", help="accepted for clients that pass it")


def run(options: Namespace) -> int:
    # The server uses no network. asyncio does without this module, which would load OpenSSL and take 4 MB.
    sys.modules.setdefault("ssl", None)  # type: ignore[arg-type]
    from merge_ls.lsp.launch import serve

    return serve()
