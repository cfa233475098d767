"""`diff` and `compare` against a comparison of the rendered cells, one by one."""

import json
from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from merge_core.base.cells import each, union
from merge_core.ide.compare import Cell, compare
from merge_core.ide.diff.review import Reviewer
from merge_core.ide.diff.text import report
from merge_core.model.paths import ItemStep
from merge_core.model.projection import plain
from merge_core.workspace.reports import cell_json
from tests.support.images import ROOT, at_path, images, workspace_of
from tests.support.seeds import examples

SECTIONS = ("config", "base", "outputs", "rpmSources")
NO_FILE_CHANGES = SimpleNamespace(**dict.fromkeys(["changes_at", "unreadable_changes", "not_compared"], lambda _: {}))


def spelt(value):
    return json.dumps(value, sort_keys=True)


def results(workspace):
    analysis = workspace.analysis(ROOT)
    rendered = {cell: cell_json(analysis, cell) for cell in each(analysis.space.selected)}
    return {cell: {name: result[name] for name in SECTIONS} for cell, result in rendered.items()}


def leaves(value, key=""):
    if isinstance(value, dict):
        return sum((leaves(inner, f"{key}.{name}".lstrip(".")) for name, inner in value.items()), Counter())
    if isinstance(value, list):
        return sum((leaves(item, f"{key}[]") for item in value), Counter())
    return Counter([(key, spelt(value))])


def assert_tell_the_difference(changes, before, after):
    """Each change is true of the two results, and together they lead from the one to the other."""
    assert bool(changes) == (spelt(before) != spelt(after))
    if any(change.example for change in changes):
        return
    told = leaves(before)
    for change in changes:
        assert change.kind != "unknown"
        if change.kind == "reordered":
            assert change.moves
            continue
        if change.old:
            told.subtract(leaves(plain(change.old), change.at.key))
        if change.new:
            told.update(leaves(plain(change.new), change.at.key))
            if change.at.steps[-1] != ItemStep():
                assert spelt(at_path(after, change.at)) == spelt([plain(change.new)])
    assert told == leaves(after)


def assert_review_is_exact(old_layers, new_layers):
    old, new = workspace_of(old_layers), workspace_of(new_layers)
    reviews = Reviewer(old, new, NO_FILE_CHANGES).reviews([ROOT])
    assert all(review.notices == [] for review in reviews)
    assert bool(list(report(reviews, str))) == bool(reviews)
    changes = [change for review in reviews for change in review.values.changes]
    beyond_outputs = union(change.cells for change in changes if change.at.steps[0] != "outputs")
    assert union(review.stale for review in reviews) == beyond_outputs
    before, after = results(old), results(new)
    rebuilt = union(review.to_rebuild for review in reviews)
    for cell in after:
        has_new_output = any(output not in before[cell]["outputs"] for output in after[cell]["outputs"])
        assert rebuilt >> cell & 1 == (beyond_outputs >> cell & 1 or has_new_output)
        assert_tell_the_difference([found for found in changes if found.cells >> cell & 1], before[cell], after[cell])


@examples(80)
@given(images(invalid=False), images(invalid=False), st.data())
def test_changes_to_any_layer(layers, other, data):
    name = data.draw(st.sampled_from([name for name in layers if name in other]))
    field = data.draw(st.sampled_from(["config", "params"]))
    assert_review_is_exact(layers, {**layers, name: {**layers[name], field: other[name][field]}})


TEXTS = st.lists(st.sampled_from(["${v}", "${w}", "${p}", "v0", "-"]), min_size=1, max_size=3).map("".join)
FORMATS = st.lists(st.sampled_from(["cosi", "raw", "vhd"]), min_size=1, max_size=2, unique=True)
FIELDS = {
    "params": st.sampled_from(["${v}-${w}", "${v}-w1", "${w}${v}"]).map(lambda text: {"p": text}),
    "base": TEXTS.map(lambda text: {"path": text}),
    "outputs": FORMATS.map(lambda names: [{"format": name} for name in names]),
    "rpmSources": st.lists(TEXTS, max_size=2),
    "config": st.fixed_dictionaries(
        {
            "hostname": TEXTS,
            "users": st.lists(st.fixed_dictionaries({"name": st.sampled_from("abc"), "x": TEXTS}), max_size=3),
        }
    ).map(lambda system: {"os": system}),
}
FRAGMENT = st.fixed_dictionaries(
    {}, optional={"base": FIELDS["base"].map(lambda base: {"$set": base}), "outputs": st.just([{"format": "iso"}])}
)


@examples(50)
@given(st.fixed_dictionaries(FIELDS), st.fixed_dictionaries({}, optional=FIELDS), FRAGMENT, FRAGMENT)
def test_changes_to_base_outputs_and_params_of_many_values(fields, edits, old_fragment, new_fragment):
    image = {"name": "d", "matrix": {"v": [f"v{n}" for n in range(9)], "w": [f"w{n}" for n in range(8)]}, **fields}
    old = {"image.yaml": image, "by-v/v1.yaml": {"config": {}, **old_fragment}}
    assert_review_is_exact(old, {"image.yaml": image | edits, "by-v/v1.yaml": {"config": {}, **new_fragment}})


MATRICES = st.fixed_dictionaries(
    {
        "a": st.lists(st.sampled_from(["a1", "a2", "a3", "a4"]), min_size=1, unique=True),
        "b": st.lists(st.sampled_from(["b1", "b2", "b3"]), min_size=1, unique=True),
    },
    optional={"c": st.just(["c1", "c2"])},
)


def results_by_slug(workspace):
    return {workspace.analysis(ROOT).slugs(cell)[0]: spelt(result) for cell, result in results(workspace).items()}


@examples(40)
@given(MATRICES, MATRICES, st.sampled_from(["${a}", "a1"]))
def test_slugs_to_rebuild_and_siblings_after_changes_to_the_matrix(old_matrix, new_matrix, text):
    def image(matrix, text):
        return workspace_of(
            {"image.yaml": {"name": "d", "matrix": matrix, "base": {"path": text}, "config": {"k": "${b}"}}}
        )

    old, new = image(old_matrix, "${a}"), image(new_matrix, text)
    reviews = Reviewer(old, new, NO_FILE_CHANGES).reviews([ROOT])
    before, after = results_by_slug(old), results_by_slug(new)
    stale = [review.analysis.slugs(cell)[0] for review in reviews for cell in each(review.to_rebuild)]
    assert stale == [slug for slug, result in after.items() if before.get(slug) != result]
    space, rendered = new.analysis(ROOT).space, results(new)
    for kin in [
        kin for review in reviews for notice in review.notices for kin in notice.sibling_diffs if not kin.is_gone
    ]:
        for cell in each(kin.cells):
            sibling = space.nearest(space.coordinates(cell) | dict([kin.sibling.split("=")]))
            own = [change for change in kin.values.changes if change.cells >> cell & 1]
            assert_tell_the_difference(own, rendered[sibling], rendered[cell])


@examples(60)
@given(images(invalid=False), st.data())
def test_two_cells(layers, data):
    workspace = workspace_of(layers)
    analysis, rendered = workspace.analysis(ROOT), results(workspace)
    left, right = (data.draw(st.sampled_from(list(rendered))) for _ in range(2))
    found = compare(Cell(analysis, left), Cell(analysis, right))
    assert_tell_the_difference(found.changes, rendered[left], rendered[right])
