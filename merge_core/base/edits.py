"""Represents changes to files as data: edits, and fixes that bundle edits with a title and an intent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from merge_core.base.text import Span


class Replace(NamedTuple):
    span: Span
    text: str


class Create(NamedTuple):
    path: str
    text: str


class Move(NamedTuple):
    """Moves a file or a folder. Moves are applied in order, after all replacements."""

    old: str
    new: str


class Delete(NamedTuple):
    """Deletes a file, or a link but not its target. Deletions are applied last."""

    path: str


Edit = Replace | Create | Move | Delete


class Refusal(Exception):
    """An edit cannot be made safely. The text tells the user why."""


class AxisChange(NamedTuple):
    """A value leaves an axis with its cells, or joins it with copies of another value's cells."""

    axis: str
    value: str
    copy_of: str | None = None


@dataclass(frozen=True)
class Intent:
    """What an edit is meant to change in the merged results. Verification refuses it if anything else changes."""

    places: Sequence[Span] = ()  # The values written here may change, and so may those that use them as params.
    keys: Sequence[tuple[str, ...]] = ()  # Values at or under these paths, such as ("config", "os"), may change.
    variables: Sequence[str] = ()  # Strings that use these names in `${...}` may change.
    files: Sequence[str] = ()  # Everything that these files set may change.
    steers: bool = False  # A span that sets no value, such as a `match`, covers its whole layer or image.
    image: str | None = None  # Changes are limited to the image whose root has this path.
    cells: int | None = None  # Changes are limited to these cells of that image.
    axis_change: AxisChange | None = None  # This is the only change allowed in that image.


NO_CHANGE = Intent()


class Fix:
    """A title and its edits. Either may be given as a function, which runs only when a user asks for actions.

    Such a function raises Refusal if the edit cannot be made. Without an intent, the fix of a diagnostic may change
    only what the underlined text sets.
    """

    def __init__(
        self,
        title: str | Callable[[], str],
        edits: Sequence[Edit] | Callable[[], Sequence[Edit]],
        intent: Intent | None = None,
        kind: str = "",
        is_costly: bool = False,
        is_follow_up: bool = False,
    ) -> None:
        self._title = title
        self._edits = edits
        self.intent = intent
        self.kind = kind  # The kind of a refactoring, such as `refactor.extract`.
        self.is_costly = is_costly  # The edits may span many files, so they are not computed just to list the fix.
        # It keeps what the author wrote and only adds what that needs, so a fix that causes its problem takes it along.
        self.is_follow_up = is_follow_up

    @cached_property
    def title(self) -> str:
        return self._title() if callable(self._title) else self._title

    @cached_property
    def edits(self) -> Sequence[Edit]:
        return self._edits() if callable(self._edits) else self._edits
