"""The texts of a template, told apart only as far as a rule cares.

`${a}-${b}-${c}` can have another text in every cell. A rule that asks only whether the text is empty gives a blur that
turns every other text into "x". Blurring each piece as the template is put together leaves a few texts for all cells.
"""

import re
from collections.abc import Callable

from merge_core.model.variables import Variables

# A text and its blurred form must get the same verdict, whatever stands before and after them.
Blur = Callable[[str], str]

_REFERENCE = re.compile(r"\$\{([^}]*)\}")
_DEEPEST = 100


def has_own_text(template: str) -> bool:
    """Whether something stands beside its `${name}`s, so that it is empty in no cell."""
    return bool(_REFERENCE.sub("", template))


class BlurredTexts:
    def __init__(self, variables: Variables, blur: Blur, most: int) -> None:
        self._variables = variables
        self._blur = blur
        self._most = most
        self._names: dict[str, dict[str, int]] = {}
        self.complete = True  # no text has been left out for lack of room

    def of(self, template: str, cells: int, depth: int = 0) -> dict[str, int]:
        """Each blurred text with its cells. A cell in which a name is undefined or circular has none."""
        texts = {"": cells}
        # Splitting gives text and names in turn.
        for position, piece in enumerate(_REFERENCE.split(template)):
            if position % 2:
                texts = self._joined(texts, self._of_name(piece, depth))
            elif "${" in piece:
                return {}
            elif piece:
                texts = self._joined(texts, {piece: cells})
        return texts

    def _of_name(self, name: str, depth: int) -> dict[str, int]:
        if name in self._names:
            return self._names[name]
        self._names[name] = {}  # what a circle of params finds
        if depth > _DEEPEST:
            self.complete = False
            return {}
        space = self._variables.space
        texts: dict[str, int] = {}
        if name in self._variables.axes:
            for value in space.values_in(name, space.selected):
                self._add(texts, value, space.where(name, value))
        else:
            for binding in self._variables.params.get(name, ()):
                for text, cells in self.of(binding.text, binding.cells, depth + 1).items():
                    self._add(texts, text, cells)
        self._names[name] = texts
        return texts

    def _joined(self, starts: dict[str, int], ends: dict[str, int]) -> dict[str, int]:
        texts: dict[str, int] = {}
        for start, start_cells in starts.items():
            for end, end_cells in ends.items():
                if cells := start_cells & end_cells:
                    self._add(texts, start + end, cells)
        return texts

    def _add(self, texts: dict[str, int], text: str, cells: int) -> None:
        blurred = self._blur(text)
        if blurred in texts:
            texts[blurred] |= cells
        elif len(texts) < self._most:
            texts[blurred] = cells
        else:
            self.complete = False
