"""Rules for the keys that need an item in `previewFeatures`."""

from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.words import nearest, quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.reporting import Problem, report_missing, rule
from merge_core.dialects.customizer.schema import CONFIG, PREVIEW_FEATURE
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text


class FeatureUse(NamedTuple):
    feature: str
    value: ConfigValue
    cells: int


@rule(CONFIG)
def preview_features_are_listed(config: ConfigValue) -> None:
    used = [use for use in _feature_uses(config) if use.cells]
    used.sort(key=lambda use: use.value.first_write.order)
    # For each feature, the cells that miss it and have no warning yet: the first use stands for the rest.
    missing = {use.feature: cells_without_feature(config, use.feature) for use in used}
    for feature, value, cells in used:
        subject = "`type: btrfs`" if feature == "btrfs" else quoted(value.name)
        report_missing_feature(config, value, cells & missing[feature], feature, Problem(f"{subject} needs"))
        missing[feature] = without(missing[feature], cells)


def _feature_uses(config: ConfigValue) -> list[FeatureUse]:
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
        *(FeatureUse(feature, value, value.present) for feature, value in when_present),
        *(FeatureUse(feature, value, value.given) for feature, value in when_given),
        *(FeatureUse("btrfs", value, value.equals("btrfs")) for value in types),
    ]


def cells_without_feature(config: ConfigValue, feature: str) -> int:
    """Return the cells in which a feature is certainly not listed, not even misspelt."""
    features = config["previewFeatures"]
    cells = features.reportable(config.within)
    for item in features.items():
        write = item.first_write
        if write.template is None and write.kind == "scalar" and write.value.label not in PREVIEW_FEATURE.choices:
            if nearest(write.value.label, PREVIEW_FEATURE.choices) == feature:
                cells = without(cells, item.within)
        else:
            cells = without(cells, item.equals(feature) | item.unknown)
    return cells


def report_missing_feature(config: ConfigValue, value: ConfigValue, cells: int, feature: str, problem: Problem) -> None:
    """Report that a value needs a preview feature. The problem's cause starts a sentence that the feature ends."""
    if not cells:
        return
    problem = problem._replace(
        cause=f"{problem.cause} the preview feature `{feature}`",
        advice="Add it to `previewFeatures`.",
        fix=quick_fixes.add_feature(config, feature),
    )
    report_missing(value, cells, problem, writes_of_text(config.slot, "previewFeatures.[]", feature))
