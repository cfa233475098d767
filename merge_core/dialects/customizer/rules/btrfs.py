"""btrfs file systems and their subvolumes."""

from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules.disks import check_not_zero
from merge_core.dialects.customizer.rules.paths import cleaned
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, discount, must, repeated, report, require
from merge_core.dialects.customizer.schema.storage import BTRFS, BTRFS_QUOTA, BTRFS_SUBVOLUME, FILESYSTEM
from merge_core.dialects.customizer.view.devices import mount_path, mounts
from merge_core.dialects.customizer.view.text_index import Index, Use, repeats
from merge_core.dialects.customizer.view.values import Part


@rule(BTRFS_QUOTA)
def limits_are_not_zero(quota: Part) -> None:
    check_not_zero(quota["referencedLimit"])
    check_not_zero(quota["exclusiveLimit"])


@rule(BTRFS_SUBVOLUME)
def subvolume_path_is_plain(subvolume: Part) -> None:
    require(subvolume["path"])
    must(
        subvolume["path"],
        lambda text: {"", ".", ".."}.isdisjoint(text.split("/")),
        "be names with single slashes between them",
        "It has no slash at either end, and no `.` or `..`.",
        mend=lambda text: cleaned(f"/{text}").strip("/"),
    )


@rule(BTRFS)
def subvolumes_are_listed_once(btrfs: Part) -> None:
    for repeat in repeats(btrfs["subvolumes"], "path"):
        repeated(repeat, Fault(f"The subvolume {quoted(repeat.text)} is listed twice", topic="subvolume twice"))
        discount(mount_path(repeat.later.item["mountPoint"]), repeat.cells)


@rule(BTRFS)
def mounts_make_no_loop(btrfs: Part) -> None:
    paths = Index(subvolume["path"] for subvolume in btrfs["subvolumes"].items())
    for path, uses in paths.uses.items():
        outer_path = path.rpartition("/")[0]
        while outer_path:
            for inner in uses:
                for outer, cells in paths.first_uses(outer_path, inner.cells):
                    _check_no_loop(outer, inner, cells)
            outer_path = outer_path.rpartition("/")[0]


def _check_no_loop(outer: Use, inner: Use, cells: int) -> None:
    outer_mount, inner_mount = mount_path(outer.item["mountPoint"]), mount_path(inner.item["mountPoint"])
    fault = Fault("This subvolume holds another one, but is mounted below that one's mount point, which makes a loop")
    for own in outer_mount.only(cells).texts():
        for other in inner_mount.only(own.cells).texts():
            if cleaned(own.text).startswith(cleaned(other.text) + "/"):
                clash(outer_mount, inner_mount, other.cells, fault)


@rule(FILESYSTEM)
def btrfs_settings_need_that_type(filesystem: Part) -> None:
    settings, kind = filesystem["btrfs"], filesystem["type"]
    # A mounted file system without a type has a warning of its own.
    if settings.maps and (kind.given or not filesystem["mountPoint"].present):
        report(settings, settings.maps & kind.differs("btrfs"), Fault("`btrfs` needs `type: btrfs`"))


@rule(FILESYSTEM)
def subvolumes_take_the_place_of_the_mount(filesystem: Part) -> None:
    if not filesystem["btrfs"].maps:
        return
    mount, subvolumes = filesystem["mountPoint"], filesystem["btrfs"]["subvolumes"]
    cells = mount.present & subvolumes.given
    fault = Fault("A file system with `subvolumes` has no `mountPoint` of its own", "Mount a subvolume instead.")
    clash(mount, subvolumes, cells, fault)
    discount(mount_path(mount), cells)


@rule(FILESYSTEM)
def options_name_no_subvolume(filesystem: Part) -> None:
    for mount in mounts(filesystem.only(filesystem["type"].equals("btrfs"))):
        must(
            mount["options"],
            lambda text: not any(option.startswith(("subvol=", "subvolid=")) for option in text.split(",")),
            "not have `subvol=` or `subvolid=`",
            "Image Customizer adds that for each item of `btrfs.subvolumes`.",
            may_show=False,
        )
