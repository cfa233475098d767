"""The files of a git revision, read without touching the working tree."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from merge_core.base import limits
from merge_core.base.errors import UsageError
from merge_core.base.text import Document
from merge_core.db import git
from merge_core.db.sources import FOLDER, MISSING, TOO_LARGE, Disk, Listing, Source, Unreadable, decode

FileChange = Literal["added", "removed", "changed"]

_LINK, _SUBMODULE = "120000", "160000"
_NOT_CHECKED_OUT = "S"
_MOST_LINKS = 40
_MOST_AT_ONCE = 500
_SMALL_BYTES = 32 << 10
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize [0-9]+\n")
_LFS_POINTER_BYTES = 200


class Blob(NamedTuple):
    mode: str
    id: str
    size: int = 0


class Revision:
    """A source of files. Where the revision and the working tree can't be held against each other, it is the disk.

    That is so outside the repository, in a submodule, for what git ignores, and outside a sparse checkout.
    """

    def __init__(self, folder: str, name: str, current: Source | None = None) -> None:
        """`current` has the working tree's files. Those that are unchanged are taken from there, with their parse."""
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        self.top = git.top_of(folder)
        self._disk = Disk()
        self._current = current or self._disk
        self._documents: dict[str, Document | Unreadable] = {}
        self._contents: dict[str, bytes | None] = {}  # by id; None for what this clone lacks
        self._blobs: dict[str, Blob] = {}
        for (mode, _, blob, size), path in git.records(self.top, "ls-tree", "-r", "-l", git.tree_of(self.top, name)):
            self._blobs[path] = Blob(mode, blob, int(size) if size.isdigit() else 0)
        self._staged: dict[str, Blob] = {}
        self._left_out: set[str] = set()  # by a sparse checkout
        for (status, mode, blob, _), path in git.records(self.top, "ls-files", "-t", "--stage"):
            self._staged[path] = Blob(mode, blob)
            if status == _NOT_CHECKED_OUT and not os.path.lexists(path):
                self._left_out.add(path)
        ignored = git.records(self.top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        self._from_disk = {path for _, path in ignored} | self._left_out
        self._from_disk |= {path for path, blob in (self._staged | self._blobs).items() if blob.mode == _SUBMODULE}
        self._folders: dict[str, Listing] = {self.top: {}}
        for path, entry in self._blobs.items():
            if path not in self._left_out:
                self._enter(path, is_folder=entry.mode == _SUBMODULE)
        for _, path in ignored:
            if path not in self._blobs and path != self.top:
                self._enter(path, is_folder=os.path.isdir(path))

    def _enter(self, path: str, is_folder: bool) -> None:
        folder, name = os.path.split(path)
        if folder not in self._folders:
            self._folders[folder] = {}
            self._enter(folder, is_folder=True)
        self._folders[folder].setdefault(name, "folder" if is_folder else "file")

    def _holds(self, path: str) -> bool:
        """Whether the revision has the say on a path, rather than the disk."""
        if path in self._folders:
            return True
        if path in self._blobs:
            return path not in self._left_out and self._blobs[path].mode != _SUBMODULE
        while path != self.top:
            above = os.path.dirname(path)
            if path in self._from_disk or above == path:
                return False
            path = above
        return True

    def _content(self, path: str) -> bytes | None:
        """Starting git takes longer than reading, so the small files of the same kind beside it come along."""
        wanted = self._blobs[path].id
        if wanted not in self._contents:
            folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
            others = (
                self._blobs.get(os.path.join(folder, name)) for name in self._folders[folder] if name.endswith(suffix)
            )
            small = (
                blob.id for blob in others if blob and 0 < blob.size <= _SMALL_BYTES and blob.id not in self._contents
            )
            self._fetch([wanted, *islice(small, _MOST_AT_ONCE)])
        return self._contents[wanted]

    def _fetch(self, ids: list[str]) -> None:
        try:
            found = git.blobs(self.top, ids)
        except UsageError:  # as some versions of git do for what a partial clone lacks
            found = {}
        self._contents |= {name: found.get(name) for name in ids}

    def real(self, path: str, links: int = 0) -> str:
        folder, name = os.path.split(path)
        if folder == path:
            return path
        path = os.path.normpath(os.path.join(self.real(folder, links), name))
        if not self._holds(path):
            return self._disk.real(path)
        blob = self._blobs.get(path)
        if blob and blob.mode == _LINK and links < _MOST_LINKS:
            target = os.readlink(path) if self._same_link(path, blob) else os.fsdecode(self._content(path) or b"")
            return self.real(os.path.join(os.path.dirname(path), target), links + 1)
        return path

    def read(self, path: str) -> Document | Unreadable:
        if not self._holds(path):
            return self._disk.read(path)
        if path not in self._blobs:
            return FOLDER if path in self._folders else MISSING
        if path not in self._documents:
            self._documents[path] = self._document(path, self._blobs[path])
        return self._documents[path]

    def _document(self, path: str, blob: Blob) -> Document | Unreadable:
        if blob.size > limits.FILE_BYTES:
            return TOO_LARGE
        current = self._current.read(path)
        if isinstance(current, Document) and _is_saved_as(current, blob):
            return current
        data = self._content(path)
        return Unreadable("is not in this clone") if data is None else decode(path, data)

    def entries(self, folder: str) -> Listing:
        if not self._holds(folder):
            return self._disk.entries(folder)
        listing = dict(sorted(self._folders.get(folder, {}).items()))
        for name in listing:
            path = os.path.join(folder, name)
            is_link = self._blobs[path].mode == _LINK if path in self._blobs else os.path.islink(path)
            if is_link and self.read(self.real(path)) is FOLDER:
                listing[name] = "linked folder"
        return listing

    def changes_at(self, path: str) -> Iterator[tuple[str, FileChange]]:
        """The files at or under a path whose bytes are not the revision's. They may be of any size and kind."""
        before, now = self.real(path), self._disk.real(path)
        if before != now:
            yield path, "changed"
            return
        pending, seen = [now], {now}
        while pending:
            path = pending.pop()
            if change := self._change(path):
                yield path, change
            inner = [os.path.join(path, name) for name in sorted(self._names_in(path), reverse=True)]
            if os.path.islink(path):
                inner = [self._disk.real(path)]
            pending += [below for below in inner if below not in seen]
            seen.update(inner)

    def _names_in(self, folder: str) -> set[str]:
        if not self._holds(folder):
            return set()
        names = {*self._folders.get(folder, ()), *self._disk.entries(folder)} - {".git"}
        if self._left_out and not os.path.isfile(folder):
            start = os.path.join(folder, "")
            names |= {path[len(start) :].split(os.sep)[0] for path in self._left_out if path.startswith(start)}
        return names

    def _change(self, path: str) -> FileChange | None:
        blob, staged = self._blobs.get(path), self._staged.get(path)
        if staged and (path in self._left_out or staged.mode == _SUBMODULE):
            if blob is None:
                return "added"
            return None if (staged.mode, staged.id) == (blob.mode, blob.id) else "changed"
        exists = os.path.islink(path) or os.path.isfile(path)
        if blob is None:
            return "added" if exists and self._holds(path) else None
        if not exists:
            return "removed"
        # Whether a file may be run is taken from git, since not every file system knows.
        if staged and staged.mode != blob.mode:
            return "changed"
        try:
            unchanged = self._same_link(path, blob) if os.path.islink(path) else self._same_file(path, blob)
        except OSError:
            unchanged = False
        return None if unchanged else "changed"

    def _same_link(self, path: str, blob: Blob) -> bool:
        return os.path.islink(path) and _is_blob(os.fsencode(os.readlink(path)), blob)

    def _same_file(self, path: str, blob: Blob) -> bool:
        size = os.path.getsize(path)
        with open(path, "rb") as file:
            if size > limits.FILE_BYTES and size == blob.size:
                return hashlib.file_digest(file, lambda: _hasher(blob, size)).hexdigest() == blob.id
            if size <= limits.FILE_BYTES and _is_blob(file.read(), blob):
                return True
            if blob.size > _LFS_POINTER_BYTES:
                return False
            file.seek(0)
            pointer = _LFS_POINTER.fullmatch(self._content(path) or b"")
            return pointer is not None and hashlib.file_digest(file, "sha256").hexdigest() == pointer[1].decode()


def _is_saved_as(document: Document, blob: Blob) -> bool:
    if document.marked or document.undecodable:
        return False
    return _is_blob(document.text.encode(errors="replace"), blob)


def _is_blob(data: bytes, blob: Blob) -> bool:
    """Whether these are the blob's bytes, or what a checkout with Windows line ends makes of them."""
    if len(data) != blob.size:
        data = data.replace(b"\r\n", b"\n")
    hasher = _hasher(blob, len(data))
    hasher.update(data)
    return hasher.hexdigest() == blob.id


def _hasher(blob: Blob, size: int) -> hashlib._Hash:
    algorithm = hashlib.sha1 if len(blob.id) == 40 else hashlib.sha256
    return algorithm(b"blob %d\0" % size, usedforsecurity=False)
