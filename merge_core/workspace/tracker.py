"""Which images and profiles an editor has in view, as folders, files and buffers come and go.

The methods that are told of a change only take note of it, so they are quick, and safe in the middle of an analysis.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from merge_core.db.queries import Busy, Question
from merge_core.db.sources import Stamp
from merge_core.model.analysis import Root, Settings
from merge_core.workspace.folders import FolderIndex
from merge_core.workspace.session import Session


class Tracker:
    def __init__(self, session: Session, stamp: Callable[[str], Stamp]) -> None:
        self.session = session
        self.workspace = session.workspace
        self.index = FolderIndex(self.workspace, stamp)
        self._found: dict[Root, None] = {}  # what `check` would find in the folders
        self._bare_folders: list[str] = []  # workspace folders that hold no root, and so may lie inside one
        # These three are by real path.
        self._spelt: dict[str, str] = {}  # the editor's path for each file that is open or loose
        self._open: set[str] = set()
        self._loose: dict[str, list[Root]] = {}  # the roots of a file that no root in the folders reads
        self._unplaced: set[str] = set()  # files whose roots must be looked for
        self._edited: set[str] = set()

    @property
    def folders(self) -> list[str]:
        return self.index.tops

    def is_open(self, real: str) -> bool:
        return real in self._open

    def add_folder(self, folder: str) -> None:
        self.index.add_top(folder)
        self.configure(self.workspace.settings)
        self.doubt_places()

    def remove_folder(self, folder: str) -> None:
        self.index.remove_top(folder)
        self.configure(self.workspace.settings)
        for real in self._spelt.keys() - self._open:
            self._drop(real)
        self.doubt_places()

    def configure(self, settings: Settings) -> None:
        # Only globs depend on the folders. Without any, a new folder leaves the other analyses as they are.
        settings = replace(settings, folders=tuple(self.folders) if settings.plain_configs else ())
        if settings != self.workspace.settings:
            self.workspace.settings = settings
            self.index.distrust_all()
            self.doubt_places()

    def set_text(self, path: str, real: str, text: str) -> None:
        """For a buffer that is opened or edited."""
        if self.workspace.set_text(real, text):
            self.index.note_change(real)
        if real in self._open:
            self._edited.add(real)
        else:
            self._open.add(real)
            self._spelt[real] = path
            self._unplaced.add(real)

    def close(self, real: str) -> None:
        if self.workspace.set_text(real, None):
            self.index.note_change(real)
        self._open.discard(real)
        self._unplaced.add(real)

    def changed_on_disk(self, changed: Sequence[str], created: Sequence[str] = (), deleted: Sequence[str] = ()) -> None:
        self.workspace.note_deleted(self._names(deleted))
        self.workspace.files.refresh_under(self._names([*changed, *created, *deleted]))
        for path in self._names([*created, *deleted]):
            self.index.note_change(path)
        self.doubt_places()

    def _names(self, paths: Iterable[str]) -> set[str]:
        """A link is an entry of its folder, and stands for another file."""
        real = self.workspace.files.source.real
        names = set()
        for path in paths:
            names.add(os.path.join(real(os.path.dirname(path)), os.path.basename(path)))
            names.add(real(path))
        return names

    def doubt_places(self) -> None:
        """After a change on disk, a file may belong to other roots than before."""
        self._unplaced.update(self._spelt)

    def gather(self) -> None:
        """Brings the session's roots up to date with the folders that the index has found."""
        found: dict[Root, None] = {}
        holders = []
        for folder in self.index.candidates():
            if roots := self.workspace.roots_in(folder):
                found.update(dict.fromkeys(roots))
                holders.append(os.path.join(folder, ""))
        prefixes = {top: os.path.join(top, "") for top in self.folders}
        self._bare_folders = [top for top in self.folders if not any(h.startswith(prefixes[top]) for h in holders)]
        for folder in self._bare_folders:
            found.update(dict.fromkeys(self.workspace.roots_around(folder)))
        self._found = found
        self._share_roots()

    def _share_roots(self) -> None:
        roots = dict(self._found)
        for own in self._loose.values():
            roots.update(dict.fromkeys(own))
        self.session.roots = roots

    def place_all(self) -> None:
        """Finds the roots of the files that have none in the folders. Those must have been analysed by now."""
        while self._edited or self._unplaced:
            self.roots_of(next(iter(self._edited or self._unplaced)))

    def roots_of(self, real: str) -> list[Root]:
        """The roots in view that read a file."""
        if real in self._edited:
            self._edited.discard(real)
            # An edit can make a root of a file, or change what a loose one reads.
            if real in self._loose and (self._loose[real] or self.workspace.roots_in(os.path.dirname(real))):
                self._unplaced.add(real)
        if real in self._unplaced:
            self._place(real)
        return [root for root in self.workspace.known_readers(real) if root in self.session.roots]

    def _place(self, real: str) -> None:
        self._unplaced.discard(real)
        if real not in self._spelt:
            return
        before = self._loose.get(real)
        if any(root in self._found for root in self.workspace.known_readers(real)):
            self._loose.pop(real, None)
        else:
            try:
                self._loose[real] = self.workspace.roots_reading(self._spelt[real])
            except Busy:
                self._unplaced.add(real)
                raise
        if real not in self._open and not self._loose.get(real):
            self._drop(real)
        if self._loose.get(real) != before:
            self._share_roots()

    def _drop(self, real: str) -> None:
        self._spelt.pop(real, None)
        self._loose.pop(real, None)

    def ensure(self, path: str, real: str) -> None:
        """Before a request: its file has its roots, and they are fresh, whether or not the editor watches files."""
        if not self.session.readers(real):
            self._spelt.setdefault(real, path)
            self._place(real)
        self.workspace.refresh(analysis.root for analysis in self.session.readers(real))

    def watched(self) -> set[Question]:
        """All that the roots in view rest on. The rest is forgotten."""
        return self.workspace.keep_only(self.session.roots, self.index.candidates(), self._bare_folders)
