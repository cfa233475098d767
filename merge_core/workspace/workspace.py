"""Finds the images and profiles that a path belongs to, and keeps their analyses current."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from merge_core.base.cells import Axis
from merge_core.base.findings import Create, Diagnostic, Edit, Move, Replace
from merge_core.base.text import Document
from merge_core.editing import edits
from merge_core.files.queries import Files, Question
from merge_core.files.sources import Disk, Overlay, Source
from merge_core.heretic import dialect as heretic
from merge_core.model.analysis import Analysis, Dialect, Root, Settings
from merge_core.tailor import dialect as tailor

_DIALECTS: dict[str, Dialect] = {"tailor": tailor, "heretic": heretic}
_SKIPPED = {
    *(".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "venv", "site-packages", "__pycache__"),
    *(".tox", ".nox", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".rendered"),
}
_RANKS = {"error": 0, "warning": 1, "info": 2, "hint": 3}


def _analyse(files: Files, root: Root, settings: Settings) -> Analysis | None:
    return _DIALECTS[root.dialect].analyse(files, root, settings)


def _roots_in(files: Files, folder: str, settings: Settings) -> list[Root]:
    return [root for dialect in _DIALECTS.values() for root in dialect.roots_in(files, folder, settings)]


def is_skipped(relative: PurePath) -> bool:
    return not _SKIPPED.isdisjoint(relative.parts)


class Workspace:
    def __init__(self, settings: Settings | None = None, source: Source | None = None) -> None:
        self.settings = settings or Settings()
        self._overlay = Overlay(source or Disk())
        self.files = Files(self._overlay)

    def _question(self, root: Root) -> Question:
        return (_analyse, root, self.settings)

    def analysis(self, root: Root) -> Analysis | None:
        return self.files.ask(_analyse, root, self.settings)

    def analyses(self, roots: Iterable[Root]) -> list[Analysis]:
        return [analysis for root in dict.fromkeys(roots) if (analysis := self.analysis(root))]

    def analysis_within(self, root: Root, frame: Sequence[Axis]) -> Analysis | None:
        return _DIALECTS[root.dialect].analyse(self.files, root, self.settings, frame)

    def folders_under(self, top: str) -> Iterator[str]:
        """A linked folder is looked at but not entered, so that no link leads round in a circle or out to `/`."""
        pending = [(self.files.real(top), True)]
        while pending:
            folder, enter = pending.pop()
            yield folder
            for name, kind in reversed(self.files.entries(folder).items()) if enter else ():
                if kind != "file" and name not in _SKIPPED:
                    pending.append((self.files.real(os.path.join(folder, name)), kind == "folder"))

    def roots_in(self, folder: str) -> list[Root]:
        return self.files.ask(_roots_in, folder, self.settings)

    def roots_under(self, top: str) -> list[Root]:
        return list(dict.fromkeys(root for folder in self.folders_under(top) for root in self.roots_in(folder)))

    def roots_around(self, folder: str) -> list[Root]:
        """Those that a folder lies in."""
        inside = os.path.join(self.files.real(folder), "-")
        circles = (dialect.roots_near(self.files, inside, self.settings) for dialect in _DIALECTS.values())
        return [root for circle in circles for root in next(iter(circle), ())]

    def roots_reading(self, path: str) -> list[Root]:
        """Searches outwards from a file until it finds a root that has it as a layer, or runs out."""
        real, found = self.files.real(path), dict[Root, None]()
        # A link's own folder counts too, as a fragment can be a link to a shared file.
        for start in dict.fromkeys(
            [real, os.path.join(self.files.real(os.path.dirname(path)), os.path.basename(path))]
        ):
            for dialect in _DIALECTS.values():
                for circle in dialect.roots_near(self.files, start, self.settings):
                    readers = [analysis for analysis in self.analyses(circle) if real in analysis.documents]
                    found |= dict.fromkeys(analysis.root for analysis in readers)
                    if any(layer.path == start for analysis in readers for layer in analysis.layers):
                        break
        return list(found)

    def known_readers(self, real: str) -> list[Root]:
        """The roots that read a file when they were last analysed, or tried to."""
        return sorted(
            asked[1] for asked in self.files.readers(real) if asked[0] is _analyse and asked[2] == self.settings
        )

    def profile(self, folder: str, name: str) -> Root:
        return heretic.root_named(self.files, self.files.real(folder), name)

    def set_text(self, real: str, text: str | None) -> None:
        """Lays an editor's buffer over a file; None takes it away again."""
        opened_or_closed = text is None or real not in self._overlay.texts
        if text is None:
            self._overlay.texts.pop(real, None)
        else:
            self._overlay.texts[real] = text
        self.files.refresh_file(real)
        if opened_or_closed:
            self.files.refresh_folders(map(str, PurePath(real).parents))

    def refresh(self, roots: Iterable[Root], deeply: bool = True) -> bool:
        """Looks at the disk again for what the roots rest on, and says whether any of it changed."""
        questions = [self._question(root) for root in roots]
        asked = self.files.beneath(questions) if deeply else [q for own in questions for q in self.files.inputs(own)]
        return self.files.refresh_contents(asked)

    def keep_only(self, roots: Iterable[Root], folders: Iterable[str]) -> set[Question]:
        """Forgets all but what these analyses and these folders' roots rest on, and returns that."""
        searches = ((_roots_in, folder, self.settings) for folder in folders)
        return self.files.keep_only([*map(self._question, roots), *searches])

    def with_edits(self, changes: Sequence[Edit]) -> Workspace:
        """The workspace as it would be after the edits. This one stays as it is."""
        trial = Workspace(self.settings, self._overlay)
        texts = trial._overlay.texts
        replacements = [change for change in changes if isinstance(change, Replace)]
        for document in {change.span.document for change in replacements}:
            own = (change for change in replacements if change.span.document is document)
            texts[document.path] = edits.applied(document.text, own)
        for change in changes:
            if isinstance(change, Create):
                texts[change.path] = change.text
            elif isinstance(change, Move):
                for path in list(_files_at(trial._overlay, change.old)):
                    read = trial._overlay.read(trial._overlay.real(path))
                    texts[change.new + path[len(change.old) :]] = read.text if isinstance(read, Document) else ""
                    texts[path] = None
        return trial


def _files_at(source: Source, path: str) -> Iterator[str]:
    listing = source.entries(path)
    if not listing:
        yield path
    for name, kind in listing.items():
        yield from _files_at(source, os.path.join(path, name)) if kind == "folder" else [os.path.join(path, name)]


def combine(found: Iterable[tuple[str, Diagnostic]]) -> list[Diagnostic]:
    """One diagnostic for each fault, in the order of the text, from pairs of an analysis's name and a diagnostic."""
    groups: dict[tuple[str, int, int, str], list[tuple[str, Diagnostic]]] = {}
    for name, diagnostic in found:
        span = diagnostic.span
        groups.setdefault((span.path, span.start, span.end, diagnostic.code), []).append((name, diagnostic))
    result = []
    for _, group in sorted(groups.items()):
        lead = min((diagnostic for _, diagnostic in group), key=lambda diagnostic: _RANKS[diagnostic.severity])
        if len(group) > 1:
            alike = sorted((name, d.cells) for name, d in group if d.severity == lead.severity and d.cells)
            parts = [f"{cells} of {name}" for name, cells in alike[:3]] + [f"{len(alike) - 3} more"] * (len(alike) > 3)
            related = tuple(dict.fromkeys(other for _, diagnostic in group for other in diagnostic.related))
            lead = replace(lead, cells="; ".join(parts), related=related[:10])
        result.append(lead)
    return result
