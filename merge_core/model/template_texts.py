"""What a template gives in all cells at once: its few texts, or the cells in which it holds some text.

It is read from left to right, and cells that have come to the same point in the same state go on together.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.model.templates import MOST_PIECES, STEPS_FOR_A_TEXT, Pieces, pieces_of, replacements
from merge_core.model.variables import Variables


class Query(NamedTuple):
    text: str
    exact: bool = False  # the whole value must be the text
    ignore_case: bool = False

    def folded(self, text: str) -> str:
        return text.casefold() if self.ignore_case else text

    def matches(self, text: str) -> bool:
        wanted, text = self.folded(self.text), self.folded(text)
        return wanted == text if self.exact else wanted in text


# What must be remembered of the text so far, or else the verdict.
_State = str | bool
_MOST_SPELT_OUT = 16


def few_texts(variables: Variables, template: str, cells: int, most: int) -> dict[str, int] | None:
    """Each text with its cells, credentials included. None if there are more than so many."""
    found = _read(variables, template, cells, str.__add__, most * 2)
    if found is None or len(found) > most:
        return None
    return {str(text): own for text, own in found.items()}


def cells_matching(variables: Variables, template: str, cells: int, query: Query) -> int:
    # A few texts are quicker to spell out than to read, by far where params double at each step.
    first = list(islice(variables.expand(template, cells), _MOST_SPELT_OUT + 1))
    if len(first) <= _MOST_SPELT_OUT:
        return union(own for text, own in first if query.matches(text))
    wanted = query.folded(query.text)

    def whole(earlier: str, more: str) -> _State:
        text = earlier + query.folded(more)
        return text if wanted.startswith(text) else False

    def part(earlier: str, more: str) -> _State:
        text = earlier + query.folded(more)
        if wanted in text:
            return True
        # Only an end that may grow into the wanted text matters from here on.
        ends = (text[start:] for start in range(max(0, len(text) - len(wanted)), len(text) + 1))
        return next(end for end in ends if wanted.startswith(end))

    found = _read(variables, template, cells, whole if query.exact else part, STEPS_FOR_A_TEXT)
    if found is None:
        # Params that are circular or double at each step have few values, but no end that is reached in this way.
        return union(own for text, own in variables.expand(template, cells) if query.matches(text))
    return found.get(wanted if query.exact else True, 0)


def _read(
    variables: Variables, template: str, cells: int, step: Callable[[str, str], _State], most_ways: int
) -> dict[_State, int] | None:
    """The cells, by their state at the end of the text. None if they part too many ways, or the text has no end."""
    finished: dict[_State, int] = {}
    pending: dict[tuple[str, Pieces], int] = {("", pieces_of(template)): cells}
    for _ in range(STEPS_FOR_A_TEXT + most_ways * 2):
        if not pending:
            return finished
        earlier, pieces = point = next(iter(pending))
        cells = pending.pop(point)
        state = step(earlier, pieces[0])
        if isinstance(state, bool) or len(pieces) == 1:
            finished[state] = finished.get(state, 0) | cells
            continue
        for rest, own in replacements(variables, pieces, cells):
            pending[state, rest] = pending.get((state, rest), 0) | own
        if len(pending) + len(finished) > most_ways or len(pieces) > MOST_PIECES:
            break
    return None
