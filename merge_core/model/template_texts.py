"""Evaluates a template in all cells at once, telling its texts apart only as far as the caller needs.

`${a}-${b}-${c}` can have another text in every cell. A caller that only asks whether the text is empty gives an
abstraction that turns every other text into "x". Applying it while the template is put together leaves a few texts.
"""

from collections.abc import Callable
from itertools import count, islice
from typing import NamedTuple

from merge_core.base.cells import union, without
from merge_core.model.template_syntax import Pieces
from merge_core.model.variables import Variables

# A text and its abstraction must give the caller the same answer, whatever stands before and after them.
Abstraction = Callable[[str], str]

_MAX_DEPTH = 100
_MAX_LENGTH = 10_000
_MAX_PARTIAL_MATCHES = 512


class AbstractEvaluator:
    """Gives the abstract texts of templates in some cells. A cell that is past a limit or in a cycle gets no text."""

    def __init__(
        self, variables: Variables, cells: int, abstraction: Abstraction, max_texts: int, *, defined_only: bool = False
    ) -> None:
        self._variables = variables
        self._cells = without(cells, variables.too_long)
        self._abstraction = abstraction
        self._max_texts = max_texts
        self._defined_only = defined_only  # A cell gets no text if a reference would stay as it is written.
        self._texts_of_names: dict[str, dict[str, int]] = {}
        self.hit_a_limit = False

    def texts(self, template: str, cells: int) -> dict[str, int]:
        """Return each abstract text of a template with the cells that get it."""
        return self._evaluate(self._variables.syntax.split(template), cells & self._cells, 0)

    def _evaluate(self, pieces: Pieces, cells: int, depth: int) -> dict[str, int]:
        texts: dict[str, int] = {}
        if cells and not (self._defined_only and self._variables.syntax.is_template(pieces[-1])):
            self._add(texts, pieces[0], cells)
        for name, literal in zip(pieces[1::2], pieces[2::2], strict=True):
            starts, values, texts = texts, self._texts_of_name(name, depth), {}
            for start, start_cells in starts.items():
                for value, value_cells in values.items():
                    self._add(texts, start + value + literal, start_cells & value_cells)
        return texts

    def _texts_of_name(self, name: str, depth: int) -> dict[str, int]:
        if name not in self._texts_of_names:
            self._texts_of_names[name] = {}  # This is what a cycle of params finds.
            if depth > _MAX_DEPTH:
                self.hit_a_limit = True
                return {}
            texts: dict[str, int] = {}
            for pieces, cells in self._variables.values_of(name, self._cells):
                for text, own in self._evaluate(pieces, cells, depth + 1).items():
                    self._add(texts, text, own)
            self._texts_of_names[name] = texts
        return self._texts_of_names[name]

    def _add(self, texts: dict[str, int], text: str, cells: int) -> None:
        if not cells:
            return
        abstract = self._abstraction(text)
        if abstract in texts:
            texts[abstract] |= cells
        elif len(texts) < self._max_texts and len(abstract) <= _MAX_LENGTH:
            texts[abstract] = cells
        else:
            self.hit_a_limit = True


def few_texts(variables: Variables, template: str, cells: int, most: int) -> dict[str, int] | None:
    """Return each text with its cells, credentials included, or None if there are more than `most` texts."""
    texts = AbstractEvaluator(variables, cells, str, most + 1).texts(template, cells)
    # The cells that the evaluator left out are expanded one group at a time.
    expansions = variables.expand(template, without(cells, union(texts.values())))
    for text, own in islice(expansions, 2 * most if len(texts) <= most else 0):
        texts[text] = texts.get(text, 0) | own
    return None if len(texts) > most or next(expansions, None) else texts


class Query(NamedTuple):
    """A text to search for."""

    text: str
    exact: bool = False  # The whole value must be the text.
    ignore_case: bool = False

    def folded(self, text: str) -> str:
        return text.casefold() if self.ignore_case else text

    def matches(self, text: str) -> bool:
        wanted, text = self.folded(self.text), self.folded(text)
        return wanted == text if self.exact else wanted in text


def cells_matching(variables: Variables, template: str, cells: int, query: Query) -> int:
    """Return those of the cells in which the template's text matches the query."""
    wanted = query.folded(query.text)
    gap = next(character for character in map(chr, count(0xE000)) if character not in wanted)

    def partial_matches(text: str) -> str:
        """Keep only the ends of a text that could become part of a match."""
        text = query.folded(text)
        if text in wanted:
            return text
        if query.exact:
            return gap
        if wanted in text:
            return wanted
        lengths = range(min(len(text), len(wanted)), -1, -1)
        head = next(text[:length] for length in lengths if wanted.endswith(text[:length]))
        tail = next(wanted[:length] for length in lengths if text.endswith(wanted[:length]))
        return head + gap + tail

    texts = AbstractEvaluator(variables, cells, partial_matches, _MAX_PARTIAL_MATCHES).texts(template, cells)
    expansions = variables.expand(template, without(cells, union(texts.values())))
    return texts.get(wanted, 0) | union(own for text, own in expansions if query.matches(text))
