"""The files of a git revision, read without touching the working tree."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from merge_core.base import limits
from merge_core.base.text import Document
from merge_core.db import git
from merge_core.db.git import LINK, SUBMODULE
from merge_core.db.git_changes import FileChange, GitChanges, PathSet
from merge_core.db.sources import FOLDER, MISSING, TOO_LARGE, Disk, Listing, Overlay, Unreadable, decode

_MAX_LINKS = 40
_MAX_FETCHED_AT_ONCE = 500
_SMALL_BYTES = 32 << 10
_IGNORED = "git ignores it"


class Revision:
    """A source of files as a revision has them, which also tells what has changed since.

    The disk stands in where git has nothing to give: outside the repository, for ignored files, outside a sparse
    checkout, and in a submodule that lacks the commit.
    """

    def __init__(self, folder: str, name: str, current: Overlay) -> None:
        """`current` has the working tree's files, with an editor's buffers laid over them."""
        self.top = git.top_of(folder)
        self._git = changes = GitChanges(self.top, git.tree_of(self.top, name))
        self._disk = Disk()
        self._current = current
        self._documents: dict[str, Document | Unreadable] = {}
        self._from_disk = PathSet(changes.ignored | changes.unavailable)
        self._files = {
            path: entry
            for path, entry in changes.old.items()
            if entry.mode != SUBMODULE and (path not in changes.unavailable or os.path.lexists(path))
        }
        self._folders: dict[str, Listing] = {self.top: {}}
        for path in self._files:
            self._enter(path, is_folder=False)
        for path in (changes.ignored | changes.unavailable) - {self.top}:
            if os.path.lexists(path):
                self._enter(path, is_folder=os.path.isdir(path))
        self._unsaved = {path for path in current.buffer_paths() if self._holds(path) and self._is_unsaved(path)}
        self._changed = PathSet([*changes.changed, *self._unsaved])
        self._unavailable_changes = PathSet(changes.unavailable & changes.changed.keys())
        self._known = PathSet([*changes.old, *changes.new, *self._unsaved])
        self._ignored = PathSet(changes.ignored)
        self._links = PathSet(path for path, entry in changes.new.items() if entry.mode == LINK)

    def _enter(self, path: str, is_folder: bool) -> None:
        folder, name = os.path.split(path)
        if folder not in self._folders:
            self._folders[folder] = {}
            self._enter(folder, is_folder=True)
        self._folders[folder].setdefault(name, "folder" if is_folder else "file")

    def _holds(self, path: str) -> bool:
        """Return whether a path is read from the revision, rather than from the disk."""
        if path in self._folders or path in self._files:
            return True
        return bool(self._git.top_of(path)) and not self._from_disk.at_or_above(path)

    def _is_unsaved(self, path: str) -> bool:
        current, saved = self._current.read(path), self._disk.read(path)
        return isinstance(current, Document) and not (isinstance(saved, Document) and saved.text == current.text)

    def real(self, path: str) -> str:
        return self._resolve(path, [])

    def _resolve(self, path: str, links: list[str]) -> str:
        """Return a path without links, and add those that were followed to `links`."""
        folder, name = os.path.split(path)
        if folder == path:
            return path
        path = os.path.normpath(os.path.join(self._resolve(folder, links), name))
        if not self._holds(path):
            return self._disk.real(path)
        target = self._git.old_link_target(path)
        if target is None or len(links) >= _MAX_LINKS:
            return path
        links.append(path)
        return self._resolve(os.path.join(os.path.dirname(path), target), links)

    def read(self, path: str) -> Document | Unreadable:
        if path not in self._documents:
            self._documents[path] = self._read(path)
        return self._documents[path]

    def _read(self, path: str) -> Document | Unreadable:
        if not self._holds(path):
            return self._disk.read(path)
        if path not in self._files:
            return FOLDER if path in self._folders else MISSING
        if path not in self._git.changed:
            # The current document comes with its parse.
            return (self._disk if path in self._unsaved else self._current).read(path)
        if self._files[path].size > limits.FILE_BYTES:
            return TOO_LARGE
        if not self._git.is_fetched(path):
            others = (other for other in self._changed_files_beside(path) if not self._git.is_fetched(other))
            self._git.fetch([path, *islice(others, _MAX_FETCHED_AT_ONCE)])
        data = self._git.old_content(path)
        return Unreadable("is not in this clone") if data is None else decode(path, data)

    def _changed_files_beside(self, path: str) -> Iterator[str]:
        """Yield the small changed files of the same kind in a file's folder, which are likely to be read next."""
        folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
        for other in self._changed.at_or_under(folder):
            if other.endswith(suffix) and other in self._files and self._files[other].size <= _SMALL_BYTES:
                yield other

    def entries(self, folder: str) -> Listing:
        if not self._holds(folder):
            return self._disk.entries(folder)
        listing = dict(sorted(self._folders.get(folder, {}).items()))
        for name in listing:
            path = os.path.join(folder, name)
            is_link = self._files[path].mode == LINK if path in self._files else os.path.islink(path)
            if is_link and self.read(self.real(path)) is FOLDER:
                listing[name] = "linked folder"
        return listing

    def _reached_from(self, path: str) -> Iterator[tuple[str, str]]:
        """Yield a path and the links under it, to any depth, each with the real path that it has now."""
        pending, seen = [path], {path}
        while pending:
            path = pending.pop()
            real = self._disk.real(path)
            yield path, real
            pending += [link for link in self._links.at_or_under(real) if link not in seen]
            seen.update(pending)

    def changes_at(self, path: str) -> dict[str, FileChange]:
        """Return the files at or under a path whose content, mode or link target is not the revision's."""
        found: dict[str, FileChange] = {}
        for named, real in self._reached_from(path):
            links: list[str] = []
            if self._resolve(named, links) != real or any(link in self._git.changed for link in links):
                found[named] = self._git.changed.get(named, "changed")
                continue
            for changed in [*self._unavailable_changes.at_or_above(real), *self._changed.at_or_under(real)]:
                found[changed] = self._git.changed.get(changed, "changed" if changed in self._files else "added")
        return found

    def unreadable_changes(self, path: str) -> dict[str, str]:
        """Return what has changed in or around a path but cannot be read in this clone, each with the reason."""
        reasons = {}
        for changed in self._unavailable_changes.overlapping(path):
            if (self._git.new.get(changed) or self._git.old[changed]).mode != SUBMODULE:
                reasons[changed] = "it has changed, and lies outside the sparse checkout"
            else:
                reasons[changed] = "this clone lacks one of the two commits of that submodule"
        return reasons

    def not_compared(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the files and folders at or under some paths that git cannot compare, each with the reason."""
        reasons: dict[str, str] = {}
        missing: dict[str, list[str]] = {}  # by repository
        for real in dict.fromkeys(real for path in paths for _, real in self._reached_from(path)):
            top = self._git.top_of(real)
            if not top:
                reasons[real] = "it lies outside the repository"
            elif self._known.at_or_under(real):
                reasons |= dict.fromkeys(self._ignored.at_or_under(real), _IGNORED)
            elif self._ignored.overlapping(real):
                reasons[real] = _IGNORED
            elif os.path.lexists(real):
                reasons[real] = "git does not track it"
            # git refuses to be asked about a path with a NUL, or one behind a cycle of links.
            elif real.isprintable() and not self._links.at_or_above(real):
                missing.setdefault(top, []).append(real)
        for top, own in missing.items():
            reasons |= dict.fromkeys(git.would_ignore(top, own), _IGNORED)
        return reasons
