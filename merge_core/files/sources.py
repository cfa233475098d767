"""Where file contents come from: the disk, and unsaved or proposed text laid over it."""

from __future__ import annotations

import os
import stat
import time
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, Protocol

from merge_core.base import limits
from merge_core.base.text import BYTE_ORDER_MARK, Document

EntryKind = Literal["file", "folder", "linked folder"]
Listing = dict[str, EntryKind]


@dataclass(frozen=True)
class Unreadable:
    """A missing file is a value like any other, so that its creation is noticed as a change."""

    reason: str
    code: str = "unreadable-file"
    missing: bool = False


MISSING = Unreadable("does not exist", missing=True)
FOLDER = Unreadable("is a folder", missing=True)
TOO_LARGE = Unreadable(f"is larger than the limit of {limits.FILE_BYTES >> 20} MiB", "limit-exceeded")
# File times are this coarse on some systems, so a file that young may change again and keep its time.
_SETTLING_SECONDS = 2


class Source(Protocol):
    def real(self, path: str) -> str:
        """The one name of a file. The other two methods take only such names."""

    def read(self, path: str) -> Document | Unreadable: ...

    def entries(self, folder: str) -> Listing: ...


def decode(path: str, data: bytes) -> Document | Unreadable:
    if len(data) > limits.FILE_BYTES:
        return TOO_LARGE
    text = data.decode("utf-8", "replace")
    return Document(path, text.removeprefix(BYTE_ORDER_MARK), text.startswith(BYTE_ORDER_MARK), text.encode() != data)


def _same(old: Document | Unreadable | None, new: Document | Unreadable) -> Document | Unreadable:
    """The old document if nothing differs, so that its parse and all that was derived from it stay valid."""
    if isinstance(old, Document) and isinstance(new, Document):
        return old if (old.text, old.marked, old.undecodable) == (new.text, new.marked, new.undecodable) else new
    return new


class Disk:
    def __init__(self) -> None:
        self._known: dict[str, tuple[object, Document | Unreadable]] = {}

    def real(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except (OSError, ValueError, RecursionError):
            return path

    def read(self, path: str) -> Document | Unreadable:
        try:
            return self._read(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            self._known.pop(path, None)
            return MISSING
        except OSError as error:
            return Unreadable(f"cannot be read: {error.strerror}")

    def _read(self, path: str) -> Document | Unreadable:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return FOLDER
        if not stat.S_ISREG(status.st_mode):
            return Unreadable("is a pipe or a device, and only regular files are read", "limit-exceeded")
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        known_stamp, known = self._known.get(path, (None, None))
        if known is not None and known_stamp == stamp:
            return known
        with open(path, "rb") as file:
            answer = _same(known, decode(path, file.read(min(status.st_size, limits.FILE_BYTES) + 1)))
        self._known[path] = (stamp if abs(time.time() - status.st_mtime) > _SETTLING_SECONDS else None, answer)
        return answer

    def entries(self, folder: str) -> Listing:
        try:
            with os.scandir(folder) as found:
                return {entry.name: _kind(entry) for entry in sorted(found, key=lambda entry: entry.name)}
        except (OSError, ValueError):
            return {}


def _kind(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_symlink():
        return "linked folder" if os.path.isdir(entry.path) else "file"
    return "folder" if entry.is_dir() else "file"


class Overlay:
    """Texts that take the place of a source's files. None stands for a file that is gone."""

    def __init__(self, base: Source) -> None:
        self.base = base
        self.texts: dict[str, str | None] = {}
        self._documents: dict[str, Document | Unreadable] = {}

    def real(self, path: str) -> str:
        return self.base.real(path)

    def read(self, path: str) -> Document | Unreadable:
        saved = self.base.read(path)
        if path not in self.texts:
            self._documents.pop(path, None)
            return saved
        text = self.texts[path]
        if text is None:
            return MISSING
        if len(text) > limits.FILE_BYTES // 4 and len(text.encode(errors="replace")) > limits.FILE_BYTES:
            return TOO_LARGE
        # Editors hide how a file is encoded, but save it the same way again.
        marked = text.startswith(BYTE_ORDER_MARK) or (isinstance(saved, Document) and saved.marked)
        undecodable = isinstance(saved, Document) and saved.undecodable
        document = Document(path, text.removeprefix(BYTE_ORDER_MARK), marked, undecodable)
        self._documents[path] = _same(self._documents.get(path), _same(saved, document))
        return self._documents[path]

    def entries(self, folder: str) -> Listing:
        listing = dict(self.base.entries(folder))
        prefix = os.path.join(folder, "")
        for path, text in self.texts.items():
            if not path.startswith(prefix):
                continue
            name, *deeper = PurePath(path[len(prefix) :]).parts
            if text is not None:
                listing.setdefault(name, "folder" if deeper else "file")
            elif not deeper:
                listing.pop(name, None)
        return dict(sorted(listing.items()))
