"""How a config reaches Image Customizer: by itself, or through tailor."""

import re
from typing import NamedTuple

from merge_core.syntax.nodes import Mapping, Node, Scalar, at, entry_of, items_of, scalar_at, string_of

Version = tuple[int, int]

_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?![0-9])")


class Invocation(NamedTuple):
    """The defaults are those of a plain file."""

    through_tailor: bool = False  # it writes the config out again, and gives the input and output as flags
    converts: bool = False  # no config is passed at all
    version: Version | None = None  # of Image Customizer, if one is pinned
    strips_artifacts: Node | None = None  # the `strip` of `outputArtifacts`
    signing: Node | None = None
    tools_dir: Node | None = None  # the key `toolsDir`
    has_own_config: bool = False  # image.yaml itself has a `config`

    def is_before(self, version: Version) -> bool:
        return self.version is not None and self.version < version


def read_invocation(definition: Node, manifest: Node | None) -> Invocation:
    """From the roots of an image.yaml and its tailor.yaml."""
    signing = scalar_at(definition, "signing")
    if signing and signing.value is False:
        signing = None
    artifacts = at(definition, "outputArtifacts") or at(manifest, "defaults", "outputArtifacts")
    # Signing needs the artifacts, so it overrules `strip`.
    strips = string_of(artifacts) == "strip" and not signing
    tools_dir = entry_of(definition, "toolsDir")
    return Invocation(
        through_tailor=True,
        converts=string_of(at(definition, "operation")) == "convert",
        version=_pinned_version(_toolchain(definition, manifest)),
        strips_artifacts=artifacts if strips else None,
        signing=signing,
        tools_dir=tools_dir[0] if tools_dir and at(definition, "toolsDir") else None,
        has_own_config=isinstance(at(definition, "config"), Mapping),
    )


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
