"""Each preferred fix finishes the job: the image is clean afterwards, and has the value that was meant."""

import pytest

from merge_core.ide.actions import actions, verified_edits

IMAGE = """\
== image.yaml
config:
  storage:
    $include: layouts/disk.yaml
  os:
    hostname: one
    bootloader: {resetType: hard-reset}
    selinux: {mode: permissive}
    packages: {install: [vim, curl]}
== layouts/disk.yaml
bootType: efi
disks:
  - partitionTableType: gpt
    maxSize: 8G
    partitions:
      - {id: esp, type: esp, size: 64M}
      - {id: root, size: 4G}
filesystems:
  - {deviceId: esp, type: fat32, mountPoint: /boot/efi}
  - {deviceId: root, type: ext4, mountPoint: /}
== lists/tools.yaml
[tar]
== empty.yaml
# Nothing yet
"""
LARGE = "by-tier/large.yaml"
ESP, ROOT = {"id": "esp", "type": "esp", "size": "64M"}, {"id": "root", "size": "4G"}
DATA = {"id": "data", "size": "1G"}


def at_cursor(project, fixture):
    path, offset = project.write(fixture).cursor
    return actions(project.session(), path, offset, offset)


def fix(project, fixture):
    """Take the preferred fix at the cursor, and return its title."""
    offered = at_cursor(project, fixture)
    assert all(action.diagnostic for action in offered), "a mistake is not to be refactored"
    action = next(action for action in offered if action.preferred)
    project.apply(verified_edits(project.session(), action))
    assert [found.message for found in project.diagnostics() if found.severity in ("error", "warning")] == []
    return action.fix.title


def value_at(project, path):
    value = project.config()
    for step in path.split("."):
        value = value[int(step)] if step.isdigit() else value.get(step)
    return value


@pytest.mark.parametrize(
    ("config", "title", "path", "meant"),
    [
        ("os: {host$0nme: mini}", "Change to `hostname` and override with `$set`", "os.hostname", "mini"),
        ("host$0name: mini", "Move `hostname` under `os` and override with `$set`", "os.hostname", "mini"),
        ("os: {hostname: {s$0et: mini}}", "Change to `$set`", "os.hostname", "mini"),
        ("os: {selinux: {s$0et: {mode: disabled}}}", "Change to `$set`", "os.selinux", {"mode": "disabled"}),
        ("os: {selinux: un$0set}", "Change to `$unset`", "os.selinux", None),
        ("os: {$un$0set: selinux}", "Change to `selinux: $unset`", "os.selinux", None),
        ("os: {$re$0move: [selinux]}", "Change to `selinux: $unset`", "os.selinux", None),
        (
            "os: {selinux: enf$0orcing}",
            "Put it under `mode` and override with `$set`",
            "os.selinux",
            {"mode": "enforcing"},
        ),
        (
            "os: {packages: {install: [a]}, pak$0ages: {install: [b]}}",
            "Merge into `packages`",
            "os.packages.install",
            ["vim", "curl", "a", "b"],
        ),
        ("os: {packages: {$re$0move: [vim]}}", "Move `$remove` under `install`", "os.packages.install", ["curl"]),
        (
            "os: {packages: {install: [a], $re$0move: [vim]}}",
            "Move `$remove` under `install`",
            "os.packages.install",
            ["curl", "a"],
        ),
        ("os: {pack$0ages: [a]}", "Move the items under `install`", "os.packages.install", ["vim", "curl", "a"]),
        ("os: {packages: {install: t$0ar}}", "Make it a list", "os.packages.install", ["vim", "curl", "tar"]),
        ("os:\n    us$0ers:\n      name: a", "Make it a list", "os.users", [{"name": "a"}]),
        (
            "os: {packages: {install: {$include: too$0ls.yaml}}}",
            "Change to `lists/tools.yaml`",
            "os.packages.install",
            ["vim", "curl", "tar"],
        ),
        ("os: {pack$0ages: {$include: empty.yaml}}", "Write `{}` into `empty.yaml`", "os.packages.install.0", "vim"),
        (
            "os: {u$0ky: {mode: create}}",
            "Change to `uki` and add `uki` to `previewFeatures`",
            "previewFeatures",
            ["uki"],
        ),
        ("os: {hostname: {$set: 'a-$0${arch'}}", "Change to `${arch}`", "os.hostname", "a-arm64"),
        (
            "scripts: {postCustomization: [{content: 'cd ${HO$0ME}'}]}",
            "Leave it to the shell",
            "scripts.postCustomization.0.content",
            "cd ${HOME}",
        ),
        ("os:\n\t\t$0users: []", "Indent with spaces", "os.users", []),
        ("os:\n    hostname:\u00a0$0one", "Change to plain spaces", "os.hostname", "one"),
    ],
)
def test_the_preferred_fix_gives_the_value_that_was_meant(project, config, title, path, meant):
    assert fix(project, f"{IMAGE}== {LARGE}\nconfig:\n  {config}\n") == title
    assert value_at(project, path) == meant


@pytest.mark.parametrize(
    ("storage", "partitions", "size"),
    [
        ("dis$0ks: [{partitions: [{id: data, size: 1G}]}]", [ESP, ROOT, DATA], "8G"),
        ("dis$0ks: {partitions: [{id: data, size: 1G}]}", [ESP, ROOT, DATA], "8G"),
        ("parti$0tions: [{id: data, size: 1G}]", [ESP, ROOT, DATA], "8G"),
        ("dis$0ks: [{partitionTableType: gpt, partitions: [{id: data, size: 1G}]}]", [ESP, ROOT, DATA], "8G"),
        ("dis$0ks: [{partitions: [{id: esp, size: 1G}]}]", [ESP | {"size": "1G"}, ROOT], "8G"),
        ("dis$0ks: [{maxSize: 9G}]", [ESP, ROOT], "9G"),
        ("dis$0ks: [{partitions: [{id: data, size: 4G}]}]", [ESP, ROOT, DATA | {"size": "4G"}], "8258M"),
    ],
)
def test_a_part_of_a_disk_joins_the_inherited_one(project, storage, partitions, size):
    fix(project, f"{IMAGE}== {LARGE}\nconfig:\n  storage:\n    {storage}\n")
    assert value_at(project, "storage.disks") == [
        {"partitionTableType": "gpt", "maxSize": size, "partitions": partitions}
    ]


def test_a_new_partition_keeps_its_comment_and_goes_before_the_one_that_grows(project):
    fragment = """\
config:
  storage:
    disks:
      - partitions:
          # For the database
          - id: data
            size: 1G$0
    filesystems:
      - {deviceId: data, type: ext4, mountPoint: /data}
"""
    title = fix(project, IMAGE.replace("size: 4G", "size: grow") + f"== {LARGE}\n{fragment}")
    assert title == "Add `data` to the inherited disk"
    assert value_at(project, "storage.disks.0.partitions") == [ESP, DATA, ROOT | {"size": "grow"}]
    assert "            # For the database\n            - id: data\n" in project.text(LARGE)


def test_a_file_system_takes_the_place_of_the_inherited_one(project):
    item = "{deviceId: ro$0ot, type: xfs, mountPoint: /}"
    fix(project, f"{IMAGE}== {LARGE}\nconfig: {{storage: {{filesystems: [{item}]}}}}\n")
    assert [item["type"] for item in value_at(project, "storage.filesystems")] == ["fat32", "xfs"]


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("bootType: efi\ndisks", "dis$0ks", "Set `storage.bootType` to `efi`"),
        ("size: 4G", "size: 4$0GiB", "Change to `4G`"),
        (
            "packages: {install: [vim, curl]}",
            "packages$0Install: [vim, curl]",
            "Change to `install` and move `install` under `os.packages`",
        ),
    ],
)
def test_a_fix_restores_the_image(project, old, new, title):
    before = project.write(IMAGE).config()
    assert fix(project, IMAGE.replace(old, new)) == title
    assert project.config() == before


def test_an_esp_gets_its_file_system(project):
    without = IMAGE.replace("  - {deviceId: esp, type: fat32, mountPoint: /boot/efi}\n", "")
    assert fix(project, without.replace("type: esp", "type: e$0sp")) == "Add its file system"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("config: {os: {hostname: {$s$0et: one}}}", "Remove `$set`"),
        ("params: {un$0used: 1}", "Remove `unused`"),
        ("config: {os: {packages: {install: [v$0im]}}}", "Remove this item"),
    ],
)
def test_what_does_nothing_is_removed(project, text, title):
    [action] = [action for action in at_cursor(project, f"{IMAGE}== {LARGE}\n{text}\n") if action.preferred]
    project.apply(verified_edits(project.session(), action))
    assert (action.fix.title, value_at(project, "os")) == (title, project.config("tier=small,arch=arm64")["os"])
    assert action.diagnostic.code not in [found.code for found in project.diagnostics()]


WORKSPACE = """\
== tailor.yaml
schemaVersion: 1
toolchains: {default: ic, entries: [{name: ic, container: registry.example/ic}]}
"""


@pytest.mark.parametrize(
    ("files", "title"),
    [
        ("== a/image.yaml\n== a/by-tier/large.yaml\nba$0se: {$set: {Path: b.img}}\n", "Change to `path`"),
        (
            "== a/image.yaml\nconfig: {os: {packages: {install: ['${editor}']}}}\nedi$0tor: vim\n",
            "Move `editor` under `params`",
        ),
        ("== a/image.yaml\ntoolchain: ne$0west\n", "Change to `ic`"),
        ("== deep/a/image.yaml\nname: a$0\nbase: {path: a.img}\n", "Add `deep/a` to `images.members`"),
        ("== a/image.yaml\nconfig: al$0l.yaml\n== a/all.yaml\nos: {hostname: a}\n", "Include the file"),
        ("== a/image.yaml\nconfig: {}\ntools$0Dir: {source: {container: c}}\n", "Add `tools-dir` to `previewFeatures`"),
        ("== a/image.yaml\noutputs: [{format: iso, comp$0ression: zstd}]\n", "Remove `compression`"),
        (
            "== a/image.yaml\nconfig: {previewFeatures: [input-image-oci]}\n"
            "== a/by-tier/large.yaml\nbase: {o$0ci: {uri: registry.example/b}}\n",
            "Override with `$set`",
        ),
    ],
)
def test_the_fixes_for_tailors_own_fields(project, files, title):
    assert fix(project, WORKSPACE + files) == title


def test_the_only_unused_id_is_offered_and_linked(project):
    fixture = IMAGE.replace("deviceId: root", "deviceId: sys$0tem")
    [action] = at_cursor(project, fixture)
    assert [other.span.text for other in action.diagnostic.related] == ["root"]
    assert fix(project, fixture) == "Change to `root`"


def test_an_id_that_a_later_layer_renames_has_the_warning(project):
    partitions = "[{id: esp, type: esp, size: 64M}, {id: sys$0tem, size: 2G}]"
    disks = f"{{$replace: [{{partitionTableType: gpt, partitions: {partitions}}}]}}"
    fixture = f"{IMAGE}== {LARGE}\nconfig: {{storage: {{disks: {disks}}}}}\n"
    [action] = at_cursor(project, fixture)
    assert [found.span.text for found in (action.diagnostic, *action.diagnostic.related)] == ["system", "root"]
    assert fix(project, fixture) == "Change to `root`"


def test_a_value_of_the_wrong_type_is_never_put_under_set(project):
    assert at_cursor(project, f"{IMAGE}== {LARGE}\nconfig: {{os: {{packages: so$0me}}}}\n") == []
    [error] = [found for found in project.diagnostics() if found.severity == "error"]
    assert error.advice == "It must be a map."


def test_a_renamed_fragment_gets_the_set_that_it_then_needs(project):
    assert fix(project, f"{IMAGE}== by-tier/large.yml\n$0config: {{os: {{hostname: two}}}}\n").endswith("`$set`")
    assert value_at(project, "os.hostname") == "two"


INLINE = """\
== image.yaml
config:
  k$0: >-
    one long
    text
fragments:
  - match: {tier: large}
    config: {other: 1}
"""


@pytest.mark.parametrize(
    "start", ["Override", "Move `k` down into the fragments of `tier`", "Move `k` down into the fragments of `arch`"]
)
def test_an_image_keeps_its_style_of_fragments_and_its_folded_lines(project, start):
    [action] = [action for action in at_cursor(project, INLINE) if action.fix.title.startswith(start)]
    before = project.render()
    project.apply(verified_edits(project.session(), action))
    assert [path.name for path in project.root.iterdir()] == ["image.yaml"]
    assert project.text("image.yaml").count("one long\n") >= 1 + (start == "Override")
    assert [cell["config"] for cell in project.render()] == [cell["config"] for cell in before]


@pytest.mark.parametrize("text", ["name: shop\nfabrics: [wool]\nimages: [a.png]\n", "- suit\n- shirt\n"])
def test_a_tailor_yaml_of_another_tool_is_left_alone(project, text):
    project.put("tailor.yaml", text)
    project.put("photos/image.yaml", "width: 3\n")
    assert project.diagnostics() == []
