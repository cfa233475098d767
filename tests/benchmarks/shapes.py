"""Workspaces that are large along one dimension, each with the places at which an editor is tried on it."""

from itertools import pairwise
from typing import NamedTuple

MANIFEST = "schemaVersion: 1\ntoolchains: {default: ic, entries: [{name: ic, container: registry.example/ic}]}\n"


class Shape(NamedTuple):
    """Places are texts that stand in the opened file, with `|` for the cursor."""

    files: dict[str, str]
    opened: str
    hover: str
    completion: str
    rename: str


def image(body, name="grown", **axes):
    matrix = "".join(f"  {axis}: [{', '.join(values)}]\n" for axis, values in axes.items())
    return f"name: {name}\nbase:\n  path: start.img\n" + (f"matrix:\n{matrix}" if axes else "") + body


def numbered(stem, count):
    return [f"{stem}{number}" for number in range(count)]


def bullets(indent, items):
    return "".join(f"{' ' * indent}- {item}\n" for item in items)


def ten_times_over(levels):
    """level0.yaml comes to a list of 10 ** levels items."""
    files = {f"level{n}.yaml": bullets(0, [f"$include: level{n + 1}.yaml"] * 10) for n in range(levels)}
    return files | {f"level{levels}.yaml": "- leaf\n"}


HOST = "params:\n  site: lab\nconfig:\n  os:\n    hostname: host-${site}\n"
AT_HOST = {"completion": "host-${|site}", "rename": "  si|te: lab"}


def values(count):
    """One axis of many values, whose fragments all override one key and add to one list."""
    boards = numbered("board", count)
    body = "config:\n  os:\n    hostname: any\n    packages:\n      install: [bash]\n"
    files = {"image.yaml": image(body, board=boards)}
    for board in boards:
        files[f"by-board/{board}.yaml"] = (
            f"params:\n  model: {board}-m\nconfig:\n  os:\n    hostname: {{$set: 'on-${{model}}'}}\n"
            f"    packages:\n      install: [{board}-firmware, udev]\n"
        )
    return Shape(files, "by-board/board1.yaml", "host|name", "install: [|board1", "mo|del: board1")


def depends(count):
    """Many images, each of which waits for the three before it."""
    names = numbered("stage", count)
    files = {"tailor.yaml": MANIFEST}
    for index, name in enumerate(names):
        files[f"{name}/image.yaml"] = image(f"dependsOn: [{', '.join(names[max(index - 3, 0) : index])}]\n", name)
    return Shape(files, "stage5/image.yaml", "[sta|ge2", "[|stage2", "name: sta|ge5")


def one_line(count):
    """Many misspelt keys on one line that is not ASCII."""
    items = ", ".join(f"{{sorce: größe{number}, destination: /f{number}}}" for number in range(count))
    body = f"{HOST}    additionalFiles: [{items}]\n"
    return Shape(
        {"image.yaml": image(body)}, "image.yaml", "additional|Files", "größe1, |destination", AT_HOST["rename"]
    )


def include_chain(count):
    """A list of 100,000 items, handed up through a chain of includes."""
    links = [*numbered("link", count), "level0"]
    files = {f"{link}.yaml": f"- $include: {below}.yaml\n" for link, below in pairwise(links)}
    files["image.yaml"] = image(f"{HOST}  extra:\n    - $include: link0.yaml\n")
    return Shape(files | ten_times_over(5), "image.yaml", "ex|tra:", **AT_HOST)


def include_bombs(count):
    """Fragments that each splice in 10,000,000 items, which is past the limit."""
    boards = numbered("board", count)
    files = {f"by-board/{board}.yaml": "config:\n  extra:\n    - $include: level0.yaml\n" for board in boards}
    files["image.yaml"] = image(HOST, board=boards)
    return Shape(files | ten_times_over(7), "image.yaml", "host|name", **AT_HOST)


def long_text(count):
    """Many uses of a param of 2 MiB. From 32 on they are past the limit."""
    doubling = "".join(f"  text{n + 1}: ${{text{n}}}${{text{n}}}\n" for n in range(17))
    body = HOST.replace("config:", f"  text0: {'z' * 16}\n{doubling}config:") + "  extra:\n"
    return Shape({"image.yaml": image(body + bullets(4, ["${text17}"] * count))}, "image.yaml", "ex|tra:", **AT_HOST)


def independent(count):
    """Axes of two values that each add a user, a service and a mount. No rule may cost their product."""
    axes = numbered("switch", count)
    partitions = [
        "{id: esp, type: esp, size: 8M}",
        "{id: root, size: 2G}",
        *(f"{{id: {axis}, size: 1G}}" for axis in axes),
    ]
    mounts = ["{deviceId: esp, type: fat32, mountPoint: /boot/efi}", "{deviceId: root, type: ext4, mountPoint: /}"]
    body = (
        f"{HOST}    bootloader: {{resetType: hard-reset}}\n  storage:\n    bootType: efi\n    disks:\n"
        f"      - partitionTableType: gpt\n        partitions:\n{bullets(10, partitions)}"
        f"    filesystems:\n{bullets(6, mounts)}"
    )
    files = {"image.yaml": image(body, **dict.fromkeys(axes, ("up", "down")))}
    for axis in axes:
        for value in ("up", "down"):
            own = f"{axis}-{value}"
            files[f"by-{axis}/{value}.yaml"] = (
                f"config:\n  os:\n    users: [{{name: {own}}}]\n    services: {{enable: [{own}]}}\n"
                f"  storage:\n    filesystems: [{{deviceId: {axis}, type: ext4, mountPoint: /srv/{own}}}]\n"
            )
    return Shape(files, "image.yaml", "file|systems", "deviceId: |root", "  swi|tch0: [")
