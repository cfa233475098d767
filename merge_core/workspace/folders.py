"""An index of the folders below an editor's workspace folders, which lists a folder again only if it changed."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from merge_core.base.cancellation import Cancelled
from merge_core.db.sources import Stamp
from merge_core.workspace.workspace import Workspace, is_skipped


@dataclass(slots=True)
class _Folder:
    is_link: bool = False
    stamp: Stamp = None  # The stamp that the folder had when it was last listed.
    children: list[str] = field(default_factory=list)


class FolderIndex:
    """Covers the same folders as `Workspace.roots_under`. A linked folder is keyed by the link's own path."""

    def __init__(self, workspace: Workspace, stamp: Callable[[str], Stamp]) -> None:
        self._workspace = workspace
        self._stamp = stamp
        self.workspace_folders: list[str] = []
        self._folders: dict[str, _Folder] = {}
        self._candidates: dict[str, str] = {}  # The real path of each folder that holds a root or may gain one.
        self._stale: dict[str, None] = {}  # The folders that may have changed, with the most urgent last.

    @property
    def is_current(self) -> bool:
        return not self._stale

    def candidates(self) -> list[str]:
        """Return the folders whose roots must be watched. Any other folder gains a root only if its listing changes."""
        return list(self._candidates.values())

    def add_workspace_folder(self, path: str) -> None:
        self.workspace_folders.append(path)
        self._folders.setdefault(path, _Folder())
        self._stale[path] = None

    def remove_workspace_folder(self, path: str) -> None:
        if path not in self.workspace_folders:
            return
        self.workspace_folders.remove(path)
        if not self._is_covered(path):
            self._forget(path)

    def invalidate_all(self) -> None:
        """Have every folder scanned again, because the settings have changed what counts as a root."""
        for path, folder in self._folders.items():
            folder.stamp = None
            self._stale[path] = None

    def invalidate(self, path: str) -> None:
        """Have the folders around a file or folder scanned again, because it may have been created or deleted."""
        if not self._is_covered(path):
            return
        for inside in self._subtree(path):
            self._stale[inside] = None
        for above in map(str, PurePath(path).parents):
            if above in self._folders:
                self._folders[above].stamp = None
                self._stale[above] = None
                return

    def poll(self) -> Iterator[None]:
        """Compare each folder's stamp to find changes that no event has reported, yielding after each folder."""
        for path, folder in list(self._folders.items()):
            if not self._is_unchanged(folder, self._stamp(path)):
                self._stale[path] = None
            yield

    def scan_next_folder(self) -> None:
        """List the most urgent stale folder again. If this is cancelled, the folder stays stale."""
        path, _ = self._stale.popitem()
        try:
            if path in self._folders:
                self._scan(path, self._folders[path])
        except Cancelled:
            self._stale[path] = None
            raise

    @staticmethod
    def _is_unchanged(folder: _Folder, stamp: Stamp) -> bool:
        return stamp is not None and stamp == folder.stamp

    def _scan(self, path: str, folder: _Folder) -> None:
        # The stamp is taken before the listing, so that a change between the two is seen next time.
        stamp = self._stamp(path)
        if self._is_unchanged(folder, stamp):
            return
        real = self._workspace.db.refresh_folder(path)
        if self._workspace.may_hold_roots(real):
            self._candidates[path] = real
        else:
            self._candidates.pop(path, None)
        folder.stamp = stamp
        if not folder.is_link:
            self._set_children(path, folder, self._workspace.subfolders(real))

    def _set_children(self, path: str, folder: _Folder, subfolders: dict[str, bool]) -> None:
        links = {os.path.join(path, name): is_link for name, is_link in subfolders.items()}
        for child in folder.children:
            if child in self._folders and links.get(child) != self._folders[child].is_link:
                self._forget(child)
        folder.children = list(links)
        for child in reversed(folder.children):
            if child not in self._folders:
                self._folders[child] = _Folder(links[child])
                self._stale[child] = None

    def _forget(self, path: str) -> None:
        """Drop a folder and those below it, except for workspace folders."""
        if path in self.workspace_folders or path not in self._folders:
            return
        pending = [path]
        while pending:
            gone = pending.pop()
            self._candidates.pop(gone, None)
            children = self._folders.pop(gone).children
            pending += [child for child in children if child in self._folders and child not in self.workspace_folders]

    def _subtree(self, path: str) -> Iterator[str]:
        pending = [path]
        while pending:
            inside = pending.pop()
            if inside in self._folders:
                yield inside
                pending += self._folders[inside].children

    def _is_covered(self, path: str) -> bool:
        full = PurePath(path)
        around = filter(full.is_relative_to, self.workspace_folders)
        return any(not is_skipped(full.relative_to(folder)) for folder in around)
