"""Small multi-file texts as test input.

`== path` starts a file, `$0` marks the cursor, and a line of `^^^ code` marks a diagnostic in the line above.
An `image.yaml` that has no `name:` gets HEADER put before it.
"""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from merge_core import api
from merge_core.base.edits import Create, Delete, Move, Replace
from merge_core.editing import splice
from merge_core.model.analysis import Settings
from merge_core.workspace.reports import diagnostics_of
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import Workspace

HEADER = "name: demo\nmatrix:\n  tier: [small, large]\n  arch: [amd64, arm64]\nbase:\n  path: base.img\n"
EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"


def manual_block(page, language):
    """The first block of code in a language on a page of the manual."""
    text = (EXAMPLES.parent / page).read_text(encoding="utf-8")
    return re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1]


class Project:
    def __init__(self, root, home=None):
        self.root, self.home = root, home or root / "home"
        self.root.mkdir(parents=True, exist_ok=True)
        self.expected = set()
        self.cursor = None

    def path(self, name):
        return self.home / name[2:] if name.startswith("~/") else self.root / name

    def put(self, name, text):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def text(self, name):
        return self.path(name).read_bytes().decode()

    def write(self, fixture):
        _, *parts = re.split(r"^== (.+)\n", textwrap.dedent(fixture).rstrip(" "), flags=re.MULTILINE)
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            needs_header = name.endswith("image.yaml") and not re.search("^name:", body, re.MULTILINE)
            lines = []
            for line in (HEADER * needs_header + body).split("\n"):
                if mark := re.fullmatch(r"( *)(\^+) ([a-z -]+)", line):
                    self.expected.add((str(self.path(name)), len(lines), len(mark[1]), len(mark[2]), mark[3]))
                else:
                    lines.append(line)
            text = "\n".join(lines)
            if "$0" in text:
                self.cursor = (str(self.path(name)), text.index("$0"))
            self.put(name, text.replace("$0", ""))
        return self

    def copy_example(self, name):
        shutil.copytree(EXAMPLES / name, self.root, dirs_exist_ok=True)
        return self

    def session(self, **cell):
        workspace = Workspace()
        session = Session(workspace, dict.fromkeys(workspace.roots_under(str(self.root))))
        session.everything()
        session.chosen = dict.fromkeys(session.roots, cell) if cell else {}
        return session

    def diagnostics(self):
        return diagnostics_of(self.session().everything())

    def errors(self):
        return [found.code for found in self.diagnostics() if found.severity == "error"]

    def check(self, fixture, also=(), config_rules=False):
        """Every diagnostic must be marked, or have its code in `also`. A mark names any severity but that of an error.

        Image Customizer's rules are switched off unless they are asked for, so that other tests can use any keys.
        """
        workspace = Workspace(Settings(image_customizer=config_rules))
        diagnostics = diagnostics_of(workspace.analyses(workspace.roots_under(str(self.write(fixture).root))))
        found = set()
        for item in diagnostics:
            span = item.span.first_line()
            line, column = span.document.position(span.start)
            label = item.code if item.severity == "error" else f"{item.severity} {item.code}"
            found.add((span.path, line + 1, column, span.end - span.start, label))
        unmarked = sorted(label.split()[-1] for *_, label in found - self.expected)
        assert (self.expected - found, unmarked) == (set(), sorted(also)), [item.message for item in diagnostics]
        return diagnostics

    def render(self, *select, **options):
        return list(api.render(self.root, select=select, **options))

    def config(self, cell="tier=large,arch=arm64"):
        [rendered] = self.render(cell)
        return rendered["config"]

    def apply(self, changes):
        replacements = [change for change in changes if isinstance(change, Replace)]
        for document in {change.span.document for change in replacements}:
            own = [change for change in replacements if change.span.document is document]
            Path(document.path).write_bytes(splice.applied(document.text, own).encode())
        for change in changes:
            if isinstance(change, Create):
                self.put(change.path, change.text)
            elif isinstance(change, Move):
                Path(change.new).parent.mkdir(parents=True, exist_ok=True)
                Path(change.old).rename(change.new)
            elif isinstance(change, Delete):
                Path(change.path).unlink()

    def places(self, spans):
        return [f"{Path(span.path).name}:{span.line}:{span.text}" for span in spans]

    def git(self, *arguments):
        if os.name == "nt" and not shutil.which("git"):
            pytest.skip("This Windows has no git.")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True).stdout

    def commit(self):
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "state"]):
            self.git(*arguments)
        return self
