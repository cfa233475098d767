"""A dialect gets the standard checks of its merged tree from its schema with one call."""

import json

import pytest

from merge_core.base.cells import Axis, CellSpace
from merge_core.base.text import Document
from merge_core.dialects.heretic.format.strict_json import parse_json
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import Analysis, Root
from merge_core.model.schema import INTEGER, STRING, Field, choice, list_of, map_of, open_record, record
from merge_core.model.tree import Layer
from merge_core.schema.tree_validator import validate_tree

VALUES = record(
    replicas=Field(INTEGER, ""),
    ports=Field(list_of(record(port=Field(INTEGER, "", required=True), protocol=Field(choice("tcp", "udp"), ""))), ""),
    labels=Field(map_of(STRING), ""),
    extras=Field(open_record(debug=Field(STRING, "")), ""),
)


def problems(base, prod):
    analysis = Analysis(Root("test", "/"), "test", "/", CellSpace([Axis("env", ("dev", "prod"))]))
    analysis.schema = record(config=Field(VALUES, ""))
    for name, cells, data in (("base", 0b11, base), ("prod", 0b10, prod)):
        node = parse_json(Document(f"/{name}.json", json.dumps(data))).root
        layer = Layer(name, node.document.path, node, cells)
        merge_contributions(analysis.tree, analysis.log, [Contribution(layer, "config", node, MergePolicy())])
    validate_tree(analysis)
    return [(found.code, found.span.text, found.cells) for found in analysis.findings.listed()]


@pytest.mark.parametrize(
    ("base", "prod", "expected"),
    [
        ({"replicas": None, "labels": {"any": "text"}}, {"ports": [{"port": 80, "protocol": "tcp"}]}, []),
        ({"replicas": "two"}, {"replicas": 2}, [("invalid-field", '"two"', 0b01)]),
        ({}, {"labels": {"tier": 1}}, [("invalid-field", "1", 0b10)]),
        ({"ports": [{"port": 1, "protocol": "icmp"}]}, {}, [("invalid-field", '"icmp"', 0b11)]),
        ({"ports": [{}]}, {}, [("invalid-field", "{}", 0b11)]),
        ({}, {"ports": [{"prot": 80}]}, [("unknown-field", '"prot"', 0b10)]),
        ({"extras": {"trace": "on"}}, {}, [("ignored-key", '"trace"', 0b11)]),
    ],
)
def test_each_problem_is_reported_once_in_the_cells_that_have_it(base, prod, expected):
    assert problems(base, prod) == expected
