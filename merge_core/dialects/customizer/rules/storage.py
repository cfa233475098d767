"""Rules for `storage`: what needs `disks`, and what `disks` needs."""

from merge_core.base.cells import without
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import device_ids, mounts, quick_fixes
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    report_appended_item,
    report_conflict,
    report_missing_key,
)
from merge_core.dialects.customizer.rules.verity import by_id, by_label
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.storage import STORAGE
from merge_core.dialects.customizer.view.devices import Devices
from merge_core.dialects.customizer.view.values import ConfigValue


@rule(STORAGE)
def has_one_disk(storage: ConfigValue) -> None:
    disks = [disk for disk in storage["disks"].items() if disk.maps]
    disks.sort(key=lambda disk: disk.first_write.order)
    seen = 0  # The cells that have one of the disks so far.
    for position, disk in enumerate(disks):
        cells = disk.within & seen
        seen |= disk.within
        if not cells:
            continue
        for first in disks[:position]:
            _report_second_disk(storage, disk, first, cells & first.within)
            cells = without(cells, first.within)


def _report_second_disk(storage: ConfigValue, disk: ConfigValue, first: ConfigValue, cells: int) -> None:
    layer, directives = disk.first_write.layer, storage.context.invocation.list_directives
    if directives is None or layer is first.first_write.layer:
        report_conflict(
            disk, first, cells, Problem("Image Customizer takes only one disk", "Put all partitions on the first.")
        )
        return
    problem = Problem(
        "Lists append, so this gives the image a second disk, and Image Customizer takes only one",
        f"Use `{directives.replace}` to put it in the inherited disk's place.",
        quick_fixes.replace_layout(storage, layer, directives),
    )
    report_appended_item(disk, first, cells, problem)


@rule(STORAGE)
def new_disks_keep_no_uuids(storage: ConfigValue) -> None:
    reset, disks = storage["resetPartitionsUuidsType"], storage["disks"]
    if reset.present:
        problem = Problem("`resetPartitionsUuidsType` does not go with `disks`", "New partitions get new UUIDs anyway.")
        report_conflict(reset, disks, reset.given & disks.given, problem)


@rule(STORAGE)
def disks_need_a_boot_type(storage: ConfigValue) -> None:
    problem = Problem("`disks` needs `storage.bootType`", "Set it to `efi` or `legacy`.")
    report_missing_key(storage["disks"], storage["bootType"], storage["disks"].given, problem)


@rule(STORAGE)
def a_new_layout_needs_disks(storage: ConfigValue) -> None:
    diskless = storage["disks"].lacking
    if not diskless:
        return
    users = {storage[key]: storage[key].given for key in ("filesystems", "bootType")}
    for verity in storage["verity"].items():
        users[verity["dataDeviceId"]] = by_id(verity)
    # All of them miss the same thing, so the first stands for the rest.
    for value, cells in users.items():
        report_missing_key(
            value, storage["disks"], cells & diskless, Problem(f"{quoted(value.name)} needs `storage.disks`")
        )
        diskless = without(diskless, cells)


@rule(STORAGE)
def existing_partitions_need_the_old_disk(storage: ConfigValue) -> None:
    """With the rule above, this also covers a list that has both forms of verity item."""
    problem = Problem(
        "`dataDevice` and `hashDevice` name partitions of the base image, which `disks` replaces",
        "Use `dataDeviceId` and `hashDeviceId`.",
    )
    for verity in storage["verity"].items():
        if cells := by_label(verity):
            report_conflict(verity["dataDevice"], storage["disks"], cells & storage["disks"].given, problem)


@rule(STORAGE)
def devices_fit_together(storage: ConfigValue) -> None:
    if storage["disks"].present:
        devices = Devices(storage)
        for check in (*device_ids.RULES, *mounts.RULES):
            check(devices)
    elif storage["verity"].present:
        device_ids.ids_are_unique(Devices(storage))


@rule(CONFIG)
def new_partitions_need_a_new_bootloader(config: ConfigValue) -> None:
    reset_type = config["os"]["bootloader"]["resetType"]
    cells = reset_type.lacking
    for key in ("disks", "resetPartitionsUuidsType"):
        value = config["storage"][key].only(cells)
        problem = Problem(
            f"{quoted(key)} needs `os.bootloader.resetType`",
            "Set it to `hard-reset`, so that the boot loader finds the new partitions.",
            quick_fixes.set_key(config, ("os", "bootloader", "resetType"), "hard-reset"),
        )
        report_missing_key(value, reset_type, value.given, problem)
        cells = without(cells, value.given)
