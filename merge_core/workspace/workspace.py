"""Finds the roots that a path belongs to, and keeps their analyses current."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from merge_core.analysis import pipeline
from merge_core.analysis.dialect import Dialect
from merge_core.analysis.team_config import team_config
from merge_core.base import progress
from merge_core.base.edits import Edit
from merge_core.base.findings import Diagnostic
from merge_core.db.database import Database, QueryKey, is_content_query
from merge_core.db.sources import FOLDER, MISSING, Disk, Overlay, Source, entry_path
from merge_core.dialects import registry
from merge_core.dialects.customizer.plain import dialect as plain
from merge_core.dialects.heretic import dialect as heretic
from merge_core.editing.edited import Edited
from merge_core.model.analysis import Analysis, Root, Settings

_SKIPPED_FOLDERS = {
    *(".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "venv", "site-packages", "__pycache__"),
    *(".tox", ".nox", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".rendered"),
}
_SEVERITY_RANKS = {"error": 0, "warning": 1, "info": 2, "hint": 3}
_MAX_NAMED_IMAGES = 3
_MAX_RELATED = 10


@dataclass(frozen=True)
class SettingsByFolder(Settings):
    """The settings of an editor whose folders have their own. The inherited fields apply outside all of them."""

    by_folder: tuple[tuple[str, Settings], ...] = ()


def _dialects_at(db: Database, path: str, settings: Settings) -> dict[str, Dialect[Any]]:
    """Return the dialects with the settings of the innermost folder around a path."""
    if isinstance(settings, SettingsByFolder):
        around = {folder: own for folder, own in settings.by_folder if PurePath(path).is_relative_to(folder)}
        settings = around[max(around, key=len)] if around else settings
    return db.query(_dialects, settings)


def _dialects(db: Database, settings: Settings) -> dict[str, Dialect[Any]]:
    """Set the dialects up by name. This is a query so that their methods can be the keys of other queries."""
    return {dialect.name: dialect(settings) for dialect in registry.DIALECTS}


def _analyse(db: Database, root: Root, settings: Settings) -> Analysis | None:
    return pipeline.analyse(db, _dialects_at(db, root.path, settings)[root.dialect], root)


def _analyse_preliminarily(db: Database, root: Root, settings: Settings) -> Analysis | None:
    return pipeline.analyse(db, _dialects_at(db, root.path, settings)[root.dialect], root, is_preliminary=True)


def _roots_in(db: Database, folder: str, settings: Settings) -> list[Root]:
    dialects = _dialects_at(db, folder, settings).values()
    roots = (root for dialect in dialects for root in dialect.roots_in(db, folder))
    return _standalone_roots(db, [root for root in roots if not _is_left_out(db, folder, root.path)], settings)


def _is_left_out(db: Database, folder: str, path: str) -> bool:
    """Return whether a search of a folder skips an entry. A search that starts in an excluded folder skips nothing."""
    config = team_config(db, folder)
    return config.is_excluded(path) and not config.is_excluded(folder) and path != config.path


def _standalone_roots(db: Database, roots: Iterable[Root], settings: Settings) -> list[Root]:
    """Leave out the roots of fallback dialects whose file a root nearby already reads."""
    dialects = db.query(_dialects, settings)
    return [
        root
        for root in roots
        if not dialects[root.dialect].is_fallback
        or root.path not in db.query(_paths_read_near, os.path.dirname(root.path), settings)
    ]


def _paths_read_near(db: Database, folder: str, settings: Settings) -> frozenset[str]:
    dialects = (dialect for dialect in _dialects_at(db, folder, settings).values() if not dialect.is_fallback)
    any_file_inside = os.path.join(folder, "-")
    nearby = (root for dialect in dialects for roots in dialect.roots_near(db, any_file_inside) for root in roots)
    return frozenset().union(*({root.path, *db.query(_paths_read_by, root, settings)} for root in nearby))


def _paths_read_by(db: Database, root: Root, settings: Settings) -> frozenset[str]:
    """This is a query of its own so that discovery is not repeated after an edit that reads the same files."""
    analysis = db.query(_analyse, root, settings)
    return frozenset(analysis.documents if analysis else ())


def _roots_around(db: Database, folder: str, settings: Settings) -> list[Root]:
    any_file_inside = os.path.join(db.real(folder), "-")
    roots: list[Root] = []
    for dialect in _dialects_at(db, folder, settings).values():
        roots += next(iter(dialect.roots_near(db, any_file_inside)), ())
    return roots


def is_skipped(relative: PurePath) -> bool:
    return not _SKIPPED_FOLDERS.isdisjoint(relative.parts)


class Workspace:
    def __init__(self, settings: Settings | None = None, source: Source | None = None) -> None:
        self.settings = settings or Settings()
        self._overlay = Overlay(source or Disk())
        self.db = Database(self._overlay)

    @property
    def source(self) -> Overlay:
        """Return the files as this workspace sees them, including unsaved text."""
        return self._overlay

    def _analysis_key(self, root: Root) -> QueryKey:
        return (_analyse, root, self.settings)

    def analysis(self, root: Root) -> Analysis | None:
        return self.db.query(_analyse, root, self.settings)

    def preliminary_analysis(self, root: Root) -> Analysis | None:
        """Return the whole analysis if no edit has outdated it, and otherwise one that takes less time."""
        if not self.db.is_dirty(self._analysis_key(root)):
            return self.analysis(root)
        self.db.release(self._analysis_key(root))
        return self.db.query(_analyse_preliminarily, root, self.settings)

    def analyses(self, roots: Iterable[Root]) -> list[Analysis]:
        distinct = progress.counting(dict.fromkeys(roots), "Analysing configuration")
        return [analysis for root in distinct if (analysis := self.analysis(root))]

    def is_folder(self, path: str) -> bool:
        return self.db.read(path) is FOLDER

    def exists(self, path: str) -> bool:
        return self.db.read(path) is not MISSING or self.db.entry_kind(path) is not None

    def subfolders(self, folder: str) -> dict[str, bool]:
        """Map the name of each subfolder that is searched for roots to whether it is a link."""
        return {
            name: kind != "folder"
            for name, kind in self.db.entries(folder).items()
            if kind != "file" and name not in _SKIPPED_FOLDERS
            if not _is_left_out(self.db, folder, os.path.join(folder, name))
        }

    def roots_in(self, folder: str) -> list[Root]:
        return self.db.query(_roots_in, folder, self.settings)

    def may_hold_roots(self, folder: str) -> bool:
        """Return whether a folder holds a root, or could gain one while its listing stays the same."""
        key = (_roots_in, folder, self.settings)
        return bool(self.roots_in(folder)) or not self.db.depends_only_on_listing(key, folder)

    def roots_under(self, top: str) -> list[Root]:
        """Search a folder tree. A linked folder is searched but not descended into, which rules out cycles."""
        roots: list[Root] = []
        pending = [(top, False)]
        while pending:
            path, is_link = pending.pop()
            folder = self.db.real(path)
            roots += self.roots_in(folder)
            if not is_link:
                pending += [(os.path.join(folder, name), link) for name, link in self.subfolders(folder).items()][::-1]
        return self.standalone(roots)

    def standalone(self, roots: Iterable[Root]) -> list[Root]:
        """Return each root once, except for those of fallback dialects whose file another of the roots reads."""
        is_fallback = {root: self.is_fallback(root) for root in roots}
        if not any(is_fallback.values()):
            return list(is_fallback)
        others = (root for root in is_fallback if not is_fallback[root])
        read = frozenset[str]().union(*(self.db.query(_paths_read_by, root, self.settings) for root in others))
        return [root for root in is_fallback if not is_fallback[root] or root.path not in read]

    def is_fallback(self, root: Root) -> bool:
        return self._dialect(root).is_fallback

    def _dialect(self, root: Root) -> Dialect[Any]:
        return _dialects_at(self.db, root.path, self.settings)[root.dialect]

    def roots_around(self, folder: str) -> list[Root]:
        """Return the roots that a folder lies inside."""
        return self.db.query(_roots_around, folder, self.settings)

    def roots_reading(self, path: str) -> list[Root]:
        """Search outwards from a file for the roots that read it, and stop at one that has it as a layer."""
        real = self.db.real(path)
        found: dict[Root, None] = {}
        # A link's own folder counts too, because a fragment can be a link to a shared file.
        for start in dict.fromkeys([real, entry_path(self.db.real, path)]):
            for dialect in _dialects_at(self.db, start, self.settings).values():
                for group in dialect.roots_near(self.db, start):
                    nearby = self.analyses(_standalone_roots(self.db, group, self.settings))
                    readers = [analysis for analysis in nearby if real in analysis.documents]
                    found |= dict.fromkeys(analysis.root for analysis in readers)
                    if any(layer.path == start for analysis in readers for layer in analysis.layers):
                        break
        return list(found)

    def known_readers(self, real: str) -> list[Root]:
        """Return the roots whose last analysis read a file or tried to."""
        return self._roots_among(self.db.readers(real))

    def roots_resting_on(self, paths: Iterable[str]) -> list[Root]:
        """Return the roots whose last analysis depends, however indirectly, on these files or folders."""
        return self._roots_among(self.db.transitive_dependents(paths))

    def _roots_among(self, keys: Iterable[QueryKey]) -> list[Root]:
        analyses = (key for key in keys if key[0] in (_analyse, _analyse_preliminarily))
        return sorted({root for _, root, settings in analyses if settings == self.settings})

    def profile(self, folder: str, name: str) -> Root:
        return heretic.root_named(self.db, self.db.real(folder), name)

    def plain_config(self, path: str) -> Root:
        """Return the root for a file as a standalone Image Customizer config, even if an image includes it."""
        return plain.root_of(self.db.real(path))

    def roots_for_folder(self, path: str) -> list[Root]:
        """Return the roots that a folder has only because the user names it."""
        dialects = self.db.query(_dialects, self.settings).values()
        return [root for dialect in dialects for root in dialect.roots_for_folder(self.db, self.db.real(path))]

    def roots_for_file(self, path: str) -> list[Root]:
        """Return the roots for a file that the user names, although a search would pass over it."""
        dialects = _dialects_at(self.db, path, self.settings).values()
        return [root for dialect in dialects if (root := dialect.root_for_file(self.db, self.db.real(path)))]

    def keeps_edited_root(self, root: Root) -> bool:
        return self._dialect(root).keeps_edited_root(self.db, root)

    def set_text(self, real: str, text: str | None) -> bool:
        """Overlay a file with a buffer, or remove that with None. Return whether a file appeared or disappeared."""
        was_unsaved = self._overlay.is_unsaved(real)
        self._overlay.set_text(real, text)
        self.db.refresh_file(real)
        if was_unsaved == self._overlay.is_unsaved(real):
            return False
        self.db.refresh_parents([real])
        return True

    def note_deleted(self, paths: Iterable[str]) -> None:
        self._overlay.note_deleted(paths)

    def refresh(self, roots: Iterable[Root], transitively: bool = True) -> None:
        """Read the roots' inputs from disk again. Links are not resolved again, as that is slow and seldom matters."""
        keys = [self._analysis_key(root) for root in roots]
        direct = (dependency for key in keys for dependency in self.db.dependencies(key))
        self.db.refresh(filter(is_content_query, self.db.transitive_dependencies(keys) if transitively else direct))

    def keep_only(self, roots: Iterable[Root], holding: Iterable[str], inside: Iterable[str]) -> set[QueryKey]:
        """Evict all but these analyses and the discovery in and around these folders, and return the kept keys."""
        keys = [self._analysis_key(root) for root in roots]
        keys += [(_analyse_preliminarily, *key[1:]) for key in keys if self.db.is_dirty(key)]
        keys += [(_roots_in, folder, self.settings) for folder in holding]
        keys += [(_roots_around, folder, self.settings) for folder in inside]
        return self.db.keep_only(keys)

    def with_edits(self, changes: Sequence[Edit]) -> Workspace:
        """Return a new workspace that shows the files as they would be after the edits."""
        return Workspace(self.settings, Edited(self._overlay, changes))


def combine(found: Iterable[tuple[str, Diagnostic]]) -> list[Diagnostic]:
    """Return one diagnostic for each problem, in source order. Each given one is paired with its analysis's name."""
    groups: dict[tuple[str, int, int, str, str], list[tuple[str, Diagnostic]]] = {}
    for name, diagnostic in found:
        if diagnostic.is_ignored:
            continue
        span = diagnostic.span
        problem = (span.path, span.start, span.end, diagnostic.code, diagnostic.topic)
        groups.setdefault(problem, []).append((name, diagnostic))
    return [_combine_group(group) for _, group in sorted(groups.items())]


def _combine_group(group: list[tuple[str, Diagnostic]]) -> Diagnostic:
    """Return the most severe diagnostic of a group, with the cells of all that are equally severe."""
    worst = min((diagnostic for _, diagnostic in group), key=lambda diagnostic: _SEVERITY_RANKS[diagnostic.severity])
    if len(group) == 1:
        return worst
    alike = sorted((name, other.cells) for name, other in group if other.severity == worst.severity and other.cells)
    parts = [f"{cells} of {name}" for name, cells in alike[:_MAX_NAMED_IMAGES]]
    if len(alike) > _MAX_NAMED_IMAGES:
        parts.append(f"{len(alike) - _MAX_NAMED_IMAGES} more")
    related = tuple(dict.fromkeys(place for _, diagnostic in group for place in diagnostic.related))
    return replace(worst, cells="; ".join(parts), related=related[:_MAX_RELATED])
