"""An item of `storage.filesystems` by itself, and mount points."""

from merge_core.dialects.customizer.rules.paths import check_mount_options, check_path
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, discount, report, require
from merge_core.dialects.customizer.schema.storage import FILESYSTEM, MOUNT_POINT
from merge_core.dialects.customizer.view.devices import mount_path
from merge_core.dialects.customizer.view.values import Part


@rule(MOUNT_POINT)
def mount_point_is_valid(mount: Part) -> None:
    check_path(mount_path(mount))
    check_mount_options(mount["options"])


@rule(FILESYSTEM)
def names_a_device(filesystem: Part) -> None:
    require(filesystem["deviceId"])


@rule(FILESYSTEM)
def has_a_type_if_mounted(filesystem: Part) -> None:
    cells = filesystem["mountPoint"].present & filesystem["type"].lacking
    report(filesystem, cells, Fault("A file system with a `mountPoint` needs a `type`"))
    discount(filesystem["type"], cells)
