"""Tracks which roots belong to an editor's session, as folders, files and buffers come and go.

The methods that are told of a change only record it, so they are quick. The methods that run analyses clear a pending
mark only after they succeed, so they can be cancelled and called again.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from merge_core.analysis.team_config import FILE_NAME, team_config
from merge_core.db.database import QueryKey
from merge_core.db.sources import Stamp, entry_path
from merge_core.model.analysis import Root, Settings
from merge_core.workspace.folders import FolderIndex
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import SettingsByFolder


class RootTracker:
    def __init__(self, session: Session, stamp: Callable[[str], Stamp]) -> None:
        self.session = session
        self.workspace = session.workspace
        self.index = FolderIndex(self.workspace, stamp)
        self.settings = self.workspace.settings
        self._folder_settings: dict[str, dict[str, Any]] = {}
        self._indexed_roots: dict[Root, None] = {}  # The roots that `check` would find in the workspace folders.
        self._rootless_folders: list[str] = []  # The workspace folders that hold no root, and so may lie inside one.
        self._exclusions: dict[str, tuple[str, ...]] | None = None  # The globs by which the index was last built.
        # All of the following are keyed by real path. A detached file is one that no indexed root reads.
        self._editor_paths: dict[str, str] = {}  # The editor's path for each open or detached file.
        self.open_files: set[str] = set()
        self._detached_roots: dict[str, list[Root]] = {}
        self._unresolved: set[str] = set()  # The files whose roots must be searched for.
        self._edited: set[str] = set()  # The files that were edited since their roots were last asked for.
        self._typed_in: set[str] = set()  # The files that were edited since they were opened.

    def add_folder(self, folder: str) -> None:
        self.index.add_workspace_folder(folder)
        self.configure(self.settings)
        self.invalidate_file_roots()

    def remove_folder(self, folder: str) -> None:
        self.index.remove_workspace_folder(folder)
        self.configure(self.settings)
        for real in self._editor_paths.keys() - self.open_files:
            self._forget(real)
        self.invalidate_file_roots()

    def configure(self, settings: Settings) -> None:
        """Set the settings that apply wherever a folder has none of its own."""
        self.settings = settings
        folders = tuple(self.index.workspace_folders)
        own = {folder: replace(settings, **self._folder_settings.get(folder, {})) for folder in folders}
        # Only globs depend on the folders. Without globs, adding a folder leaves the other analyses valid.
        settings = replace(settings, folders=folders if settings.plain_configs else ())
        if any(other != self.settings for other in own.values()):
            by_folder = tuple((folder, replace(other, folders=(folder,))) for folder, other in own.items())
            settings = SettingsByFolder(**vars(settings), by_folder=by_folder)
        if settings != self.workspace.settings:
            self.workspace.settings = settings
            self._typed_in.clear()
            self.index.invalidate_all()
            self.invalidate_file_roots()

    def configure_folders(self, changes: dict[str, dict[str, Any]]) -> None:
        """Set the fields of `Settings` that each workspace folder overrides."""
        self._folder_settings = changes
        self.configure(self.settings)

    def set_text(self, path: str, real: str, text: str) -> None:
        """Record the text of a buffer that was opened or edited."""
        if self.workspace.set_text(real, text):
            self.index.invalidate(real)
        if real in self.open_files:
            self._edited.add(real)
            self._typed_in.add(real)
        else:
            self.open_files.add(real)
            self._editor_paths[real] = path
            self._unresolved.add(real)

    def close(self, real: str) -> None:
        if self.workspace.set_text(real, None):
            self.index.invalidate(real)
        self.open_files.discard(real)
        self._typed_in.discard(real)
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
        self._indexed_roots = dict.fromkeys(self.workspace.standalone(root for roots in groups for root in roots))
        self._update_session()
        self._follow_exclusions()

    def _follow_exclusions(self) -> None:
        """Have the folders searched again if a `merge-ls.toml` now excludes other paths than it did."""
        folders = [os.path.dirname(root.path) for root in self._indexed_roots if root.path.endswith(FILE_NAME)]
        configs = (team_config(self.workspace.db, folder) for folder in [*self.index.workspace_folders, *folders])
        exclusions = {config.path: config.exclude for config in configs if config.exclude}
        if self._exclusions not in (None, exclusions):
            self.index.invalidate_all()
            self.invalidate_file_roots()
        self._exclusions = exclusions

    def _update_session(self) -> None:
        detached = {root: None for roots in self._detached_roots.values() for root in roots}
        found = self._indexed_roots | detached
        edited = (root for root in self.session.roots if root not in found and root.path in self._typed_in)
        kept = [root for root in edited if self._is_served(root) and self.workspace.keeps_edited_root(root)]
        self.session.roots = dict.fromkeys(self.workspace.standalone([*found, *kept])) if kept else found

    def _is_served(self, root: Root) -> bool:
        """Return whether a root outside the index is served, which it is unless the team has excluded it."""
        return not team_config(self.workspace.db, os.path.dirname(root.path)).is_excluded(root.path)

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
            readers = self.workspace.roots_reading(self._editor_paths[real])
            self._detached_roots[real] = list(filter(self._is_served, readers))
        if real not in self.open_files and not self._detached_roots.get(real):
            self._forget(real)
        if self._detached_roots.get(real) != before:
            self._update_session()

    def _forget(self, real: str) -> None:
        self._editor_paths.pop(real, None)
        self._detached_roots.pop(real, None)

    def prepare_for_request(self, path: str, real: str) -> None:
        """Find a file's roots and check their inputs on disk, so that the answer does not rely on file events.

        An analysis that is only preliminary has its inputs checked as soon as typing pauses.
        """
        if not self.session.readers(real, preliminary=True):
            self._editor_paths.setdefault(real, path)
            self._resolve(real)
            self._unresolved.discard(real)
        readers = self.session.readers(real, preliminary=True)
        self.workspace.refresh(analysis.root for analysis in readers if not analysis.is_preliminary)

    def evict_unused_queries(self) -> set[QueryKey]:
        """Evict the results that no root of the session depends on, and return the keys that remain."""
        return self.workspace.keep_only(self.session.roots, self.index.candidates(), self._rootless_folders)
