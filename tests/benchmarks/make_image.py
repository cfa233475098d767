#!/usr/bin/env python3
"""Write an image directory of a given size that tailor and Image Customizer both accept, for benchmarks.

usage: make_image.py FOLDER SIZE, where SIZE is usual, large, huge or a list such as 4x4x2.
Every fragment touches the same package list and kernel line, so every cell renders differently.
"""

import sys
from pathlib import Path

SIZES = {"usual": "4x2x2", "large": "4x4x4x4x4", "huge": "10x10x10x10x10"}


def bullets(pad: int, items: list[str]) -> str:
    return "".join(f"{' ' * pad}- {item}\n" for item in items)


def files(pad: int, names: list[str]) -> str:
    return bullets(pad, [f"source: files/{n}.conf\n{' ' * pad}  destination: /etc/demo/{n}.conf" for n in names])


def image(matrix: dict[str, list[str]]) -> str:
    axes = "".join(f"  {axis}: [{', '.join(values)}]\n" for axis, values in matrix.items())
    return (
        f"name: bench\nmatrix:\n{axes}base:\n  path: base.img\noutputs:\n  - format: cosi\n"
        "config:\n  os:\n    bootloader:\n      resetType: hard-reset\n"
        "    hostname: bench\n    selinux:\n      mode: disabled\n"
        f"    kernelCommandLine:\n      extraCommandLine:\n{bullets(8, [f'base.option{i}=1' for i in range(10)])}"
        f"    packages:\n      install:\n{bullets(8, [f'base-{i}' for i in range(80)])}"
        f"    additionalFiles:\n{files(6, [f'base-{i}' for i in range(30)])}"
        f"    services:\n      enable:\n{bullets(8, [f'unit-{i}' for i in range(10)])}"
    )


def fragment(rank: int, axis: str, index: int, value: str) -> str:
    previous = f"-${{tag{rank - 1}}}" if rank else ""
    text = (
        f'params:\n  tag{rank}: "{value}{previous}"\nconfig:\n  os:\n'
        f'    hostname:\n      $set: "{value}-${{tag{rank}}}"\n'
        f"    kernelCommandLine:\n      extraCommandLine:\n        $prepend:\n          - {axis}={value}\n"
        f"    packages:\n      install:\n        $remove:\n          - base-{rank * 10 + index % 10}\n"
        f"        $append:\n{bullets(10, [f'{value}-pkg{i}' for i in range(8)])}"
        f"    additionalFiles:\n{files(6, [f'{value}-{i}' for i in range(4)])}"
    )
    if rank == 1:
        text += "    selinux: $unset\n" if index == 0 else "    selinux:\n      mode:\n        $set: enforcing\n"
    if rank == 0:
        text += f"  storage:\n    $include: layouts/{value}.yaml\n"
    return text


def layout(index: int) -> str:
    parts = "".join(f"      - id: part{i}\n        size: {index + i + 1}G\n" for i in range(6))
    mounts = "".join(
        f"  - deviceId: part{i}\n    type: ext4\n    mountPoint:\n      path: /mnt/p{i}\n" for i in range(6)
    )
    parts = "      - id: esp\n        type: esp\n        size: 64M\n" + parts
    mounts = "  - deviceId: esp\n    type: fat32\n    mountPoint: /boot/efi\n" + mounts.replace("/mnt/p0", "/")
    return f"bootType: efi\ndisks:\n  - partitionTableType: gpt\n    partitions:\n{parts}filesystems:\n{mounts}"


def make(folder: Path, size: str) -> None:
    counts = [int(n) for n in SIZES.get(size, size).split("x")]
    matrix = {f"axis{r}": [f"a{r}v{i}" for i in range(n)] for r, n in enumerate(counts)}
    texts = {"image.yaml": image(matrix)}
    for rank, (axis, values) in enumerate(matrix.items()):
        for index, value in enumerate(values):
            texts[f"by-{axis}/{value}.yaml"] = fragment(rank, axis, index, value)
    for index, value in enumerate(matrix["axis0"]):
        texts[f"layouts/{value}.yaml"] = layout(index)
    if len(counts) > 1:
        texts["by-axis0+axis1/a0v0+a1v0.yaml"] = (
            "config:\n  storage:\n    filesystems:\n      $remove:\n"
            "        - {deviceId: part5, type: ext4, mountPoint: {path: /mnt/p5}}\n"
        )
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    make(Path(sys.argv[1]), sys.argv[2])
