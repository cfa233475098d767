"""`storage`: what needs `disks`, and what `disks` needs."""

from merge_core.base.cells import without
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import device_ids, mounts, quick_fixes
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, appended, clash, needs_key
from merge_core.dialects.customizer.rules.verity import by_id, by_label
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.storage import STORAGE
from merge_core.dialects.customizer.view.devices import Devices
from merge_core.dialects.customizer.view.values import Part


@rule(STORAGE)
def has_one_disk(storage: Part) -> None:
    disks = [disk for disk in storage["disks"].items() if disk.maps]
    disks.sort(key=lambda disk: disk.first_write.order)
    seen = 0  # the cells that have one of the disks so far
    for position, disk in enumerate(disks):
        cells = disk.within & seen
        seen |= disk.within
        if not cells:
            continue
        for first in disks[:position]:
            _report_second_disk(storage, disk, first, cells & first.within)
            cells = without(cells, first.within)


def _report_second_disk(storage: Part, disk: Part, first: Part, cells: int) -> None:
    layer, directives = disk.first_write.layer, storage.reading.invocation.list_directives
    if directives is None or layer is first.first_write.layer:
        clash(disk, first, cells, Fault("Image Customizer takes only one disk", "Put all partitions on the first."))
        return
    fault = Fault(
        "Lists append, so this gives the image a second disk, and Image Customizer takes only one",
        f"Use `{directives.replace}` to put it in the inherited disk's place.",
        quick_fixes.replace_layout(storage, layer, directives),
    )
    appended(disk, first, cells, fault)


@rule(STORAGE)
def new_disks_keep_no_uuids(storage: Part) -> None:
    reset, disks = storage["resetPartitionsUuidsType"], storage["disks"]
    if reset.present:
        fault = Fault("`resetPartitionsUuidsType` does not go with `disks`", "New partitions get new UUIDs anyway.")
        clash(reset, disks, reset.given & disks.given, fault)


@rule(STORAGE)
def disks_need_a_boot_type(storage: Part) -> None:
    fault = Fault("`disks` needs `storage.bootType`", "Set it to `efi` or `legacy`.")
    needs_key(storage["disks"], storage["bootType"], storage["disks"].given, fault)


@rule(STORAGE)
def a_new_layout_needs_disks(storage: Part) -> None:
    diskless = storage["disks"].lacking
    if not diskless:
        return
    users = {storage[key]: storage[key].given for key in ("filesystems", "bootType")}
    for verity in storage["verity"].items():
        users[verity["dataDeviceId"]] = by_id(verity)
    # All of them miss the same thing, so the first stands for the rest.
    for part, cells in users.items():
        needs_key(part, storage["disks"], cells & diskless, Fault(f"{quoted(part.name)} needs `storage.disks`"))
        diskless = without(diskless, cells)


@rule(STORAGE)
def existing_partitions_need_the_old_disk(storage: Part) -> None:
    """With the rule above, this also covers a list that has both forms of verity item."""
    fault = Fault(
        "`dataDevice` and `hashDevice` name partitions of the base image, which `disks` replaces",
        "Use `dataDeviceId` and `hashDeviceId`.",
    )
    for verity in storage["verity"].items():
        if cells := by_label(verity):
            clash(verity["dataDevice"], storage["disks"], cells & storage["disks"].given, fault)


@rule(STORAGE)
def devices_fit_together(storage: Part) -> None:
    if storage["disks"].present:
        devices = Devices(storage)
        for check in (*device_ids.RULES, *mounts.RULES):
            check(devices)
    elif storage["verity"].present:
        device_ids.ids_are_unique(Devices(storage))


@rule(CONFIG)
def new_partitions_need_a_new_bootloader(config: Part) -> None:
    reset_type = config["os"]["bootloader"]["resetType"]
    cells = reset_type.lacking
    for key in ("disks", "resetPartitionsUuidsType"):
        part = config["storage"][key].only(cells)
        fault = Fault(
            f"{quoted(key)} needs `os.bootloader.resetType`",
            "Set it to `hard-reset`, so that the boot loader finds the new partitions.",
            quick_fixes.set_key(config, ("os", "bootloader", "resetType"), "hard-reset"),
        )
        needs_key(part, reset_type, part.given, fault)
        cells = without(cells, part.given)
