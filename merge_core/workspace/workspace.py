"""Finds the images and profiles that a path belongs to, and keeps their analyses current."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from merge_core.base.edits import Edit
from merge_core.base.findings import Diagnostic
from merge_core.db.queries import Files, Question
from merge_core.db.sources import Disk, Overlay, Source
from merge_core.dialects.customizer.plain import dialect as plain
from merge_core.dialects.heretic import dialect as heretic
from merge_core.dialects.tailor import dialect as tailor
from merge_core.editing.edited import Edited
from merge_core.model.analysis import Analysis, Dialect, Root, Settings

_DIALECTS: dict[str, Dialect] = {"tailor": tailor, "heretic": heretic, plain.DIALECT: plain}
# These dialects find files by a glob, which may also match what belongs to a root of another dialect.
_FALLBACK_DIALECTS = {plain.DIALECT}
_SKIPPED = {
    *(".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "venv", "site-packages", "__pycache__"),
    *(".tox", ".nox", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".rendered"),
}
_RANKS = {"error": 0, "warning": 1, "info": 2, "hint": 3}
_NAMED_IMAGES = 3
_RELATED_PLACES = 10


def _analyse(files: Files, root: Root, settings: Settings) -> Analysis | None:
    return _DIALECTS[root.dialect].analyse(files, root, settings)


def _roots_in(files: Files, folder: str, settings: Settings) -> list[Root]:
    roots = (root for dialect in _DIALECTS.values() for root in dialect.roots_in(files, folder, settings))
    return _standalone_roots(files, roots, settings)


def _standalone_roots(files: Files, roots: Iterable[Root], settings: Settings) -> list[Root]:
    """Leave out the roots of fallback dialects whose file another root already reads."""
    return [
        root
        for root in roots
        if root.dialect not in _FALLBACK_DIALECTS or not files.ask(_is_read_by_another_root, root.path, settings)
    ]


def _is_read_by_another_root(files: Files, path: str, settings: Settings) -> bool:
    dialects = (dialect for name, dialect in _DIALECTS.items() if name not in _FALLBACK_DIALECTS)
    nearby = (root for dialect in dialects for roots in dialect.roots_near(files, path, settings) for root in roots)
    return any(root.path == path or path in files.ask(_paths_read_by, root, settings) for root in nearby)


def _paths_read_by(files: Files, root: Root, settings: Settings) -> frozenset[str]:
    """This is a query of its own so that discovery is not repeated after an edit that reads the same files."""
    analysis = files.ask(_analyse, root, settings)
    return frozenset(analysis.documents if analysis else ())


def _roots_around(files: Files, folder: str, settings: Settings) -> list[Root]:
    any_file_inside = os.path.join(files.real(folder), "-")
    roots: list[Root] = []
    for dialect in _DIALECTS.values():
        circles = dialect.roots_near(files, any_file_inside, settings)
        roots += next(iter(circles), ())
    return roots


def is_skipped(relative: PurePath) -> bool:
    return not _SKIPPED.isdisjoint(relative.parts)


class Workspace:
    def __init__(self, settings: Settings | None = None, source: Source | None = None) -> None:
        self.settings = settings or Settings()
        self._overlay = Overlay(source or Disk())
        self.files = Files(self._overlay)

    @property
    def source(self) -> Source:
        """The files as they are seen here, with unsaved text."""
        return self._overlay

    def _question(self, root: Root) -> Question:
        return (_analyse, root, self.settings)

    def analysis(self, root: Root) -> Analysis | None:
        return self.files.ask(_analyse, root, self.settings)

    def analyses(self, roots: Iterable[Root]) -> list[Analysis]:
        return [analysis for root in dict.fromkeys(roots) if (analysis := self.analysis(root))]

    def folders_under(self, top: str) -> Iterator[str]:
        """A linked folder is looked at but not entered, so that no link leads round in a circle or out to `/`."""
        pending = [(self.files.real(top), True)]
        while pending:
            folder, enter = pending.pop()
            yield folder
            if enter:
                for name, is_link in reversed(self.subfolders(folder).items()):
                    pending.append((self.files.real(os.path.join(folder, name)), not is_link))

    def subfolders(self, folder: str) -> dict[str, bool]:
        """The names of those that are searched, each with whether it is a link."""
        listing = self.files.entries(folder)
        return {name: kind != "folder" for name, kind in listing.items() if kind != "file" and name not in _SKIPPED}

    def roots_in(self, folder: str) -> list[Root]:
        return self.files.ask(_roots_in, folder, self.settings)

    def may_hold_roots(self, folder: str) -> bool:
        """Whether it holds one, or could come to without a change to its listing, as when an empty file is filled."""
        if self.roots_in(folder):
            return True
        return not self.files.rests_on_listing_alone((_roots_in, folder, self.settings), folder)

    def roots_under(self, top: str) -> list[Root]:
        return list(dict.fromkeys(root for folder in self.folders_under(top) for root in self.roots_in(folder)))

    def roots_around(self, folder: str) -> list[Root]:
        """Those that a folder lies in."""
        return self.files.ask(_roots_around, folder, self.settings)

    def roots_reading(self, path: str) -> list[Root]:
        """Searches outwards from a file until it finds a root that has it as a layer, or runs out."""
        real = self.files.real(path)
        # A link's own folder counts too, as a fragment can be a link to a shared file.
        as_entry = os.path.join(self.files.real(os.path.dirname(path)), os.path.basename(path))
        found: dict[Root, None] = {}
        for start in dict.fromkeys([real, as_entry]):
            for dialect in _DIALECTS.values():
                for circle in dialect.roots_near(self.files, start, self.settings):
                    nearby = self.analyses(_standalone_roots(self.files, circle, self.settings))
                    readers = [analysis for analysis in nearby if real in analysis.documents]
                    found |= dict.fromkeys(analysis.root for analysis in readers)
                    if any(layer.path == start for analysis in readers for layer in analysis.layers):
                        break
        return list(found)

    def known_readers(self, real: str) -> list[Root]:
        """The roots that read a file when they were last analysed, or tried to."""
        return self._analysed(self.files.readers(real))

    def roots_resting_on(self, paths: Iterable[str]) -> list[Root]:
        """The roots whose last analysis rests, however indirectly, on these files or folders."""
        return self._analysed(self.files.dependents(paths))

    def _analysed(self, questions: Iterable[Question]) -> list[Root]:
        return sorted(asked[1] for asked in questions if asked[0] is _analyse and asked[2] == self.settings)

    def profile(self, folder: str, name: str) -> Root:
        return heretic.root_named(self.files, self.files.real(folder), name)

    def plain_config(self, path: str) -> Root:
        """A file taken as an Image Customizer config by itself, even if an image includes it."""
        return plain.root_of(self.files.real(path))

    def looks_like_a_plain_config(self, path: str) -> bool:
        return plain.looks_like_a_config(self.files, self.files.real(path))

    def set_text(self, real: str, text: str | None) -> bool:
        """Lays an editor's buffer over a file; None takes it away again. Says whether a file came or went by that."""
        was_unsaved = self._overlay.is_unsaved(real)
        self._overlay.set_text(real, text)
        self.files.refresh_file(real)
        if was_unsaved == self._overlay.is_unsaved(real):
            return False
        self.files.refresh_folders(map(str, PurePath(real).parents))
        return True

    def note_deleted(self, paths: Iterable[str]) -> None:
        self._overlay.note_deleted(paths)

    def refresh(self, roots: Iterable[Root], deeply: bool = True) -> bool:
        """Looks at the disk again for what the roots rest on, and says whether any of it changed."""
        questions = [self._question(root) for root in roots]
        if deeply:
            return self.files.refresh_contents(self.files.beneath(questions))
        return self.files.refresh_contents([asked for own in questions for asked in self.files.inputs(own)])

    def keep_only(self, roots: Iterable[Root], holding: Iterable[str], inside: Iterable[str]) -> set[Question]:
        """Forgets all but what these analyses, and the roots in and around these folders, rest on, and returns that."""
        questions = [self._question(root) for root in roots]
        questions += [(_roots_in, folder, self.settings) for folder in holding]
        questions += [(_roots_around, folder, self.settings) for folder in inside]
        return self.files.keep_only(questions)

    def with_edits(self, changes: Sequence[Edit]) -> Workspace:
        """The workspace as it would be after the edits. This one stays as it is."""
        return Workspace(self.settings, Edited(self._overlay, changes))


def combine(found: Iterable[tuple[str, Diagnostic]]) -> list[Diagnostic]:
    """One diagnostic for each fault, in the order of the text, from pairs of an analysis's name and a diagnostic."""
    groups: dict[tuple[str, int, int, str, str], list[tuple[str, Diagnostic]]] = {}
    for name, diagnostic in found:
        span = diagnostic.span
        fault = (span.path, span.start, span.end, diagnostic.code, diagnostic.topic)
        groups.setdefault(fault, []).append((name, diagnostic))
    return [_combined(group) for _, group in sorted(groups.items())]


def _combined(group: list[tuple[str, Diagnostic]]) -> Diagnostic:
    """The gravest of them, with the cells of all that are as grave."""
    lead = min((diagnostic for _, diagnostic in group), key=lambda diagnostic: _RANKS[diagnostic.severity])
    if len(group) == 1:
        return lead
    alike = sorted((name, other.cells) for name, other in group if other.severity == lead.severity and other.cells)
    parts = [f"{cells} of {name}" for name, cells in alike[:_NAMED_IMAGES]]
    if len(alike) > _NAMED_IMAGES:
        parts.append(f"{len(alike) - _NAMED_IMAGES} more")
    related = tuple(dict.fromkeys(place for _, diagnostic in group for place in diagnostic.related))
    return replace(lead, cells="; ".join(parts), related=related[:_RELATED_PLACES])
