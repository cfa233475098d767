"""Which images and profiles an editor has in view, as folders, files and buffers come and go."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from merge_core.files.queries import Question
from merge_core.model.analysis import Root
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import is_skipped


class Tracker:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.workspace = session.workspace
        self.folders: list[str] = []
        self.unsearched: list[str] = []
        self._open: dict[str, str] = {}  # the path that each open file was opened by, under its real one
        self._found: dict[str, list[Root]] = {}  # by the folder that holds them
        self._loose: dict[str, list[Root]] = {}  # found from a file, which no root in the folders reads

    def _in_view(self, path: str) -> bool:
        inside = (folder for folder in self.folders if PurePath(path).is_relative_to(folder))
        return any(not is_skipped(PurePath(path).relative_to(folder)) for folder in inside)

    def _gather(self) -> None:
        self.session.roots = dict.fromkeys(
            root for by in (self._found, self._loose) for roots in by.values() for root in roots
        )

    def _look_in(self, folder: str) -> None:
        roots = self.workspace.roots_in(folder)
        if roots != self._found.get(folder, []):
            self._found[folder] = roots
            self._gather()

    def add_folder(self, folder: str) -> None:
        self.folders.append(folder)
        self.unsearched.append(folder)

    def remove_folder(self, folder: str) -> None:
        if folder in self.folders:
            self.folders.remove(folder)
        self._found, self._loose = {}, {}
        self.unsearched = list(self.folders)
        # In one go, so that the problems of the folders that stay don't flicker.
        for _ in self.search():
            pass

    def search(self) -> Iterator[None]:
        """Looks through the folders that are new, pausing after each one under them."""
        while self.unsearched:
            top = self.unsearched.pop()
            for folder in self.workspace.folders_under(top):
                if self._in_view(top):
                    self._look_in(folder)
                    yield
        self.settle()

    def settle(self) -> None:
        """Looks again at each folder that has held a root, and for the roots of open files."""
        self._found = {folder: self.workspace.roots_in(folder) for folder in self._found}
        self._gather()
        for real, path in self._open.items():
            if real in self._loose or not self.workspace.known_readers(real):
                self._adopt(real, path)

    def _adopt(self, real: str, path: str) -> None:
        found = {root for roots in self._found.values() for root in roots}
        if found.intersection(self.workspace.known_readers(real)):
            self._loose.pop(real, None)
        else:
            self._loose[real] = self.workspace.roots_reading(path)
        self._gather()

    def set_text(self, path: str, text: str | None) -> None:
        """For a buffer that is opened, edited or, with None, closed."""
        real = self.workspace.files.source.real(path)
        is_new = real not in self._open
        self.workspace.set_text(real, text)
        folder = os.path.dirname(real)
        if self._in_view(folder):
            self._look_in(folder)
        if text is None:
            self._open.pop(real, None)
        elif is_new or self.workspace.roots_in(folder) or self._loose.get(real):
            self._open[real] = path
            if is_new or real in self._loose:
                self._adopt(real, path)

    def ensure(self, path: str) -> None:
        """Before a request: its file has its roots, and they are fresh, whether or not the editor watches files."""
        real = self.workspace.files.source.real(path)
        if not self.session.readers(real):
            self._adopt(real, path)
        self.workspace.refresh(analysis.root for analysis in self.session.readers(real))

    def changed_on_disk(self, paths: Iterable[str], created: Iterable[str]) -> None:
        real = self.workspace.files.source.real
        self.workspace.files.refresh_under(
            {name for path in paths for name in _names(real(os.path.dirname(path)), path, real(path))}
        )
        for path in map(real, created):
            if self._in_view(path) and os.path.isdir(path):
                self.unsearched.append(path)
                path = os.path.dirname(path)
            elif self._in_view(path) and path.endswith((".yaml", ".yml", ".json")):
                # A workspace file makes images of what lies under it, and a fragment of what lies above.
                self.unsearched.append(os.path.dirname(path))
                path = os.path.dirname(os.path.dirname(path))
            else:
                continue
            if self._in_view(path):
                self._look_in(path)
        self.unsearched = list(dict.fromkeys(self.unsearched))
        self.settle()

    def watched(self) -> set[Question]:
        """All that the roots in view rest on. The rest is forgotten."""
        return self.workspace.keep_only(self.session.roots, self._found)


def _names(folder: str, path: str, real: str) -> tuple[str, str]:
    """A link is an entry of its folder, and stands for another file."""
    return os.path.join(folder, os.path.basename(path)), real
