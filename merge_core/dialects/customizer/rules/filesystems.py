"""Rules for `storage.filesystems`: each item alone, and then which file system a device must have, and where."""

from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import quick_fixes, verity
from merge_core.dialects.customizer.rules.disks import check_not_zero
from merge_core.dialects.customizer.rules.reporting import (
    FixFactory,
    Problem,
    change_to,
    check_mount_options,
    check_path,
    cleaned,
    report,
    report_conflict,
    report_duplicate,
    report_missing,
    report_repeated_items,
    require,
    require_text,
    rule,
)
from merge_core.dialects.customizer.schema.storage import BTRFS, BTRFS_QUOTA, BTRFS_SUBVOLUME, FILESYSTEM, MOUNT_POINT
from merge_core.dialects.customizer.view.devices import (
    Devices,
    cells_with_unknown_mounts,
    is_verity,
    mount_path,
    mounts,
)
from merge_core.dialects.customizer.view.text_index import TextIndex, TextUse
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text
from merge_core.editing import strings

_FAT = ("fat32", "vfat")
_ESP_PATH = "/boot/efi"


@rule(BTRFS_QUOTA)
def limits_are_not_zero(quota: ConfigValue) -> None:
    check_not_zero(quota["referencedLimit"])
    check_not_zero(quota["exclusiveLimit"])


@rule(BTRFS_SUBVOLUME)
def subvolume_path_is_plain(subvolume: ConfigValue) -> None:
    require(subvolume["path"])
    require_text(
        subvolume["path"],
        lambda text: {"", ".", ".."}.isdisjoint(text.split("/")),
        "be names with single slashes between them",
        "It has no slash at either end, and no `.` or `..`.",
        correct=lambda text: cleaned(f"/{text}").strip("/"),
    )


@rule(BTRFS)
def subvolumes_are_listed_once(btrfs: ConfigValue) -> None:
    for duplicate in report_repeated_items(btrfs["subvolumes"], "path", "subvolume"):
        mount_path(duplicate.later.item["mountPoint"]).suppress(duplicate.cells)


@rule(BTRFS)
def mounts_make_no_loop(btrfs: ConfigValue) -> None:
    paths = TextIndex(subvolume["path"] for subvolume in btrfs["subvolumes"].items())
    for path, uses in paths.uses.items():
        outer_path = path.rpartition("/")[0]
        while outer_path:
            for inner in uses:
                for outer, cells in paths.first_uses(outer_path, inner.cells):
                    _check_no_loop(outer, inner, cells)
            outer_path = outer_path.rpartition("/")[0]


def _check_no_loop(outer: TextUse, inner: TextUse, cells: int) -> None:
    outer_mount, inner_mount = mount_path(outer.item["mountPoint"]), mount_path(inner.item["mountPoint"])
    problem = Problem(
        "This subvolume holds another one, but is mounted below that one's mount point, which makes a loop"
    )
    for own in outer_mount.only(cells).texts():
        for other in inner_mount.only(own.cells).texts():
            if cleaned(own.text).startswith(cleaned(other.text) + "/"):
                report_conflict(outer_mount, inner_mount, other.cells, problem)


@rule(FILESYSTEM)
def btrfs_settings_need_that_type(filesystem: ConfigValue) -> None:
    settings, kind = filesystem["btrfs"], filesystem["type"]
    # A mounted file system without a type has a warning of its own.
    if settings.maps and (kind.given or not filesystem["mountPoint"].present):
        report(settings, settings.maps & kind.differs("btrfs"), Problem("`btrfs` needs `type: btrfs`"))


@rule(FILESYSTEM)
def subvolumes_take_the_place_of_the_mount(filesystem: ConfigValue) -> None:
    if not filesystem["btrfs"].maps:
        return
    mount, subvolumes = filesystem["mountPoint"], filesystem["btrfs"]["subvolumes"]
    cells = mount.present & subvolumes.given
    problem = Problem("A file system with `subvolumes` has no `mountPoint` of its own", "Mount a subvolume instead.")
    report_conflict(mount, subvolumes, cells, problem)
    mount_path(mount).suppress(cells)


@rule(FILESYSTEM)
def options_name_no_subvolume(filesystem: ConfigValue) -> None:
    for mount in mounts(filesystem.only(filesystem["type"].equals("btrfs"))):
        require_text(
            mount["options"],
            lambda text: not any(option.startswith(("subvol=", "subvolid=")) for option in text.split(",")),
            "not have `subvol=` or `subvolid=`",
            "Image Customizer adds that for each item of `btrfs.subvolumes`.",
            show_value=False,
        )


@rule(MOUNT_POINT)
def mount_point_is_valid(mount: ConfigValue) -> None:
    check_path(mount_path(mount))
    check_mount_options(mount["options"])


@rule(FILESYSTEM)
def names_a_device(filesystem: ConfigValue) -> None:
    require(filesystem["deviceId"])


@rule(FILESYSTEM)
def has_a_type_if_mounted(filesystem: ConfigValue) -> None:
    cells = filesystem["mountPoint"].present & filesystem["type"].lacking
    report(filesystem, cells, Problem("A file system with a `mountPoint` needs a `type`"))
    filesystem["type"].suppress(cells)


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
            advice, fix = "Give it `fat32`, at `/boot/efi`.", _add_esp_file_system(devices, partition)
            problem = Problem("An `esp` partition needs an item in `filesystems`", advice, fix)
            lost = devices.filesystem_writes(partition)
            report_missing(partition["type"], without(bare, _unplaced_esp_cells(devices)), problem, lost)


def _add_esp_file_system(devices: Devices, partition: ConfigValue) -> FixFactory | None:
    if not partition["id"].given:
        return None
    name = strings.format_scalar(partition["id"].first_write.value.label, flow=True)
    text = f"{{deviceId: {name}, type: fat32, mountPoint: {_ESP_PATH}}}"
    return quick_fixes.add_item(
        quick_fixes.config_around(devices.storage), ("storage", "filesystems"), text, "Add its file system"
    )


def _check_esp_file_system(partition: ConfigValue, filesystem: ConfigValue) -> None:
    kind, path = filesystem["type"], mount_path(filesystem["mountPoint"])
    not_fat = kind.differs(*_FAT)
    cause = "The file system of an `esp` partition must have the type `fat32` or `vfat`"
    report_conflict(
        kind if kind.present else filesystem, partition["type"], not_fat, Problem(cause, fix=change_to("fat32"))
    )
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
                problem = Problem(
                    "The mount of a verity device takes no `idType`",
                    "It is found by its `name`.",
                    quick_fixes.remove_key(mount["idType"]),
                )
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
DEVICE_RULES = (
    esp_has_its_file_system,
    bios_partition_has_no_file_system,
    boot_type_has_its_partition,
    mounts_by_label_have_one,
    verity.verity_is_mounted_as_root_or_usr,
    verity.inline_verity_has_room,
    paths_are_mounted_once,
)
