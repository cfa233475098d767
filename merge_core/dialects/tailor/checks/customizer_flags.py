"""Runs Image Customizer's rules on an image's `config`, and checks it against the flags that tailor passes."""

from collections.abc import Iterable

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Related
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.customizer.check import check_config
from merge_core.dialects.customizer.rules.outputs import check_format_keeps_package_manager
from merge_core.dialects.customizer.rules.previews import cells_without_feature, report_missing_feature
from merge_core.dialects.customizer.rules.reporting import Problem, report
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text
from merge_core.dialects.tailor.customizer_invocation import TailorInvocation, read_invocation
from merge_core.dialects.tailor.image import Image
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node

_LATER = Code.CONFIG_FAILS_LATER
_COMPRESSION_LEVELS = range(1, 23)


def check_with_customizer(image: Image, db: Database) -> None:
    invocation = read_invocation(image.definition, image.manifest.root if image.manifest else None)
    if invocation is None:
        return

    def check_flags(config: ConfigValue) -> None:
        if not invocation.is_before((1, 1)):
            _registry_base_has_its_feature(config)
        _snapshot_flag_has_its_feature(config)
        _tools_dir_has_its_feature(config, invocation)
        _compression_level_is_in_range(config)
        if invocation.strips_artifacts:
            _stripping_leaves_no_signature(config)
        if invocation.signing:
            _signing_has_artifacts(config, invocation.signing)
        else:  # A signed image is customized as raw, and gets its format afterwards.
            advice = "That is the default: give the image its own `outputs`."
            for output in _beside(config, "outputs").items():
                check_format_keeps_package_manager(config, output["format"], advice)

    check_config(image, db, invocation, check_flags)


def _beside(config: ConfigValue, name: str) -> ConfigValue:
    """Return one of tailor's own merged fields."""
    assert config.parent is not None
    return config.parent[name]


def _flag_lacks_feature(config: ConfigValue, feature: str, cells: int) -> int:
    if not cells:
        return 0
    # For a flag the features of base configs count too, and those files are not read.
    return without(cells & cells_without_feature(config, feature), config["baseConfigs"].given)


def _registry_base_has_its_feature(config: ConfigValue) -> None:
    for kind in ("oci", "azureLinux"):
        base = _beside(config, "base")[kind]
        cells = _flag_lacks_feature(config, "input-image-oci", base.present)
        # There validation asks for the same feature already.
        cells = without(cells, config["input"]["image"]["oci"].present)
        problem = Problem(f"tailor passes an {quoted(kind)} base with `--image`, which needs", code=_LATER)
        report_missing_feature(config, base, cells, "input-image-oci", problem)


def _snapshot_flag_has_its_feature(config: ConfigValue) -> None:
    for item in _beside(config, "extraParams").items():
        cells = item["param"].where(lambda text: text.partition("=")[0] == "--package-snapshot-time")
        cells = _flag_lacks_feature(config, "package-snapshot-time", cells)
        cells = without(cells, config["os"]["packages"]["snapshotTime"].given)
        report_missing_feature(
            config, item["param"], cells, "package-snapshot-time", Problem("This flag needs", code=_LATER)
        )


def _tools_dir_has_its_feature(config: ConfigValue, invocation: TailorInvocation) -> None:
    if invocation.tools_dir is None or invocation.is_before((1, 5)):
        return
    lost = writes_of_text(config.slot, "previewFeatures.[]", "tools-dir")
    # tailor itself refuses a `config` in image.yaml that lacks the feature, but doesn't see a fragment take it away.
    if invocation.has_own_config and not lost:
        return
    problem = Problem(
        "tailor passes `toolsDir` with `--tools-dir`, which needs the preview feature `tools-dir`",
        "Keep it in `config.previewFeatures`.",
        code=_LATER,
    )
    _report_setting(
        config, invocation.tools_dir, _flag_lacks_feature(config, "tools-dir", config.within), problem, lost
    )


def _signing_has_artifacts(config: ConfigValue, signing: Node) -> None:
    artifacts = config["output"]["artifacts"]
    problem = Problem(
        "Signing needs `config.output.artifacts`, to get at the files that it signs",
        "List them under its `items`, and add the preview feature `output-artifacts`.",
        code=_LATER,
    )
    _report_setting(config, signing, artifacts.absent, problem, artifacts.slot.writes if artifacts.slot else [])


def _stripping_leaves_no_signature(config: ConfigValue) -> None:
    listed = without(config.within, cells_without_feature(config, "output-artifacts"))
    problem = Problem(
        "`hashSignaturePath` needs the preview feature `output-artifacts`, which `outputArtifacts: strip` takes away",
        "Use `outputArtifacts: scratch`.",
        code=_LATER,
    )
    for verity in config["storage"]["verity"].items():
        report(verity["hashSignaturePath"], verity["hashSignaturePath"].given & listed, problem)


def _compression_level_is_in_range(config: ConfigValue) -> None:
    problem = Problem("Image Customizer takes a `cosiCompressionLevel` from 1 to 22", code=_LATER)
    for output in _beside(config, "outputs").items():
        level = output["cosiCompressionLevel"]
        # tailor itself refuses what is no number from 0 to 255.
        cells = level.where(lambda text: text in map(str, range(256)) and int(text) not in _COMPRESSION_LEVELS)
        report(level, cells, problem)


def _report_setting(config: ConfigValue, setting: Node, cells: int, problem: Problem, lost: Iterable[Write]) -> None:
    """Report that a field of image.yaml, which is not merged and so has no write, needs what the `lost` writes gave."""
    findings = config.context.findings
    for write in lost:
        for overrider, taken in write.overridden_by:
            if taken & cells:
                related = [Related(setting.span, "it is needed here")]
                findings.append(
                    Finding(problem.code, overrider.span, problem.cause, problem.advice, taken & cells, related)
                )
                cells = without(cells, taken)
    if cells:
        findings.append(Finding(problem.code, setting.span, problem.cause, problem.advice, cells))
