"""Rules for `storage` as a whole: what needs `disks`, what `disks` needs, and the ids of its devices."""

from merge_core.base.cells import without
from merge_core.base.edits import Fix
from merge_core.base.findings import Related
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.customizer.rules import filesystems, inherited_disk, quick_fixes
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    change_to,
    report,
    report_appended_item,
    report_conflict,
    report_duplicate,
    report_missing,
    rule,
)
from merge_core.dialects.customizer.rules.verity import by_id, by_label
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.storage import PARTITION_IDS, STORAGE, VERITY_IDS
from merge_core.dialects.customizer.view.devices import Devices, is_verity
from merge_core.dialects.customizer.view.text_index import TextUse, equal_cells
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text

# Looking for the nearest id compares with all of them.
_MAX_SUGGESTIONS = 20
_MAX_CANDIDATES = 3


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
    if not cells:
        return
    if inherited_disk.is_whole_layout(storage, disk, first):
        advice = f"Use `{directives.replace}` to put it in the inherited disk's place."
        fix: Fix | None = inherited_disk.replace_disk(storage, disk, directives)
    else:
        advice = f"To change the inherited disk, repeat all of it under `{directives.replace}`."
        fix = inherited_disk.extend_disk(storage, disk, first, directives)
    cause = "Lists append, so this gives the image a second disk, and Image Customizer takes only one"
    problem = Problem(cause, advice, lambda _: fix)
    report_appended_item(disk, first, cells, problem)


@rule(STORAGE)
def new_disks_keep_no_uuids(storage: ConfigValue) -> None:
    reset, disks = storage["resetPartitionsUuidsType"], storage["disks"]
    if reset.present:
        problem = Problem(
            "`resetPartitionsUuidsType` does not go with `disks`",
            "New partitions get new UUIDs anyway.",
            quick_fixes.remove_key(reset),
        )
        report_conflict(reset, disks, reset.given & disks.given, problem)


def _report_missing_key(value: ConfigValue, key: ConfigValue, cells: int, problem: Problem) -> None:
    """Report a value that needs another key, in those of the cells that lack the key."""
    if cells:
        report_missing(value, cells & key.lacking, problem, key.slot.writes if key.slot else ())


@rule(STORAGE)
def disks_need_a_boot_type(storage: ConfigValue) -> None:
    if not storage["bootType"].lacking:
        return
    types = [partition["type"] for disk in storage["disks"].items() for partition in disk["partitions"].items()]
    boot_type = "legacy" if any(kind.equals("bios-grub") for kind in types) else "efi"
    fix = quick_fixes.set_key(quick_fixes.config_around(storage), ("storage", "bootType"), boot_type)
    problem = Problem("`disks` needs `storage.bootType`", "Set it to `efi` or `legacy`.", fix)
    _report_missing_key(storage["disks"], storage["bootType"], storage["disks"].given, problem)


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
        _report_missing_key(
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
        ids_are_unique(devices)
        only_one_partition_lacks_an_id(devices)
        references_name_a_device(devices)
        devices_have_one_use(devices)
        verity_lies_on_partitions(devices)
        for check in filesystems.DEVICE_RULES:
            check(devices)
    elif storage["verity"].present:
        ids_are_unique(Devices(storage))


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
        _report_missing_key(value, reset_type, value.given, problem)
        cells = without(cells, value.given)


def ids_are_unique(devices: Devices) -> None:
    for duplicate in devices.ids.duplicates():
        problem = Problem(f"The id {quoted(duplicate.text)} is given twice", topic="id twice")
        report_duplicate(duplicate, problem, without(duplicate.cells, devices.several_disks))


def only_one_partition_lacks_an_id(devices: Devices) -> None:
    problem = Problem("Two partitions have no `id`, which counts as the same one", "Give each an `id`.")
    for disk in devices.disks:
        nameless = [partition for partition in disk["partitions"].items() if partition["id"].lacking]
        for partition in nameless[1:]:
            report_conflict(partition, nameless[0], partition["id"].lacking & nameless[0]["id"].lacking, problem)


def references_name_a_device(devices: Devices) -> None:
    dangling = []
    for text, uses in devices.references.uses.items():
        if missing := without(devices.references.cells[text] & devices.partitioned, devices.ids.cells.get(text, 0)):
            dangling += [(text, use, use.cells & missing) for use in uses if use.cells & missing]
    if not dangling:
        return
    suppressed = _cells_with_unknown_ids(devices)
    for count, (text, use, cells) in enumerate(dangling):
        if cells := without(cells, suppressed):
            _report_dangling(devices, text, use, cells, suggests=count < _MAX_SUGGESTIONS)


def _cells_with_unknown_ids(devices: Devices) -> int:
    cells = devices.storage["disks"].suppressed | devices.storage["verity"].suppressed
    for disk in devices.disks:
        cells |= disk["partitions"].suppressed
    for device in (*devices.partitions, *devices.verity):
        cells |= device["id"].unknown
    return cells


def _report_dangling(devices: Devices, text: str, use: TextUse, cells: int, *, suggests: bool) -> None:
    kinds = "partition or verity device" if use.field.name == "deviceId" else "partition"
    problem = Problem(f"No {kinds} has the id {quoted(text)}", topic="no such device")
    if not suggests:
        report_missing(use.field, cells, problem, [])
        return
    ids = {
        name: device
        for name, having in devices.ids.cells.items()
        if not without(cells, having)
        for device, _ in devices.ids.first_uses(name, cells)
    }
    # A `bios-grub` partition is never referred to.
    unused = [
        name
        for name, device in ids.items()
        if not devices.references.cells.get(name, 0) & cells and not device.item["type"].equals("bios-grub")
    ]
    meant = nearest(text, unused) or nearest(text, ids)
    candidates = [meant] if meant else unused[:_MAX_CANDIDATES]
    storage = devices.storage.slot
    lost = writes_of_text(storage, PARTITION_IDS, text) + writes_of_text(storage, VERITY_IDS, text)
    overriders = {overrider.layer for write in lost for overrider, taken in write.overridden_by if taken & cells}
    renamed = [
        ids[name] for name in candidates if name in unused and ids[name].write.layer in overriders - {use.write.layer}
    ]
    if len(renamed) == 1 and renamed[0].write.order > use.write.order:
        # A layer has repeated the inherited device under another id, so that id is what has changed.
        advice = f"{use.field.context.analysis.place(use.write.span)} still uses it. Keep the id, or override that too."
        problem = problem._replace(advice=advice, fix=change_to(text))
        report(renamed[0].field, cells, problem, [Related(use.write.value_span, "it is needed here")])
        return
    if meant:
        problem = problem._replace(advice=f"Did you mean {quoted(meant)}?")
    elif unused:
        problem = problem._replace(advice=f"Nothing uses {listed(unused)} yet.")
    problem = problem._replace(other_fixes=[change_to(name) for name in candidates])
    related = [
        Related(ids[name].write.value_span, f"{quoted(name)} is declared here") for name in candidates if not meant
    ]
    report_missing(use.field, cells, problem, lost, related)


def devices_have_one_use(devices: Devices) -> None:
    for duplicate in devices.references.duplicates():
        known = devices.ids.cells.get(duplicate.text, 0)
        advice = ""
        if is_verity(duplicate.first.item) != is_verity(duplicate.later.item):
            advice = "A file system on a verity device names that device's `id`, not its partition's."
        problem = Problem(f"The device {quoted(duplicate.text)} is used twice", advice, topic="used twice")
        # A verity item that is given twice has a warning on its id.
        twins = equal_cells(duplicate.first.item["id"], duplicate.later.item["id"])
        report_duplicate(duplicate, problem, without(known & devices.one_disk, twins))


def verity_lies_on_partitions(devices: Devices) -> None:
    for verity in devices.verity:
        for reference in (verity["dataDeviceId"], verity["hashDeviceId"]):
            for text, cells, _ in reference.texts():
                for device, shared in devices.ids.first_uses(text, devices.unambiguous(text, cells)):
                    if is_verity(device.item):
                        cause = f"{quoted(reference.name)} must name a partition, not a verity device"
                        report_conflict(reference, device.field, shared, Problem(cause))
