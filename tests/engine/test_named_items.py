import pytest

from merge_core.model.projection import plain
from merge_core.model.tree import Write
from merge_core.query.keys import keys_of
from merge_core.query.lookup import find_keys
from merge_core.query.values import values_by_cell

STORAGE = """
    == image.yaml
    config: {}
    == by-tier/small.yaml
    config: {storage: {disks: [{maxSize: 1G, partitions: [{id: esp, size: 8M}, {id: root}]}]}}
    == by-tier/large.yaml
    config: {storage: {disks: [{maxSize: 9G, partitions: [{id: bios}, {id: esp, size: 32M}]}]}}
"""


def found(project, key):
    [analysis] = project.session().everything()
    return {
        str(merged.at): {
            analysis.space.describe(group.cells): plain(group.value)
            for group in values_by_cell(analysis, merged.parts, 8)
        }
        for merged in find_keys(analysis, key)
    }


def test_items_of_different_layers_with_one_name_are_one(project):
    assert found(project.write(STORAGE), "storage.disks[].partitions[id=esp].size") == {
        "config.storage.disks[0].partitions[id=esp].size": {"tier=small": "8M", "tier=large": "32M"}
    }


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("[1]", {"[id=esp].id": {"tier=large": "esp"}, "[id=root].id": {"tier=small": "root"}}),
        ("[size=8M]", {"[id=esp].id": {"tier=small": "esp"}}),
        ("[id=none]", {}),
        ("[7]", {}),
    ],
)
def test_a_key_picks_by_position_or_any_field(project, step, expected):
    start = "config.storage.disks[0].partitions"
    assert found(project.write(STORAGE), f"{start}{step}.id") == {start + at: v for at, v in expected.items()}


def test_names_that_are_templates_repeat_or_hold_brackets(project):
    project.write("""
        == image.yaml
        config: {os: {users: [{name: "u-${tier}", uid: 1}, {name: u-large, uid: 2}, {name: "a].b", uid: 3}]}}
    """)
    assert found(project, "os.users[].uid") == {
        "config.os.users[name=u-small].uid": {"tier=small": 1},
        "config.os.users[name=u-large].uid": {"tier=large": 1, "tier=small": 2},
        "config.os.users[name=u-large][1].uid": {"tier=large": 2},
        "config.os.users[name=a].b].uid": {"all cells": 3},
    }
    assert list(found(project, "os.users[name=u-large][1].uid")) == ["config.os.users[name=u-large][1].uid"]
    assert list(found(project, "os.users[name=a].b].uid")) == ["config.os.users[name=a].b].uid"]


def test_an_unnamed_item_pairs_with_the_most_alike_wherever_it_stands(project):
    project.write("""
        == image.yaml
        config: {}
        == by-tier/small.yaml
        config: {list: [{kind: a, n: 1}]}
        == by-tier/large.yaml
        config: {list: [{kind: b, n: 5}, {kind: a, n: 2}]}
    """)
    assert found(project, "list[].n") == {
        "config.list[kind=a].n": {"tier=small": 1, "tier=large": 2},
        "config.list[kind=b].n": {"tier=large": 5},
    }


def test_an_item_that_no_cell_keeps_belongs_with_its_namesakes(project):
    project.write("""
        == image.yaml
        features: [f]
        config: {os: {users: [{name: a, uid: 1}]}}
        == by-feature/f.yaml
        config: {os: {users: {$replace: [{name: b}, {name: a, uid: 2}]}}}
    """)
    [analysis] = project.session().everything()
    [merged] = keys_of(analysis, analysis.tree.get("config", "os", "users").items[0].get("uid"))
    assert str(merged.at) == "config.os.users[name=a].uid"
    assert [(write.value.text, bool(write.effective_cells)) for write in merged.writes()] == [("1", False), ("2", True)]


def test_an_item_that_a_later_layer_merges_into_is_named_by_cell(project):
    project.write("""
        == image.yaml
        config: {os: {users: [{name: a, uid: 1}]}}
        == by-tier/large.yaml
        config: {other: b}
    """)
    [analysis] = project.session().everything()
    item, [later] = analysis.tree.get("config", "os", "users").items[0], analysis.tree.get("config", "other").writes
    # No dialect of this fixture merges into items, so the second writes are made by hand.
    for slot, kind in ((item, "map"), (item.get("name"), "scalar")):
        slot.writes.append(Write(slot, later.key, later.value, later.layer, later.cells, later.order))
        slot.hold(slot.writes[-1], kind, later.cells)
    item.get("name").writes[0].effective_cells &= ~later.cells
    assert {str(key.at): analysis.space.describe(key.cells) for key in find_keys(analysis, "os.users[].uid")} == {
        "config.os.users[name=a].uid": "tier=small",
        "config.os.users[name=b].uid": "tier=large",
    }
