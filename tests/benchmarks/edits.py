#!/usr/bin/env python3
"""What listing code actions costs beside an edit, and how the cost of a rename grows. All figures are CPU time.

usage: python -m tests.benchmarks.edits
"""

import statistics
import tempfile
import time
from pathlib import Path

from merge_core.ide.actions import actions
from merge_core.ide.rename import rename
from tests.benchmarks.make_image import make
from tests.support.project import Project

ROUNDS = 9
CURSORS = {
    "image.yaml": ("config", "os:", "hostname", "install", "base-0\n", "base-40", "base-79", "source", "a4v9"),
    "by-axis1/a1v1.yaml": ("os:", "selinux", "a1v1-pkg0", "additionalFiles"),
    "by-axis0/a0v0.yaml": ("storage", "$include", "a0v0-pkg7"),
}


def milliseconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return (time.process_time() - start) * 1000


def listing(folder: Path) -> None:
    """Each listing follows an edit, and so finds nothing of that file worked out yet."""
    make(folder, "huge")
    project = Project(folder)
    session = project.session()
    for name, words in CURSORS.items():
        path, text = str(project.path(name)), project.text(name)
        for word in words:
            edits, listings = [], []
            for number in range(ROUNDS):
                session.workspace.set_text(path, f"{text}# {number}\n")
                edits.append(milliseconds(session.everything))
                listings.append(milliseconds(actions, session, path, text.index(word), text.index(word)))
            edit, listed = statistics.median(edits), statistics.median(listings)
            print(f"{name:20} {word.strip():16} edit {edit:6.1f} ms   listing {listed:6.1f} ms")


def renaming(folder: Path, count: int) -> None:
    """One axis, and a fragment for each of its values."""
    project = Project(folder)
    values = ", ".join(f"v{number}" for number in range(count))
    definition = f"name: demo\nbase: {{path: base.img}}\nmatrix:\n  v: [{values}]\nconfig: {{os: {{hostname: a}}}}\n"
    project.put("image.yaml", definition)
    for number in range(count):
        system = f"{{hostname: {{$set: 'h${{p}}'}}, packages: {{install: [p{number}, common]}}}}"
        project.put(f"by-v/v{number}.yaml", f"params: {{p: x{number}}}\nconfig: {{os: {system}}}\n")
    session = project.session()
    figures = []
    for kind, name, word in [
        ("axis", "image.yaml", "v: "),
        ("value", "image.yaml", "v1"),
        ("param", "by-v/v0.yaml", "p:"),
    ]:
        spent = milliseconds(rename, session, str(project.path(name)), project.text(name).index(word), "other")
        figures.append(f"{kind} {spent:6.0f} ms")
    print(f"rename among {count:5} values: {'   '.join(figures)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        listing(Path(temporary).resolve() / "huge")
        for size in (250, 500, 1000, 2000):
            renaming(Path(temporary).resolve() / str(size), size)
