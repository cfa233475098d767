"""The .vsix on a machine with no Python."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.project import EXAMPLES

NODE = os.path.join(os.environ["MERGE_LS_CODE_SERVER"], "bin", "node")


@pytest.fixture
def no_python(project, monkeypatch):
    """Only git is on the PATH. VS Code would take its PATH from a login shell, unless it is started by its command."""
    project.path("~/bin").mkdir(parents=True)
    project.path("~/bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(project.path("~/bin")))
    monkeypatch.setenv("VSCODE_CLI", "1")


def test_squiggle_hover_definition_and_review(project, launch, no_python):
    project.copy_example("kiosk").commit()
    window = launch("image.yaml").ready()
    expect(window.hover("hostname: kiosk", "hostname", "config.os.hostname")).to_contain_text("by-tier/large.yaml:3")
    window.keys.press("Escape")
    window.click("- chrony", "chrony")
    window.keys.press("End")
    window.keys.type(": x: y")
    window.expect_errors(1)
    for _ in ": x: y":
        window.keys.press("Backspace")
    window.keys.type("-unsaved")
    window.expect_errors(0)
    window.click("$include:", "layouts")
    window.keys.press("F12")
    window.expect_tab("one-disk.yaml")
    window.run("Review Changes to Merged Results")
    expect(window.page.locator(".quick-input-message")).to_contain_text("git revision")
    window.keys.press("Enter")
    expect(window.line("chrony-unsaved", 1)).to_be_visible()
    window.run("merge-ls: Show Log")
    expect(window.page.locator(".panel .view-line", has_text="Pyodide")).to_have_count(1)
    window.shot("pyodide")


@pytest.mark.parametrize("arguments", [["check"], ["render"], ["diff"], ["explain", "nowhere", "config"]])
def test_commands_answer_as_on_python(project, installed, arguments):
    project.copy_example("kiosk").commit()
    project.put("image.yaml", project.text("image.yaml").replace("chrony", "chrøny😀"))
    project.put("json.py", "raise SystemExit('a workspace must not be imported from')")
    project.put("deep/image.yaml", f"name: deep\nbase: {{path: a}}\nconfig: {{k: {'[' * 120}{']' * 120}}}\n")
    project.put(
        "linked/image.yaml", "name: linked\nbase: {path: a}\nconfig: {a: {$include: link}, b: {$include: pipe}}\n"
    )
    project.path("linked/link").symlink_to("../layouts/one-disk.yaml")
    os.mkfifo(project.path("linked/pipe"))
    project.put(os.fsdecode(b"\xff.txt"), "a name that is not UTF-8")

    def answer(*command):
        done = subprocess.run([*command, *arguments], capture_output=True, encoding="utf-8", timeout=300)
        return done.returncode, done.stdout, done.stderr

    on_python = answer(sys.executable, "-I", "-S", installed / "bundled" / "launcher.py")
    assert answer(NODE, installed / "bundled" / "pyodide" / "main.js") == on_python


def test_files_are_written_as_on_python(installed):
    command = shlex.join([NODE, str(installed / "bundled" / "pyodide" / "main.js")])
    tests = Path(__file__).parents[1] / "commands" / "test_written_files.py"
    environment = {**os.environ, "MERGE_LS_COMMAND": command}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", tests],
        env=environment,
        capture_output=True,
        text=True,
        cwd=tests.parents[2],
    )
    assert done.returncode == 0, done.stdout


def test_windows_node_under_wine(installed, tmp_path):
    environment = {**os.environ, "WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all"}

    def wine(*command, cwd=None):
        # Node cannot open a pipe of Linux's, so it writes to a file.
        with open(tmp_path / "log", "wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            status = subprocess.run(["wine", *command], cwd=cwd, env=environment, timeout=600, **streams).returncode
        assert status == 0, (tmp_path / "log").read_text(errors="replace")

    wine("winecfg", "-v", "win10")
    folder = shutil.copytree(EXAMPLES / "kiosk", tmp_path / "wine" / "drive_c" / "José" / "kiosk")
    scripts = [Path(__file__).with_name("windows_client.js"), installed / "bundled" / "pyodide" / "main.js"]
    for _ in range(2):  # the second run replaces the files
        wine(os.environ["MERGE_LS_WINDOWS_NODE"], f"Z:{scripts[1]}", "render", "--out-dir", "out/new", cwd=folder)
    assert [path.suffix for path in (folder / "out" / "new").iterdir()] == [".yaml"] * 4
    shutil.rmtree(folder / "out")
    wine(os.environ["MERGE_LS_WINDOWS_NODE"], *(f"Z:{script}" for script in scripts), cwd=folder)
    answers = json.loads((folder / "answers.txt").read_text(encoding="utf-8"))
    top = "file:///c%3A/Jos%C3%A9/kiosk"
    assert f"[by-tier/large.yaml:3]({top}/by-tier/large.yaml#L3)" in answers["hover"]["contents"]["value"]
    assert [found["uri"] for found in answers["definition"]] == [f"{top}/layouts/one-disk.yaml"]
    assert answers["published"]["uri"] == f"{top}/by-arch/arm64.yaml"
    assert answers["logged"] == []
