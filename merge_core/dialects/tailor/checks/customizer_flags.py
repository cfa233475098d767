"""How tailor calls Image Customizer, and the checks of an image's `config` against the flags that it passes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import Finding, Related
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.customizer.check import check_config
from merge_core.dialects.customizer.invocation import Invocation, ListDirectives, Version
from merge_core.dialects.customizer.rules.chain import check_distro_has_its_feature, check_format_keeps_package_manager
from merge_core.dialects.customizer.rules.previews import cells_without_feature, report_missing_feature
from merge_core.dialects.customizer.rules.reporting import Problem, report
from merge_core.dialects.customizer.view.values import ConfigValue, writes_of_text
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.refactor.list_edits import add_removal, append_item
from merge_core.editing import members, reshaping, strings
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Mapping, Node, Primitive, Scalar, at, entry_of, scalar_at, string_of
from merge_core.syntax.scalar_types import go_number

_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?![0-9])")
_LATER = Code.CONFIG_FAILS_LATER
_COMPRESSION_LEVELS = range(1, 23)


@dataclass(frozen=True)
class TailorInvocation(Invocation):
    """tailor serializes the merged config again, and passes the input and the output as flags."""

    strips_artifacts: bool = False  # `outputArtifacts` is `strip`.
    signing: Node | None = None
    tools_dir: Node | None = None  # The key `toolsDir`.
    has_own_config: bool = False  # image.yaml itself has a `config`.

    def text_of(self, node: Scalar) -> str:
        # tailor writes numbers and booleans in their canonical spelling.
        return str(node.value).lower().replace("e+", "e") if isinstance(node.value, int | float) else node.text

    def value_of(self, node: Scalar) -> Primitive:
        # tailor quotes a string of digits when it writes it, but not one with `_` between the digits.
        return go_number(node.value) if isinstance(node.value, str) and "_" in node.value else node.value

    def reports_key(self, name: str) -> bool:
        return name == "<<" or name.startswith("$")

    def is_expanded_later(self, template: str) -> bool:
        return "${" + INPUTS in template


def _read_invocation(image: Image) -> TailorInvocation | None:
    """Return how tailor calls Image Customizer for an image, or None if it passes no config at all."""
    definition = image.definition
    if string_of(at(definition, "operation")) == "convert":
        return None
    signing = scalar_at(definition, "signing")
    if signing and signing.value is False:
        signing = None
    artifacts = image.output_artifacts
    # Signing needs the artifacts, so it overrules `strip`.
    strips = string_of(artifacts) == "strip" and not signing
    tools_dir = entry_of(definition, "toolsDir")
    return TailorInvocation(
        generator="tailor",
        version=_pinned_version(image.toolchain),
        generated_keys=("output.artifacts" if strips else "output.artifacts.path",),
        list_directives=ListDirectives(REMOVE, REPLACE, append_item, add_removal, _replace_list),
        template_advice="`${...}` always gives a string: set the value in a fragment instead.",
        strips_artifacts=strips,
        signing=signing,
        tools_dir=tools_dir[0] if tools_dir and at(definition, "toolsDir") else None,
        has_own_config=isinstance(at(definition, "config"), Mapping),
    )


def _replace_list(key: Node) -> list[Replace]:
    member = members.entry_of(key)
    inner = member.members()
    if len(inner) == 1 and inner[0].key and inner[0].key.label in (APPEND, PREPEND):
        return [strings.retyped(inner[0].key.content, REPLACE)]
    return reshaping.wrap_in_map(member, REPLACE)


def _pinned_version(toolchain: Node | None) -> Version | None:
    # The tag decides what runs. Where it names no version, as a nightly's doesn't, `version` may say what it holds.
    for key in ("tag", "version"):
        written = scalar_at(toolchain, key)
        if written and (found := _VERSION.match(written.text)):
            return int(found[1]), int(found[2])
    return None


def check_with_customizer(image: Image, db: Database) -> None:
    invocation = _read_invocation(image)
    if invocation is None:
        return

    def check_flags(config: ConfigValue, effective: ConfigValue) -> None:
        # Since 1.6, the preview feature that a flag needs may be listed in a base config.
        for_flags = config if invocation.is_before((1, 6)) else effective
        if not invocation.is_before((1, 1)):
            _registry_base_has_its_feature(for_flags)
        _snapshot_flag_has_its_feature(for_flags)
        _tools_dir_has_its_feature(for_flags, invocation)
        check_distro_has_its_feature(effective, _beside(effective, "base")["azureLinux"]["version"])
        _compression_level_is_in_range(config)
        if invocation.strips_artifacts and image.output_artifacts:
            _stripping_leaves_no_signature(config, image.output_artifacts)
        if invocation.signing:
            _signing_has_artifacts(config, invocation.signing)
        else:  # A signed image is customized as raw, and gets its format afterwards.
            advice = "That is the default: give the image its own `outputs`."
            for output in _beside(effective, "outputs").items():
                check_format_keeps_package_manager(effective, output["format"], advice)

    check_config(image, db, invocation, check_flags)


def _beside(config: ConfigValue, name: str) -> ConfigValue:
    """Return one of tailor's own merged fields."""
    assert config.parent is not None
    return config.parent[name]


def _flag_lacks_feature(config: ConfigValue, feature: str, cells: int) -> int:
    return cells and cells & cells_without_feature(config, feature)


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


def _stripping_leaves_no_signature(config: ConfigValue, setting: Node) -> None:
    intent = Intent(files=[setting.document.path])
    fix = Fix("Change `outputArtifacts` to `scratch`", lambda: [strings.retyped(setting.content, "scratch")], intent)
    listed = without(config.within, cells_without_feature(config, "output-artifacts"))
    problem = Problem(
        "`hashSignaturePath` needs the preview feature `output-artifacts`, which `outputArtifacts: strip` takes away",
        "Use `outputArtifacts: scratch`.",
        lambda _: fix,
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
