"""What analyses share is worked out once, and none of them changes it."""

import random

import pytest

from merge_core.dialects.tailor import build
from merge_core.workspace.workspace import Workspace
from tests.engine.test_tailor_workspace import MAKER, MANIFEST
from tests.support.project import HEADER
from tests.support.seeds import seeds


def test_an_image_that_others_need_is_merged_once(project, monkeypatch):
    merged = []
    read_stack = build.read_stack
    monkeypatch.setattr(
        build, "read_stack", lambda notes, *rest: merged.append(notes.folder) or read_stack(notes, *rest)
    )
    users = "".join(
        f"== {name}/image.yaml\nname: {name}\nbase: {{image: maker, cell: {{kind: min}}}}\n" for name in "az"
    )
    assert project.write(MANIFEST + MAKER + users).errors() == []
    assert sorted(merged) == [str(project.path(name)) for name in ("a", "maker", "z")]


def test_a_problem_that_comes_from_another_image_goes_with_it(project):
    project.write(MANIFEST + "== a/image.yaml\nname: a\nbase: {path: b}\ndependsOn: [b]\n")
    project.put("b/image.yaml", "name: c\nbase: {path: b}\n")
    workspace = Workspace()
    [root] = workspace.roots_in(str(project.path("a")))
    assert [found.code for found in workspace.analysis(root).diagnostics] == ["unknown-reference"]
    project.put("b/image.yaml", "name: b\nbase: {path: b}\n")
    workspace.db.refresh_file(str(project.path("b/image.yaml")))
    assert workspace.analysis(root).diagnostics == []


def test_only_the_images_on_a_circle_report_it(project):
    needs = {
        "above": "a",
        "a": "b",
        "b": "c, between",
        "c": "a",
        "between": "x",
        "x": "y",
        "y": "x, below",
        "below": "",
    }
    project.write(MANIFEST)
    for name, needed in needs.items():
        project.put(f"{name}/image.yaml", f"name: {name}\nbase: {{path: b}}\ndependsOn: [{needed}]\n")
    cycles = [found.cause.rpartition(": ")[2] for found in project.diagnostics()]
    assert cycles == ["a → b → c → a", "b → c → a → b", "c → a → b → c", "x → y → x", "y → x → y"]


STORAGE = """\
config:
  os: {bootloader: {resetType: hard-reset}}
  storage: {$include: disk.yaml}
"""
DISK = """\
bootType: efi
disks: [{partitionTableType: gpt, partitions: [{id: esp, type: esp, size: 8M}, {id: root, size: 1G}]}]
filesystems:
  - {deviceId: esp, type: fat32, mountPoint: /boot/efi}
  - {deviceId: root, type: ext4, mountPoint: /}
"""
ROOTLESS = "config: {storage: {filesystems: [{deviceId: gone, type: ext4, mountPoint: /a}]}}\n"
TEXTS = {
    "image.yaml": [
        HEADER + STORAGE,
        HEADER + STORAGE + "params: {p: esp}\n",
        HEADER + STORAGE + "selectors: {exclude: [{tier: large}]}\n",
        HEADER.replace("small, large", "large, small, tiny") + STORAGE,
        HEADER + "config: [\n",
    ],
    "disk.yaml": [
        DISK,
        DISK.replace("id: root", "id: '${p}'"),
        DISK.replace("fat32", "ext4"),
        "a: [\n",
        "$include: disk.yaml",
    ],
    "by-tier/large.yaml": ["", ROOTLESS, "match: {arch: riscv}\n" + ROOTLESS, "params: {p: root}\n", "config: {"],
    "by-arch/arm64.yaml": ["", "config: {storage: $unset}\n", "config: {storage: {bootType: legacy}}\n", STORAGE],
}


@pytest.mark.parametrize("seed", seeds(1, of=4))
def test_after_any_edits_the_result_is_that_of_a_fresh_analysis(project, seed):
    def outcome(workspace):
        analysis = workspace.analysis(root)
        return (
            [(found.span.path, found.span.start, found.severity, found.message) for found in analysis.diagnostics],
            [(layer.label, layer.cells) for layer in analysis.layers],
            [(occurrence.symbol, occurrence.span.start) for occurrence in analysis.occurrences],
            [(link.path, link.span.start) for link in analysis.links],
            sorted(analysis.documents),
        )

    for name, texts in TEXTS.items():
        project.put(name, texts[0])
    edited = Workspace()
    [root] = edited.roots_in(str(project.root))
    chance = random.Random(seed)
    for _ in range(60):
        name = chance.choice(list(TEXTS))
        project.put(name, chance.choice([TEXTS[name][0], chance.choice(TEXTS[name])]))
        edited.db.refresh_file(str(project.path(name)))
        assert outcome(edited) == outcome(Workspace())


def test_an_edit_leaves_the_other_layers_standing(project):
    project.write("== image.yaml\n== by-tier/small.yaml\n== by-tier/large.yaml\n")
    workspace = Workspace()
    [root] = workspace.roots_in(str(project.root))
    before = workspace.analysis(root).layers
    workspace.set_text(str(project.path("by-tier/small.yaml")), "skip: true\n")
    assert [layer.label for layer in workspace.analysis(root).layers if layer not in before] == ["by-tier/small.yaml"]
