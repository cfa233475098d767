"""What needs an item in `previewFeatures`."""

from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.words import nearest, quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, needs
from merge_core.dialects.customizer.schema import CONFIG, PREVIEW_FEATURE
from merge_core.dialects.customizer.view.values import Part, writes_of_text


class Need(NamedTuple):
    feature: str
    part: Part
    cells: int


@rule(CONFIG)
def preview_features_are_listed(config: Part) -> None:
    used = [need for need in _needs(config) if need.cells]
    used.sort(key=lambda need: need.part.first_write.order)
    # For each feature, the cells that miss it and have no warning yet: the first use stands for the rest.
    missing = {need.feature: cells_without_feature(config, need.feature) for need in used}
    for feature, part, cells in used:
        subject = "`type: btrfs`" if feature == "btrfs" else quoted(part.name)
        needs_feature(config, part, cells & missing[feature], feature, Fault(f"{subject} needs"))
        missing[feature] = without(missing[feature], cells)


def _needs(config: Part) -> list[Need]:
    storage, packages, output = config["storage"], config["os"]["packages"], config["output"]
    # These need their feature whatever their value, even an empty one.
    when_present = [
        ("kdump-boot-files", config["iso"]["kdumpBootFiles"]),
        ("kdump-boot-files", config["pxe"]["kdumpBootFiles"]),
        ("uki", config["os"]["uki"]),
        ("remove-package-manager", packages["removePackageManager"]),
        ("output-artifacts", output["artifacts"]),
        ("base-configs", config["baseConfigs"]),
        ("input-image-oci", config["input"]["image"]["oci"]),
    ]
    when_given = [
        ("package-snapshot-time", packages["snapshotTime"]),
        ("output-selinux-policy", output["selinuxPolicyPath"]),
        ("reinitialize-verity", storage["reinitializeVerity"]),
        *(("output-artifacts", verity["hashSignaturePath"]) for verity in storage["verity"].items()),
    ]
    types = [filesystem["type"] for filesystem in storage["filesystems"].items_that_may_have("type", ["btrfs"])]
    return [
        *(Need(feature, part, part.present) for feature, part in when_present),
        *(Need(feature, part, part.given) for feature, part in when_given),
        *(Need("btrfs", part, part.equals("btrfs")) for part in types),
    ]


def cells_without_feature(config: Part, feature: str) -> int:
    """The cells in which a feature is surely not listed, not even misspelt."""
    features = config["previewFeatures"]
    cells = features.sure(config.within)
    for item in features.items():
        write = item.first_write
        if write.template is None and write.kind == "scalar" and write.value.label not in PREVIEW_FEATURE.choices:
            if nearest(write.value.label, PREVIEW_FEATURE.choices) == feature:
                cells = without(cells, item.within)
        else:
            cells = without(cells, item.equals(feature) | item.unknown)
    return cells


def needs_feature(config: Part, part: Part, cells: int, feature: str, fault: Fault) -> None:
    """The fault's cause is the start of a sentence, which the feature ends."""
    if not cells:
        return
    fault = fault._replace(
        cause=f"{fault.cause} the preview feature `{feature}`",
        advice="Add it to `previewFeatures`.",
        fix=quick_fixes.add_feature(config, feature),
    )
    needs(part, cells, fault, writes_of_text(config.slot, "previewFeatures.[]", feature))
