"""How tailor passes an image's `config` to Image Customizer."""

import re
from dataclasses import dataclass

from merge_core.base.edits import Replace
from merge_core.dialects.customizer.go_scalars import number_of
from merge_core.dialects.customizer.invocation import Invocation, ListDirectives, Version
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE
from merge_core.dialects.tailor.format.fields import INPUTS
from merge_core.dialects.tailor.refactor.list_edits import add_removal, append_item
from merge_core.editing import members, reshaping, strings
from merge_core.syntax.nodes import Mapping, Node, Primitive, Scalar, at, entry_of, items_of, scalar_at, string_of

_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?![0-9])")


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
        return number_of(node.value) if isinstance(node.value, str) and "_" in node.value else node.value

    def reports_key(self, name: str) -> bool:
        return name == "<<" or name.startswith("$")

    def is_expanded_later(self, template: str) -> bool:
        return "${" + INPUTS in template


def read_invocation(definition: Node, manifest: Node | None) -> TailorInvocation | None:
    """Read the roots of an image.yaml and its tailor.yaml. Return None if tailor passes no config at all."""
    if string_of(at(definition, "operation")) == "convert":
        return None
    signing = scalar_at(definition, "signing")
    if signing and signing.value is False:
        signing = None
    artifacts = at(definition, "outputArtifacts") or at(manifest, "defaults", "outputArtifacts")
    # Signing needs the artifacts, so it overrules `strip`.
    strips = string_of(artifacts) == "strip" and not signing
    tools_dir = entry_of(definition, "toolsDir")
    return TailorInvocation(
        generator="tailor",
        version=_pinned_version(_toolchain(definition, manifest)),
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


def _toolchain(definition: Node, manifest: Node | None) -> Node | None:
    chosen = at(definition, "toolchain") or at(manifest, "toolchains", "default")
    if not isinstance(chosen, Scalar):
        return chosen
    for entry in items_of(at(manifest, "toolchains", "entries")):
        name = scalar_at(entry, "name")
        if name and name.text == chosen.text:
            return entry
    return None


def _pinned_version(toolchain: Node | None) -> Version | None:
    # The tag decides what runs. Where it names no version, as a nightly's doesn't, `version` may say what it holds.
    for key in ("tag", "version"):
        written = scalar_at(toolchain, key)
        if written and (found := _VERSION.match(written.text)):
            return int(found[1]), int(found[2])
    return None
