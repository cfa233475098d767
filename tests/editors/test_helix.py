"""Real Helix in tmux, set up as the manual says."""

import os
import re
import subprocess
import sys
import time

import pytest

from tests.support.project import manual_block


class Helix:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments, **options):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", **options).stdout

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.1)  # or Escape and the next key would be read as one

    def wait_for(self, pattern):
        for _ in range(600):
            screen = self.tmux("capture-pane", "-p")
            if re.search(pattern, screen):
                return screen
            time.sleep(0.1)
        raise AssertionError(f"{pattern!r} is not on the screen:\n{screen}")

    def act(self, title):
        self.press("Space", "a")
        rows = self.wait_for("Preview the merged result").splitlines()
        numbers = [next(n for n, row in enumerate(rows) if text in row) for text in ("Preview the merged", title)]
        self.press(*["Down"] * (numbers[1] - numbers[0]), "Enter")


@pytest.fixture
def helix(project, tmp_path_factory):
    home = tmp_path_factory.mktemp("helix")
    (home / "helix").mkdir()
    (home / "helix" / "languages.toml").write_text(manual_block("editors.md", "toml"), encoding="utf-8")
    environment = {**os.environ, "HOME": str(home), "XDG_CONFIG_HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment["PATH"] = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    editor = Helix(str(home / "socket"))

    def start(name):
        program = [os.environ["MERGE_LS_HELIX"], name]
        editor.tmux("new-session", "-d", "-x", "200", "-y", "50", "-c", str(project.root), *program, env=environment)
        return editor

    editor.start, editor.environment = start, environment
    yield editor
    subprocess.run(["tmux", "-S", editor.socket, "kill-server"], capture_output=True)


def test_a_diagnostic_a_hover_a_cell_the_preview_and_a_comparison(project, helix):
    project.write("""
        == image.yaml
        config: {os: {hostname: one}}
        == by-tier/large.yaml
        # for the large ones
        config:
          os:
            hostname: two-${arch}
    """)
    helix.start("by-tier/large.yaml:4:15").wait_for(r"Use `\$set`")
    helix.press("Space", "a")
    helix.wait_for(r"Override with `\$set`")
    helix.press("Enter")
    helix.wait_for(r"\$set: two")

    helix.press(":goto 4", "Enter", "g", "s", "Space", "k")
    helix.wait_for(r"config\.os\.hostname[\s\S]*two-arm64")
    helix.press("Escape", "g", "g")

    helix.act("Choose tier=large, arch=arm64")
    helix.act("Preview the merged result")
    assert "for the large ones" in helix.wait_for("hostname: two-arm64")

    helix.press("Space", "w", "q")
    helix.act("Choose tier=large, arch=amd64")
    helix.act("Preview the merged result")
    helix.wait_for("hostname: two-amd64")

    helix.press("Space", "w", "q")
    helix.act("with tier=small, arch=amd64")
    helix.wait_for("hostname: two-amd64 → one")


def test_the_default_servers_are_kept(helix):
    def servers(environment):
        command = [os.environ["MERGE_LS_HELIX"], "--health", "yaml"]
        health = subprocess.run(command, env=environment, check=True, capture_output=True, encoding="utf-8").stdout
        return set(re.findall(r"([\w-]+-(?:server|ls)):", health))

    defaults = servers({**helix.environment, "XDG_CONFIG_HOME": os.devnull + "-none"})
    assert defaults
    assert servers(helix.environment) == {*defaults, "merge-ls"}
