import json

from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.cells import each
from merge_core.model.analysis import Settings
from merge_core.model.projection import plain
from merge_core.model.template_texts import Query
from merge_core.query.search import find
from merge_core.workspace.reports import cell_json
from merge_core.workspace.workspace import Workspace
from tests.support.images import ROOT, images, workspace_of
from tests.support.seeds import examples


def searched(value, query, key, name=None):
    """The plain search of one rendered cell."""
    text = value if isinstance(value, str) else json.dumps(value)
    is_plain = not isinstance(value, dict | list)
    if (name is not None and query.matches(name)) or (is_plain and query.matches(text)):
        yield key, json.dumps(value, sort_keys=True)
    if isinstance(value, dict):
        for inner, below in value.items():
            yield from searched(below, query, f"{key}.{inner}", inner)
    elif isinstance(value, list):
        for item in value:
            yield from searched(item, query, f"{key}[]")


@examples(100)
@given(images(invalid=False), st.sampled_from(["x", "1", "a2", "vb", "vk", "id", "l", "true"]), st.booleans())
def test_hits_are_what_a_search_of_each_rendered_cell_gives(layers, text, exact):
    analysis, query = workspace_of(layers).analysis(ROOT), Query(text, exact)
    hits = [hit for hit in find(analysis, query, analysis.space.selected, 64) if hit.at.steps[0] == "config"]
    for cell in each(analysis.space.selected):
        found = [
            (hit.at.key, json.dumps(plain(hit.group.value), sort_keys=True)) for hit in hits if hit.cells >> cell & 1
        ]
        assert sorted(found) == sorted(searched(cell_json(analysis, cell)["config"], query, "config"))


TEXTS = st.lists(st.sampled_from(["${v}", "${w}", "${p}", "v", "1", "-"]), min_size=1, max_size=4).map("".join)


@examples(100)
@given(TEXTS, st.sampled_from(["1w", "v1-w2", "1v1", "vv", "-", "w3v", "V1"]), st.booleans(), st.booleans())
def test_a_template_with_many_values_is_found_in_exactly_its_cells(template, text, exact, ignore_case):
    matrix = {"v": [f"v{n}" for n in range(12)], "w": [f"w{n}" for n in range(8)]}
    image = {"name": "d", "matrix": matrix, "params": {"p": "${v}-${w}"}, "config": {"a": template}}
    analysis, query = workspace_of({"image.yaml": image}).analysis(ROOT), Query(text, exact, ignore_case)
    found = [cell for hit in find(analysis, query, analysis.space.selected, 3) for cell in each(hit.cells)]
    values = [cell_json(analysis, cell)["config"]["a"] for cell in range(96)]
    assert sorted(found) == [cell for cell, value in enumerate(values) if query.matches(value)]


def test_a_credential_cannot_be_found_out_by_searching(project):
    project.write("""
        == image.yaml
        params: {word: hunter-two}
        config: {os: {users: [{name: a, password: {value: '${word}'}}, {name: b, password: {value: hunter-3}}]}}
        """)
    [analysis] = project.session().everything()
    assert find(analysis, Query("hunter"), analysis.space.selected, 8) == []
    analysis = Workspace(Settings(show_secrets=True)).analysis(analysis.root)
    assert len(find(analysis, Query("hunter"), analysis.space.selected, 8)) == 2


def test_a_param_that_doubles_at_each_step_is_searched_to_its_end():
    params = {"p0": "ab"} | {f"p{n + 1}": f"${{p{n}}}${{p{n}}}" for n in range(17)}
    image = {"name": "d", "matrix": {"v": ["x", "y"]}, "params": params, "config": {"a": "${p17}${v}"}}
    analysis = workspace_of({"image.yaml": image}).analysis(ROOT)
    assert [hit.cells for hit in find(analysis, Query("aby"), analysis.space.selected, 3)] == [0b10]
