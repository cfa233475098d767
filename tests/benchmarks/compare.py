"""Measures merge-ls and yaml-language-server side by side, over stdio. It reads /proc, so it needs Linux.

usage: python -m tests.benchmarks.compare PEER [--edit WORKSPACE FILE]... [--pyodide SCRIPT] [--growth]
"""

import argparse
import compileall
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import merge_core
import merge_ls
from tests.benchmarks import shapes
from tests.benchmarks.growth import write
from tests.benchmarks.make_image import make
from tests.benchmarks.typist import Typist, p95
from tests.support.project import HEADER, Project

OURS = [sys.executable, "-m", "merge_ls"]
SERVE = [*OURS, "serve"]
EDITED = "by-axis1/a1v1.yaml"


def command_time(folder, *arguments, status=0):
    times = []
    for _ in range(5):
        started = time.perf_counter()
        done = subprocess.run([*OURS, *arguments], cwd=folder, capture_output=True)
        times.append(time.perf_counter() - started)
        assert done.returncode == status, done.stderr
    return statistics.median(times)


def check_time(folder):
    return command_time(folder, "check")


def questions_about_all_cells(huge):
    check = check_time(huge)
    row("`find`, 100,000 cells, against `check`", command_time(huge, "find", "pkg3"), check, 3)
    for key in ("os.hostname", "os.packages.install"):
        table = command_time(huge, "table", "--key", key)
        row(f"`table --key {key}`, 100,000 cells, against `check`", table, check, 3)
    image = Project(huge).commit()
    image.put(EDITED, image.text(EDITED).replace("-pkg0", "-other"))
    row("`diff`, 100,000 cells, against `check`", command_time(huge, "diff", status=1), check, 3)


def start_times(commands, workspace, path):
    """Launch the commands in turn, so that a change in the machine's speed reaches all of them."""
    times = [[] for _ in commands]
    for _ in range(7):
        for command, own in zip(commands, times, strict=True):
            with Typist(command, workspace, path) as typist:
                own.append(typist.start_seconds)
    return [statistics.median(own) for own in times]


def compare_typing(peer, label, workspace, path, speed, memory=None, hover=None):
    """Replay the same keystrokes in both servers, and return merge-ls's p95. The last arguments are the targets."""
    with Typist(peer, workspace, path) as theirs:
        their_edit, their_memory = p95(theirs.type_session()), theirs.megabytes()
    with Typist(SERVE, workspace, path) as ours:
        edit = p95([seconds for _ in range(3) for seconds in ours.type_session()])
        row(f"edit to diagnostics, p95, {label}", edit, their_edit, speed)
        if hover:
            row(f"hover, p95, {label}", p95(ours.hover_every_key(rounds=3)), their_edit, hover)
        if memory:
            row(f"peak memory, {label}", ours.megabytes(), their_memory, memory, "MB")
    return edit


def on_pyodide(script, usual):
    """Its targets are fixed times, so these stand where the peer's figures do in other rows."""
    command = ["node", script, "serve"]
    row("on Pyodide, start to first diagnostic, against 5 s", *start_times([command], usual, usual / EDITED), 5, 1)
    with Typist(command, usual, usual / EDITED) as typist:
        row("on Pyodide, edit to diagnostics, p95, 16 cells, against 50 ms", p95(typist.type_session()), 0.05, 1)
        print(f"| on Pyodide, peak memory, 16 cells | {typist.megabytes():.1f} MB | | | |", flush=True)


def many(folder, count):
    for number in range(count):
        make(folder / f"image{number:03}", "usual")
    return folder


def independent(folder, count):
    write(folder, shapes.independent(count).files)
    return folder


def long_list(folder, count):
    (folder / "by-tier").mkdir(parents=True)
    items = [f"        - item{number}\n" for number in range(count)]
    head = "config:\n  os:\n    packages:\n      install:\n"
    (folder / "image.yaml").write_text(HEADER + head + "".join(items))
    (folder / "by-tier" / "large.yaml").write_text(f"{head}        $remove:\n{''.join(items[::2])}")
    return folder


def row(measure, ours, base, target, unit="ms"):
    scale = 1000 if unit == "ms" else 1
    verdict = "" if ours / base <= target else " (missed)"
    figures = f"{ours * scale:.1f} {unit} | {base * scale:.1f} {unit}"
    print(f"| {measure} | {figures} | {ours / base:.3f} | {target}{verdict} |", flush=True)


def compile_as_pip_does():
    """An installed copy has its bytecode. A checkout may not, where Python is told to write none."""
    for package in (merge_core, merge_ls):
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)


def growth(top, lone_edit):
    with Typist(SERVE, many(top / "200", 200), top / "200" / "image100" / EDITED) as typist:
        typist.wire.request("workspace/symbol", {"query": "nothing"})  # This waits until every image is analysed.
        time.sleep(3)
        row("edit in one of 200 images, against a lone image", p95(typist.type_session()), lone_edit, 2)
    with Typist(SERVE, top / "usual", top / "usual" / EDITED) as typist:
        peaks = []
        for _ in range(50):
            typist.type_session(gap_seconds=0)
            peaks.append(typist.megabytes())
        row("peak memory after 50 sessions, against 5", peaks[-1], peaks[4], 1.05, "MB")
    row("`check`, 100,000 cells, against 16", check_time(top / "huge"), check_time(top / "usual"), 3)
    row("`check`, 200 images, against 20", check_time(top / "200"), check_time(many(top / "20", 20)), 11)
    lists = (check_time(long_list(top / f"list{count}", count)) for count in (20_000, 2_000))
    row("`check`, 20,000 items, against 2,000", *lists, 11)
    axes = (check_time(independent(top / f"independent{count}", count)) for count in (19, 2))
    row("`check`, 19 independent axes, against 2", *axes, 3)
    questions_about_all_cells(top / "huge")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="the yaml-language-server command")
    parser.add_argument(
        "--edit", nargs=2, action="append", default=[], metavar=("WORKSPACE", "FILE"), help="type in this file too"
    )
    parser.add_argument("--only", action="store_true", help="leave out the generated images")
    parser.add_argument("--pyodide", help="the bundle's pyodide/main.js")
    parser.add_argument("--growth", action="store_true", help="measure larger workspaces against smaller ones too")
    arguments = parser.parse_args()
    peer = [arguments.peer, "--stdio"]
    compile_as_pip_does()
    print("| Measure | merge-ls | Compared with | Ratio | At most |\n| --- | --- | --- | --- | --- |")
    for folder, name in arguments.edit:
        workspace = Path(folder).resolve()
        speed, memory = (0.1, None) if "compose" in Path(name).name else (0.05, 0.6)
        compare_typing(peer, f"{workspace.name}/{name}", workspace, workspace / name, speed, memory)
    if arguments.only:
        return
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        usual, large, huge = (top / size for size in ("usual", "large", "huge"))
        for image in (usual, large, huge):
            make(image, image.name)
        lone_edit = compare_typing(peer, "16 cells", usual, usual / EDITED, 0.05)
        compare_typing(peer, "1,024 cells", large, large / EDITED, 0.08)
        compare_typing(peer, "100,000 cells", huge, huge / EDITED, 0.2, memory=0.8, hover=0.05)
        row("start to first diagnostic", *start_times([SERVE, peer], usual, usual / EDITED), 0.7)
        if arguments.pyodide:
            on_pyodide(arguments.pyodide, usual)
        if arguments.growth:
            growth(top, lone_edit)


if __name__ == "__main__":
    main()
