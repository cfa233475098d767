"""Which rules run on which shape."""

from collections.abc import Callable

from merge_core.dialects.customizer.view.values import Part
from merge_core.model.shapes import Shape

Rule = Callable[[Part], None]

RULES: dict[Shape, list[Rule]] = {}


def rule(*shapes: Shape) -> Callable[[Rule], Rule]:
    """Runs a function on every value of these shapes, after the rules above it in its file.

    A pass is remembered, so a rule inside a list item must look at that item alone, and one under `storage` at
    nothing outside that section.
    """

    def register(function: Rule) -> Rule:
        for shape in shapes:
            RULES.setdefault(shape, []).append(function)
        return function

    return register
