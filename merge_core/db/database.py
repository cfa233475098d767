"""The incremental query database. Every read goes through it, and it records which results depend on which.

A query is a function of the database and some hashable arguments. The three input queries read the source. All others
are derived, and run again only when one of their dependencies has a different result. A result is stored only once its
function returns, so an exception, such as a cancellation, leaves the database consistent.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, TypeVar, TypeVarTuple, cast

from merge_core.base.text import Document
from merge_core.db.sources import EntryKind, Listing, Source, Unreadable

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
# A query's function, followed by its arguments other than the database.
QueryKey = tuple[Any, ...]
_RELEASED = object()  # This equals no result, so a query that saw it runs again.


@dataclass(slots=True)
class _Memo:
    result: object
    dependencies: dict[QueryKey, object]  # The queries that this one made, in order, with the results that it saw.
    dependents: set[QueryKey] = field(default_factory=set)
    dirty: bool = False  # An input changed, so the dependencies must be verified before the result is used.


def _real(db: Database, path: str) -> str:
    return db.source.real(path)


def _read(db: Database, path: str) -> Document | Unreadable:
    return db.source.read(path)


def _entries(db: Database, folder: str) -> Listing:
    return db.source.entries(folder)


def is_real_path_query(key: QueryKey) -> bool:
    return key[0] is _real


def is_content_query(key: QueryKey) -> bool:
    return key[0] in (_read, _entries)


def _is_input_query(key: QueryKey) -> bool:
    return key[0] in (_real, _read, _entries)


def _is_equal(old: object, new: object) -> bool:
    # `==` would walk a long list or dict even when both sides are the same object.
    return old is new or old == new


class Database:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._memos: dict[QueryKey, _Memo] = {}
        self._active: list[dict[QueryKey, object]] = []  # The dependencies so far of each running query.

    @property
    def is_computing(self) -> bool:
        return bool(self._active)

    def real(self, path: str) -> str:
        return self.query(_real, path)

    def read(self, path: str) -> Document | Unreadable:
        return self.query(_read, self.real(path))

    def entries(self, folder: str) -> Listing:
        return self.query(_entries, self.real(folder))

    def entry_kind(self, path: str) -> EntryKind | None:
        """Return what a path's folder lists it as, without opening it. A link to nothing is listed as a file."""
        folder, name = os.path.split(path)
        return self.entries(folder).get(name)

    def query(self, function: Callable[[Database, *Arguments], T], *arguments: *Arguments) -> T:
        """Return the function's memoized result, and record it as a dependency of the running query."""
        key = (function, *arguments)
        result = self._current_result(key)
        if self._active:
            self._active[-1].setdefault(key, result)
        return cast(T, result)

    def query_as_part(self, function: Callable[[Database, *Arguments], T], *arguments: *Arguments) -> T:
        """Run a query like `query`, and also give its direct dependencies to the running query.

        An analysis uses this for its own steps, so that it counts as a reader of the files that they read.
        """
        result = self.query(function, *arguments)
        if self._active:
            self._active[-1].update(self._memos[(function, *arguments)].dependencies)
        return result

    def _current_result(self, key: QueryKey) -> object:
        memo = self._memos.get(key)
        if memo is None or (memo.dirty and not self._has_unchanged_dependencies(memo)):
            memo = self._compute(key, memo or _Memo(None, {}))
        memo.dirty = False
        return memo.result

    def _has_unchanged_dependencies(self, memo: _Memo) -> bool:
        return all(_is_equal(seen, self._current_result(key)) for key, seen in memo.dependencies.items())

    def _compute(self, key: QueryKey, memo: _Memo) -> _Memo:
        self._active.append({})
        try:
            result = key[0](self, *key[1:])
        finally:
            dependencies = self._active.pop()
        # An equal result keeps its old object, so that dependents can verify it by identity.
        if not _is_equal(memo.result, result):
            memo.result = result
        before, after = set(memo.dependencies), set(dependencies)
        for dependency in before - after:
            self._memos[dependency].dependents.discard(key)
        for dependency in after - before:
            self._memos[dependency].dependents.add(key)
        memo.dependencies = dependencies
        self._memos[key] = memo
        return memo

    def is_dirty(self, key: QueryKey) -> bool:
        """Return whether a query has run before, and one of its inputs has changed since."""
        return key in self._memos and self._memos[key].dirty

    def release(self, key: QueryKey) -> None:
        """Free a dirty query's result and those that it saw. It keeps its dependencies until it runs again."""
        memo = self._memos[key]
        if memo.result is not _RELEASED:
            memo.result = _RELEASED
            memo.dependencies = dict.fromkeys(memo.dependencies, _RELEASED)

    def readers(self, path: str) -> set[QueryKey]:
        """Return the queries that directly read the file at a real path."""
        memo = self._memos.get((_read, path))
        return set(memo.dependents) if memo else set()

    def dependencies(self, key: QueryKey) -> list[QueryKey]:
        memo = self._memos.get(key)
        return list(memo.dependencies) if memo else []

    def depends_only_on_listing(self, key: QueryKey, folder: str) -> bool:
        return all(is_real_path_query(other) or other == (_entries, folder) for other in self.dependencies(key))

    def transitive_dependencies(self, keys: Iterable[QueryKey]) -> set[QueryKey]:
        """Return these queries and all that they depend on."""
        return self._reachable(keys, lambda memo: memo.dependencies)

    def transitive_dependents(self, paths: Iterable[str]) -> set[QueryKey]:
        """Return the queries that read the files or folders at these real paths, and all that depend on them."""
        keys = ((function, path) for path in paths for function in (_read, _entries))
        return self._reachable(keys, lambda memo: memo.dependents)

    def _reachable(self, keys: Iterable[QueryKey], edges: Callable[[_Memo], Iterable[QueryKey]]) -> set[QueryKey]:
        found = {key for key in keys if key in self._memos}
        pending = list(found)
        while pending:
            if neighbours := edges(self._memos[pending.pop()]):
                # A set that is built from a dict or a set reuses its hashes, which are slow to compute for keys.
                new = set(neighbours) - found
                found |= new
                pending += new
        return found

    def refresh(self, keys: Iterable[QueryKey]) -> bool:
        """Read the source again for the input queries among these, and return whether any result changed."""
        changed = False
        for key in filter(_is_input_query, keys):
            memo = self._memos.get(key)
            if memo and not _is_equal(memo.result, result := key[0](self, key[1])):
                memo.result = result
                self._mark_dependents_dirty(memo)
                changed = True
        return changed

    def _mark_dependents_dirty(self, memo: _Memo) -> None:
        pending = list(memo.dependents)
        while pending:
            dependent = self._memos[pending.pop()]
            if not dependent.dirty:
                dependent.dirty = True
                pending += dependent.dependents

    def refresh_file(self, path: str) -> None:
        self.refresh([(_read, path)])

    def refresh_parents(self, paths: Iterable[str]) -> None:
        """Refresh the listings of all the folders above these real paths."""
        self.refresh({(_entries, str(parent)) for path in paths for parent in PurePath(path).parents})

    def refresh_folder(self, path: str) -> str:
        """Resolve and list a folder again, and return its real path."""
        self.refresh([(_real, path)])
        real = self.real(path)
        self.refresh([(_entries, real)])
        return real

    def refresh_under(self, paths: Iterable[str]) -> None:
        """Refresh everything that the creation, change or deletion of these files or folders can affect."""
        prefixes = tuple(paths)
        self.refresh([key for key in self._memos if _is_input_query(key) and key[1].startswith(prefixes)])
        self.refresh_parents(prefixes)

    def keep_only(self, keys: Iterable[QueryKey]) -> set[QueryKey]:
        """Evict every result that these queries do not depend on, and return the keys that remain."""
        kept = self.transitive_dependencies(keys)
        if len(kept) < len(self._memos):
            self._memos = {key: self._memos[key] for key in kept}
            for memo in self._memos.values():
                memo.dependents &= kept
        return kept
