"""What must be built again: `setting-changed`, `file-changed` and `--format slugs`."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.commands.test_diff import changes, edit
from tests.support.project import manual_block

WORKSPACE = """
    == tailor.yaml
    schemaVersion: 1
    previewFeatures: [signing]
    toolchains:
      default: ic
      entries: [{name: ic, container: r/ic, tag: '1.0'}, {name: next, container: r/ic, tag: '2.0'}]
    signing: {default: test, profiles: {test: {backend: keypair, key: keys/a.key, cert: keys/a.crt}}}
    baseImages: [{name: core, path: core.img}, {name: spare, path: spare.img}]
    runtime: {logLevel: info}
    == keys/a.crt
    one
    == low/image.yaml
    name: low
    matrix: {tier: [small, large]}
    base: {ref: core}
    config:
      os:
        additionalFiles: [{source: 'files/${tier}', destination: /a}]
        additionalDirs: [{source: tree, destination: /b}]
    == low/files/small
    s
    == low/files/large
    l
    == low/files/unnamed
    u
    == low/tree/deep/leaf
    x
    == mid/image.yaml
    name: mid
    matrix: {tier: [small, large]}
    base: {image: low}
    toolchain: next
    == top/image.yaml
    name: top
    base: {path: top.img}
    toolchain: next
    signing: true
    inputs: [{name: payload, image: mid, cell: {tier: large}}]
    extraDependencies: [image.yaml, notes]
    == top/notes/a
    a
    """
LOW_SMALL, LOW_LARGE = "low_small mid_small", "low_large mid_large top"
EVERYTHING = "low_small low_large mid_small mid_large top"


def slugs(run, *arguments):
    return sorted(run("diff", "--format", "slugs", *arguments).out.replace("_amd64_cosi", "").split())


@pytest.mark.parametrize(
    ("name", "old", "new", "first", "stale"),
    [
        ("tailor.yaml", "'1.0'", "'1.1'", ("setting-changed", "toolchain.tag"), EVERYTHING),
        ("tailor.yaml", "'2.0'", "'2.1'", ("setting-changed", "toolchain.tag"), "mid_small mid_large top"),
        ("tailor.yaml", "core.img", "b.img", ("setting-changed", "baseImages[name=core].path"), EVERYTHING),
        ("tailor.yaml", "keys/a.key", "keys/b.key", ("setting-changed", "signing.key"), "top"),
        ("top/image.yaml", "signing: true", "signing: false", ("setting-changed", "signing.backend"), "top"),
        ("top/image.yaml", "signing", "operation: convert\nsigning", ("setting-changed", "operation"), "top"),
        ("top/image.yaml", "tier: large", "tier: small", ("setting-changed", "inputs[name=payload].cell.tier"), "top"),
        ("keys/a.crt", "one", "two", ("file-changed", "signing.cert"), "top"),
        ("low/files/small", "s", "t", ("file-changed", "config.os.additionalFiles[destination=/a].source"), LOW_SMALL),
        ("low/files/large", "l", "m", ("file-changed", "config.os.additionalFiles[destination=/a].source"), LOW_LARGE),
        (
            "low/tree/deep/leaf",
            "x",
            "y",
            ("file-changed", "config.os.additionalDirs[destination=/b].source"),
            EVERYTHING,
        ),
        ("top/notes/a", "a", "b", ("file-changed", "extraDependencies[]"), "top"),
    ],
)
def test_what_reaches_a_build(project, run, name, old, new, first, stale):
    edit(project.write(WORKSPACE).commit(), name, old, new)
    assert (changes(run)[0]["kind"], changes(run)[0]["at"]) == first
    assert slugs(run) == sorted(stale.split())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tailor.yaml", "spare.img", "other.img"),
        ("tailor.yaml", "info", "debug"),
        ("low/files/unnamed", "u", "v"),
        ("top/image.yaml", "signing", "# a comment\noperation: customize\nsigning"),
    ],
)
def test_what_reaches_no_build(project, run, name, old, new):
    edit(project.write(WORKSPACE).commit(), name, old, new)
    assert run("diff")[:2] == (0, "")


def test_files_that_come_and_go_in_a_named_folder(project, run):
    project.write(WORKSPACE).commit()
    project.path("low/tree/deep/leaf").unlink()
    project.put("low/tree/new", b"\xff\x00")
    assert [change["message"] for change in changes(run, "low")] == [
        "file tree/deep/leaf removed",
        "file tree/new added",
    ]


def test_a_producer_counts_even_if_it_is_not_asked_about(project, run):
    edit(project.write(WORKSPACE).commit(), "low/files/large", "l", "m")
    assert slugs(run, "top") == slugs(run, "--cell", "top_amd64_cosi") == ["top"]
    assert changes(run, "top")[0]["message"] == "inputs[name=payload].image: depends on `mid`, which changes"


def test_skipped_cells_are_reviewed_but_not_built(project, run):
    project.write("== image.yaml\nconfig: {k: 1}\n== by-tier/large.yaml\nskip: true\n").commit()
    edit(project, "image.yaml", "k: 1", "k: 2")
    assert (changes(run)[0]["cellCount"], slugs(run)) == (4, ["demo_small", "demo_small_arm64_cosi"])


def test_only_members_of_the_workspace_are_built(project, run):
    project.write(WORKSPACE).commit()
    edit(project, "tailor.yaml", "runtime:", "images: {exclude: [top]}\nruntime:")
    edit(project, "top/notes/a", "a", "b")
    assert (run("diff").status, slugs(run)) == (1, [])
    edit(project.commit(), "tailor.yaml", "[top]", "[]")
    assert slugs(run) == ["top"]


def test_the_consumers_of_a_broken_producer_are_listed_with_its_error(project, run):
    edit(project.write(WORKSPACE).commit(), "low/image.yaml", "files/${tier}", "files/${typo}")
    status, out, err = run("diff", "top", "--format", "slugs", "--exit-zero")
    assert (status, out, "low cannot be compared" in err, "typo" in err) == (1, "top_amd64_cosi\n", True, True)
    assert slugs(run, "mid") == ["mid_large", "mid_small"]


def test_how_a_container_is_pulled_is_told_but_needs_no_build(project, run):
    edit(project.write(WORKSPACE).commit(), "tailor.yaml", "tag: '2.0'", "tag: '2.0', pull: always")
    assert (changes(run)[0]["at"], slugs(run)) == ("toolchain.pull", [])


def test_the_name_of_a_toolchain_counts_where_a_lock_file_pins_it(project, run):
    project.write(WORKSPACE.replace("'2.0'", "'1.0'")).commit()
    edit(project, "top/image.yaml", "toolchain: next", "toolchain: ic")
    assert slugs(run) == []
    project.put("tailor.lock", "schemaVersion: 1\n")
    edit(project.commit(), "top/image.yaml", "toolchain: ic", "toolchain: next")
    assert slugs(run) == ["top"]


@pytest.mark.parametrize(("base", "stale"), [("own.img", []), ("../artifacts/low_small_amd64_cosi.cosi", ["late"])])
def test_depends_on_counts_only_for_a_cell_that_names_the_artifact(project, run, base, stale):
    project.write(WORKSPACE).put("late/image.yaml", f"name: late\nbase: {{path: {base}}}\ndependsOn: [low]\n")
    edit(project.commit(), "low/files/small", "s", "t")
    assert slugs(run, "late") == stale
    edit(project.commit(), "late/image.yaml", "[low]", "[mid]")
    assert (run("diff").status, slugs(run)) == (1, [])


def test_one_of_two_outputs_is_built_alone(project, run):
    project.write(WORKSPACE)
    edit(project, "low/image.yaml", "config:", "outputs: [{format: cosi}, {format: raw}]\nconfig:")
    edit(project, "mid/image.yaml", "{image: low}", "{image: low, output: cosi}")
    edit(project.commit(), "low/image.yaml", "raw", "raw, compression: zstd")
    assert slugs(run) == ["low_large_amd64_raw", "low_small_amd64_raw"]
    edit(project.commit(), "low/image.yaml", "cosi", "cosi, cosiCompressionLevel: 9")
    assert slugs(run) == sorted(EVERYTHING.split())


def test_a_renamed_axis_that_pairs_other_cells_rebuilds_the_consumer(project, run):
    project.write(WORKSPACE)
    edit(project, "mid/image.yaml", "[small, large]", "[small, large], size: [small, large]")
    edit(project, "top/image.yaml", "tier: large", "tier: large, size: large")
    edit(project.commit(), "low/image.yaml", "tier", "size")
    assert {"mid_large_small", "mid_small_large"} <= set(slugs(run, "mid"))


def test_a_moved_manifest_names_other_files(project, run):
    manifest = "schemaVersion: 1\ntoolchains: {default: ic, entries: [{name: ic, container: c}]}\n"
    project.write("== a/b/image.yaml\nname: b\nbase: {ref: core}\n== core.img\n1\n== a/core.img\n2\n")
    project.put("tailor.yaml", manifest + "images: {members: [a/b, b]}\nbaseImages: [{name: core, path: core.img}]\n")
    project.commit().git("mv", "tailor.yaml", "a")
    assert slugs(run) == ["b"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("#" * (5 << 20), "it is larger than the limit"), ("os: {\nscripts: [", "it has errors"), (None, "it does not")],
    ids=["too large", "broken", "missing"],
)
def test_cells_whose_inputs_are_unknown_are_listed_once_any_file_changes(project, run, text, reason):
    project.write("== image.yaml\n== by-tier/large.yaml\nconfig: {baseConfigs: [{path: base.yaml}]}\n== far.sh\ntrue\n")
    if text:
        project.put("base.yaml", text)
    project.commit()
    assert slugs(run) == []
    project.put("far.sh", "false")
    assert slugs(run) == ["demo_large", "demo_large_arm64_cosi"]
    assert f"not compared: base.yaml: {reason}" in run("diff", "--format", "slugs").err
    assert f"file base.yaml cannot be compared: {reason}" in run("diff").out


SCRIPT = """
    == image.yaml
    name: demo
    matrix: {arch: [amd64, arm64]}
    base: {path: b.img}
    params: {word: hello}
    config:
      scripts:
        postCustomization:
          - content: |
              echo ${arch} ${word}
              echo one
"""


def test_an_edit_to_a_script_with_variables_is_shown_once(project, run):
    project.write(SCRIPT).commit().write(SCRIPT.replace("echo one", "echo two"))
    lines = [line.strip() for line in run("diff").out.splitlines()]
    assert [line for line in lines if "@@" in line] == ["@@ all cells (2 cells) @@"]
    assert lines[-4:-1] == ["echo ${arch} ${word}", "-     echo one", "+     echo two"]


def test_an_edit_to_a_script_does_not_hide_that_its_variable_has_changed_too(project, run):
    project.write(SCRIPT).commit().write(SCRIPT.replace("echo one", "echo two").replace("hello", "bye"))
    assert {"+     echo amd64 bye", "+     echo arm64 bye"} <= set(run("diff").out.splitlines())


def test_beside_an_image_only_tailors_slugs_are_listed(project, run):
    project.write("== a/image.yaml\n== vm.yaml\nos: {hostname: a}\n").commit()
    edit(project, "vm.yaml", ": a", ": b")
    assert (slugs(run, "vm.yaml"), slugs(run, "a", "vm.yaml"), run("diff", "a", "vm.yaml").status) == (["vm"], [], 1)


@pytest.mark.parametrize(("name", "calls"), [("README", ""), ("top/notes/a", "build --force -- top_amd64_cosi\n")])
def test_the_manuals_workflow_forces_the_changed_slugs_and_no_others(project, tmp_path, name, calls):
    step = textwrap.dedent(manual_block("pull-requests.md", "yaml").split("run: |\n")[1])
    project.write(WORKSPACE).commit().git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.put(name, "changed")
    commands = f'merge-ls() {{ "{sys.executable}" -m merge_ls "$@"; }}\n{step}'
    (tmp_path / "tailor").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "tailor").chmod(0o755)
    variables = {"GITHUB_BASE_REF": "main", "RUNNER_TEMP": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", commands], env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, calls), done.stderr
