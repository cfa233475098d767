"""How the lists of `storage` refer to each other: which file system lies on which partition or verity device."""

from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.dialects.customizer.view.text_index import Index, equal_cells
from merge_core.dialects.customizer.view.values import Part
from merge_core.model.tree import Slot


class Placement(NamedTuple):
    """A file system and its device, both asked about in the cells in which it lies there."""

    filesystem: Part
    device: Part


class Devices:
    def __init__(self, storage: Part) -> None:
        self.storage = storage
        self.disks = storage["disks"].items()
        self.partitions = [partition for disk in self.disks for partition in disk["partitions"].items()]
        self.verity = storage["verity"].items()
        self.filesystems = storage["filesystems"].items()
        self.ids = Index(device["id"] for device in (*self.partitions, *self.verity))
        self.references = Index(self._references())

        self.partitioned = 0  # the cells that have a partition
        for partition in self.partitions:
            self.partitioned |= partition.maps
        # Where a layer has appended a second disk, all that it says about storage is there twice. That is one fault.
        self.several_disks = 0
        seen = 0
        for disk in self.disks:
            self.several_disks |= seen & disk.maps
            seen |= disk.maps
        self.one_disk = without(seen, self.several_disks)

        self.placements: list[Placement] = []
        self._on_device: dict[Slot | None, list[Part]] = {}
        self.strays: list[Part] = []  # file systems, in the cells in which their device is at fault or unknown
        for filesystem in self.filesystems:
            self._place(filesystem)

    def _references(self) -> list[Part]:
        references = []
        for verity in self.verity:
            # An inline hash tree shares the partition of its data, and counts as one use of it.
            separate = without(verity.within, inline_cells(verity))
            references += [verity["dataDeviceId"], verity["hashDeviceId"].only(separate)]
        return references + [filesystem["deviceId"] for filesystem in self.filesystems]

    def _place(self, filesystem: Part) -> None:
        stray = filesystem.within
        for text, cells, _ in filesystem["deviceId"].texts():
            for device, shared in self.ids.first_uses(text, self.unambiguous(text, cells)):
                placement = Placement(filesystem.only(shared), device.item.only(shared))
                self.placements.append(placement)
                self._on_device.setdefault(device.item.slot, []).append(placement.filesystem)
                stray = without(stray, shared)
        if stray:
            self.strays.append(filesystem.only(stray))

    def unambiguous(self, text: str, cells: int) -> int:
        """Those of the cells in which no two devices have this id, and no two things use it."""
        ambiguous = self.ids.repeated.get(text, 0) | self.references.repeated.get(text, 0)
        return without(cells & self.one_disk, ambiguous)

    def filesystems_on(self, device: Part) -> list[Part]:
        return self._on_device.get(device.slot, [])

    def surely_bare(self, device: Part, cells: int) -> int:
        """Those of the cells in which the device has no file system, unless a stray one was meant for it."""
        for filesystem in self.filesystems_on(device):
            cells = without(cells, filesystem.within)
        if not cells:
            return 0
        name = device["id"]
        for text, having, _ in name.texts():
            cells = without(cells, having & self.ids.repeated.get(text, 0))
        return self.storage["filesystems"].sure(without(cells & self.one_disk, name.unknown))


def is_verity(device: Part) -> bool:
    return device.parent is not None and device.parent.name == "verity"


def inline_cells(verity: Part) -> int:
    return equal_cells(verity["dataDeviceId"], verity["hashDeviceId"])


def subvolumes(filesystem: Part) -> list[Part]:
    btrfs = filesystem["btrfs"]
    return btrfs["subvolumes"].items() if btrfs.slot else []


def mounts(filesystem: Part) -> list[Part]:
    """The `mountPoint` of a file system, and those of its subvolumes."""
    points = [holder["mountPoint"] for holder in (filesystem, *subvolumes(filesystem))]
    return [point for point in points if point.present]


def mount_path(mount: Part) -> Part:
    """A mount point is a path, or a map that holds one."""
    return mount["path"] if mount.maps else mount


def mount_doubt(filesystem: Part) -> int:
    """The cells in which a fault may hide one of the file system's mounts, or its path."""
    cells = filesystem["btrfs"]["subvolumes"].doubt
    for holder in (filesystem, *subvolumes(filesystem)):
        cells |= mount_path(holder["mountPoint"]).unknown
    return cells


def has_option(options: str, option: str) -> bool:
    return option in options.split(",")
