"""Evaluating a template in all cells at once gives what expanding it in each cell gives."""

import random

import pytest

from merge_core.base.cells import Axis, CellSpace
from merge_core.model.template_syntax import DOLLAR_BRACES, TemplateSyntax
from merge_core.model.template_texts import Query, cells_matching, few_texts
from merge_core.model.variables import Binding, Scope, Variables

AXES = [Axis("x", ("a", "b", "aB")), Axis("y", ("", "ba", "A")), Axis("z", ("a", "b"))]


def random_case(rng, syntax):
    """Return variables whose params may be undefined or cyclic in some cells, and a template."""

    def template():
        references = [syntax.reference_to(name) for name in "xyzpqr"]
        return "".join(rng.choices([*references, "a", "b", "ab", "-"], k=rng.randrange(4)))

    space = CellSpace(AXES)
    params = {}
    for name in "pq":
        first = rng.getrandbits(space.size)
        params[name] = [Binding(template(), cells, None) for cells in (first, rng.getrandbits(space.size) & ~first)]
    return Variables(space, {"x", "y", "z"}, params, syntax=syntax), template() + template()


@pytest.mark.parametrize("syntax", [DOLLAR_BRACES, TemplateSyntax("%(", ")")])
def test_all_cells_at_once_equal_each_cell_alone(syntax):
    rng = random.Random(1)
    for _ in range(400):
        variables, template = random_case(rng, syntax)
        cells = rng.getrandbits(variables.space.size)
        expected = {}
        for cell in range(variables.space.size):
            if cells >> cell & 1:
                text = Scope(variables, cell).expand(template)
                expected[text] = expected.get(text, 0) | 1 << cell
        assert few_texts(variables, template, cells, 18) == expected
        assert few_texts(variables, template, cells, 3) in (None, expected if len(expected) <= 3 else None)
        for _ in range(5):
            query = Query("".join(rng.choices("ab-", k=rng.randrange(5))), rng.random() < 0.3, rng.random() < 0.5)
            matching = sum(own for text, own in expected.items() if query.matches(text))
            assert cells_matching(variables, template, cells, query) == matching
