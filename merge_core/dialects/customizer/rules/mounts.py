"""Rules for which file system a device must have, and for where and how it is mounted."""

from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import verity
from merge_core.dialects.customizer.rules.paths import cleaned
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    change_to,
    report_conflict,
    report_duplicate,
    report_missing,
)
from merge_core.dialects.customizer.view.devices import (
    Devices,
    cells_with_unknown_mounts,
    is_verity,
    mount_path,
    mounts,
)
from merge_core.dialects.customizer.view.text_index import TextIndex
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text

_FAT = ("fat32", "vfat")
_ESP_PATH = "/boot/efi"


def _unplaced_esp_cells(devices: Devices) -> int:
    """Return the cells in which a file system that looks like the ESP's names no valid device."""
    return union(without(item.within, item["type"].differs(*_FAT)) for item in devices.unplaced)


def esp_has_its_file_system(devices: Devices) -> None:
    for partition in devices.partitions:
        cells = partition["type"].equals("esp")
        if not cells:
            continue
        for filesystem in devices.filesystems_on(partition):
            _check_esp_file_system(partition, filesystem.only(cells))
        if bare := devices.cells_without_filesystem(partition, cells):
            problem = Problem("An `esp` partition needs an item in `filesystems`", "Give it `fat32`, at `/boot/efi`.")
            lost = devices.filesystem_writes(partition)
            report_missing(partition["type"], without(bare, _unplaced_esp_cells(devices)), problem, lost)


def _check_esp_file_system(partition: ConfigValue, filesystem: ConfigValue) -> None:
    kind, path = filesystem["type"], mount_path(filesystem["mountPoint"])
    not_fat = kind.differs(*_FAT)
    problem = Problem("The file system of an `esp` partition must have the type `fat32` or `vfat`")
    if kind.present:
        report_conflict(kind, partition["type"], not_fat, problem._replace(fix=change_to("fat32")))
    else:
        report_conflict(filesystem, partition["type"], not_fat, problem)
    kind.suppress(not_fat)

    elsewhere = without(path.differs(_ESP_PATH), not_fat)
    problem = Problem("An `esp` partition must be mounted at `/boot/efi`", fix=change_to(_ESP_PATH))
    report_conflict(path if path.present else filesystem, partition["type"], elsewhere, problem)
    path.suppress(elsewhere)


def bios_partition_has_no_file_system(devices: Devices) -> None:
    for partition in devices.partitions:
        bios = partition["type"].equals("bios-grub")
        if not bios:
            continue
        for filesystem in devices.filesystems_on(partition):
            cells = bios & filesystem["type"].given
            report_conflict(
                filesystem["type"], partition["type"], cells, Problem("A `bios-grub` partition takes no file system")
            )
            partition["type"].suppress(cells)


def boot_type_has_its_partition(devices: Devices) -> None:
    boot_type = devices.storage["bootType"]
    for name, kind in (("efi", "esp"), ("legacy", "bios-grub")):
        cells = boot_type.equals(name) & devices.one_disk
        for disk in devices.disks:
            cells = _cells_without_type(disk, kind, cells)
        if kind == "esp":
            cells = without(cells, _unplaced_esp_cells(devices) & devices.partitioned)
        problem = Problem(f"`bootType: {name}` needs a partition with `type: {kind}`")
        for disk in devices.disks:
            report_conflict(boot_type, disk, cells & disk.within, problem)


def _cells_without_type(disk: ConfigValue, kind: str, cells: int) -> int:
    """Remove from the cells those in which the disk has, or may have, a partition of a type."""
    missing = cells & disk.within
    partitions = disk["partitions"].items() if missing else []
    for partition in partitions:
        missing = partition["type"].only(missing).differs(kind)
        if not missing:
            break
    if not partitions:
        missing &= disk["maxSize"].present  # A disk with neither has its own warning.
    return without(cells, disk.within) | disk["partitions"].reportable(missing)


def mounts_by_label_have_one(devices: Devices) -> None:
    for filesystem, device in devices.placements:
        for mount in mounts(filesystem):
            if not mount["idType"].present:
                continue
            if is_verity(device):
                problem = Problem("The mount of a verity device takes no `idType`", "It is found by its `name`.")
                report_conflict(mount["idType"], device, mount["idType"].given, problem)
            elif cells := mount["idType"].equals("part-label"):
                _check_label(mount["idType"], device.only(cells))


def _check_label(id_type: ConfigValue, partition: ConfigValue) -> None:
    label = partition["label"]
    # Shown on the partition, so that several subvolumes give one warning.
    problem = Problem("A partition that is mounted with `idType: part-label` needs a `label`")
    report_conflict(partition, id_type, label.lacking, problem)
    assert partition.parent is not None
    labels = TextIndex(other["label"] for other in partition.parent.items())
    for duplicate in labels.duplicates():
        problem = Problem(
            f"Two partitions have the label {quoted(duplicate.text)}, by which one of them is mounted",
            topic="label twice",
        )
        report_duplicate(duplicate, problem, label.equals(duplicate.text))


def paths_are_mounted_once(devices: Devices) -> None:
    paths = TextIndex(mount_path(mount) for filesystem in devices.filesystems for mount in mounts(filesystem))
    for duplicate in paths.duplicates():
        # A file system that is given twice has a warning on its device.
        cells = devices.one_disk
        for twice in devices.references.repeated.keys() & _device_names(duplicate.later.field):
            cells = without(cells, devices.references.repeated[twice] & devices.ids.cells.get(twice, 0))
        problem = Problem(f"Two file systems are mounted at {quoted(duplicate.text)}", topic="mounted twice")
        report_duplicate(duplicate, problem, cells)
    _root_is_mounted(devices, paths)


def _device_names(value: ConfigValue) -> set[str]:
    """Return the device ids of the file system that contains a value."""
    while value.parent and value.parent.name != "filesystems":
        value = value.parent
    return {found.text for found in value["deviceId"].texts()}


def _root_is_mounted(devices: Devices, paths: TextIndex) -> None:
    cells = devices.one_disk
    for path, having in paths.cells.items():
        if not path.strip("/.") and cleaned(path) == "/":
            cells = without(cells, having)
    if not cells:
        return
    storage = devices.storage
    # Another problem in the layout is the likelier reason.
    for slot, reported in storage.context.reported:
        if storage.slot in slot.lineage():
            cells = without(cells, reported)
    for filesystem in devices.filesystems:
        cells = without(cells, cells_with_unknown_mounts(filesystem))
    problem = Problem("The build stops, as no file system is mounted at `/`", code=Code.CONFIG_FAILS_LATER)
    lost = writes_of_text(storage.slot, "filesystems.[].mountPoint", "/")
    lost += writes_of_text(storage.slot, "filesystems.[].mountPoint.path", "/")
    report_missing(storage["disks"], storage["filesystems"].reportable(cells), problem, lost)


# Those that know which path a mount should have come before the one that finds a path twice.
RULES = (
    esp_has_its_file_system,
    bios_partition_has_no_file_system,
    boot_type_has_its_partition,
    mounts_by_label_have_one,
    verity.verity_is_mounted_as_root_or_usr,
    verity.inline_verity_has_room,
    paths_are_mounted_once,
)
