import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.cells import Axis, CellSpace, each
from merge_core.workspace.reports import cell_json
from tests.support.images import ROOT, cells_of, images, workspace_of
from tests.support.reference import Cell
from tests.support.seeds import examples

OF_VARIABLES = {"undefined-variable", "param-cycle"}


@pytest.mark.parametrize("invalid", [False, True])
@examples(150)
@given(data=st.data())
def test_equals_a_plain_merge_of_each_cell(invalid, data):
    layers = data.draw(images(invalid))
    analysis = workspace_of(layers).analysis(ROOT)
    errors = [found for found in analysis.diagnostics if found.severity == "error"]
    for cell, (axes, order) in zip(each(analysis.space.selected), cells_of(layers), strict=True):
        reference = Cell(axes)
        for name in order:
            reference.add(name, layers[name])
        config, problems = reference.finish()
        own = [found for found in errors if found.mask >> cell & 1]
        reported = {
            (
                found.code,
                analysis.label(found.span.path),
                re.search(r'"(.*?)"', found.span.document.line_at(found.span.start).text)[1],
            )
            for found in own
            if found.code not in OF_VARIABLES
        }
        assert reported == reference.problems
        assert {found.code for found in own} & OF_VARIABLES == problems
        rendered = cell_json(analysis, cell)
        assert (rendered["axes"], rendered["order"]) == (axes, order)
        if "param-cycle" not in problems:
            assert json.dumps(rendered["config"]) == json.dumps(config)


SPACE = [Axis("a", ("1", "2", "3", "4", "5")), Axis("b", ("x", "y")), Axis("c", ("p", "q"))]


def test_cells_in_words():
    space = CellSpace(SPACE)
    assert space.describe(space.where("b", "y") & space.where("a", "2")) == "a=2, b=y"
    assert space.describe(space.where("a", "1", "2", "3", "4")) == "a!=5"
    assert space.describe(space.where("b", "y") | space.where("c", "p")) == "b=y or c=p"
    space.selected = space.where("a", "1") & space.where("b", "x") | space.where("a", "2") & space.where("b", "y")
    assert space.describe(space.where("a", "1")) == "a=1"
