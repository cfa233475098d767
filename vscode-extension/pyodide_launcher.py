"""Starts merge-ls on Pyodide, which has no threads and no processes. `node_host` is src/pyodide/worker.ts."""

import json
import ntpath
import os
import pathlib
import sys
from collections.abc import Callable, Mapping, Sequence

import node_host
from js import Object
from pyodide.ffi import create_proxy, to_js

FACTS = json.loads(node_host.facts)


class Streams:
    """The server's channel: standard input and output, as Node's main thread passes them on."""

    def start(self, on_arrival: Callable[[], object]) -> None:
        node_host.listen(create_proxy(on_arrival))

    def receive(self) -> bytes | None:
        received = node_host.receive()
        return None if received is None else received.to_bytes()

    def write(self, data: bytes) -> None:
        os.write(1, data)

    def close(self) -> None:
        pass

    def on_termination(self, clean_up: Callable[[], None]) -> None:
        """Node turns a signal into the end of the input, which cleans up too."""


def run_git(
    arguments: Sequence[str], folder: str, environment: Mapping[str, str], given: bytes
) -> tuple[int, bytes, bytes]:
    variables = to_js(dict(environment), dict_converter=Object.fromEntries)
    done = node_host.runGit(to_js(list(arguments)), folder, variables, to_js(given))
    if done is None:
        raise FileNotFoundError("git")
    return done.status, done.output.to_bytes(), done.errors.to_bytes()


def real_path(path: str | os.PathLike[str], *, strict: bool = False) -> str:
    if "\0" in os.fspath(path):
        raise ValueError("embedded null byte")
    return node_host.realPath(os.path.join(os.getcwd(), path))


def spell_paths_as_windows_does() -> None:
    """Pyodide is a POSIX system wherever it runs, but the paths in files, settings and messages are Windows'."""

    def new_path(cls: type[pathlib.PurePath], *parts: str) -> pathlib.PurePath:
        return object.__new__(pathlib.PureWindowsPath if cls is pathlib.PurePath else cls)

    os.path = sys.modules["os.path"] = ntpath
    os.sep, os.altsep, os.pathsep = ntpath.sep, ntpath.altsep, ntpath.pathsep
    os.getcwd = lambda: FACTS["cwd"]
    pathlib.PurePath.__new__ = new_path
    pathlib.PosixPath.parser = ntpath


def adopt_host() -> None:
    on_windows = FACTS["platform"] == "win32"
    os.environ.clear()
    for name, value in FACTS["env"].items():
        if name and "=" not in name:  # Windows has some such as `=C:`
            os.environ[name.upper() if on_windows else name] = value
    if on_windows:
        spell_paths_as_windows_does()
    os.path.realpath = real_path
    # Pyodide puts the working directory first, where a workspace's files could be imported.
    sys.path.remove("")
    sys.path.insert(0, os.path.join(FACTS["bundled"], "libs"))
    sys.dont_write_bytecode = True

    from merge_core.base import system
    from merge_core.db import git

    system.host = FACTS["platform"]
    git.run = run_git


async def launch() -> int:
    adopt_host()
    from merge_ls.cli.main import build_parser, main

    try:
        if FACTS["args"][:1] == ["serve"]:
            from merge_ls.lsp.launch import serve_on

            build_parser(["serve"]).parse_args(FACTS["args"])  # This only refuses bad arguments, or prints the help.
            return await serve_on(Streams())
        return main(FACTS["args"])
    except SystemExit as end:  # argparse's way
        return end.code
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
