"""Tracks which images and profiles belong to an editor's session, as folders, files and buffers come and go.

The methods that are told of a change only record it, so they are quick. The methods that run analyses clear a pending
mark only after they succeed, so they can be cancelled and called again.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from merge_core.db.database import QueryKey
from merge_core.db.sources import Stamp, entry_path
from merge_core.model.analysis import Root, Settings
from merge_core.workspace.folders import FolderIndex
from merge_core.workspace.session import Session


class RootTracker:
    def __init__(self, session: Session, stamp: Callable[[str], Stamp]) -> None:
        self.session = session
        self.workspace = session.workspace
        self.index = FolderIndex(self.workspace, stamp)
        self._indexed_roots: dict[Root, None] = {}  # The roots that `check` would find in the workspace folders.
        self._rootless_folders: list[str] = []  # The workspace folders that hold no root, and so may lie inside one.
        # All of the following are keyed by real path. A detached file is one that no indexed root reads.
        self._editor_paths: dict[str, str] = {}  # The editor's path for each open or detached file.
        self._open: set[str] = set()
        self._detached_roots: dict[str, list[Root]] = {}
        self._unresolved: set[str] = set()  # The files whose roots must be searched for.
        self._edited: set[str] = set()

    def is_open(self, real: str) -> bool:
        return real in self._open

    def add_folder(self, folder: str) -> None:
        self.index.add_workspace_folder(folder)
        self.configure(self.workspace.settings)
        self.invalidate_file_roots()

    def remove_folder(self, folder: str) -> None:
        self.index.remove_workspace_folder(folder)
        self.configure(self.workspace.settings)
        for real in self._editor_paths.keys() - self._open:
            self._forget(real)
        self.invalidate_file_roots()

    def configure(self, settings: Settings) -> None:
        # Only globs depend on the folders. Without globs, adding a folder leaves the other analyses valid.
        settings = replace(settings, folders=tuple(self.index.workspace_folders) if settings.plain_configs else ())
        if settings != self.workspace.settings:
            self.workspace.settings = settings
            self.index.invalidate_all()
            self.invalidate_file_roots()

    def set_text(self, path: str, real: str, text: str) -> None:
        """Record the text of a buffer that was opened or edited."""
        if self.workspace.set_text(real, text):
            self.index.invalidate(real)
        if real in self._open:
            self._edited.add(real)
        else:
            self._open.add(real)
            self._editor_paths[real] = path
            self._unresolved.add(real)

    def close(self, real: str) -> None:
        if self.workspace.set_text(real, None):
            self.index.invalidate(real)
        self._open.discard(real)
        self._unresolved.add(real)

    def changed_on_disk(self, changed: Sequence[str], created: Sequence[str] = (), deleted: Sequence[str] = ()) -> None:
        self.workspace.note_deleted(self._aliases(deleted))
        self.workspace.db.refresh_under(self._aliases([*changed, *created, *deleted]))
        for path in self._aliases([*created, *deleted]):
            self.index.invalidate(path)
        self.invalidate_file_roots()

    def _aliases(self, paths: Iterable[str]) -> set[str]:
        """Return each path's directory entry and its target, which differ for a link."""
        real = self.workspace.source.real
        return {alias for path in paths for alias in (entry_path(real, path), real(path))}

    def invalidate_file_roots(self) -> None:
        """Have the roots of all tracked files searched for again, because a change on disk may have altered them."""
        self._unresolved.update(self._editor_paths)

    def update_roots(self) -> None:
        """Bring the session's roots up to date with the folders that the index has found."""
        roots_by_folder = {folder: self.workspace.roots_in(folder) for folder in self.index.candidates()}
        occupied = [os.path.join(folder, "") for folder, roots in roots_by_folder.items() if roots]
        prefixes = {folder: os.path.join(folder, "") for folder in self.index.workspace_folders}
        self._rootless_folders = [
            folder for folder, prefix in prefixes.items() if not any(path.startswith(prefix) for path in occupied)
        ]
        groups = [*roots_by_folder.values(), *map(self.workspace.roots_around, self._rootless_folders)]
        self._indexed_roots = {root: None for roots in groups for root in roots}
        self._update_session()

    def _update_session(self) -> None:
        detached = {root: None for roots in self._detached_roots.values() for root in roots}
        self.session.roots = self._indexed_roots | detached

    def resolve_pending_files(self) -> None:
        """Find the roots of each file that no indexed root reads. The indexed roots must have been analysed."""
        for real in self._edited | self._unresolved:
            self.roots_of(real)

    def roots_of(self, real: str) -> list[Root]:
        """Return the session's roots that read a file."""
        # An edit can turn a detached file into a root, or change what its roots read.
        is_edited_and_detached = real in self._edited and real in self._detached_roots
        if is_edited_and_detached and (self._detached_roots[real] or self.workspace.roots_in(os.path.dirname(real))):
            self._unresolved.add(real)
        self._edited.discard(real)
        if real in self._unresolved:
            if real in self._editor_paths:
                self._resolve(real)
            self._unresolved.discard(real)
        return [root for root in self.workspace.known_readers(real) if root in self.session.roots]

    def _resolve(self, real: str) -> None:
        before = self._detached_roots.get(real)
        if any(root in self._indexed_roots for root in self.workspace.known_readers(real)):
            self._detached_roots.pop(real, None)
        else:
            self._detached_roots[real] = self.workspace.roots_reading(self._editor_paths[real])
        if real not in self._open and not self._detached_roots.get(real):
            self._forget(real)
        if self._detached_roots.get(real) != before:
            self._update_session()

    def _forget(self, real: str) -> None:
        self._editor_paths.pop(real, None)
        self._detached_roots.pop(real, None)

    def prepare_for_request(self, path: str, real: str) -> None:
        """Find a file's roots and check their inputs on disk, so that the answer does not rely on file events."""
        if not self.session.readers(real):
            self._editor_paths.setdefault(real, path)
            self._resolve(real)
            self._unresolved.discard(real)
        self.workspace.refresh(analysis.root for analysis in self.session.readers(real))

    def evict_unused_queries(self) -> set[QueryKey]:
        """Evict the results that no root of the session depends on, and return the keys that remain."""
        return self.workspace.keep_only(self.session.roots, self.index.candidates(), self._rootless_folders)
