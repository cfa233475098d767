"""Decides the architecture, base image and outputs of each cell.

tailor passes these to Image Customizer as flags, which override the config. A cell whose config equals its file would
therefore still build something else, unless they are carried over.
"""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from merge_core.analysis.pipeline import load_and_merge
from merge_core.base.errors import UsageError
from merge_core.base.words import listed, quoted
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import PLAIN, load_plain_file
from merge_core.dialects.customizer.chain import Chain
from merge_core.dialects.tailor.format.fields import FORMAT
from merge_core.dialects.tailor.importing import axes
from merge_core.dialects.tailor.importing.axes import Coordinates
from merge_core.dialects.tailor.importing.values import SourceConfig, real_parent, rebased_path
from merge_core.model.analysis import Root, relative_label
from merge_core.syntax.nodes import Node, at, is_null, scalar_at

ByCell = Sequence[tuple[Coordinates, str]]  # The values of an option, each with the axis values that it is limited to.

PLACEHOLDER_BASE = "base.vhdx"
_COMPRESSED_FORMATS = ("cosi", "baremetal-image")
_VARIABLE = re.compile(r"\$\{(.*?)\}")


class BuildTarget(NamedTuple):
    """The cell of one file, with tailor's `base` and `outputs` for it. What nothing specifies is empty."""

    cell: Coordinates
    architecture: str | None
    base: dict[str, object]
    outputs: list[dict[str, object]]

    @property
    def missing(self) -> list[str]:
        """The names of the settings that have to be assumed."""
        settings = {"arch": self.architecture, "base": self.base, "format": self.outputs}
        return [name for name, value in settings.items() if not value]


def build_targets(
    db: Database, configs: Sequence[SourceConfig], given_bases: ByCell, given_formats: ByCell, image_folder: str
) -> list[BuildTarget]:
    """Return the target of each config. The options win over the config, and the config over its base configs."""
    chains = [config_chain(db, config) for config in configs]
    bases = [next(filter(None, (_base(db, link, image_folder) for link in chain)), {}) for chain in chains]
    shared_bases = [path for condition, path in given_bases if not condition]
    named = [axes.named_architecture(config.path, config.axes) for config in configs]
    architectures = [name or _base_architecture(base, shared_bases) for name, base in zip(named, bases, strict=True)]
    has_axis = any(named) or "arm64" in architectures
    arch_values = [architecture or axes.DEFAULT_ARCHITECTURE for architecture in architectures] if has_axis else []
    cells = axes.assign_cells([config.path for config in configs], [config.axes for config in configs], arch_values)
    for condition, _ in (*given_bases, *given_formats):
        if not any(condition.items() <= cell.items() for cell in cells):
            known = listed(dict.fromkeys(f"{axis}={value}" for cell in cells for axis, value in cell.items()), "and")
            wanted = ",".join(map("=".join, condition.items()))
            raise UsageError(f"no file's cell has {quoted(wanted)}; the cells have {known or 'no axes'}")

    targets = []
    for config, chain, cell, architecture, base in zip(configs, chains, cells, architectures, bases, strict=True):
        paths = _most_specific(given_bases, cell)
        if len(paths) > 1:
            raise UsageError(f"--base gives {config.path} several base images: {listed(paths, 'and')}")
        if paths:
            path = os.path.join(real_parent(db, paths[0]), os.path.basename(paths[0]))
            base = {"path": relative_label(path, image_folder)}
        targets.append(BuildTarget(cell, architecture, base, _outputs(chain, _most_specific(given_formats, cell))))
    return targets


def config_chain(db: Database, config: SourceConfig) -> list[SourceConfig]:
    """Return a config and all its base configs, each before those that it overrides."""
    if at(config.root, "baseConfigs") is None:
        return [config]
    top = load_and_merge(db, load_plain_file, Root(PLAIN, os.path.join(config.folder, config.name)))
    assert top is not None
    found = [config]
    for base in reversed(Chain(top, db).configs):
        if base.layer and (section := base.alone.tree.get("config")):
            found.append(SourceConfig(base.layer.path, section.writes[0].value, real_parent(db, base.layer.path), {}))
    return found


def _text(node: Node | None, *keys: str) -> str:
    scalar = scalar_at(node, *keys)
    return "" if scalar is None or is_null(scalar) else scalar.text


def _base(db: Database, config: SourceConfig, image_folder: str) -> dict[str, object]:
    """Translate a config's own `input.image` into tailor's `base`."""
    image = at(config.root, "input", "image")
    if path := _text(image, "path"):
        return {"path": rebased_path(db, path, config.folder, image_folder)}
    if uri := _text(image, "oci") or _text(image, "oci", "uri"):
        platform = _text(image, "oci", "platform")
        if architecture := _text(image, "oci", "platform", "architecture"):
            platform = f"{_text(image, 'oci', 'platform', 'os') or 'linux'}/{architecture}"
        return {"oci": {"uri": uri, "platform": platform} if "/" in platform else {"uri": uri}}
    release = {key: _text(image, "azureLinux", key) for key in ("version", "variant")}
    return {"azureLinux": release} if all(release.values()) else {}


def _base_architecture(base: dict[str, object], given_paths: Sequence[str]) -> str | None:
    """Return the architecture that a base image's platform or file name states."""
    oci = base.get("oci")
    stated = oci.get("platform", "") if isinstance(oci, dict) else os.path.basename(str(base.get("path", "")))
    return axes.first_architecture([stated, *map(os.path.basename, given_paths)])


def _outputs(chain: Sequence[SourceConfig], given_formats: Sequence[str]) -> list[dict[str, object]]:
    if unknown := [name for name in given_formats if name not in FORMAT.choices]:
        raise UsageError(f"{quoted(unknown[0])} is not an output format; use {listed(FORMAT.choices)}")
    images = [at(link.root, "output", "image") for link in chain]
    own_format = next(filter(None, (_text(image, "format") for image in images)), "")
    levels = [scalar_at(image, "cosi", "compression", "level") for image in images]
    level = next((node.value for node in levels if node and not is_null(node)), None)
    compression = {"cosiCompressionLevel": level} if type(level) is int else {}
    formats = [name for name in given_formats or [own_format] if name in FORMAT.choices]
    return [{"format": name, **(compression if name in _COMPRESSED_FORMATS else {})} for name in formats]


def _most_specific(values: ByCell, cell: Coordinates) -> list[str]:
    """Return those of an option's values that match the cell on the most axes, with `${axis}` expanded."""

    def axis_value(variable: re.Match[str]) -> str:
        if variable[1] not in cell:
            raise UsageError(f"{quoted(variable[0])} names no axis; the image has {listed(cell, 'and') or 'none'}")
        return cell[variable[1]]

    matching = [(len(condition), text) for condition, text in values if condition.items() <= cell.items()]
    most = max((count for count, _ in matching), default=0)
    return list(dict.fromkeys(_VARIABLE.sub(axis_value, text) for count, text in matching if count == most))
