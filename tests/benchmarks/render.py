"""Times `merge-ls render` of 1,024 cells, start-up included, in CPU seconds. It needs Linux or macOS.

usage: python -m tests.benchmarks.render [OTHER]

OTHER is another build's `merge-ls`. The two run by turns, and must print the same bytes.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.make_image import make

RUNS = 11


def timed(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def measure(tools):
    """For each format, the median time of each tool. A tool is a command, as a list."""
    medians = {}
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder), "large")
        for name in ("yaml", "json"):
            rounds = []
            for _ in range(RUNS):
                runs = [timed([*tool, "render", folder, "--format", name]) for tool in tools]
                assert len({output for _, output in runs}) == 1, f"the builds print different {name}"
                rounds.append([seconds for seconds, _ in runs])
            medians[name] = [statistics.median(times) for times in zip(*rounds, strict=True)]
    return medians


def main():
    tools = [[sys.executable, "-m", "merge_ls"], *([other] for other in sys.argv[1:2])]
    for name, (own, *others) in measure(tools).items():
        compared = "".join(f"; the other build {other:.2f} s, {other / own:.1f} times as long" for other in others)
        print(f"render as {name}: {own:.2f} s{compared}")


if __name__ == "__main__":
    main()
