"""All reads go through here. It remembers each answer, and what was derived from which."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, TypeVar, TypeVarTuple, cast

from merge_core.base.text import Document
from merge_core.db.sources import Listing, Source, Unreadable

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
# A function of Files and the rest of its arguments.
Question = tuple[Any, ...]


class Busy(BaseException):
    """Work in a pause has asked for the answer that is paused. It must be tried again later, and has not failed."""


class _Outdated(BaseException):
    """Abandons a computation whose inputs changed while it was paused."""


@dataclass(slots=True)
class _Entry:
    answer: object
    inputs: dict[Question, object]  # what it asked, and heard
    users: set[Question] = field(default_factory=set)
    suspect: bool = False  # something beneath it changed, though its own inputs may come out the same


def _real(files: Files, path: str) -> str:
    return files.source.real(path)


def _read(files: Files, path: str) -> Document | Unreadable:
    return files.source.read(path)


def _entries(files: Files, folder: str) -> Listing:
    return files.source.entries(folder)


_OF_THE_SOURCE = (_real, _read, _entries)


def is_about_links(question: Question) -> bool:
    return question[0] is _real


def is_about_contents(question: Question) -> bool:
    return question[0] in (_read, _entries)


class Files:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._entries: dict[Question, _Entry] = {}
        self._asking: list[dict[Question, object]] = []  # what each computation under way has heard so far
        self._working: list[Question] = []  # those being computed or checked, the outermost first
        self._paused: frozenset[Question] = frozenset()
        self._changes = 0  # how often the source has given a new answer

    def real(self, path: str) -> str:
        return self.ask(_real, path)

    def read(self, path: str) -> Document | Unreadable:
        return self.ask(_read, self.real(path))

    def entries(self, folder: str) -> Listing:
        return self.ask(_entries, self.real(folder))

    def ask(self, function: Callable[[Files, *Arguments], T], *arguments: *Arguments) -> T:
        """The function's result, computed again only when something that it asked has a different answer."""
        question = (function, *arguments)
        answer = self._answer(question)
        if self._asking:
            self._asking[-1].setdefault(question, answer)
        return cast(T, answer)

    def ask_as_part(self, function: Callable[[Files, *Arguments], T], *arguments: *Arguments) -> T:
        """As `ask`, for a part of the asker's own work that others share: what it read counts as read by the asker."""
        answer = self.ask(function, *arguments)
        if self._asking:
            self._asking[-1].update(self._entries[(function, *arguments)].inputs)
        return answer

    def _answer(self, question: Question) -> object:
        entry = self._entries.get(question)
        if entry and not entry.suspect:
            return entry.answer
        if question in self._paused:
            raise Busy
        self._working.append(question)
        try:
            while True:
                changes = self._changes
                try:
                    entry = self._renew(question)
                except _Outdated:
                    if len(self._working) > 1:
                        raise
                    continue
                if changes == self._changes:
                    return entry.answer
                entry.suspect = True  # the source changed during a pause
        finally:
            self._working.pop()

    def _renew(self, question: Question) -> _Entry:
        old = self._entries.get(question)
        if old and self._hears_the_same(old):
            old.suspect = False
            return old
        self._asking.append({})
        try:
            answer = question[0](self, *question[1:])
        finally:
            inputs = self._asking.pop()
        entry = _Entry(answer, inputs)
        if old:
            entry.users = old.users
            if answer == old.answer:
                entry.answer = old.answer  # so that its users see at a glance that nothing changed
        # After most edits it has asked just what it asked before.
        before = set(old.inputs if old else ())
        for asked in before.difference(inputs):
            self._entries[asked].users.discard(question)
        for asked in set(inputs) - before:
            self._entries[asked].users.add(question)
        self._entries[question] = entry
        return entry

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For other work in a pause of an answer's computation. It may ask and refresh, but not `keep_only`.

        If it changes what the paused computation has heard, that starts again.
        """
        asking, working, paused, changes = self._asking, self._working, self._paused, self._changes
        self._asking, self._working, self._paused = [], [], paused.union(working)
        try:
            yield
        finally:
            self._asking, self._working, self._paused = asking, working, paused
        if changes == self._changes:
            return
        for inputs in asking:
            if any(self._entries[question].answer is not heard for question, heard in inputs.items()):
                raise _Outdated

    def _hears_the_same(self, entry: _Entry) -> bool:
        for question, heard in entry.inputs.items():
            answer = self._answer(question)
            # `==` would walk a long list or dict even when it is the very same one.
            if answer is not heard and answer != heard:
                return False
        return True

    def readers(self, path: str) -> set[Question]:
        entry = self._entries.get((_read, path))
        return set(entry.users) if entry else set()

    def inputs(self, question: Question) -> list[Question]:
        entry = self._entries.get(question)
        return list(entry.inputs) if entry else []

    def rests_on_listing_alone(self, question: Question, folder: str) -> bool:
        return all(asked[0] is _real or asked == (_entries, folder) for asked in self.inputs(question))

    def beneath(self, questions: Iterable[Question]) -> set[Question]:
        found = {question for question in questions if question in self._entries}
        pending = list(found)
        while pending:
            if inputs := self._entries[pending.pop()].inputs:
                # Made from a dict, a set takes over its hashes.
                new = set(inputs) - found
                found |= new
                pending += new
        return found

    def dependents(self, paths: Iterable[str]) -> set[Question]:
        """All that rests, however indirectly, on the content or the listing of these real paths."""
        pending: list[Question] = [(ask, path) for path in paths for ask in (_read, _entries)]
        pending = [question for question in pending if question in self._entries]
        found: set[Question] = set()
        while pending:
            new = self._entries[pending.pop()].users - found
            found |= new
            pending += new
        return found

    def refresh(self, questions: Iterable[Question]) -> bool:
        """Asks the source again, and says whether anything changed."""
        changed = False
        for question in questions:
            entry = self._entries.get(question)
            if entry is None or question[0] not in _OF_THE_SOURCE:
                continue
            answer = question[0](self, question[1])
            if answer is not entry.answer and answer != entry.answer:
                entry.answer = answer
                self._suspect_users(entry)
                self._changes += 1
                changed = True
        return changed

    def _suspect_users(self, entry: _Entry) -> None:
        pending = list(entry.users)
        while pending:
            user = self._entries[pending.pop()]
            if not user.suspect:
                user.suspect = True
                pending += user.users

    def refresh_contents(self, questions: Iterable[Question]) -> bool:
        """Leaves out where links lead, which is slow to ask and seldom changes."""
        return self.refresh(filter(is_about_contents, questions))

    def refresh_file(self, path: str) -> None:
        self.refresh([(_read, path)])

    def refresh_folders(self, folders: Iterable[str]) -> None:
        self.refresh((_entries, folder) for folder in folders)

    def look_again_at_folder(self, path: str) -> str:
        """Refreshes where it leads and what it holds, and returns its real path."""
        self.refresh([(_real, path)])
        real = self.real(path)
        self.refresh_folders([real])
        return real

    def refresh_under(self, paths: Iterable[str]) -> None:
        """For files or folders that were created, changed or deleted."""
        prefixes = tuple(paths)
        asked = [q for q in self._entries if q[0] in _OF_THE_SOURCE and q[1].startswith(prefixes)]
        self.refresh(asked)
        self.refresh_folders({str(above) for path in prefixes for above in PurePath(path).parents})

    def keep_only(self, questions: Iterable[Question]) -> set[Question]:
        """Forgets all that the given questions don't rest on, and returns what is left."""
        kept = self.beneath(questions)
        if len(kept) < len(self._entries):
            self._entries = {question: self._entries[question] for question in kept}
            for entry in self._entries.values():
                entry.users &= kept
        return kept
