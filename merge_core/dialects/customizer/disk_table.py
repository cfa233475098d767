"""Shows a disk's partitions as a table, with the positions and sizes that the config only implies."""

from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.view import layout
from merge_core.dialects.customizer.view.devices import Devices, mount_path, mounts
from merge_core.dialects.customizer.view.values import ConfigValue, RuleContext, slots_at
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Projection
from merge_core.model.tables import Table
from merge_core.model.tree import Slot, Write

_HEADINGS = ("Partition", "Start", "Size", "File system", "Mount")
_UNKNOWN = "?"


def disk_table(analysis: Analysis, write: Write, cell: int) -> Table | None:
    """Return the table for a write of `disks`, of a disk or of one of a disk's keys, and None for any other."""
    storage = analysis.tree.get("config", "storage")
    disk = _disk_at(storage, write, cell) if storage else None
    if storage is None or disk is None:
        return None
    context = RuleContext(analysis, Invocation())
    devices = Devices(ConfigValue(context, storage, 1 << cell))
    own = ConfigValue(context, disk, 1 << cell)
    rows = [_row(devices, own, extent, cell) for extent in layout.extents(own)]
    if not rows:
        return None
    # Reading the same values through a projection tells which other cells have them.
    projection = Projection(analysis, cell)
    for name in ("disks", "filesystems", "verity"):
        projection.value(storage.get(name))
    return Table(_HEADINGS, rows, projection.alike(disk.cells))


def _disk_at(storage: Slot, write: Write, cell: int) -> Slot | None:
    disks = storage.get("disks")
    for disk in slots_at(disks, "[]"):
        if not disk.maps >> cell & 1:
            continue
        if write.slot in (disk, *disk.keyed()) or (write.slot is disks and write.layer is disk.writes[0].layer):
            return disk
    return None


def _text(value: ConfigValue) -> str:
    return next((found.text for found in value.texts()), "")


def _row(devices: Devices, disk: ConfigValue, extent: layout.Extent, cell: int) -> tuple[str, ...]:
    start = extent.start.at(cell)
    name = _text(extent.partition["id"])
    return (
        name,
        _UNKNOWN if start is None else layout.format_size(start),
        _size(disk, extent, cell),
        *_use(devices, name),
    )


def _size(disk: ConfigValue, extent: layout.Extent, cell: int) -> str:
    start, end = extent.start.at(cell), extent.end.at(cell)
    if not layout.open_cells(extent.partition):
        if start is not None and end is not None and end >= start:
            return layout.format_size(end - start)
        return _text(extent.partition["size"]) or _UNKNOWN
    room = layout.sizes(disk["maxSize"]).at(cell)
    is_last = extent.partition.slot is disk["partitions"].items()[-1].slot
    # The copy of the partition table takes the last MiB.
    if is_last and start is not None and room is not None and room - 1 > start:
        return f"{layout.format_size(room - 1 - start)} (the rest)"
    return "the rest"


def _use(devices: Devices, name: str) -> tuple[str, str]:
    """Return the type of the file system on a device, and its mount paths."""
    if not name:
        return "", ""
    for verity in devices.verity:
        if _text(verity["dataDeviceId"]) == name:
            kind, paths = _filesystem(devices, _text(verity["id"]))
            return f"{kind} on verity".strip(), paths
        if _text(verity["hashDeviceId"]) == name:
            return "verity hashes", ""
    return _filesystem(devices, name)


def _filesystem(devices: Devices, name: str) -> tuple[str, str]:
    for filesystem in devices.filesystems:
        if _text(filesystem["deviceId"]) == name:
            return _text(filesystem["type"]), ", ".join(_text(mount_path(mount)) for mount in mounts(filesystem))
    return "", ""
