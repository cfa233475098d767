import json

import pytest

DISKS = """
    == image.yaml
    == by-tier/small.yaml
    config: {storage: {disks: [{maxSize: 4G, partitions: [{id: esp, size: 8M}]}]}}
    == by-tier/large.yaml
    config: {storage: {disks: [{maxSize: 9G, partitions: [{id: boot, size: 1G}, {id: esp, size: 32M}]}]}}
"""
GLOBAL = "== ~/.heretic/agents/dev.yaml\n{image: a, runner: docker, extra: {memory: 1g}}\n"


def told(run, key):
    blocks = json.loads(run("explain", ".", key, "--format", "json").out)
    return {block["at"]: {entry["cells"]: entry["value"] for entry in block["values"]} for block in blocks}


def test_the_disks_of_two_fragments_are_one_table(project, run):
    project.write(DISKS)
    assert told(run, "config.storage.disks[].maxSize") == {
        "config.storage.disks[0].maxSize": {"tier=small": "4G", "tier=large": "9G"}
    }


@pytest.mark.parametrize(
    ("pick", "expected"),
    [
        ("[id=esp]", {"[id=esp]": {"tier=small": "8M", "tier=large": "32M"}}),
        ("[0]", {"[id=esp]": {"tier=small": "8M"}, "[id=boot]": {"tier=large": "1G"}}),
        ("[]", {"[id=esp]": {"tier=small": "8M", "tier=large": "32M"}, "[id=boot]": {"tier=large": "1G"}}),
    ],
)
def test_ways_to_pick_an_item(project, run, pick, expected):
    project.write(DISKS)
    assert told(run, f"storage.disks[0].partitions{pick}.size") == {
        f"config.storage.disks[0].partitions{item}.size": values for item, values in expected.items()
    }


def test_a_misspelt_name_gets_the_nearest(project, run):
    project.write(DISKS)
    status, _, err = run("explain", ".", "storage.disks[0].partitions[id=esb].size")
    assert (status, "partitions[id=esp].size`?" in err) == (2, True)


def test_an_ignored_profile_is_named(project, run):
    project.write(f"{GLOBAL}== .heretic/cli/dev.yml\nimage: b\n")
    _, out, err = run("explain", ".", "image", "--profile", "dev")
    assert "dev.yml" in out + err


@pytest.mark.parametrize("key", ["memory", "extra.memory"])
def test_a_misplaced_key_is_named_with_where_it_belongs(project, run, key):
    project.write(f"{GLOBAL}== .heretic/cli/dev.yaml\nmemory: 2g\n")
    _, out, err = run("explain", ".", key)
    assert "dev.yaml:1:" in out + err
    assert "extra.memory" in out + err


def test_two_projects_have_different_headings(project, run):
    project.write(f"{GLOBAL}== one/.heretic/cli/dev.yaml\nimage: b\n== two/.heretic/cli/dev.yaml\nimage: c\n")
    headings = [line for line in run("explain", ".", "image").out.splitlines() if line.startswith("image in")]
    assert headings == ["image in dev (one)", "image in dev (two)"]


def test_a_value_is_explained_where_no_key_has_its_name(project, run):
    project.write("== image.yaml\n== by-tier/large.yaml\nconfig: {os: {packages: {install: [curl, vim]}}}\n")
    assert told(run, "vim") == {"config.os.packages.install[=vim]": {"tier=large": "vim"}}


def test_a_value_that_two_fragments_include_names_them(project, run):
    fragment = "config: {os: {$include: p.yaml}}\n"
    project.write(
        f"== image.yaml\n== p.yaml\nhostname: h\n== by-tier/small.yaml\n{fragment}== by-tier/large.yaml\n{fragment}"
    )
    assert (
        "# p.yaml:1 via by-tier/large.yaml:1, p.yaml:1 via by-tier/small.yaml:1"
        in run("explain", ".", "os.hostname").out
    )
