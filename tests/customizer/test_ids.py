"""The ids of partitions and verity devices as symbols, and the table of a disk."""

import pytest

from merge_core.base.edits import Refusal
from merge_core.ide import navigation
from merge_core.ide.hover import hover
from merge_core.ide.rename import rename
from tests.support.completing import items_at
from tests.support.configs import DISK, IMAGE, grave

LARGE = """\
== by-tier/large.yaml
config:
  storage:
    verity: [{id: sealed, name: root, dataDeviceId: root, hashDeviceId: data}]
    filesystems:
      $remove: [{deviceId: root, type: ext4, mountPoint: /}]
      $append: [{deviceId: sealed, type: xfs, mountPoint: {path: /, options: ro}}]
"""


def at(project, old, new):
    project.write((IMAGE + LARGE).replace(old, new, 1))
    return project.session(), *project.cursor


def shown(project, old, new, **cell):
    _, path, offset = at(project, old, new)
    return hover(project.session(**cell), path, offset, lambda path: "file").markdown


def test_definition_and_references(project):
    place = at(project, "dataDeviceId: root", "dataDeviceId: ro$0ot")
    assert project.places(navigation.definition(*place)) == ["disk.yaml:7:root"]
    assert sorted(project.places(navigation.references(*place))) == [
        "disk.yaml:11:root",
        "disk.yaml:7:root",
        "large.yaml:3:root",
        "large.yaml:5:root",
    ]
    place = at(project, "deviceId: sealed", "deviceId: se$0aled")
    assert project.places(navigation.definition(*place)) == ["large.yaml:3:sealed"]


def test_rename_follows_layers_includes_and_removals(project):
    project.apply(rename(*at(project, "id: root", "id: ro$0ot"), "system").edits)
    assert project.text("disk.yaml") == DISK.replace("root", "system")
    assert project.config()["storage"]["verity"] == [
        {"id": "sealed", "name": "root", "dataDeviceId": "system", "hashDeviceId": "data"}
    ]
    assert grave(project.diagnostics()) == []


def test_rename_refuses_an_id_that_is_taken(project):
    with pytest.raises(Refusal, match="already"):
        rename(*at(project, "id: root", "id: ro$0ot"), "sealed")


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("deviceId: sealed", "deviceId: $0", {"esp", "root", "data", "sealed"}),
        ("hashDeviceId: data", "hashDeviceId: $0", {"esp", "root", "data"}),
    ],
)
def test_completion(project, old, new, ids):
    assert {label for label in items_at(*at(project, old, new)) if not label.startswith("$")} == ids


def test_hover_on_a_reference_shows_the_device(project):
    text = shown(project, "hashDeviceId: data", "hashDeviceId: da$0ta")
    assert "disk.yaml:8" in text
    assert "1G" in text


def rows(text):
    lines = (
        line
        for line in text.replace("&emsp;", "").replace("&nbsp;", " ").splitlines()
        if line.startswith("|") and "--" not in line
    )
    return [[cell.strip(" `") for cell in line[1:-1].split("|")] for line in lines]


@pytest.mark.parametrize(("old", "new"), [("disks:", "di$0sks:"), ("partitions:", "parti$0tions:")])
def test_the_table_of_a_disk(project, old, new):
    assert rows(shown(project, old, new, tier="small"))[:4] == [
        ["Partition", "Start", "Size", "File system", "Mount"],
        ["esp", "1M", "64M", "fat32", "/boot/efi"],
        ["root", "65M", "4G", "ext4", "/"],
        ["data", "4161M", "1G", "", ""],
    ]
    assert rows(shown(project, old, new, tier="large"))[2:4] == [
        ["root", "65M", "4G", "xfs on verity", "/"],
        ["data", "4161M", "1G", "verity hashes", ""],
    ]


def test_the_table_works_out_the_rest_and_params(project):
    project.write(IMAGE + "params: {size: 2G}\n")
    project.write("== disk.yaml\n" + DISK.replace("4G", "'${size}'").replace("1G", "grow").replace("disks", "di$0sks"))
    text = hover(project.session(), *project.cursor, lambda path: "file").markdown.replace("\\", "")
    assert [row[:3] for row in rows(text)[2:4]] == [["root", "65M", "2G"], ["data", "2113M", "6078M (the rest)"]]
