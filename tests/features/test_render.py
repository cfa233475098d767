"""Printing many cells at once gives just what projecting each of them does."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.cells import each
from merge_core.ide.preview import preview
from merge_core.ide.render import RenderOptions, configs, results
from merge_core.workspace.reports import cell_json
from tests.support.images import ROOT, images, workspace_of
from tests.support.seeds import examples


def assert_same_as_each_cell(analysis, cells):
    assert not analysis.failed
    objects = [cell_json(analysis, cell) for cell in each(cells)]
    assert list(results(analysis, cells, RenderOptions(as_json=True))) == [json.dumps(one) for one in objects]
    alone = [json.loads(text) for text in configs(analysis, cells, RenderOptions(as_json=True))]
    assert alone == [one["config"] or {} for one in objects]
    for annotate in (False, True):
        previews = [f"---\n{preview(analysis, cell, annotate=annotate).text}" for cell in each(cells)]
        assert list(results(analysis, cells, RenderOptions(annotate=annotate))) == previews


@examples(60)
@given(images(invalid=False), st.integers(1, 2**16))
def test_random_images(layers, wanted):
    analysis = workspace_of(layers).analysis(ROOT)
    analysis.failed = False  # what is left of a broken image has a text too
    assert_same_as_each_cell(analysis, analysis.space.selected)
    assert_same_as_each_cell(analysis, analysis.space.selected & wanted)


@pytest.mark.parametrize(
    ("base", "large", "arm64"),
    [
        ("{a: 1, b: 2, c: 3}", "{a: $unset, d: 4}", "{a: 1, e: 5, d: 4}"),  # keys in another order
        ("{a: [x], b: {c: 1}}", "{a: {$remove: [x]}, b: {c: $unset}}", "{}"),  # left empty
        ("{a: [x]}", "{a: {$set: {k: '${arch}'}}}", "{a: {$set: text}}"),  # another kind
        ("{a: [[{k: '${tier}', l: ['${arch}']}], []]}", "{}", "{}"),  # collections on a dash's line
        ('{a: ["one\\n\\n${tier}\\n"], b: "${arch}\\ntwo"}', "{}", "{}"),  # blocks
        ("{1: a, true: '${tier}'}", "{'1': b}", "{null: c}"),  # keys that fall together in JSON
        ("{a: !tagged {k: v}, é: '${tier} é'}", "{b: !other [1]}", "{c: .inf}"),
    ],
)
def test_shapes_that_differ_between_cells(project, base, large, arm64):
    project.write(f"== image.yaml\nconfig: {base}\n== by-tier/large.yaml\nconfig: {large}\n")
    project.put("by-arch/arm64.yaml", f"config: {arm64}")
    [analysis] = project.session().everything()
    assert_same_as_each_cell(analysis, analysis.space.selected)


def test_a_template_with_another_text_in_every_cell(project):
    values = ", ".join(f"v{n}" for n in range(9))
    matrix = f"matrix: {{a: [{values}], b: [{values}]}}"
    project.put("image.yaml", f"name: x\nbase: {{path: b}}\n{matrix}\nconfig: {{k: ['${{a}}${{b}}', '${{b}}']}}")
    [analysis] = project.session().everything()
    assert_same_as_each_cell(analysis, analysis.space.selected)
