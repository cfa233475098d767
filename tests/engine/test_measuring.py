"""The shortcuts that keep large input cheap give what the plain way would."""

import random
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_core.base import limits
from merge_core.base.cell_index import CellIndex
from merge_core.base.cell_sums import CellSums
from merge_core.base.text import Document
from merge_core.dialects.tailor.format.reading import PARSER_OPTIONS
from merge_core.syntax import yaml_events
from merge_core.syntax.measure import Tally
from merge_core.syntax.parse import parse
from tests.support.project import HEADER
from tests.support.seeds import examples

needs_libyaml = pytest.mark.skipif(
    not yaml_events.HAS_C_PARSER, reason="without it, nodes are counted as they are built"
)


class Thing(NamedTuple):
    cells: int


def test_an_index_finds_all_that_have_a_cell_and_few_others():
    chance, index, things = random.Random(1), CellIndex(), []
    for count in range(700):
        things.append(Thing(1 << count if chance.random() < 0.99 else chance.getrandbits(700)))
        cells = 1 << chance.randrange(700)
        wanted = [thing for thing in things if thing.cells & cells]
        found = index.candidates(things, cells)
        assert [thing for thing in found if thing.cells & cells] == wanted
        assert len(found) <= max(32, 8 * len(wanted) + 7)


@examples(50)
@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 255), st.integers(0, 9))), st.integers(0, 5000))
def test_sums_over_cells_are_those_of_each_cell(terms, limit):
    sums = CellSums()
    for number, cells, times in terms:
        sums = sums.plus(CellSums.of(number, cells), times)
    plain = [sum(number * times for number, cells, times in terms if cells >> cell & 1) for cell in range(8)]
    assert [sums.at(cell) for cell in range(8)] == plain
    assert sums.above(limit, 255) == sum(1 << cell for cell in range(8) if plain[cell] > limit)


@needs_libyaml
@pytest.mark.parametrize(
    ("item", "is_exact"),
    [
        ("- item\n", True),
        ("- - - a: b\n", True),
        ("- a: b\n  c: d\n", True),
        ("- {a: b, c: [d]}\n", True),
        ("- a:\n    b:  # why\n    - c\r\n", True),
        ("- - - a\n", False),
        ("-\n  a: !t\n    b: c\n", True),
        ("- '[a]': b\n", False),
        ("- [a: b, c: d]\n", False),
        ("- ? a\n  : - b\n", False),
        ("- |\n  if [ a ]; then\n  - b: {\n", False),
    ],
)
def test_nodes_are_never_overcounted_and_usual_ones_not_undercounted(monkeypatch, item, is_exact):
    document = Document("a.yaml", item * 100)
    nodes = parse(document, PARSER_OPTIONS).root.size
    monkeypatch.setattr(limits, "NODES", nodes)
    assert not Tally().goes_past_the_limit_with(document)
    monkeypatch.setattr(limits, "NODES", nodes - 5)
    assert Tally().goes_past_the_limit_with(document) or not is_exact


@needs_libyaml
def test_a_long_file_that_is_included_too_often_is_not_even_parsed(project):
    project.put("image.yaml", HEADER + "config:\n  k:\n" + "  - $include: list.yaml\n" * 101)
    project.put("list.yaml", "- item\n" * 10_000)
    [image] = project.session().everything()
    assert [found.code for found in image.diagnostics] == ["limit-exceeded"]
    assert image.documents[str(project.path("list.yaml"))].size == 1
