import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.cells import each
from merge_core.query.comparison import differences
from merge_core.query.frames import aligned, one_cell
from merge_core.workspace.reports import cell_json
from tests.support.images import ROOT, images, workspace_of
from tests.support.seeds import examples

WIDE = {"v": [f"v{n}" for n in range(10)], "w": [f"w{n}" for n in range(10)]}


def analysis_of(config, matrix=WIDE, **more):
    layers = {"image.yaml": {"name": "demo", "matrix": matrix, "base": {"path": "b"}, "config": config, **more}}
    return workspace_of(layers).analysis(ROOT)


def result(analysis, cell):
    rendered = cell_json(analysis, cell)
    return json.dumps([rendered[name] for name in analysis.sections], sort_keys=True)


def same(old, new):
    return next(differences(old, new), None) is None


def reached(old, new):
    cells = 0
    for found in differences(old, new):
        assert found.kind != "unknown"
        cells |= found.cells
    return cells


@examples(60)
@given(images(invalid=False), images(invalid=False), st.data())
def test_differences_reach_exactly_the_cells_that_render_differently(layers, other, data):
    name = data.draw(st.sampled_from([name for name in layers if name in other]))
    field = data.draw(st.sampled_from(["config", "params"]))
    old = workspace_of(layers).analysis(ROOT)
    new = workspace_of({**layers, name: {**layers[name], field: other[name][field]}}).analysis(ROOT)
    cells = list(each(old.space.selected))
    assert list(each(reached(old, new))) == [cell for cell in cells if result(old, cell) != result(new, cell)]
    one, another = data.draw(st.sampled_from(cells)), data.draw(st.sampled_from(cells))
    assert same(one_cell(old, one), one_cell(new, another)) == (result(old, one) == result(new, another))


TEXTS = st.lists(st.sampled_from(["${v}", "${w}", "${p}", "v", "v0", "1", "w1", "-"]), max_size=4).map("".join)
PARAMS = st.sampled_from(["${v}-${w}", "${w}", "v0", "", "${v}${w}"])


@examples(60)
@given(st.lists(TEXTS, max_size=3), st.lists(TEXTS, max_size=3), PARAMS, PARAMS)
def test_templates_with_many_values_are_compared_exactly(before, after, old_param, new_param):
    old = analysis_of({"list": before}, params={"p": old_param})
    new = analysis_of({"list": after}, params={"p": new_param})
    assert list(each(reached(old, new))) == [cell for cell in range(100) if result(old, cell) != result(new, cell)]


def test_a_renamed_param_needs_no_budget_for_its_values():
    old = analysis_of({"a": "${p}", "list": ["x", "${p}"]}, params={"p": "${v}-${w}"})
    new = analysis_of({"a": "${q}", "list": ["x", "${q}"]}, params={"q": "${v}-${w}"})
    assert list(differences(old, new, budget=10)) == []


def test_what_is_past_the_budget_is_unknown_and_not_the_same():
    old, new = analysis_of({"a": "${v}${w}"}), analysis_of({"a": "v1${w}"})
    assert [(found.kind, found.cells.bit_count()) for found in differences(old, new, budget=0)] == [("unknown", 100)]
    assert [(found.kind, found.cells.bit_count()) for found in differences(old, new)] == [("changed", 90)]


@pytest.mark.parametrize(("before", "after"), [(float("inf"), None), (1, True), (1, "1"), ({}, []), ([], None)])
def test_values_of_different_types_differ(before, after):
    assert not same(analysis_of({"a": before}), analysis_of({"a": after}))


def test_a_section_that_says_its_default_is_no_difference():
    assert same(analysis_of({}), analysis_of({}, rpmSources=[], skip=False))


def test_matrices_that_differ_are_lined_up():
    old = analysis_of({"a": "${v}-${w}"}, {"v": ["x", "y", "gone"], "w": ["p", "q"]})
    new = analysis_of({"a": "${v}-${w}"}, {"w": ["q", "p"], "z": ["1", "2"], "v": ["y", "new", "ex"]})
    old, new = aligned(old, new, values={("v", "ex"): "x"})
    assert reached(old, new) == new.space.where("v", "ex")
    assert old.space.selected & ~new.space.selected == new.space.where("v", "gone")
    assert new.space.selected & ~old.space.selected == new.space.where("v", "new")
