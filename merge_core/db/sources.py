"""The sources of file contents: the disk, and an overlay of unsaved buffers."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, Protocol

from merge_core.base import limits
from merge_core.base.codes import Code
from merge_core.base.text import BYTE_ORDER_MARK, Document

EntryKind = Literal["file", "folder", "linked folder"]
Listing = dict[str, EntryKind]
# A stamp stays equal while a file or a folder's listing is unchanged. It is None if the file's times cannot prove that.
Stamp = tuple[object, ...] | None


@dataclass(frozen=True)
class Unreadable:
    """The reason why a file has no text. It is an ordinary query result, so creating a missing file is a change."""

    reason: str
    code: Code = Code.UNREADABLE_FILE
    missing: bool = False


MISSING = Unreadable("does not exist", missing=True)
FOLDER = Unreadable("is a folder", missing=True)
NOT_REGULAR = Unreadable("is a pipe or a device, and only regular files are read", Code.LIMIT_EXCEEDED)
TOO_LARGE = Unreadable(f"is larger than the limit of {limits.FILE_BYTES >> 20} MiB", Code.LIMIT_EXCEEDED)
# Timestamps are this coarse on some systems, so a more recent file may change again and keep its timestamp.
_SETTLING_SECONDS = 2
_LONG_LISTING = 500  # A listing is cached only if it has at least this many entries.


class Source(Protocol):
    def real(self, path: str) -> str:
        """Return the canonical path, with links resolved. The other two methods accept only such paths."""

    def read(self, path: str) -> Document | Unreadable: ...

    def entries(self, folder: str) -> Listing: ...


def entry_path(real: Callable[[str], str], path: str) -> str:
    """Return the canonical path of a directory entry. For a link, that is the link itself and not its target."""
    return os.path.join(real(os.path.dirname(path)), os.path.basename(path))


def decode(path: str, data: bytes) -> Document | Unreadable:
    if len(data) > limits.FILE_BYTES:
        return TOO_LARGE
    text = data.decode("utf-8", "replace")
    return Document(path, text.removeprefix(BYTE_ORDER_MARK), text.startswith(BYTE_ORDER_MARK), text.encode() != data)


def _reuse_if_equal(old: Document | Unreadable | None, new: Document | Unreadable) -> Document | Unreadable:
    """Return the old document if the new one is the same, so that everything derived from it stays valid."""
    if not isinstance(old, Document) or not isinstance(new, Document):
        return new
    return (
        old
        if (old.text, old.has_byte_order_mark, old.undecodable) == (new.text, new.has_byte_order_mark, new.undecodable)
        else new
    )


def _stamp(status: os.stat_result) -> Stamp:
    if abs(time.time() - status.st_mtime) <= _SETTLING_SECONDS:
        return None
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


class Disk:
    def __init__(self) -> None:
        self._cache: dict[str, tuple[Stamp, Document | Unreadable]] = {}
        self._long_listings: dict[str, tuple[Stamp, Listing]] = {}
        self._links: dict[str, list[str]] = {}  # The links that each folder held when it was last listed.

    def real(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except (OSError, ValueError, RecursionError):
            return path

    def read(self, path: str) -> Document | Unreadable:
        try:
            return self._read(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            self._cache.pop(path, None)
            return MISSING
        except OSError as error:
            return Unreadable(f"cannot be read: {error.strerror}")

    def _read(self, path: str) -> Document | Unreadable:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return FOLDER
        if not stat.S_ISREG(status.st_mode):
            return NOT_REGULAR
        stamp = _stamp(status)
        cached_stamp, cached = self._cache.get(path, (None, None))
        if cached is not None and stamp is not None and cached_stamp == stamp:
            return cached
        with open(path, "rb") as file:
            result = _reuse_if_equal(cached, decode(path, file.read(min(status.st_size, limits.FILE_BYTES) + 1)))
        self._cache[path] = (stamp, result)
        return result

    def entries(self, folder: str) -> Listing:
        stamp = None
        if folder in self._long_listings:
            stamp = self.folder_stamp(folder)
            cached_stamp, listing = self._long_listings[folder]
            if stamp is not None and stamp == cached_stamp:
                return listing
            del self._long_listings[folder]
        listing = self._list(folder)
        if len(listing) >= _LONG_LISTING:
            self._long_listings[folder] = (stamp, listing)
        return listing

    def _list(self, folder: str) -> Listing:
        self._links.pop(folder, None)
        try:
            with os.scandir(folder) as scan:
                found = sorted(scan, key=lambda entry: entry.name)
            if links := [entry.path for entry in found if entry.is_symlink()]:
                self._links[folder] = links
            return {entry.name: _entry_kind(entry) for entry in found}
        except (OSError, ValueError):
            return {}

    def folder_stamp(self, folder: str) -> Stamp:
        """Return a cheap stamp for a listing. It covers link targets, which can change without touching the folder."""
        try:
            stamp = _stamp(os.stat(folder))
        except (OSError, ValueError):
            return ("missing",)
        if stamp is None:
            return None
        return (*stamp, *map(os.path.isdir, self._links.get(folder, ())))


def _entry_kind(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_symlink():
        return "linked folder" if os.path.isdir(entry.path) else "file"
    return "folder" if entry.is_dir() else "file"


class Overlay:
    """A source in which an editor's buffers replace the files of another source.

    A buffer is ignored once its file is moved or deleted, until it is edited again. Editors keep such buffers open but
    hidden, as VS Code does after undoing a rename, and they would cause diagnostics in files that no longer exist.
    """

    def __init__(self, base: Source) -> None:
        self.base = base
        self._texts: dict[str, str] = {}
        self._documents: dict[str, Document | Unreadable] = {}
        self._saved: set[str] = set()  # The buffers whose file has existed on disk.
        self._vanished: set[str] = set()  # The saved buffers whose file was missing at the last read.

    def set_text(self, path: str, text: str | None) -> None:
        """Set the text of a buffer, or remove the buffer with None."""
        if text is None or path in self._vanished:
            self._saved.discard(path)
            self._vanished.discard(path)
        if text is None:
            self._texts.pop(path, None)
            self._documents.pop(path, None)
            return
        self._texts[path] = text
        if path not in self._saved and self.base.read(path) is not MISSING:
            self._saved.add(path)

    def buffer_paths(self) -> list[str]:
        return list(self._texts)

    def is_unsaved(self, path: str) -> bool:
        """Return whether a file exists only as a buffer."""
        return path in self._texts and path not in self._saved

    def note_deleted(self, paths: Iterable[str]) -> None:
        """Record that these files and folders were deleted, which proves that they existed at some time."""
        prefixes = tuple(os.path.join(path, "") for path in paths)
        self._saved.update(path for path in self._texts if os.path.join(path, "").startswith(prefixes))

    def real(self, path: str) -> str:
        return self.base.real(path)

    def read(self, path: str) -> Document | Unreadable:
        saved = self.base.read(path)
        text = self._texts.get(path)
        if text is None:
            return saved
        if saved is not MISSING:
            self._saved.add(path)
            self._vanished.discard(path)
        elif path in self._saved:
            self._vanished.add(path)
            return MISSING
        # No character takes more than four bytes, so most texts need no encoding.
        if len(text) > limits.FILE_BYTES // 4 and len(text.encode(errors="replace")) > limits.FILE_BYTES:
            return TOO_LARGE
        # Editors hide a file's encoding from the server, but keep it when they save.
        has_byte_order_mark = text.startswith(BYTE_ORDER_MARK) or (
            isinstance(saved, Document) and saved.has_byte_order_mark
        )
        undecodable = isinstance(saved, Document) and saved.undecodable
        document = Document(path, text.removeprefix(BYTE_ORDER_MARK), has_byte_order_mark, undecodable)
        earlier = self._documents.get(path)
        self._documents[path] = _reuse_if_equal(earlier, _reuse_if_equal(saved, document))
        if isinstance(earlier, Document) and earlier is not self._documents[path]:
            earlier.drop_derived()
        return self._documents[path]

    def entries(self, folder: str) -> Listing:
        listing = self.base.entries(folder)
        prefix = os.path.join(folder, "")
        added: Listing = {}
        for path in self._texts:
            if self.is_unsaved(path) and path.startswith(prefix):
                name, *deeper = PurePath(path[len(prefix) :]).parts
                added[name] = "folder" if deeper else "file"
        return dict(sorted((added | listing).items())) if added else listing
