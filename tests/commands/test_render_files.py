"""`render --out-dir`, and what `render` says of an image that it leaves out."""

import json

import pytest
from ruamel.yaml import YAML


def written(project, folder="out"):
    return sorted(path.name for path in project.path(folder).iterdir())


@pytest.mark.parametrize("flags", [[], ["--annotate"], ["--format", "json"]])
def test_each_file_holds_one_cell_s_config_alone(project, run, flags):
    project.copy_example("kiosk")
    extension = "json" if "json" in flags else "yaml"
    expected = {f"{slug}.{extension}": cell["config"] for cell in project.render() for slug in cell["slugs"]}
    assert run("render", "--out-dir", "out/new", *flags) == (0, "", "Wrote 4 files to out/new.\n")
    load = json.loads if extension == "json" else YAML(typ="safe").load
    assert {name: load(project.text(f"out/new/{name}")) for name in written(project, "out/new")} == expected


def test_a_file_for_each_output_of_the_chosen_cells(project, run):
    project.write("== image.yaml\noutputs: [{format: raw}, {format: vhdx}]\nconfig: {os: {hostname: 'é-${tier}'}}\n")
    project.put("out/notes.txt", "kept")
    assert run("render", "--out-dir", "out", "-s", "tier=large,arch=arm64").status == 0
    assert written(project) == ["demo_large_arm64_raw.yaml", "demo_large_arm64_vhdx.yaml", "notes.txt"]
    assert project.text("out/demo_large_arm64_raw.yaml") == "os:\n  hostname: é-large\n"


def test_a_sound_image_is_written_beside_a_broken_one(project, run):
    project.put("a/image.yaml", "name: a\nbase: {path: b}\noutputs: [{format: raw}]")
    project.put("b/image.yaml", "name: b\nbase: {path: b}\nconfig: {k: '${nothing}'}")
    status, _, err = run("render", "--out-dir", "out")
    assert (status, written(project), project.text("out/a_amd64_raw.yaml")) == (1, ["a_amd64_raw.yaml"], "{}\n")
    assert "b is left out, because of a problem: b/image.yaml:3:14: " in err


def test_the_first_of_several_problems_is_named(project, run):
    project.put("image.yaml", "name: b\nbase: {path: b}\nconfig: {k: '${one}', l: '${two}'}")
    last = run("render").err.splitlines()[-1]
    assert "2 problems that `check` reports. The first: image.yaml:3:14: " in last
    assert "`one`" in last or "${one}" in last


def test_the_problem_of_an_image_that_tailor_never_loads_is_named(project, run):
    project.put("tailor.yaml", "schemaVersion: 1\ntoolchains: {default: a, entries: [{name: a, container: c}]}\n")
    project.put("deep/down/image.yaml", "name: b\nbase: {path: b}\nconfig: {k: '${one}'}")
    assert "deep/down/image.yaml:3:14: " in run("render", "deep/down").err.splitlines()[-1]


def test_two_cells_never_share_a_file(project, run):
    for folder in "ab":
        project.put(f"{folder}/image.yaml", "name: same\nbase: {path: b}")
    status, _, err = run("render", "--out-dir", "out")
    assert (status, project.path("out").exists()) == (2, False)
    assert "two cells in a and b have the slug" in err


def test_a_source_is_never_written_over(project, run):
    project.put("~/.heretic/agents/x.yaml", "image: a\nrunner: docker\ngit: {token: hunter2}")
    project.put(".heretic/cli/x.yaml", "{}")
    assert run("render", "--out-dir", ".heretic/cli", "--show-secrets").status == 2
    assert project.text(".heretic/cli/x.yaml") == "{}"


def test_a_folder_that_cannot_be_made(project, run):
    project.copy_example("kiosk").put("out", "a file")
    status, _, err = run("render", "--out-dir", "out")
    assert (status, err.startswith("merge-ls: cannot write out: ")) == (2, True)
