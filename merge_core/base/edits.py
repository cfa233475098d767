"""Changes to files as data: the edits, and the fixes that bundle them with a title and what they mean to change."""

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
    """Of a file or a folder. Moves come after all replacements, and in their order."""

    old: str
    new: str


class Delete(NamedTuple):
    """Of a file, or of a link and not what it points to. Deletions come last."""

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
    """What an edit means to change in the merged results. Its trial refuses it for any other change."""

    places: Sequence[Span] = ()  # the values that this text gives may change, and through a param those that use it
    keys: Sequence[tuple[str, ...]] = ()  # what is at or under these paths, such as ("config", "os")
    variables: Sequence[str] = ()  # the strings that use these names in `${...}`
    files: Sequence[str] = ()  # all that these files give
    steers: bool = False  # a place that gives no value, such as a `match`, stands for its whole layer or image
    image: str | None = None  # only in the image whose root has this path
    cells: int | None = None  # only in these cells of that image
    axis_change: AxisChange | None = None  # in that image, and nothing else there


NO_CHANGE = Intent()


class Fix:
    """A title and its edits. Either may be given as a function, which runs only when a user asks for actions.

    Such a function raises Refusal if the edit cannot be made. Without an intent, the fix of a diagnostic may change
    only what the underlined text gives.
    """

    def __init__(
        self,
        title: str | Callable[[], str],
        edits: Sequence[Edit] | Callable[[], Sequence[Edit]],
        intent: Intent | None = None,
        kind: str = "",
        is_costly: bool = False,
    ) -> None:
        self._title = title
        self._edits = edits
        self.intent = intent
        self.kind = kind  # of a refactoring, such as `refactor.extract`
        self.is_costly = is_costly  # its edits may span many files, and are not worked out just to list it

    @cached_property
    def title(self) -> str:
        return self._title() if callable(self._title) else self._title

    @cached_property
    def edits(self) -> Sequence[Edit]:
        return self._edits() if callable(self._edits) else self._edits
