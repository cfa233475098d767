import json
import os
import subprocess
import sys

import pytest

from merge_core import api
from merge_core.base.codes import Code
from tests.support.project import EXAMPLES

CONFLICT = """
    == img/image.yaml
    config: {os: {hostname: one}}
    == img/by-tier/large.yaml
    config: {os: {users: [{name: 設定}], hostname: "t\\ewo"}}
"""


def test_text_underlines_the_problem_and_keeps_escapes_off_the_terminal(project, run):
    project.write(CONFLICT)
    status, out, err = run("check")
    assert (status, err) == (1, "Checked 4 merged results: 1 error.\n")
    assert out.splitlines()[0].startswith("img/by-tier/large.yaml:1:46: error[scalar-conflict]: `os.hostname` is")
    assert out.splitlines()[1:4] == [
        '    1 | config: {os: {users: [{name: 設定}], hostname: "t\\ewo"}}',
        "      | " + " " * 47 + "^^^^^^^",
        "  img/image.yaml:7:25: it is `one` here",
    ]
    assert "\x1b" not in out


def test_colour_only_on_a_terminal(project, run, monkeypatch):
    project.write(CONFLICT)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;31merror[scalar-conflict]\x1b[0m" in run("check").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run("check").out


def test_json_is_what_the_python_api_gives(project, run):
    project.write(CONFLICT)
    [found] = json.loads(run("check", "--format", "json").out)
    assert [found] == api.check("img")
    assert found | {"message": ""} == {
        "file": "img/by-tier/large.yaml",
        "line": 1,
        "column": 46,
        "endLine": 1,
        "endColumn": 53,
        "severity": "error",
        "code": "scalar-conflict",
        "message": "",
        "cells": "tier=large",
        "related": [{"file": "img/image.yaml", "line": 7, "column": 25, "message": "it is `one` here"}],
    }


def test_github_annotations_are_escaped(project, run):
    project.write('== a,b/image.yaml\nconfig: {os: {hostname: "${50%\\n::error::x}"}}\n')
    [line] = run("check", "--format", "github").out.splitlines()
    assert line.startswith(
        "::error file=a%2Cb/image.yaml,line=7,endLine=7,col=25,endColumn=45,title=merge-ls undefined-variable::"
    )
    assert "`50%25\\n::error::x`" in line


@pytest.mark.parametrize("folder", [".", "repo", "repo/images", "repo/images/one/by-tier", "repo/docs"])
def test_github_paths_start_from_the_top_of_the_repository(project, run, monkeypatch, folder):
    project.write(
        "== repo/.git/HEAD\n== repo/docs/index.md\n== repo/images/one/image.yaml\nconfig: {os: {hostname: one}}\n"
        "== repo/images/one/by-tier/large.yaml\nconfig: {os: {hostname: two}}\n"
    )
    monkeypatch.chdir(project.path(folder))
    [line] = run("check", "--format", "github", str(project.path("repo/images"))).out.splitlines()
    assert line.startswith("::error file=images/one/by-tier/large.yaml,")
    assert "::images/one/by-tier/large.yaml:1:" in line
    assert "%0Aimages/one/image.yaml:7: " in line


def test_exit_status(project, run):
    project.write("== img/image.yaml\nconfig: {os: $unset}\n== other/notes.yaml\na: 1\n")
    assert run("check").status == 0
    assert run("check", "--strict").status == 1
    assert run("check", "--strict", "--ignore", "unset-no-match").status == 0
    for arguments in (
        ["other"],
        ["nowhere"],
        ["other/notes.yaml"],
        ["-s", "tier=huge"],
        ["-s", "tier"],
        ["--cell", "x"],
    ):
        status, out, err = run("check", *arguments)
        assert (status, out, err[:10]) == (2, "", "merge-ls: ")
    with pytest.raises(SystemExit, match="2"):
        run("check", "--ignore", "nothing")


def test_a_path_means_what_is_under_it_around_it_or_reads_it(project, run):
    project.write("""
        == a/image.yaml
        name: a
        base: {path: b}
        config: {$include: ../lib/shared.yaml}
        == a/sub/notes.txt
        == b/image.yaml
        name: b
        base: {path: b}
        == lib/shared.yaml
        {}
    """)
    for path, names in {".": ["a", "b"], "a/sub": ["a"], "lib/shared.yaml": ["a"], "b/image.yaml": ["b"]}.items():
        assert [cell["name"] for cell in json.loads(run("render", path, "--format", "json").out)] == names


def test_choosing_cells(project, run):
    project.copy_example("kiosk")

    def slugs(*choice):
        return [cell["slugs"][0] for cell in json.loads(run("render", "--format", "json", *choice).out)]

    assert slugs("-s", "tier=small,arch=arm64") == ["kiosk_small_arm64_raw"]
    assert slugs("-s", "tier=small", "-s", "tier=large,arch=amd64") == [
        "kiosk_small_amd64_vhdx",
        "kiosk_large_amd64_vhdx",
    ]
    assert slugs("--cell", "kiosk_large_arm64_vhdx") == ["kiosk_large_arm64_vhdx"]


def test_annotate(project, run):
    project.copy_example("kiosk")
    lines = [
        " ".join(line.split()) for line in run("render", "-s", "tier=large,arch=arm64", "--annotate").out.splitlines()
    ]
    assert lines[:2] == ["---", "# kiosk: tier=large, arch=arm64"]
    assert "hostname: kiosk-wall-arm64 # by-tier/large.yaml:3" in lines
    assert "bootType: efi # layouts/one-disk.yaml:1" in lines


def test_an_image_with_an_error_is_left_out(project, run):
    project.write(CONFLICT).write("== fine/image.yaml\nname: fine\nbase: {path: b}\n")
    status, out, err = run("render", "--format", "json")
    assert (status, [cell["name"] for cell in json.loads(out)]) == (1, ["fine"])
    assert "scalar-conflict" in err


def test_render_streams_and_ends_quietly_on_a_closed_pipe(project):
    axes = "".join(f"  a{n}: [{', '.join('abcdefghij')}]\n" for n in range(6))
    project.put("image.yaml", f"name: x\nbase: {{path: b}}\nmatrix:\n{axes}")
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-m", "merge_ls", "render"], stdout=pipe, stderr=pipe) as process:
        assert process.stdout.readline().strip() == b"---"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_examples_are_clean(run):
    assert run("check", str(EXAMPLES), "--heretic-home", str(EXAMPLES / "agent" / "global"))[:2] == (0, "")


def test_every_code_is_documented():
    manual = (EXAMPLES.parent / "diagnostics.md").read_text(encoding="utf-8")
    assert [code for code in Code if f"`{code}`" not in manual] == []


def test_checking_does_not_load_the_server(project):
    script = "import sys; from merge_ls.cli.main import main; main(['check']); sys.exit('pygls' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=EXAMPLES / "kiosk", env=os.environ).returncode == 0
