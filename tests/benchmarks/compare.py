"""Measures merge-ls and yaml-language-server side by side, over stdio. It reads /proc, so it needs Linux.

usage: python -m tests.benchmarks.compare PATH/TO/yaml-language-server [--pyodide BUNDLE/pyodide/main.js]
"""

import argparse
import compileall
import re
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
from tests.support.project import HEADER, Project
from tests.support.wire import Wire

OURS = [sys.executable, "-m", "merge_ls"]
EDITED = "by-axis1/a1v1.yaml"
CAPABILITIES = {"workspace": {"configuration": True, "didChangeWatchedFiles": {"dynamicRegistration": True}}}
# With its stores off, the peer does not go to the network.
SETTINGS = {"yaml": {"validate": True, "schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False}}}


class Driver:
    """Opens one fragment, and types a fault that both servers report in and out again."""

    def __init__(self, command, workspace, image):
        self.path, self.version = image / EDITED, 0
        self.text = self.path.read_text()
        started = time.perf_counter()
        self.wire = Wire(command, SETTINGS)
        self.wire.start(workspace, CAPABILITIES)
        self.wire.open(self.path, self.text + "skip: true\nskip: true\n")
        self.wait(faulty=True)
        self.start = time.perf_counter() - started

    def wait(self, faulty):
        def published(message):
            if (
                message.get("method") != "textDocument/publishDiagnostics"
                or message["params"]["uri"] != self.path.as_uri()
            ):
                return False
            return any(found["severity"] == 1 for found in message["params"]["diagnostics"]) == faulty

        self.wire.receive(published)

    def edit(self):
        self.version += 1
        faulty = self.version % 2 == 0
        text = self.text.replace("-pkg0", f"-pkg0-{self.version}") + "skip: true\n" * (1 + faulty)
        started = time.perf_counter()
        self.wire.write(self.wire.change(self.path, text, self.version))
        self.wait(faulty)
        return time.perf_counter() - started

    def edits(self, count):
        times = []
        for _ in range(count):
            times.append(self.edit())
            time.sleep(0.02)
        return p95(times)

    def hovers(self, rounds):
        """On every key of the file, each time after an edit, so that nothing is remembered from the last."""
        times = []
        for line, text in list(enumerate(self.text.splitlines())) * rounds:
            if key := re.match(r"[ -]*(?=[\w$]+:)", text):
                self.edit()
                place = {
                    "textDocument": {"uri": self.path.as_uri()},
                    "position": {"line": line, "character": key.end() + 1},
                }
                started = time.perf_counter()
                assert self.wire.request("textDocument/hover", place)["result"]
                times.append(time.perf_counter() - started)
        return p95(times)

    def megabytes(self, field="VmHWM"):
        return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.wire.process.pid}/status").read_text())[1]) / 1024


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def start_time(command, image):
    times = []
    for _ in range(7):
        driver = Driver(command, image, image)
        with driver.wire:
            times.append(driver.start)
    return statistics.median(times)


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


def on_pyodide(script, usual):
    """Its targets are fixed times, so these stand where the peer's figures do in other rows."""
    command = ["node", script, "serve"]
    row("on Pyodide, start to first diagnostic, against 5 s", start_time(command, usual), 5, 1)
    driver = Driver(command, usual, usual)
    with driver.wire:
        row("on Pyodide, edit to diagnostics, p95, 16 cells, against 50 ms", driver.edits(200), 0.05, 1)
        print(f"| on Pyodide, peak memory, 16 cells | {driver.megabytes():.1f} MB | | | |", flush=True)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="the yaml-language-server command")
    parser.add_argument("--pyodide", help="the bundle's pyodide/main.js")
    arguments = parser.parse_args()
    peer, ours = [arguments.peer, "--stdio"], [*OURS, "serve"]
    compile_as_pip_does()
    print("| Measure | merge-ls | Compared with | Ratio | At most |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        sizes = {"usual": ("16", 0.05, 0.8), "large": ("1,024", 0.07, None), "huge": ("100,000", 0.2, 1.1)}
        lone = {}
        for size, (cells, speed, memory) in sizes.items():
            make(top / size, size)
            theirs = Driver(peer, top / size, top / size)
            with theirs.wire:
                their_edit, their_memory = theirs.edits(60), theirs.megabytes()
            driver = Driver(ours, top / size, top / size)
            with driver.wire:
                lone[size] = driver.edits(200)
                row(f"edit to diagnostics, p95, {cells} cells", lone[size], their_edit, speed)
                if size == "huge":
                    row(f"hover, p95, {cells} cells", driver.hovers(3), their_edit, 0.05)
                if memory:
                    row(f"peak memory, {cells} cells", driver.megabytes(), their_memory, memory, "MB")
        row("start to first diagnostic", start_time(ours, top / "usual"), start_time(peer, top / "usual"), 1.0)
        if arguments.pyodide:
            on_pyodide(arguments.pyodide, top / "usual")

        driver = Driver(ours, many(top / "200", 200), top / "200" / "image100")
        with driver.wire:
            driver.wire.request(
                "workspace/symbol", {"query": "nothing"}
            )  # it waits for all that is found to be analysed
            time.sleep(3)
            row("edit in one of 200 images, against a lone image", driver.edits(200), lone["usual"], 2)
        driver = Driver(ours, top / "usual", top / "usual")
        with driver.wire:
            marks = []
            for _ in range(10):
                for _ in range(500):
                    driver.edit()
                marks.append(driver.megabytes())
            row("peak memory after 5,000 edits, against 500", marks[-1], marks[0], 1.05, "MB")

        row("`check`, 100,000 cells, against 16", check_time(top / "huge"), check_time(top / "usual"), 3)
        row("`check`, 200 images, against 20", check_time(top / "200"), check_time(many(top / "20", 20)), 11)
        lists = (check_time(long_list(top / f"list{count}", count)) for count in (20_000, 2_000))
        row("`check`, 20,000 items, against 2,000", *lists, 11)
        axes = (check_time(independent(top / f"independent{count}", count)) for count in (19, 2))
        row("`check`, 19 independent axes, against 2", *axes, 3)
        questions_about_all_cells(top / "huge")


if __name__ == "__main__":
    main()
