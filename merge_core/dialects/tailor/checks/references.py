"""Names that an image takes from tailor.yaml: toolchains, base images, tools sources and signing profiles."""

from merge_core.base.codes import Code
from merge_core.base.edits import Intent
from merge_core.base.findings import Finding
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.image import Image
from merge_core.editing import fixes
from merge_core.model.suppressions import Name
from merge_core.syntax.nodes import Mapping, Node, at, entry_of, items_of, scalar_at, scalars_of, string_of

# Without a tailor.yaml there is one toolchain.
_BUILT_IN = {"toolchain": ["ic"]}


def check_references(image: Image) -> None:
    manifest, definition = image.manifest, image.definition
    if manifest and not manifest.parses:
        return
    for kind, keys in (("toolchain", ("toolchain",)), ("tools source", ("toolsDir", "source"))):
        node = at(definition, *keys)
        if node and (name := string_of(node)) is not None and (problem := _look_up(image, node, name, kind)):
            image.findings.take(problem)
    if manifest and not at(definition, "toolchain") and (problem := manifests.default_problem(manifest, "toolchain")):
        image.findings.take(problem)
    for write, name, cells in image.strings(image.tree.get("base", "ref")):
        if problem := _look_up(image, write.value, name, "base image"):
            problem.cells, problem.related = cells, image.variables.params_behind(write, cells)
            image.findings.take(problem)
    _check_signing(image)
    _check_tools_dir(image)


def _look_up(image: Image, node: Node, name: str, kind: str) -> Finding | None:
    manifest = image.manifest
    known = list(manifest.named[kind]) if manifest else _BUILT_IN.get(kind, [])
    if name in known or (manifest and not manifest.suppressions.may_report(Name(kind))):
        return None
    problem = manifests.unknown_name(node, name, kind, known)
    if manifest is None:
        problem.advice = "There is no tailor.yaml above this image to define it."
    return problem


def _check_signing(image: Image) -> None:
    manifest, node = image.manifest, scalar_at(image.definition, "signing")
    if node is None or not (node.value is True or isinstance(node.value, str)):
        return
    if not manifest or "signing" not in (item.text for item in scalars_of(at(manifest.root, "previewFeatures"))):
        advice = "Add `previewFeatures: [signing]` to tailor.yaml."
        title = "Add `signing` to `previewFeatures` in tailor.yaml"
        fix = fixes.add_name(title, manifest.root, ["previewFeatures"], "signing") if manifest else None
        cause = "Signing is a preview feature that is not switched on"
        image.findings.add(Code.INVALID_FIELD, node.span, cause, advice, fixes=[fix])
    if manifest is None:
        return
    default = manifests.default_of(manifest, "signing profile")
    if node.value is not True:
        problem = _look_up(image, node, node.text, "signing profile") or manifests.profile_problem(manifest, node.text)
    elif default:
        problem = manifests.default_problem(manifest, "signing profile") or manifests.profile_problem(
            manifest, default.text
        )
    elif not manifest.suppressions.may_report(Name("signing profile")):
        return
    else:
        problem = Finding(
            Code.UNKNOWN_REFERENCE, node.span, "tailor.yaml has no `signing.default`", "Set it, or name a profile."
        )
    if problem:
        image.findings.take(problem)


def _check_tools_dir(image: Image) -> None:
    definition = image.definition
    entry = entry_of(definition, "toolsDir")
    config = at(definition, "config")
    # tailor looks at the text of this file alone, before includes and fragments.
    features = [string_of(item) for item in items_of(at(config, "previewFeatures"))]
    if entry and at(definition, "toolsDir") and isinstance(config, Mapping) and "tools-dir" not in features:
        cause = "`toolsDir` needs `tools-dir` in this file's own `config.previewFeatures`"
        keys = ("config", "previewFeatures")
        fix = fixes.add_name("Add `tools-dir` to `previewFeatures`", definition, keys, "tools-dir", Intent(keys=[keys]))
        image.findings.add(Code.INVALID_FIELD, entry[0].span, cause, fixes=[fix])
