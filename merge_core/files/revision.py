"""The files of a git revision, read without touching the working tree."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from merge_core.base import limits
from merge_core.base.text import Document
from merge_core.files.sources import FOLDER, MISSING, TOO_LARGE, Disk, Listing, Unreadable, decode
from merge_core.workspace.selection import UsageError

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 40


def _command(folder: str, *arguments: str) -> list[str]:
    git = shutil.which("git")
    # On Windows the search starts in the working directory, which may be a workspace.
    if git is None or not os.path.isabs(git):
        raise UsageError("git is needed to read another revision, and it is not on the PATH")
    # These commands run no hooks or filters. A partial clone must not fetch either.
    return [git, "-C", folder, "-c", "protocol.allow=never", "-c", "core.fsmonitor=false", *arguments]


def _environment() -> dict[str, str]:
    return {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}


def _git(folder: str, *arguments: str, failure: str) -> str:
    done = subprocess.run(
        _command(folder, *arguments), capture_output=True, stdin=subprocess.DEVNULL, env=_environment()
    )
    if done.returncode:
        detail = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise UsageError(f"{failure} ({detail})" if detail else failure)
    return os.fsdecode(done.stdout)


@contextmanager
def open_revision(folder: str, name: str) -> Iterator[Revision]:
    top = _git(folder, "rev-parse", "--show-toplevel", failure=f"{folder} is not in a git repository").removesuffix(
        "\n"
    )
    tree = _git(
        top,
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        f"{name}^{{tree}}",
        failure=f"git has no revision {name}",
    )
    listing = _git(top, "ls-tree", "-r", "-l", "-z", tree.strip(), failure=f"git cannot list {name}")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        _command(top, "cat-file", "--batch"), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment()
    ) as git:
        assert git.stdin and git.stdout
        yield Revision(os.path.realpath(top), listing, git.stdin, git.stdout)


class Revision:
    """What lies outside the repository, or in a submodule, is read from the disk."""

    def __init__(self, top: str, listing: str, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._top, self._requests, self._answers = top, requests, answers
        self._disk = Disk()
        self._blobs: dict[str, tuple[str, str, str]] = {}
        self._folders: dict[str, Listing] = {top: {}}
        self._submodules: list[str] = []
        self._documents: dict[str, Document | Unreadable] = {}
        for record in filter(None, listing.split("\0")):
            facts, _, name = record.partition("\t")
            mode, _, blob, size = facts.split()
            path = os.path.join(top, *name.split("/"))
            self._blobs[path] = (mode, blob, size)
            self._submodules += [os.path.join(path, "")] * (mode == _SUBMODULE)
            folder, last = os.path.split(path)
            self._folders.setdefault(folder, {})[last] = "folder" if mode == _SUBMODULE else "file"
            while folder != top and (last := os.path.basename(folder)) not in self._folders.setdefault(
                os.path.dirname(folder), {}
            ):
                folder = os.path.dirname(folder)
                self._folders[folder][last] = "folder"

    def _holds(self, path: str) -> bool:
        inside = os.path.join(path, "")
        return inside.startswith(os.path.join(self._top, "")) and not inside.startswith(tuple(self._submodules))

    def _content(self, blob: str) -> bytes | None:
        try:
            self._requests.write(f"{blob}\n".encode())
            self._requests.flush()
        except OSError:
            return None
        header = self._answers.readline().split()
        return self._answers.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None

    def real(self, path: str, links: int = 0) -> str:
        folder, name = os.path.split(path)
        if folder == path:
            return path
        path = os.path.normpath(os.path.join(self.real(folder, links), name))
        if not self._holds(path):
            return self._disk.real(path)
        mode, blob, _ = self._blobs.get(path, ("", "", ""))
        if mode == _LINK and links < _MOST_LINKS:
            return self.real(os.path.join(os.path.dirname(path), os.fsdecode(self._content(blob) or b"")), links + 1)
        return path

    def read(self, path: str) -> Document | Unreadable:
        if not self._holds(path):
            return self._disk.read(path)
        if path not in self._blobs:
            return FOLDER if path in self._folders else MISSING
        if path not in self._documents:
            _, blob, size = self._blobs[path]
            if size.isdigit() and int(size) > limits.FILE_BYTES:
                return TOO_LARGE
            data = self._content(blob)
            self._documents[path] = Unreadable("is not in this clone") if data is None else decode(path, data)
        return self._documents[path]

    def entries(self, folder: str) -> Listing:
        if not self._holds(folder):
            return self._disk.entries(folder)
        listing = dict(sorted(self._folders.get(folder, {}).items()))
        for name in listing:
            path = os.path.join(folder, name)
            if self._blobs.get(path, ("",))[0] == _LINK and self.read(self.real(path)) is FOLDER:
                listing[name] = "linked folder"
        return listing
