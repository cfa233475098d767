"""What stops a build through the command line: the flags that tailor passes, and the output's format."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules.previews import cells_without_feature, needs_feature
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, report, report_setting
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.view.values import Part, writes_of_text

_LATER = Code.CONFIG_FAILS_LATER
_FORMATS_THAT_NEED_PACKAGE_DATA = ("iso", "pxe-dir", "pxe-tar", "cosi", "baremetal-image")
_COMPRESSION_LEVELS = range(1, 23)


def _beside(config: Part, name: str) -> Part:
    """One of tailor's own merged fields. A plain file has none."""
    assert config.parent is not None
    return config.parent[name]


def _flag_lacks_feature(config: Part, feature: str, cells: int) -> int:
    if not cells:
        return 0
    # For a flag the features of base configs count too, and those files are not read.
    return without(cells & cells_without_feature(config, feature), config["baseConfigs"].given)


@rule(CONFIG)
def registry_base_has_its_feature(config: Part) -> None:
    if config.reading.invocation.is_before((1, 1)):
        return
    for kind in ("oci", "azureLinux"):
        base = _beside(config, "base")[kind]
        cells = _flag_lacks_feature(config, "input-image-oci", base.present)
        # There validation asks for the same feature already.
        cells = without(cells, config["input"]["image"]["oci"].present)
        fault = Fault(f"tailor passes an {quoted(kind)} base with `--image`, which needs", code=_LATER)
        needs_feature(config, base, cells, "input-image-oci", fault)


@rule(CONFIG)
def snapshot_flag_has_its_feature(config: Part) -> None:
    for item in _beside(config, "extraParams").items():
        cells = item["param"].where(lambda text: text.partition("=")[0] == "--package-snapshot-time")
        cells = _flag_lacks_feature(config, "package-snapshot-time", cells)
        cells = without(cells, config["os"]["packages"]["snapshotTime"].given)
        needs_feature(config, item["param"], cells, "package-snapshot-time", Fault("This flag needs", code=_LATER))


@rule(CONFIG)
def tools_dir_has_its_feature(config: Part) -> None:
    invocation = config.reading.invocation
    if invocation.tools_dir is None or invocation.is_before((1, 5)):
        return
    lost = writes_of_text(config.slot, "previewFeatures.[]", "tools-dir")
    # tailor itself refuses a `config` in image.yaml that lacks the feature, but doesn't see a fragment take it away.
    if invocation.has_own_config and not lost:
        return
    fault = Fault(
        "tailor passes `toolsDir` with `--tools-dir`, which needs the preview feature `tools-dir`",
        "Keep it in `config.previewFeatures`.",
        code=_LATER,
    )
    report_setting(config, invocation.tools_dir, _flag_lacks_feature(config, "tools-dir", config.within), fault, lost)


@rule(CONFIG)
def signing_has_artifacts(config: Part) -> None:
    signing = config.reading.invocation.signing
    if signing is None:
        return
    artifacts = config["output"]["artifacts"]
    fault = Fault(
        "Signing needs `config.output.artifacts`, to get at the files that it signs",
        "List them under its `items`, and add the preview feature `output-artifacts`.",
        code=_LATER,
    )
    report_setting(config, signing, artifacts.absent, fault, artifacts.slot.writes if artifacts.slot else [])


@rule(CONFIG)
def stripping_leaves_no_signature(config: Part) -> None:
    if config.reading.invocation.strips_artifacts is None:
        return
    listed = without(config.within, cells_without_feature(config, "output-artifacts"))
    fault = Fault(
        "`hashSignaturePath` needs the preview feature `output-artifacts`, which `outputArtifacts: strip` takes away",
        "Use `outputArtifacts: scratch`.",
        code=_LATER,
    )
    for verity in config["storage"]["verity"].items():
        report(verity["hashSignaturePath"], verity["hashSignaturePath"].given & listed, fault)


@rule(CONFIG)
def compression_level_is_in_range(config: Part) -> None:
    fault = Fault("Image Customizer takes a `cosiCompressionLevel` from 1 to 22", code=_LATER)
    for output in _beside(config, "outputs").items():
        level = output["cosiCompressionLevel"]
        # tailor itself refuses what is no number from 0 to 255.
        cells = level.where(lambda text: text in map(str, range(256)) and int(text) not in _COMPRESSION_LEVELS)
        report(level, cells, fault)


@rule(CONFIG)
def package_manager_stays_for_some_formats(config: Part) -> None:
    invocation = config.reading.invocation
    removal = config["os"]["packages"]["removePackageManager"]
    cells = removal.is_true
    # A signed image is customized as raw, and gets its format afterwards.
    if not cells or invocation.signing:
        return
    formats = [config["output"]["image"]["format"]]
    if invocation.through_tailor:
        formats = [output["format"] for output in _beside(config, "outputs").items()]
    for part in formats:
        for text, having, write in part.only(cells).texts():
            if text not in _FORMATS_THAT_NEED_PACKAGE_DATA:
                continue
            cause = f"The build stops, as `removePackageManager` does not work with the format {quoted(text)}"
            fault = Fault(cause, code=_LATER, topic="format")
            if write.verb == "default":
                report(removal, having, fault._replace(advice="That is the default: give the image its own `outputs`."))
            else:
                clash(removal, part, having, fault)
