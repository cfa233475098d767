"""Tells an Image Customizer config from the other files that a command line or a glob may name."""

import re

from merge_core.base.words import nearest
from merge_core.dialects.customizer.plain.go_yaml import ConfigFile
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.syntax.nodes import Node, entries_of

_KEY_AT_THE_MARGIN = re.compile(r"(?:^|[\r\n])(\w+):")


def looks_like_a_config(file: ConfigFile) -> bool:
    """Say whether a file has a section with a key that belongs there, or nothing that a config could not have."""
    if any(_is_section(key.label, value) for key, value in entries_of(file.root)):
        return True
    if file.is_complete:
        return file.root.kind == "map" and all(_meant(key.label) for key, _ in entries_of(file.root))
    names = _KEY_AT_THE_MARGIN.findall(file.root.document.text.replace("\0", "").lstrip("\ufffd"))
    return bool(names) and all(map(_meant, names))


def _meant(name: str) -> str | None:
    return name if name in CONFIG.fields else nearest(name, CONFIG.fields)


def _is_section(name: str, value: Node) -> bool:
    if name == "previewFeatures":
        return True
    section = CONFIG.under(_meant(name) or name)
    return any(key.label in section.fields for key, _ in entries_of(value))


def is_package_list(file: ConfigFile) -> bool:
    """Say whether a file is a list that `installLists` could name. Such files often lie beside the configs."""
    return [(key.label, value.kind) for key, value in entries_of(file.root)] == [("packages", "list")]
