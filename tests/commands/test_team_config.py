"""`merge-ls.toml` on the command line."""

import json
import tomllib

import pytest

from merge_core.base.text import Document
from merge_core.syntax.nodes import Mapping, Sequence
from merge_core.syntax.toml import parse_toml
from tests.support.project import manual_block

WARNS = "os: {hostname: a_b}\n"
NEEDS_FILES = "os:\n  additionalFiles:\n  - {source: built/a, destination: /a}\n  - {source: b, destination: /b}\n"


def reported(run, *arguments):
    status, out, _ = run("check", "--format", "json", *arguments)
    return status, [f"{found['file']}:{found['line']}:{found['column']} {found['code']}" for found in json.loads(out)]


def test_the_manuals_example_is_valid(project, run):
    project.put("merge-ls.toml", manual_block("team-config.md", "toml"))
    for name in ("compose.yaml", "compose.prod.yaml", "ci/compose.yaml"):
        project.put(name, "services: {web: {image: nginx}}\n")
    project.put("ci/.env", "")
    assert reported(run, "merge-ls.toml") == (0, [])


@pytest.mark.parametrize("glob", ["old/**", "old", "./old/", "**/{old,older}", "o*/a.yaml"])
def test_exclude(project, run, glob):
    project.write(f"== old/a.yaml\n{WARNS}== b.yaml\n{WARNS}== merge-ls.toml\nexclude = ['{glob}']\n")
    assert reported(run) == (0, ["b.yaml:1:16 invalid-config-value"])
    assert reported(run, "old/a.yaml") == (0, ["old/a.yaml:1:16 invalid-config-value"])


def test_an_excluded_folder_is_searched_if_it_is_named(project, run):
    project.write(f"== old/deep/a.yaml\n{WARNS}== merge-ls.toml\nexclude = ['old/**']\n")
    assert reported(run, "old") == (0, ["old/deep/a.yaml:1:16 invalid-config-value"])
    assert run("check").status == 2


def test_generated_files_may_be_missing(project, run):
    project.put("vm/a.yaml", NEEDS_FILES)
    project.put("merge-ls.toml", "generated = ['vm/built/**']\nfail-on = ['file-not-found']\n")
    assert reported(run, "vm") == (1, ["vm/a.yaml:4:14 file-not-found"])
    assert reported(run, "--ignore", "file-not-found") == (0, [])


def test_the_nearest_file_applies_and_flags_overrule_it(project, run):
    project.write(f"== a.yaml\n{WARNS}== own/b.yaml\n{WARNS}== own/merge-ls.toml\n")
    project.put("merge-ls.toml", "ignore = ['invalid-config-value']\n")
    assert reported(run) == (0, ["own/b.yaml:1:16 invalid-config-value"])
    assert reported(run, "--fail-on", "invalid-config-value", "a.yaml") == (1, ["a.yaml:1:16 invalid-config-value"])


def test_an_ignored_error_still_stops_render(project, run):
    project.write(
        "== image.yaml\nconfig: {os: {hostname: '${x}'}}\n== merge-ls.toml\nignore = ['undefined-variable']\n"
    )
    assert reported(run) == (0, [])
    assert run("render")[:2] == (1, "")


@pytest.mark.parametrize(
    ("text", "status", "found"),
    [
        ("\ufeff# Policy\r\nexclude = [\r\n  'a', # old\r\n]\r\n", 0, None),
        ("exclude = [legacy]\n", 1, "1:12 toml-syntax"),
        ("\nexclude = ['a'\n", 1, "2:1 toml-syntax"),
        ("exclude = 'a'\n", 1, "1:11 invalid-field"),
        ("ignore = ['unused-file', 'unused-fil']\n", 1, "1:26 invalid-field"),
        ("ignore = ['invalid-field', 1.5]\n", 1, "1:28 invalid-field"),
        ("ignore = ['unused-file']\nfail-on = ['unused-file']\n", 1, "2:12 invalid-field"),
        ("fail_on = []\n", 0, "1:1 ignored-key"),
        ("[compose]\nexclude = []\n", 0, "2:1 ignored-key"),
        ("[compose.stacks]\na = []\n", 1, "2:5 invalid-field"),
        ("[compose.stacks.a]\nenv-files = []\n", 1, "1:17 invalid-field"),
        (f"exclude = ['{'{a,b}' * 40}']\n", 1, "1:12 limit-exceeded"),
        (f"exclude = {'[' * 5000}\n", 1, "1:1 limit-exceeded"),
        ("exclude = []\n".encode("utf-16"), 1, "1:1 unreadable-file"),
    ],
    ids=range(14),
)
def test_a_problem_is_located_and_reported_from_any_folder_below(project, run, text, status, found):
    project.put("vm/a.yaml", "os: {hostname: a}\n")
    project.put("merge-ls.toml", text)
    assert reported(run) == reported(run, "vm") == (status, [f"merge-ls.toml:{found}"] if found else [])
    assert run("render", "vm").status == status


def test_every_kind_of_toml_gets_its_positions():
    text = (
        'a.\'b.c\' = """x\n# "" \\"""""\nwhen = 1979-05-27 07:32:00.5Z # [\n'
        "[[t]]\nk = [[1.5e3], {x = '''''''', y.z = \"\\\\\"},\n]\n[t.u]\n[[t]]\n[[t.v]]\n\"\" = -inf"
    )

    def leaves(node):
        if isinstance(node, Mapping):
            assert all(key.span.text.strip("'\"") == key.text for key, _ in node.entries)
            return {key.text: leaves(value) for key, value in node.entries}
        if isinstance(node, Sequence):
            return list(map(leaves, node.items))
        return tomllib.loads(f"value = {node.span.text}")["value"]

    assert leaves(parse_toml(Document("a.toml", text)).root) == tomllib.loads(text)


def test_hints_are_printed_only_if_asked_for_or_failing(project, run):
    project.write("== image.yaml\nparams: {idle: a}\n")
    assert run("check") == (0, "", "Checked 4 merged results: 1 hint. Add --hints to see hints.\n")
    assert run("check", "--format", "github").out == ""
    assert reported(run) == (0, ["image.yaml:7:10 unused-param"])
    assert "hint[unused-param]" in run("check", "--hints").out
    project.put("merge-ls.toml", "fail-on = ['unused-param']\n")
    status, out, _ = run("check")
    assert (status, "hint[unused-param]" in out) == (1, True)
