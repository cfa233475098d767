"""All reads go through here. It remembers each answer, and what was derived from which."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, TypeVar, TypeVarTuple, cast

from merge_core.base.text import Document
from merge_core.files.sources import Listing, Source, Unreadable

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
# A function of Files and the rest of its arguments.
Question = tuple[Any, ...]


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


class Files:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._entries: dict[Question, _Entry] = {}
        self._asking: list[dict[Question, object]] = []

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
            self._asking[-1][question] = answer
        return cast(T, answer)

    def _answer(self, question: Question) -> object:
        entry = self._entries.get(question)
        if entry and (not entry.suspect or all(self._answer(q) == heard for q, heard in entry.inputs.items())):
            entry.suspect = False
            return entry.answer
        self._asking.append({})
        try:
            answer = question[0](self, *question[1:])
        finally:
            inputs = self._asking.pop()
        for asked in entry.inputs if entry else ():
            self._entries[asked].users.discard(question)
        for asked in inputs:
            self._entries[asked].users.add(question)
        self._entries[question] = _Entry(answer, inputs, entry.users if entry else set())
        return answer

    def readers(self, path: str) -> set[Question]:
        entry = self._entries.get((_read, path))
        return set(entry.users) if entry else set()

    def inputs(self, question: Question) -> list[Question]:
        entry = self._entries.get(question)
        return list(entry.inputs) if entry else []

    def beneath(self, questions: Iterable[Question]) -> set[Question]:
        found = {question for question in questions if question in self._entries}
        pending = list(found)
        while pending:
            new = self._entries[pending.pop()].inputs.keys() - found
            found |= new
            pending += new
        return found

    def refresh(self, questions: Iterable[Question]) -> bool:
        """Asks the source again, and says whether anything changed."""
        changed = False
        for question in questions:
            entry = self._entries.get(question)
            if entry and question[0] in _OF_THE_SOURCE and (answer := question[0](self, question[1])) != entry.answer:
                entry.answer, changed = answer, True
                pending = list(entry.users)
                while pending:
                    user = self._entries[pending.pop()]
                    if not user.suspect:
                        user.suspect = True
                        pending += user.users
        return changed

    def refresh_contents(self, questions: Iterable[Question]) -> bool:
        """Leaves out where links lead, which is slow to ask and seldom changes."""
        return self.refresh(question for question in questions if question[0] is not _real)

    def refresh_file(self, path: str) -> None:
        self.refresh([(_read, path)])

    def refresh_folders(self, folders: Iterable[str]) -> None:
        self.refresh((_entries, folder) for folder in folders)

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
