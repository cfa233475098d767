"""`merge-ls serve`"""

from argparse import ArgumentParser, Namespace

from merge_ls.lsp.launch import serve


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")


def run(options: Namespace) -> int:
    return serve()
