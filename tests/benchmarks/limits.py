"""Times `merge-ls check` on inputs past each limit and just below it, with 1 GiB of address space. It needs Linux.

usage: python -m tests.benchmarks.limits
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


REMOVALS = {"by-tier/large.yaml": "config:\n  k:\n    $remove:\n" + lines(10_000, "    - item{n}\n")}
CONFLICTS = lines(600, "<<<<<<< ours\n  k{n}: 1\n=======\n  k{n}: 2\n>>>>>>> theirs\n")
CASES = {
    "Alias bomb": config("  a0: &a0 [x]\n" + lines(30, "  a{n}: &a{n} [*a{last}, *a{last}]\n")),
    "Include bomb": includes(30),
    "Param bomb": params(60),
    "Nesting of 1,000,000": config(f"  k: {'[' * 10**6}{']' * 10**6}\n"),
    "File of 100 MB": config("  k: {$include: big.yaml}\n", **{"big.yaml": "#" * 10**8}),
    "List of 2,000,000 items": config(f"  k: [{'a,' * 2_000_000}]\n"),
    "Matrix of 10^30 cells": matrix(30),
    "Pipe as an include": config("  k: {$include: pipe}\n"),
    "Device as an include": config("  k: {$include: /dev/zero}\n"),
    "3,000 lines with conflict markers": config(CONFLICTS),
    "Includes that expand to 520,000 nodes": includes(17),
    "Param of 2 MiB": params(20),
    "Nesting of 128": config(f"  k: {'[' * 126}{']' * 126}\n"),
    "File of 4 MB": config("  k:\n" + lines(160_000, "  - package-number-{n}\n")),
    "List of 990,000 items": config(f"  k: [{'a,' * 990_000}]\n"),
    "Matrix of 1,000,000 cells": matrix(6),
    "20,000 items with 10,000 removals": config("  k:\n" + lines(20_000, "  - item{n}\n"), **REMOVALS),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


def main():
    print("| Input | Errors | Seconds |\n| --- | --- | --- |")
    for name, files in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(Path(folder, "pipe"))
            for path, text in files.items():
                Path(folder, path).parent.mkdir(exist_ok=True)
                Path(folder, path).write_text(text)
            command = [sys.executable, "-m", "merge_ls", "check", "--format", "json", folder]
            started = time.perf_counter()
            done = subprocess.run(command, stdout=subprocess.PIPE, preexec_fn=cap)
            seconds = time.perf_counter() - started
        errors = [f"`{found['code']}`" for found in json.loads(done.stdout) if found["severity"] == "error"]
        print(f"| {name} | {', '.join(errors) or 'none'} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
