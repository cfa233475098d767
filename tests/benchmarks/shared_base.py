"""Measures `check` on 100 and on 1,000 plain configs that share one base, and among 10,000 unrelated YAML files.

usage: python -m tests.benchmarks.shared_base. It reads /proc, so it needs Linux. Times are CPU time, the least of
several runs. The ratio that must hold is the one without imports, which would only make it look better.
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.growth import MAX_RATIO, run_check, write

SIZES = (100, 1_000)
ROUNDS = 3
BASE = """\
storage:
  bootType: efi
  disks:
    - partitionTableType: gpt
      partitions:
        - {id: esp, type: esp, size: 64M}
        - {id: root, size: 4G}
  filesystems:
    - {deviceId: esp, type: fat32, mountPoint: /boot/efi}
    - {deviceId: root, type: ext4, mountPoint: /}
os:
  bootloader: {resetType: hard-reset}
  packages: {installLists: [packages.yaml]}
  services: {enable: [sshd, chronyd]}
  users: [{name: admin, uid: 1000}]
scripts:
  postCustomization: [{path: harden.sh}]
"""
CONFIG = """\
previewFeatures: [base-configs]
baseConfigs: [{{path: ../common/base.yaml}}]
os:
  hostname: host-{number}
  packages:
    install: [app-{number}]
    remove: [tool-{tool}]
"""


def measure(size):
    files = {f"configs/{number}.yaml": CONFIG.format(number=number, tool=number % 60) for number in range(size)}
    packages = "packages:\n" + "".join(f"  - tool-{number}\n" for number in range(60))
    files |= {"common/base.yaml": BASE, "common/packages.yaml": packages, "common/harden.sh": "true\n"}
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), files)
        checks = [run_check(scratch, "--format", "json") for _ in range(ROUNDS)]
    assert all(check.output.strip() == b"[]" for check in checks), checks[0].output[:500]
    return min(checks, key=lambda check: check.after_imports)


def search_among_unrelated_files():
    entries = "".join(f"  key{number}: value\n" for number in range(40))
    # Three of the four kinds have a top-level key of Image Customizer's.
    kinds = [f"kind: ConfigMap\ndata:\n{entries}", "os: linux\nlanguage: c\n", f"storage:\n{entries}"]
    kinds.append(f"image: {{url: a.cosi}}\nos:\n  users: []\n{entries}")
    files = {f"{number // 500}/{number // 20}/{number}.yaml": kinds[number % 4] for number in range(10_000)}
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), files | {"vm.yaml": "os: {hostname: a}\n"})
        return min(run_check(scratch, "--format", "json").milliseconds for _ in range(ROUNDS))


def main():
    smaller, larger = checks = [measure(size) for size in SIZES]
    print("| Configs | `check` | Without imports | Memory |\n| --- | --- | --- | --- |")
    for size, check in zip(SIZES, checks, strict=True):
        print(f"| {size:,} | {check.milliseconds:.0f} ms | {check.after_imports:.0f} ms | {check.megabytes:.0f} MB |")
    ratio = larger.after_imports / smaller.after_imports
    print(f"| Ratio | {larger.milliseconds / smaller.milliseconds:.1f} | {ratio:.1f} | |")
    print(f"One config among 10,000 unrelated YAML files: {search_among_unrelated_files():.0f} ms")
    return int(ratio > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
