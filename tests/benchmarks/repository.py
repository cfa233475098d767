"""How the server follows the disk among 100,000 unrelated files, and answers while a huge image is merged.

usage: python -m tests.benchmarks.repository. It reads /proc, so it needs Linux.
"""

import os
import tempfile
import time
from pathlib import Path

from tests.support.project import HEADER
from tests.support.wire import CREATED, Wire

INVALID = f"{HEADER}name: twice\n"
ITEMS = 150_000


def fill(top):
    """10,000 folders of ten files."""
    for number in range(10_000):
        folder = top / "src" / str(number // 100) / str(number % 100)
        folder.mkdir(parents=True)
        for name in range(10):
            (folder / f"{name}.{('c', 'json', 'yaml')[name % 3]}").write_text("{}\n")
    save(top / "small" / "image.yaml", INVALID)


def save(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def cpu_seconds(wire):
    fields = Path(f"/proc/{wire.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def row(measure, value):
    print(f"| {measure} | {value:.2f} |", flush=True)


def measure(wire, top):
    small = top / "small" / "image.yaml"
    hover = ("textDocument/hover", {"textDocument": {"uri": small.as_uri()}, "position": {"line": 0, "character": 1}})

    def change_on_disk(path, text):
        save(path, text)
        wire.until(lambda: bool(wire.codes(path)) == (text == INVALID), timeout=120)

    wire.start(top)
    row("indexing, from the start", seconds(wire.request, "workspace/symbol", {"query": "nothing"}))
    row("a change on disk, slowest of 10", max(seconds(change_on_disk, small, text) for text in [HEADER, INVALID] * 5))
    new_images = [top / "src" / str(number) / "50" / "new" / "image.yaml" for number in range(5)]
    row("a new image, slowest of 5", max(seconds(change_on_disk, path, INVALID) for path in new_images))
    save(top / "src" / "new.json", "{}")
    wire.announce(top / "src" / "new.json", CREATED)
    row("a hover after an event for a new file", seconds(wire.request, *hover))
    before = cpu_seconds(wire)
    time.sleep(20)
    row("CPU time in an idle second", (cpu_seconds(wire) - before) / 20)

    huge = top / "huge" / "image.yaml"
    save(huge, HEADER)
    items = "".join(f"    - item{number}\n" for number in range(ITEMS))
    started = time.perf_counter()
    wire.open(huge, f"{HEADER}unknown: 1\nconfig:\n  list:\n{items}")
    waits = []
    while not wire.codes(huge):
        waits.append(seconds(wire.request, *hover))
        time.sleep(0.02)
    row(f"merging {ITEMS:,} items", time.perf_counter() - started)
    row("a hover in another image meanwhile, slowest", max(waits))


def main():
    print("| With no events from the client | Seconds |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as scratch, Wire() as wire:
        top = Path(scratch).resolve()
        fill(top)
        time.sleep(3)  # folders that have only just changed are listed again at each look
        measure(wire, top)


if __name__ == "__main__":
    main()
