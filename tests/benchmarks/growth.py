"""Measures what ten times the size costs, in `check` and in an editor. It reads /proc, so it needs Linux.

usage: python -m tests.benchmarks.growth [SHAPE...]

Times are CPU time, so other work on the machine disturbs them little. Start-up is taken off the figures of `check` and
off memory: it is what the same run costs on an image of three lines.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import shapes
from tests.support.wire import PUBLISH, WATCHING, Wire

SIZES = {
    shapes.values: 200,
    shapes.depends: 100,
    shapes.one_line: 200,
    shapes.include_chain: 4,
    shapes.include_bombs: 4,
    shapes.long_text: 20,
    shapes.independent: 1,
}
MAX_RATIO = 12
ROUNDS = 5
# This is longer than the pause in typing that the server waits for, so an edit of any size includes the work after it.
QUIET_SECONDS = 0.2
# Below these, a figure for the smaller input says more about noise than about the input.
MIN_FIGURES = {"ms": 1, "MB": 1}
SMALLEST = shapes.Shape({"image.yaml": shapes.image(shapes.HOST)}, "image.yaml", "host|name", **shapes.AT_HOST)


class Check(NamedTuple):
    output: bytes
    milliseconds: float  # of CPU time
    after_imports: float  # their time varies by more than a small input takes
    megabytes: float  # at the peak


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def run_check(folder, *arguments):
    """One `merge-ls check`."""
    # A child inherits the peak memory of whoever forks it, so it is asked for its own.
    script = (
        "import atexit, runpy, sys, time, merge_ls.cli.check, merge_core.dialects.customizer.check\n"
        "print('Imports:', time.process_time(), file=sys.stderr)\n"
        "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr))\n"
        "runpy.run_module('merge_ls', run_name='__main__')"
    )
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as status:
        command = [sys.executable, "-c", script, "check", *arguments, folder]
        process = subprocess.Popen(command, stdout=output, stderr=status)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        status.seek(0)
        report, seconds = status.read(), usage.ru_utime + usage.ru_stime
        imports = float(re.search(r"Imports: (\S+)", report)[1])
        return Check(output.read(), seconds * 1000, (seconds - imports) * 1000, peak_megabytes(report))


def peak_megabytes(status):
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


class Editor:
    def __init__(self, folder, shape):
        self.wire, self.path, self.text = Wire(), folder / shape.opened, shape.files[shape.opened]
        self.version = 0
        self.process = Path(f"/proc/{self.wire.process.pid}")
        self.wire.start(folder, WATCHING)
        self.wire.open(self.path, self.text)
        self.wire.request("workspace/symbol", {"query": "nothing"})  # it waits for the whole workspace

    def milliseconds_when_idle(self):
        """All the CPU time so far, with what the server still does after it has answered."""
        before = None
        while True:
            tasks = list(self.process.glob("task/*"))
            now = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e6
            is_running = any((task / "stat").read_text().rpartition(") ")[2].startswith("R") for task in tasks)
            if before is not None and now - before < 0.5 and not is_running:
                return now
            before = now
            time.sleep(QUIET_SECONDS)

    def cost(self, action):
        start = self.milliseconds_when_idle()
        action()
        return self.milliseconds_when_idle() - start

    def edit(self):
        """Types a key that is reported, or takes it out again, so that each edit has diagnostics to wait for."""
        self.version += 1
        is_invalid = self.version % 2 == 1
        self.wire.write(self.wire.change(self.path, self.text + ("stray: 1\n" if is_invalid else ""), self.version))

        def shows_it(message):
            if message.get("method") != PUBLISH or message["params"]["uri"] != self.path.as_uri():
                return False
            return any("`stray`" in found["message"] for found in message["params"]["diagnostics"]) == is_invalid

        self.wire.receive(shows_it)

    def ask(self, method, place, **more):
        offset = self.text.index(place.replace("|", "")) + place.index("|")
        *above, line = self.text[:offset].split("\n")
        position = {"line": len(above), "character": len(line)}
        params = {"textDocument": {"uri": self.path.as_uri()}, "position": position, **more}
        return self.wire.request(f"textDocument/{method}", params)


def measure(shape):
    """Each figure by its name and unit."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        write(folder, shape.files)
        checks = [run_check(folder) for _ in range(ROUNDS)]
        editor = Editor(folder, shape)
        requests = {
            "hover": lambda: editor.ask("hover", shape.hover),
            "completion": lambda: editor.ask("completion", shape.completion),
            "rename": lambda: editor.ask("rename", shape.rename, newName="other"),
        }
        times = {name: [] for name in ("edit", *requests)}
        with editor.wire:
            for _ in range(ROUNDS):
                for name, request in requests.items():
                    # Two edits before each request, so that it finds a sound image and nothing remembered.
                    times["edit"] += [editor.cost(editor.edit), editor.cost(editor.edit)]
                    times[name].append(editor.cost(request))
            memory = peak_megabytes((editor.process / "status").read_text())
    return {
        ("check", "ms"): min(check.after_imports for check in checks),
        ("check's memory", "MB"): min(check.megabytes for check in checks),
        **{(name, "ms"): statistics.median(own) for name, own in times.items()},
        ("server's memory", "MB"): memory,
    }


def main():
    chosen = {make: size for make, size in SIZES.items() if make.__name__ in sys.argv[1:] or len(sys.argv) == 1}
    start_up = measure(SMALLEST)
    missed = False
    print("| Shape | Measure | Smaller | Ten times the size | Ratio |\n| --- | --- | --- | --- | --- |")
    for make, size in chosen.items():
        smaller, larger = measure(make(size)), measure(make(size * 10))
        for name, unit in smaller:
            fixed = start_up[name, unit] if name == "check" or unit == "MB" else 0
            small, large = max(smaller[name, unit] - fixed, 0), max(larger[name, unit] - fixed, 0)
            ratio = large / max(small, MIN_FIGURES[unit])
            missed |= ratio > MAX_RATIO
            figures = f"{small:.1f} {unit} | {large:.1f} {unit} | {ratio:.1f}{' (missed)' if ratio > MAX_RATIO else ''}"
            print(f"| `{make.__name__}` {size:,} | {name} | {figures} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
