"""How the lists of `storage` refer to each other: which file system lies on which partition or verity device."""

from typing import NamedTuple

from merge_core.base.cells import union, without
from merge_core.dialects.customizer.view.text_index import TextIndex, equal_cells
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text
from merge_core.model.tree import Slot, Write


class Placement(NamedTuple):
    """A file system and its device, both restricted to the cells in which it lies on that device."""

    filesystem: ConfigValue
    device: ConfigValue


class Devices:
    def __init__(self, storage: ConfigValue) -> None:
        self.storage = storage
        self.disks = storage["disks"].items()
        self.partitions = [partition for disk in self.disks for partition in disk["partitions"].items()]
        self.verity = storage["verity"].items()
        self.filesystems = storage["filesystems"].items()
        self.ids = TextIndex(device["id"] for device in (*self.partitions, *self.verity))
        self.references = TextIndex(self._references())

        self.partitioned = union(partition.maps for partition in self.partitions)  # The cells that have a partition.
        # Where a layer has appended a second disk, all of its storage is there twice. That is one problem.
        self.several_disks = 0
        seen = 0
        for disk in self.disks:
            self.several_disks |= seen & disk.maps
            seen |= disk.maps
        self.one_disk = without(seen, self.several_disks)

        self.placements: list[Placement] = []
        self._on_device: dict[Slot | None, list[ConfigValue]] = {}
        self.unplaced: list[ConfigValue] = []  # The file systems whose device is invalid or unknown.
        for filesystem in self.filesystems:
            self._place(filesystem)

    def _references(self) -> list[ConfigValue]:
        references = []
        for verity in self.verity:
            # An inline hash tree shares the partition of its data, and counts as one use of it.
            separate = without(verity.within, inline_cells(verity))
            references += [verity["dataDeviceId"], verity["hashDeviceId"].only(separate)]
        return references + [filesystem["deviceId"] for filesystem in self.filesystems]

    def _place(self, filesystem: ConfigValue) -> None:
        unplaced = filesystem.within
        for text, cells, _ in filesystem["deviceId"].texts():
            for device, shared in self.ids.first_uses(text, self.unambiguous(text, cells)):
                placement = Placement(filesystem.only(shared), device.item.only(shared))
                self.placements.append(placement)
                self._on_device.setdefault(device.item.slot, []).append(placement.filesystem)
                unplaced = without(unplaced, shared)
        if unplaced:
            self.unplaced.append(filesystem.only(unplaced))

    def unambiguous(self, text: str, cells: int) -> int:
        """Return those of the cells in which no two devices have this id, and no two items use it."""
        ambiguous = self.ids.repeated.get(text, 0) | self.references.repeated.get(text, 0)
        return without(cells & self.one_disk, ambiguous)

    def filesystems_on(self, device: ConfigValue) -> list[ConfigValue]:
        return self._on_device.get(device.slot, [])

    def filesystem_writes(self, device: ConfigValue) -> list[Write]:
        """Return the writes that put a file system on a device, whether they are effective or not."""
        path = "filesystems.[].deviceId"
        return [write for name in device["id"].texts() for write in writes_of_text(self.storage.slot, path, name.text)]

    def cells_without_filesystem(self, device: ConfigValue, cells: int) -> int:
        """Return those of the cells in which the device has no file system, unless an unplaced one was meant for it."""
        for filesystem in self.filesystems_on(device):
            cells = without(cells, filesystem.within)
        if not cells:
            return 0
        name = device["id"]
        for text, having, _ in name.texts():
            cells = without(cells, having & self.ids.repeated.get(text, 0))
        return self.storage["filesystems"].reportable(without(cells & self.one_disk, name.unknown))


def is_verity(device: ConfigValue) -> bool:
    return device.parent is not None and device.parent.name == "verity"


def inline_cells(verity: ConfigValue) -> int:
    return equal_cells(verity["dataDeviceId"], verity["hashDeviceId"])


def subvolumes(filesystem: ConfigValue) -> list[ConfigValue]:
    btrfs = filesystem["btrfs"]
    return btrfs["subvolumes"].items() if btrfs.slot else []


def mounts(filesystem: ConfigValue) -> list[ConfigValue]:
    """Return the `mountPoint` of a file system, and those of its subvolumes."""
    points = [holder["mountPoint"] for holder in (filesystem, *subvolumes(filesystem))]
    return [point for point in points if point.present]


def mount_path(mount: ConfigValue) -> ConfigValue:
    """Return the path of a mount point, which is either that path or a map that holds it."""
    return mount["path"] if mount.maps else mount


def cells_with_unknown_mounts(filesystem: ConfigValue) -> int:
    """Return the cells in which another problem may hide one of the file system's mounts, or its path."""
    cells = filesystem["btrfs"]["subvolumes"].suppressed
    for holder in (filesystem, *subvolumes(filesystem)):
        cells |= mount_path(holder["mountPoint"]).unknown
    return cells


def cells_without_option(mount: ConfigValue, option: str) -> int:
    return mount["options"].never(lambda options: option in options.split(","))
