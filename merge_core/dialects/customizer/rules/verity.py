"""An item of `storage.verity` by itself."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import listed, nearest
from merge_core.dialects.customizer.rules.paths import check_path, cleaned
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import (
    Fault,
    clash,
    discount,
    exclusive,
    must,
    named,
    report,
    require,
)
from merge_core.dialects.customizer.schema.storage import EXISTING_PARTITION, MOUNT_ID_TYPES, VERITY, VERITY_NAME
from merge_core.dialects.customizer.view.values import Part


def by_id(verity: Part) -> int:
    """The cells in which the item names two partitions of `disks`, and nothing else."""
    cells = verity["dataDeviceId"].given & verity["hashDeviceId"].given
    return without(cells, verity["dataDevice"].present | verity["hashDevice"].present)


def by_label(verity: Part) -> int:
    """The cells in which the item names two partitions of the base image, and nothing else."""
    cells = verity["dataDevice"].present & verity["hashDevice"].present
    return without(cells, verity["dataDeviceId"].given | verity["hashDeviceId"].given)


@rule(VERITY)
def has_an_id_and_a_name(verity: Part) -> None:
    require(verity["id"])
    require(verity["name"], "It is `root` for a device that is mounted at `/`, and `usr` for `/usr`.")


@rule(VERITY)
def names_each_partition_once(verity: Part) -> None:
    for role in ("data", "hash"):
        new, existing = verity[f"{role}DeviceId"], verity[f"{role}Device"]
        exclusive(new, existing, new.given & existing.present)
        cause = f"{named(verity)} needs `{new.name}` or `{existing.name}`"
        report(verity, new.lacking & existing.absent, Fault(cause))


@rule(VERITY)
def names_both_partitions_alike(verity: Part) -> None:
    for role, other in (("data", "hash"), ("hash", "data")):
        new, existing = verity[f"{role}DeviceId"], verity[f"{other}Device"]
        cells = new.given & existing.present & verity[f"{role}Device"].absent & verity[f"{other}DeviceId"].lacking
        cause = f"`{existing.name}` does not go with `{new.name}`"
        clash(existing, new, cells, Fault(cause, "Both partitions are new, or both are the base image's."))
    # With a fault in the form it is unknown which partitions are meant.
    unclear = without(verity.within, by_id(verity) | by_label(verity))
    discount(verity["dataDeviceId"], unclear)
    discount(verity["hashDeviceId"], unclear)


@rule(VERITY)
def signature_lies_under_boot(verity: Part) -> None:
    path = verity["hashSignaturePath"]
    if cells := path.given:
        check_path(path.only(cells))
        must(path, lambda text: cleaned(text) == text, "be in its shortest form", mend=cleaned)
        must(path, lambda text: text.startswith("/boot/"), "lie under `/boot/`")


@rule(VERITY)
def mount_id_types_are_known(verity: Part) -> None:
    for key in ("dataDeviceMountIdType", "hashDeviceMountIdType"):
        _check_during_the_build(verity[key], MOUNT_ID_TYPES)


@rule(VERITY)
def existing_device_is_root_or_usr(verity: Part) -> None:
    _check_during_the_build(verity["name"].only(by_label(verity)), VERITY_NAME.choices)


@rule(EXISTING_PARTITION)
def existing_partition_is_found_by_label(partition: Part) -> None:
    _check_during_the_build(partition["idType"], ("part-label",))
    cause = f"The build stops, as {named(partition)} lacks `idType: part-label`"
    report(partition, partition["idType"].lacking, Fault(cause, code=Code.CONFIG_FAILS_LATER))


def _check_during_the_build(part: Part, choices: tuple[str, ...]) -> None:
    must(
        part,
        choices.__contains__,
        f"be {listed(choices)}",
        "Validation lets it pass, and the build then stops.",
        mend=lambda text: nearest(text, choices),
        code=Code.CONFIG_FAILS_LATER,
    )
