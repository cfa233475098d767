"""Which file system a device must have, and where and how it is mounted."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import verity_mounts
from merge_core.dialects.customizer.rules.paths import cleaned
from merge_core.dialects.customizer.rules.reporting import Fault, change_to, clash, discount, needs, repeated
from merge_core.dialects.customizer.view.devices import Devices, is_verity, mount_doubt, mount_path, mounts
from merge_core.dialects.customizer.view.text_index import Index
from merge_core.dialects.customizer.view.values import Part, writes_of_text

_FAT = ("fat32", "vfat")
_ESP_PATH = "/boot/efi"


def _stray_esp_cells(devices: Devices) -> int:
    """The cells in which a file system that looks like the ESP's is at fault in naming its device."""
    cells = 0
    for filesystem in devices.strays:
        cells |= without(filesystem.within, filesystem["type"].differs(*_FAT))
    return cells


def esp_has_its_file_system(devices: Devices) -> None:
    for partition in devices.partitions:
        cells = partition["type"].equals("esp")
        if not cells:
            continue
        for filesystem in devices.filesystems_on(partition):
            _check_esp_file_system(partition, filesystem.only(cells))
        if bare := devices.surely_bare(partition, cells):
            fault = Fault("An `esp` partition needs an item in `filesystems`", "Give it `fat32`, at `/boot/efi`.")
            lost = []
            for name in partition["id"].texts():
                lost += writes_of_text(devices.storage.slot, "filesystems.[].deviceId", name.text)
            needs(partition["type"], without(bare, _stray_esp_cells(devices)), fault, lost)


def _check_esp_file_system(partition: Part, filesystem: Part) -> None:
    kind, path = filesystem["type"], mount_path(filesystem["mountPoint"])
    not_fat = kind.differs(*_FAT)
    fault = Fault("The file system of an `esp` partition must have the type `fat32` or `vfat`")
    if kind.present:
        clash(kind, partition["type"], not_fat, fault._replace(fix=change_to("fat32")))
    else:
        clash(filesystem, partition["type"], not_fat, fault)
    discount(kind, not_fat)

    elsewhere = without(path.differs(_ESP_PATH), not_fat)
    fault = Fault("An `esp` partition must be mounted at `/boot/efi`", fix=change_to(_ESP_PATH))
    clash(path if path.present else filesystem, partition["type"], elsewhere, fault)
    discount(path, elsewhere)


def bios_partition_has_no_file_system(devices: Devices) -> None:
    for partition in devices.partitions:
        bios = partition["type"].equals("bios-grub")
        if not bios:
            continue
        for filesystem in devices.filesystems_on(partition):
            cells = bios & filesystem["type"].given
            clash(filesystem["type"], partition["type"], cells, Fault("A `bios-grub` partition takes no file system"))
            discount(partition["type"], cells)


def boot_type_has_its_partition(devices: Devices) -> None:
    boot_type = devices.storage["bootType"]
    for name, kind in (("efi", "esp"), ("legacy", "bios-grub")):
        cells = boot_type.equals(name) & devices.one_disk
        for disk in devices.disks:
            cells = _cells_without_type(disk, kind, cells)
        if kind == "esp":
            cells = without(cells, _stray_esp_cells(devices) & devices.partitioned)
        fault = Fault(f"`bootType: {name}` needs a partition with `type: {kind}`")
        for disk in devices.disks:
            clash(boot_type, disk, cells & disk.within, fault)


def _cells_without_type(disk: Part, kind: str, cells: int) -> int:
    """Takes out of the cells those in which the disk has, or may have, a partition of a type."""
    missing = cells & disk.within
    partitions = disk["partitions"].items() if missing else []
    for partition in partitions:
        missing = partition["type"].only(missing).differs(kind)
        if not missing:
            break
    if not partitions:
        missing &= disk["maxSize"].present  # a disk with neither has its own warning
    return without(cells, disk.within) | disk["partitions"].sure(missing)


def mounts_by_label_have_one(devices: Devices) -> None:
    for filesystem, device in devices.placements:
        for mount in mounts(filesystem):
            if not mount["idType"].present:
                continue
            if is_verity(device):
                fault = Fault("The mount of a verity device takes no `idType`", "It is found by its `name`.")
                clash(mount["idType"], device, mount["idType"].given, fault)
            elif cells := mount["idType"].equals("part-label"):
                _check_label(mount["idType"], device.only(cells))


def _check_label(id_type: Part, partition: Part) -> None:
    label = partition["label"]
    # Shown on the partition, so that several subvolumes give one warning.
    fault = Fault("A partition that is mounted with `idType: part-label` needs a `label`")
    clash(partition, id_type, label.lacking, fault)
    assert partition.parent is not None
    labels = Index(other["label"] for other in partition.parent.items())
    for repeat in labels.repeats():
        fault = Fault(
            f"Two partitions have the label {quoted(repeat.text)}, by which one of them is mounted",
            topic="label twice",
        )
        repeated(repeat, fault, label.equals(repeat.text))


def paths_are_mounted_once(devices: Devices) -> None:
    paths = Index(mount_path(mount) for filesystem in devices.filesystems for mount in mounts(filesystem))
    for repeat in paths.repeats():
        # A file system that is given twice has a warning on its device.
        cells = devices.one_disk
        for twice in devices.references.repeated.keys() & _device_names(repeat.later.field):
            cells = without(cells, devices.references.repeated[twice] & devices.ids.cells.get(twice, 0))
        fault = Fault(f"Two file systems are mounted at {quoted(repeat.text)}", topic="mounted twice")
        repeated(repeat, fault, cells)
    _root_is_mounted(devices, paths)


def _device_names(part: Part) -> set[str]:
    """Of the file system that a part lies in."""
    while part.parent and part.parent.name != "filesystems":
        part = part.parent
    return {found.text for found in part["deviceId"].texts()}


def _root_is_mounted(devices: Devices, paths: Index) -> None:
    cells = devices.one_disk
    for path, having in paths.cells.items():
        if not path.strip("/.") and cleaned(path) == "/":
            cells = without(cells, having)
    if not cells:
        return
    storage = devices.storage
    # Another fault in the layout is the likelier reason.
    for slot, faulty in storage.reading.reported:
        if storage.slot in slot.lineage():
            cells = without(cells, faulty)
    for filesystem in devices.filesystems:
        cells = without(cells, mount_doubt(filesystem))
    fault = Fault("The build stops, as no file system is mounted at `/`", code=Code.CONFIG_FAILS_LATER)
    lost = writes_of_text(storage.slot, "filesystems.[].mountPoint", "/")
    lost += writes_of_text(storage.slot, "filesystems.[].mountPoint.path", "/")
    needs(storage["disks"], storage["filesystems"].sure(cells), fault, lost)


# Those that know which path a mount should have come before the one that finds a path twice.
RULES = (
    esp_has_its_file_system,
    bios_partition_has_no_file_system,
    boot_type_has_its_partition,
    mounts_by_label_have_one,
    verity_mounts.verity_is_mounted_as_root_or_usr,
    verity_mounts.inline_verity_has_room,
    paths_are_mounted_once,
)
