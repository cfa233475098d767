"""The folders under an editor's workspace folders, kept up to date without listing them all again."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from merge_core.db.sources import Stamp
from merge_core.workspace.workspace import Workspace, is_skipped


@dataclass(slots=True)
class _Folder:
    is_link: bool = False
    stamp: Stamp = None  # when it was last listed
    children: list[str] = field(default_factory=list)


class FolderIndex:
    """It covers the same folders as `Workspace.folders_under`. A link is known by its own path, not its target's."""

    def __init__(self, workspace: Workspace, stamp: Callable[[str], Stamp]) -> None:
        self._workspace = workspace
        self._stamp = stamp
        self.tops: list[str] = []
        self._known: dict[str, _Folder] = {}
        self._candidates: dict[str, str] = {}  # real paths of the folders that hold roots, or may come to
        self._due: dict[str, None] = {}  # folders that may have changed, the most urgent last

    @property
    def is_current(self) -> bool:
        return not self._due

    def candidates(self) -> list[str]:
        """The folders whose roots must be watched. Any other can gain one only by a change to its listing."""
        return list(self._candidates.values())

    def add_top(self, top: str) -> None:
        self.tops.append(top)
        self._known.setdefault(top, _Folder())
        self._due[top] = None

    def remove_top(self, top: str) -> None:
        if top not in self.tops:
            return
        self.tops.remove(top)
        if not self._is_in_view(top):
            self._forget(top)

    def distrust_all(self) -> None:
        """For when the settings change what counts as a root."""
        for path, folder in self._known.items():
            folder.stamp = None
            self._due[path] = None

    def note_change(self, path: str) -> None:
        """For a file or folder that may have come or gone."""
        if not self._is_in_view(path):
            return
        for inside in self._subtree(path):
            self._due[inside] = None
        for above in map(str, PurePath(path).parents):
            if above in self._known:
                self._known[above].stamp = None
                self._due[above] = None
                return

    def look_for_changes(self) -> Iterator[None]:
        """Notes what no event has told of, pausing after each folder."""
        for path, folder in list(self._known.items()):
            if not self._is_unchanged(folder, self._stamp(path)):
                self._due[path] = None
            yield

    def update(self) -> Iterator[None]:
        """Lists the folders that are new or changed, pausing after each."""
        while self._due:
            path, _ = self._due.popitem()
            if path in self._known:
                self._visit(path, self._known[path])
                yield

    @staticmethod
    def _is_unchanged(folder: _Folder, stamp: Stamp) -> bool:
        return stamp is not None and stamp == folder.stamp

    def _visit(self, path: str, folder: _Folder) -> None:
        # Taken before the listing, so that a change in between is seen next time.
        stamp = self._stamp(path)
        if self._is_unchanged(folder, stamp):
            return
        folder.stamp = stamp
        real = self._workspace.files.look_again_at_folder(path)
        if self._workspace.may_hold_roots(real):
            self._candidates[path] = real
        else:
            self._candidates.pop(path, None)
        if not folder.is_link:
            self._set_children(path, folder, self._workspace.subfolders(real))

    def _set_children(self, path: str, folder: _Folder, subfolders: dict[str, bool]) -> None:
        links = {os.path.join(path, name): is_link for name, is_link in subfolders.items()}
        for child in folder.children:
            if child in self._known and links.get(child) != self._known[child].is_link:
                self._forget(child)
        folder.children = list(links)
        for child in reversed(folder.children):
            if child not in self._known:
                self._known[child] = _Folder(links[child])
                self._due[child] = None

    def _forget(self, path: str) -> None:
        """A workspace folder stays, even inside one that goes."""
        if path in self.tops or path not in self._known:
            return
        pending = [path]
        while pending:
            gone = pending.pop()
            self._candidates.pop(gone, None)
            children = self._known.pop(gone).children
            pending += [child for child in children if child in self._known and child not in self.tops]

    def _subtree(self, path: str) -> Iterator[str]:
        pending = [path]
        while pending:
            inside = pending.pop()
            if inside in self._known:
                yield inside
                pending += self._known[inside].children

    def _is_in_view(self, path: str) -> bool:
        full = PurePath(path)
        return any(full.is_relative_to(top) and not is_skipped(full.relative_to(top)) for top in self.tops)
