"""Measures `merge-ls check` on inputs past each limit and just below it, start-up included. It needs Linux.

usage: python -m tests.benchmarks.limits [past | below]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import shapes
from tests.benchmarks.growth import run_check, write
from tests.support.project import HEADER


def lines(count, line):
    return "".join(line.format(n=n, last=n - 1) for n in range(1, count + 1))


def config(text, **more):
    return {"image.yaml": f"{HEADER}config:\n{text}", **more}


def matrix(axes):
    head = "name: x\nbase: {path: b}\nmatrix:\n" + lines(axes, "  a{n}: [v0, v1, v2, v3, v4, v5, v6, v7, v8, v9]\n")
    own = "config: {{os: {{hostname: {{$set: '${{a{0}}}'}}, packages: {{install: [p{0}-{1}]}}}}}}"
    return {"image.yaml": head} | {f"by-a{a}/v{v}.yaml": own.format(a, v) for a in range(1, 7) for v in range(10)}


def includes(levels):
    pair = "{{a: {{$include: {0}.yaml}}, b: {{$include: {0}.yaml}}}}"
    files = {f"{n}.yaml": pair.format(n - 1) for n in range(1, levels + 1)}
    return config(f"  k: {{$include: {levels}.yaml}}\n", **files, **{"0.yaml": "x"})


def params(levels):
    return config("  k: x\nparams:\n  p0: xx\n" + lines(levels, '  p{n}: "${{p{last}}}${{p{last}}}"\n'))


def fragments(count, text, **more):
    values = shapes.numbered("v", count)
    files = {f"by-v/{value}.yaml": f"config:\n{text}" for value in values}
    return {"image.yaml": shapes.image("", v=values), **files, **more}


def included_files(count, text):
    names = [f"{name}.yaml" for name in shapes.numbered("part", count)]
    return config("  k:\n" + shapes.bullets(2, [f"$include: {name}" for name in names]), **dict.fromkeys(names, text))


ITEM, MAP = "  - item{n}\n", "  - source: s{n}\n    destination: /d\n"
ALIASES = f"  a: &a [{'x, ' * 1000}]\n  b: [{'*a, ' * 90}]\n"
REMOVALS = {"by-tier/large.yaml": "config:\n  k:\n    $remove:\n" + lines(10_000, "    - item{n}\n")}
CONFLICTS = lines(600, "<<<<<<< ours\n  k{n}: 1\n=======\n  k{n}: 2\n>>>>>>> theirs\n")
PAST = {
    "Alias bomb": config("  a0: &a0 [x]\n" + lines(30, "  a{n}: &a{n} [*a{last}, *a{last}]\n")),
    "Include bomb": includes(30),
    "Include bombs in 400 fragments": shapes.include_bombs(400).files,
    "Param bomb": params(60),
    "2,000 uses of a param of 2 MiB": shapes.long_text(2000).files,
    "Nesting of 1,000,000": config(f"  k: {'[' * 10**6}{']' * 10**6}\n"),
    "File of 100 MB": config("  k: {$include: big.yaml}\n", **{"big.yaml": "#" * 10**8}),
    "List of 2,000,000 items": config(f"  k: [{'a,' * 2_000_000}]\n"),
    "11 fragments of 100,000 items": fragments(11, "  k:\n" + lines(100_000, ITEM)),
    "11 fragments of 20,000 maps": fragments(11, "  k:\n" + lines(20_000, MAP)),
    "11 fragments that include 100,000 items": fragments(
        11, "  k: {$include: a.yaml}\n", **{"a.yaml": lines(100_000, ITEM)}
    ),
    "11 fragments whose includes come to 100,000 items": fragments(
        11, "  k: {$include: level0.yaml}\n", **shapes.ten_times_over(5)
    ),
    "12 fragments whose aliases come to 90,000 items": fragments(12, ALIASES),
    "11 included files of 100,000 items": included_files(11, lines(100_000, ITEM)),
    "Matrix of 10^30 cells": matrix(30),
    "Pipe as an include": config("  k: {$include: pipe}\n"),
    "Device as an include": config("  k: {$include: /dev/zero}\n"),
}
BELOW = {
    "3,000 lines with conflict markers": config(CONFLICTS),
    "Includes that expand to 520,000 nodes": includes(17),
    "Param of 2 MiB": params(20),
    "Nesting of 128": config(f"  k: {'[' * 126}{']' * 126}\n"),
    "File of 4 MB": config("  k:\n" + lines(160_000, "  - package-number-{n}\n")),
    "List of 990,000 items": config(f"  k: [{'a,' * 990_000}]\n"),
    "Matrix of 1,000,000 cells": matrix(6),
    "20,000 items with 10,000 removals": config("  k:\n" + lines(20_000, ITEM), **REMOVALS),
}
MOST_SECONDS, MOST_MEGABYTES = 1, 200


def main():
    cases = {"past": PAST, "below": BELOW}.get("".join(sys.argv[1:]), PAST | BELOW)
    missed = False
    print("| Input | Errors | CPU seconds | MB |\n| --- | --- | --- | --- |")
    for name, files in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(Path(folder, "pipe"))
            write(Path(folder), files)
            output, milliseconds, _, megabytes = run_check(folder, "--format", "json")
        codes = [found["code"] for found in json.loads(output) if found["severity"] == "error"]
        in_time = milliseconds <= MOST_SECONDS * 1000 and megabytes <= MOST_MEGABYTES
        misses = name in PAST and not (codes == ["limit-exceeded"] and in_time)
        missed |= misses
        errors = ", ".join(f"`{code}`" for code in codes) or "none"
        print(
            f"| {name}{' (missed)' if misses else ''} | {errors} | {milliseconds / 1000:.1f} | {megabytes:.0f} |",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
