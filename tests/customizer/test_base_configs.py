"""Base configs and package lists as layers: what is reported, and what the editor's features make of them."""

import re

import pytest

from merge_core.base.edits import Move
from merge_core.ide.actions import actions, verified_edits
from merge_core.ide.file_moves import follow_moves
from merge_core.ide.hints import inlay_hints
from merge_core.ide.hover import hover
from merge_core.ide.lenses import code_lenses
from merge_core.ide.navigation import definition, references
from merge_core.ide.preview import preview
from merge_core.ide.rename import rename
from tests.support.completing import items_at

STORAGE = "storage: {reinitializeVerity: all}\npreviewFeatures: [base-configs, reinitialize-verity]\n"
DISK = (
    "os: {bootloader: {resetType: hard-reset}}\n"
    "storage:\n"
    "  bootType: legacy\n"
    "  disks:\n"
    "  - {partitionTableType: gpt, partitions: [{id: boot, type: bios-grub, size: 8M}, {id: root, size: 1G}]}\n"
    "  filesystems: [{deviceId: root, type: ext4, mountPoint: /}]\n"
)


def on(*bases):
    return f"previewFeatures: [base-configs]\nbaseConfigs: [{', '.join(f'{{path: {base}}}' for base in bases)}]\n"


def problems(project, files):
    for name, text in files.items():
        project.put(name, text)
    found = [one for one in project.diagnostics() if one.severity in ("error", "warning")]
    return [f"{project.places([one.span])[0]} {one.severity} {one.code}: {one.message}" for one in found]


def at(project, name, text):
    return str(project.path(name)), project.text(name).index(text) + 1


def hovered(project, name, text):
    found = hover(project.session(), *at(project, name, text), lambda path: "file")
    return re.sub(r"\]\([^)]*\)", "]", found.markdown)


LISTING = "os: {packages: {installLists: [list.yaml]}}\n"
USER = "os: {users: [{name: ann, uid: 1000}], groups: [{name: dev, gid: 9}]}\n"
NO_MANAGER = "os: {packages: {removePackageManager: true}}\npreviewFeatures: [remove-package-manager]\n"
AZURE_LINUX_4 = 'input: {image: {azureLinux: {variant: minimal-os, version: "4.0"}}}\n'
CASES = {
    "a missing base": ({"top.yaml": on("no.yaml")}, ["top.yaml:2:no.yaml warning file-not-found"]),
    "a missing base twice": ({"top.yaml": on("no.yaml", "no.yaml")}, ["file-not-found"] * 2),
    "a folder as base": ({"top.yaml": on("d"), "d/x": ""}, ["top.yaml:2:d warning file-not-found: `d` is a folder"]),
    "an empty base": ({"top.yaml": on("a.yaml"), "a.yaml": "# no\n"}, ["a.yaml:1:# no warning invalid-config"]),
    "a base that is no config": (
        {"top.yaml": on("a.txt"), "a.txt": "[1]"},
        ["a.txt:1:[1] warning invalid-config-value"],
    ),
    "a base that does not parse": ({"top.yaml": on("a.txt"), "a.txt": "os: ["}, ["warning yaml-syntax"]),
    "a base lacks its own feature": (
        {"top.yaml": "previewFeatures: [base-configs, uki]\nbaseConfigs: [{path: a.txt}]", "a.txt": "os: {uki: {}}"},
        ["a.txt:1:uki warning invalid-config: `uki` needs the preview feature"],
    ),
    "its own base": ({"top.yaml": on("./top.yaml")}, ["top.yaml:2:./top.yaml warning invalid-config: A config cannot"]),
    "a cycle": (
        {"top.yaml": on("a.txt"), "a.txt": on("top.yaml")},
        ["a.txt:2:top.yaml warning invalid-config: The base"],
    ),
    "a diamond": (
        {"top.yaml": on("a.yaml", "b.yaml"), "a.yaml": on("c.yaml"), "b.yaml": on("c.yaml"), "c.yaml": "{}"},
        ["top.yaml:2:b.yaml warning invalid-config: `c.yaml` is reached twice"],
    ),
    "storage in a base": ({"top.yaml": on("a.yaml") + "storage: {disks: []}", "a.yaml": DISK}, []),
    "storage twice": (
        {"top.yaml": STORAGE + "baseConfigs: [{path: a.yaml}]", "a.yaml": STORAGE},
        ["top.yaml:1:storage warning invalid-config: Only one file"],
    ),
    "storage in two bases": (
        {"top.yaml": on("a.yaml", "b.yaml"), "a.yaml": STORAGE, "b.yaml": DISK},
        ["top.yaml:2:b.yaml warning invalid-config: Only one file"],
    ),
    "ids twice": (
        {"top.yaml": on("a.yaml") + USER, "a.yaml": USER},
        ["top.yaml:3:1000 warning config-fails-later", "top.yaml:3:9 warning config-fails-later"],
    ),
    "an account is updated": ({"top.yaml": on("a.yaml") + "os: {users: [{name: ann}]}", "a.yaml": USER}, []),
    "an id from two fragments": (
        {
            "image.yaml": "name: x\nbase: {path: b}\nmatrix: {n: [a]}\nconfig:\n  " + USER,
            "by-n/a.yaml": "config:\n  " + USER,
        },
        ["a.yaml:2:1000 warning config-fails-later", "a.yaml:2:9 warning config-fails-later"],
    ),
    "a package is taken back": (
        {"top.yaml": on("a.yaml") + "os: {packages: {remove: [vim]}}", "a.yaml": "os: {packages: {install: [vim]}}"},
        [],
    ),
    "the resolved format": (
        {"top.yaml": on("a.yaml") + "output: {image: {format: cosi}}", "a.yaml": NO_MANAGER},
        ["top.yaml:3:cosi warning config-fails-later"],
    ),
    "an overridden format": (
        {
            "top.yaml": on("a.txt") + "output: {image: {format: vhd}}",
            "a.txt": NO_MANAGER + "output: {image: {format: iso}}",
        },
        [],
    ),
    "both URLs": (
        {
            "top.yaml": on("a.yaml") + "pxe: {bootstrapFileUrl: http://a/b}",
            "a.yaml": "pxe: {bootstrapBaseUrl: http://a}",
        },
        ["top.yaml:3:http://a/b warning config-fails-later"],
    ),
    "an ISO to a disk": (
        {"top.yaml": on("a.yaml") + "output: {image: {format: vhd}}", "a.yaml": "input: {image: {path: a.iso}}"},
        ["top.yaml:3:vhd warning config-fails-later"],
    ),
    "Azure Linux 4": ({"top.yaml": AZURE_LINUX_4}, ['top.yaml:1:"4.0" warning config-fails-later']),
    "its feature in a base": (
        {"top.yaml": on("a.yaml") + AZURE_LINUX_4, "a.yaml": "previewFeatures: [preview-distro-version]"},
        [],
    ),
    "a missing list": ({"top.yaml": LISTING}, []),  # It may be generated, so it is only an info.
    "a list without packages": ({"top.yaml": LISTING, "list.yaml": "{}"}, []),
    "an empty list": ({"top.yaml": LISTING, "list.yaml": ""}, ["list.yaml:1: warning invalid-config"]),
    "a bare list": ({"top.yaml": LISTING, "list.yaml": "- vim"}, ["list.yaml:1:- vim warning invalid-config"]),
    "a misspelt list": (
        {"top.yaml": LISTING, "list.yaml": "pakages: []"},
        ["list.yaml:1:pakages warning unknown-config-key"],
    ),
    "a nested list": (
        {"top.yaml": LISTING, "list.yaml": "packages: [[a]]"},
        ["list.yaml:1:[a] warning invalid-config-value"],
    ),
    "a folder for a file": (
        {"top.yaml": "os: {additionalFiles: [{source: d, destination: /d}]}", "d/x": ""},
        ["top.yaml:1:d warning file-not-found: `d` is a folder, but a file is needed"],
    ),
    "a file for a folder": (
        {"top.yaml": "os: {additionalDirs: [{source: d/x, destination: /d}]}", "d/x": ""},
        ["top.yaml:1:d/x warning file-not-found: `d/x` is a file, but a folder is needed"],
    ),
    "a key from before 1.0": (
        {"top.yaml": "os: {hostname: a, packagesInstall: [vim]}"},
        ["It is from before version 1.0, and `os.packages.install` has replaced it."],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_problems(project, name):
    files, expected = CASES[name]
    found = problems(project, files)
    assert len(found) == len(expected) and all(part in text for part, text in zip(expected, found, strict=True)), found


def test_a_chain_that_is_too_deep_is_cut_off(project):
    files = {f"{number}.txt": on(f"{number + 1}.txt") for number in range(120)}
    [found] = problems(project, {"top.yaml": on("0.txt"), **files, "120.txt": "{}"})
    assert found.startswith("top.yaml:2:0.txt warning limit-exceeded")


IMAGE = """
    == image.yaml
    config:
      previewFeatures: [base-configs]
      baseConfigs: [{path: "bases/${tier}.yaml"}]
      os:
        packages:
          install: [git, nano]
    == by-arch/arm64.yaml
    config:
      os:
        hostname: arm
        packages:
          install: {$remove: [nano]}
          remove: [vim]
    == bases/small.yaml
    os:
      hostname: small
      packages: {install: [vim], installLists: [list.yaml]}
      users: [{name: ann, password: {type: plain-text, value: Wombat77}}]
    == bases/large.yaml
    os: {hostnme: large}
    == bases/list.yaml
    packages: [curl]
"""


def test_each_cell_has_its_own_chain(project):
    project.write(IMAGE)
    [small], [large] = project.render("tier=small,arch=arm64"), project.render("tier=large,arch=arm64")
    assert small["config"]["os"] == {"packages": {"install": ["git"], "remove": ["vim"]}, "hostname": "arm"}
    assert small["effective"]["os"]["packages"] == {"install": ["curl", "git"], "remove": ["vim"]}
    assert small["effective"]["os"]["users"][0]["password"]["value"] != "Wombat77"
    assert small["order"] == ["image.yaml", "by-arch/arm64.yaml"]
    assert "users" not in large["effective"]["os"]
    assert [found.cells for found in project.diagnostics() if found.code == "unknown-config-key"] == ["tier=large"]


def test_a_flag_may_have_its_feature_from_a_base_since_1_6(project):
    image = "name: x\nbase: {oci: {uri: a.example/b}}\ntoolchain: {name: t, container: c, tag: TAG}\nconfig:\n"
    image += "  previewFeatures: [base-configs]\n  baseConfigs: [{path: a.yaml}]\n"
    files = {"a.yaml": "previewFeatures: [input-image-oci]"}
    assert problems(project, {**files, "image.yaml": image.replace("TAG", "1.6.0")}) == []
    [old] = problems(project, {"image.yaml": image.replace("TAG", "1.5.0")})
    [lacking] = problems(project, {"a.yaml": "{}", "image.yaml": image.replace("TAG", "1.6.0")})
    assert "input-image-oci" in old and "input-image-oci" in lacking


def test_hover_hints_and_navigation_reach_into_the_chain(project):
    project.write(IMAGE)
    assert "`small` from [bases/small.yaml:2]: overridden by [by-arch/arm64.yaml:3]" in hovered(
        project, "by-arch/arm64.yaml", "hostname"
    )
    assert "bases/list.yaml:1" in hovered(project, "image.yaml", "install")
    assert "`curl` in tier=small" in hovered(project, "bases/list.yaml", "curl")
    assert "bases/large.yaml" in hovered(project, "image.yaml", 'path: "')
    assert "image.yaml:12" in hovered(project, "by-arch/arm64.yaml", "nano")
    session = project.session()
    assert project.places(definition(session, *at(project, "by-arch/arm64.yaml", "hostname"))) == [
        "small.yaml:2:hostname"
    ]
    hints = inlay_hints(session, str(project.path("bases/small.yaml")), 0, 999, lambda path: "file")
    assert [hint.label for hint in hints] == ["overridden in tier=small, arch=arm64"] * 2
    [analysis] = session.everything()
    assert re.search(r"- curl +# bases/list.yaml:1", preview(analysis, 0, annotate=True).text)


def test_a_base_shows_who_builds_on_it(project):
    project.put("base.yaml", "\nos: {hostname: a}")
    for name in "abcde":
        project.put(f"{name}.yaml", on("base.yaml"))
    session, path = project.session(), str(project.path("base.yaml"))
    titles = [lens.title for lens in code_lenses(session, path)]
    assert titles[1:] == ["5 build on this file: a", "b", "c, and 2 more"]
    assert len(references(session, path, 0)) == 5


def test_directives_complete_only_what_tailor_merges(project):
    project.write(IMAGE.replace("[nano]}", "[$0]}"))
    assert {"git", "nano"} <= (offered := items_at(project.session(), *project.cursor).keys())
    assert not {"vim", "curl"} & offered


def test_a_base_and_a_list_have_completion_and_fixes(project):
    project.write(IMAGE.replace("packages: [curl]", "pakages: [curl]"))
    assert "packages" in items_at(project.session(), *at(project, "bases/list.yaml", "pakages"))
    for name, typo in (("bases/list.yaml", "pakages"), ("bases/large.yaml", "hostnme")):
        session, (path, offset) = project.session(), at(project, name, typo)
        [action] = actions(session, path, offset, offset)
        project.apply(verified_edits(session, action))
    assert project.text("bases/list.yaml") == "packages: [curl]\n"
    assert project.text("bases/large.yaml") == "os: {hostname: large}\n"


def test_refactorings_touch_only_the_files_of_the_image(project):
    project.write(IMAGE)
    session, (path, offset) = project.session(), at(project, "by-arch/arm64.yaml", "hostname")
    offered = actions(session, path, offset, offset)
    assert offered
    for action in offered:
        touched = {edit.span.path for edit in verified_edits(session, action) if hasattr(edit, "span")}
        assert not any("bases" in name.removeprefix(str(project.root)) for name in touched)
    path, offset = at(project, "bases/small.yaml", "hostname")
    assert actions(session, path, offset, offset) == []


def test_a_device_is_renamed_in_the_base_that_has_it(project):
    project.put("top.yaml", on("sub/a.txt"))
    project.put("sub/a.txt", DISK)
    project.apply(rename(project.session(), *at(project, "sub/a.txt", "root"), "system").edits)
    assert project.text("sub/a.txt") == DISK.replace("root", "system")


def test_paths_follow_a_base_that_moves(project):
    project.put("top.yaml", on("a.yaml"))
    project.put("a.yaml", LISTING)
    project.put("list.yaml", "packages: [vim]")
    move = Move(str(project.path("a.yaml")), str(project.path("sub/a.yaml")))
    project.apply([*follow_moves(project.session(), [move]).edits, move])
    assert [cell["effective"]["os"] for cell in project.render()] == [{"packages": {"install": ["vim"]}}] * 2


def test_a_hover_in_a_base_names_only_those_that_override_it(project):
    text = hovered(project.copy_example("servers"), "common/base.yaml", "hostname")
    assert re.findall(r"^In (\w+)", text, re.MULTILINE) == ["base", "web"]
    [lens] = code_lenses(project.session(), str(project.path("web.yaml")))
    assert lens.title.endswith("over 2 inherited files")
