"""Evaluating one cell tells which others are like it: by what it lacks as much as by what it has."""

from merge_core.base.cells import each
from merge_core.model.projection import plain
from merge_core.query.keys import sections
from merge_core.query.values import values_by_cell


def test_a_cell_that_lacks_a_param_is_not_like_one_that_has_it(project):
    project.write("""
        == image.yaml
        == by-tier/large.yaml
        params: {size: 8G}
    """)
    [image] = project.session().everything()
    found = {text: list(each(cells)) for text, cells in image.variables.expand("${size}", image.space.selected)}
    assert found == {"${size}": [0, 1], "8G": [2, 3]}


def test_a_cell_that_lacks_an_item_or_a_key_is_not_like_one_that_has_it(project):
    project.write("""
        == image.yaml
        config: {list: [a]}
        == by-tier/large.yaml
        config: {list: [b]}
        == by-arch/arm64.yaml
        config: {name: c}
    """)
    [image] = project.session().everything()
    found = values_by_cell(image, sections(image)[0].parts, 8)
    assert [(plain(group.value), list(each(group.cells))) for group in found] == [
        ({"list": ["a"]}, [0]),
        ({"list": ["a"], "name": "c"}, [1]),
        ({"list": ["a", "b"]}, [2]),
        ({"list": ["a", "b"], "name": "c"}, [3]),
    ]
