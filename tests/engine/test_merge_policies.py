"""Under every policy, the merge of all cells at once equals a plain merge of each cell."""

import json
import random

import pytest

from merge_core.base.cells import Axis, CellSpace
from merge_core.base.text import Document
from merge_core.dialects.heretic.format.strict_json import parse_json
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import Analysis, Root
from merge_core.model.projection import Projection, plain
from merge_core.model.schema import ANY, Schema, list_of
from merge_core.model.tree import Layer
from merge_core.query.keys import keys_of, root_key
from merge_core.query.values import values_by_cell
from merge_core.syntax.nodes import Mapping, Sequence, as_string, at
from tests.support.images import at_path

CELLS = 4


def merged(policy, *layers):
    """Merge pairs of a mask and data, and return the analysis."""
    analysis = Analysis(Root("test", "/"), "test", "/", CellSpace([Axis("cell", tuple("abcd"))]))
    for number, (cells, data) in enumerate(layers):
        node = parse_json(Document(f"/{number}.json", json.dumps(data))).root
        layer = Layer(str(number), node.document.path, node, cells)
        merge_contributions(analysis.tree, analysis.log, [Contribution(layer, "config", node, policy)])
    return analysis


def value_in(analysis, cell):
    return plain(Projection(analysis, cell).value(analysis.tree.get("config")))


def random_map(rng, depth=0):
    def value():
        kind = rng.choice(["scalar", "null", "list", "map"] if depth < 2 else ["scalar", "null"])
        if kind == "list":
            return [{"id": rng.choice("xyz"), rng.choice("pq"): rng.randrange(3)} for _ in range(rng.randrange(4))]
        return random_map(rng, depth + 1) if kind == "map" else None if kind == "null" else rng.randrange(3)

    return {key: value() for key in rng.sample("abc", rng.randrange(1, 4))}


def reference(old, new, maps, lists, nulls):
    if isinstance(new, dict):
        result = dict(old) if isinstance(old, dict) and maps != "replace" else {}
        for key, value in new.items():
            if maps != "deep":
                result[key] = value
            elif value is not None or nulls == "value":
                result[key] = reference(result.get(key), value, maps, lists, nulls)
            elif nulls == "delete":
                result.pop(key, None)
        return result
    if not isinstance(new, list) or lists == "replace":
        return new
    inherited = old if isinstance(old, list) else []
    if lists == "append" or (lists == "union" and inherited is not old):
        return inherited + new
    by_key = {}
    for item in inherited + new:
        first = by_key.get(item["id"])
        by_key[item["id"]] = {"union": first or item, "merge-by-key": (first or {}) | item}.get(lists, item)
    return list(by_key.values())


@pytest.mark.parametrize("lists", ["replace", "append", "union", "merge-by-key", "replace-by-key"])
@pytest.mark.parametrize(
    ("maps", "nulls"),
    [("deep", "value"), ("deep", "delete"), ("deep", "ignore"), ("shallow", "value"), ("replace", "value")],
)
def test_each_cell_equals_its_plain_merge(maps, lists, nulls):
    policy = MergePolicy(maps=maps, lists=lists, nulls=nulls, identity=lambda item: at(item, "id").identity)
    for seed in range(40):
        rng = random.Random(seed)
        layers = [(0b1111, random_map(rng)), *((rng.randrange(16), random_map(rng)) for _ in range(4))]
        analysis = merged(policy, *layers)
        for cell in range(CELLS):
            expected = None
            for cells, data in layers:
                if cells >> cell & 1:
                    expected = reference(expected, data, maps, lists, nulls)
            assert value_in(analysis, cell) == expected, (seed, cell)


def test_a_normalized_spelling_merges_with_the_other_and_keeps_its_position():
    def as_map(holder, key, node):
        if not isinstance(node, Sequence):
            return node
        entries = [tuple(as_string(item, part) for part in item.text.split("=")) for item in node.items]
        return Mapping(node.document, node.start, node.end, entries)

    policy = MergePolicy(fields={"env": MergePolicy(maps="shallow", normalize=as_map)})
    analysis = merged(policy, (0b1111, {"env": {"A": "1", "B": "2"}}), (0b0010, {"env": ["B=3"]}))
    assert [value_in(analysis, cell)["env"] for cell in (0, 1)] == [{"A": "1", "B": "2"}, {"A": "1", "B": "3"}]
    assert analysis.tree.get("config", "env", "B").writes[-1].span.text == '"B=3"'


def test_a_conflict_keeps_the_earlier_value_in_just_the_cells_that_have_one():
    conflicts = []
    policy = MergePolicy(report_conflict=conflicts.append)
    analysis = merged(policy, (0b1111, {}), (0b0001, {"a": 1}), (0b0010, {"a": {}}), (0b0111, {"a": 2}))
    assert [(conflict.cells, conflict.differs_in_kind) for conflict in conflicts] == [(0b0010, True), (0b0001, False)]
    assert [value_in(analysis, cell) for cell in range(CELLS)] == [{"a": 1}, {"a": {}}, {"a": 2}, {}]


@pytest.mark.parametrize("lists", ["union", "merge-by-key", "replace-by-key"])
@pytest.mark.parametrize("named_by", [("id",), ()])
def test_queries_give_each_cells_value_where_layers_reach_into_items(lists, named_by):
    policy = MergePolicy(lists=lists, nulls="delete", identity=lambda item: at(item, "id").identity)
    items = list_of(ANY, named_by=named_by)
    for seed in range(25):
        rng = random.Random(seed)
        analysis = merged(policy, (0b1111, random_map(rng)), *((rng.randrange(16), random_map(rng)) for _ in range(4)))
        analysis.schema = Schema("map", item=Schema("map", item=items))
        pending = root_key(analysis).below()
        while pending:
            key = pending.pop()
            pending += key.below()
            groups = values_by_cell(analysis, key.parts, CELLS)
            for cell in range(CELLS):
                told = [plain(group.value) for group in groups if group.cells >> cell & 1]
                assert told == at_path({"config": value_in(analysis, cell)}, key.at), (seed, cell, str(key.at))
            for slot, cells in key.parts:
                assert not cells or key.at in [found.at for found in keys_of(analysis, slot)]
