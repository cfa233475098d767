"""Tells tailor's image.yaml and tailor.yaml from the files of other tools, which use these names too."""

import os
import re

from merge_core.base.codes import Code
from merge_core.base.text import Document
from merge_core.base.words import CURSOR_MARKER, nearest
from merge_core.db.database import Database
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.dialects.tailor.layers.order import PREFIX
from merge_core.syntax.nodes import Node, at, entries_of, items_of, scalar_at, string_of
from merge_core.syntax.parse import ParsedFile

_CORE_KEYS = ("matrix", "base", "config")
_KEYS_OF_NO_OTHER_TOOL = {"rpmSources", "extraParams", "toolsDir", "outputArtifacts", "extraDependencies"}
_KEYS_OF_NO_OTHER_MANIFEST = {"schemaVersion", "toolchains", "toolsDirSources", "baseImages"}
_CONFIG_SECTIONS = {"os", "storage", "iso", "pxe", "previewFeatures", INCLUDE}
_DISK_IMAGE = re.compile(r"\.(vhdx?|qcow2|raw|img|iso|cosi)$")
_KEY_AT_THE_MARGIN = re.compile(r"(?:^|[\r\n])([\w$-]+):")


def is_image(db: Database, folder: str) -> bool:
    path = os.path.join(folder, fields.IMAGE_FILE)
    if not manifests.exists(db, path):
        return False
    if any(name.startswith(PREFIX) and kind != "file" for name, kind in db.entries(folder).items()):
        return True
    manifest = manifests.path_above(db, folder)
    if manifest is not None and is_manifest(db, manifest):
        return True
    read = db.read(path)
    # A file that cannot be read may be ours, and to ignore it would hide that it was never checked.
    return not isinstance(read, Document) or read.derive(_has_our_schema, read)


def is_manifest(db: Database, path: str) -> bool:
    """Return whether a tailor.yaml is tailor's. An empty one is, since it is probably about to be written."""
    read = db.read(path)
    if not isinstance(read, Document):
        return not read.missing
    parsed = reading.load(read.path, read)
    if parsed.problem and parsed.problem.code == Code.LIMIT_EXCEEDED:
        return True  # It was not read to its end, so it may be ours.
    keys = _top_level_keys(parsed)
    if not keys:
        return parsed.root.kind != "list"
    known = sum(_is_or_resembles(key, list(fields.MANIFEST.fields)) for key in keys)
    return CURSOR_MARKER in read.text or 2 * known > len(keys) or not keys.isdisjoint(_KEYS_OF_NO_OTHER_MANIFEST)


def _top_level_keys(parsed: ParsedFile) -> set[str]:
    keys = {key.label for key, _ in entries_of(parsed.root)}
    if parsed.problem:
        # Without its NULs, UTF-16 is still recognised, and can be reported.
        keys.update(_KEY_AT_THE_MARGIN.findall(parsed.root.document.text.replace("\0", "").lstrip("\ufffd")))
    return keys


def _has_our_schema(document: Document) -> bool:
    """Return whether more speaks for a file being a tailor image than against. It may be broken in any way."""
    if CURSOR_MARKER in document.text:
        return True
    text = document.text.replace("\0", "")
    if not any(key in text for key in _CORE_KEYS):
        return False
    parsed = reading.load(document.path, document)
    root = parsed.root
    keys = _top_level_keys(parsed)
    if keys.isdisjoint(_CORE_KEYS):
        return False
    if keys & _KEYS_OF_NO_OTHER_TOOL or _has_our_base(root) or _has_our_config(root):
        return True
    against = sum(1 for key in keys if not _is_or_resembles(key, [*fields.IMAGE.fields, *CONFIG.fields]))
    # In a file that does not parse, a value may be cut short.
    if not parsed.problem:
        against += _foreign_values(root)
    return _signs_for(root) >= against


def _has_our_base(root: Node) -> bool:
    if at(root, "base", "azureLinux") or at(root, "base", "oci", "uri"):
        return True
    path = string_of(at(root, "base", "path")) or string_of(at(root, "base")) or ""
    return _DISK_IMAGE.search(path) is not None


def _has_our_config(root: Node) -> bool:
    """Return whether `config` is Image Customizer's, which has a map where a container's has `os: linux`."""
    for key, value in entries_of(at(root, "config")):
        if key.label in _CONFIG_SECTIONS and (value.kind != "scalar" or key.label == INCLUDE):
            return True
    return False


def _signs_for(root: Node) -> int:
    """Count the traits of a tailor image that another tool's file may have too."""
    signs = [
        any(values.kind == "list" for _, values in entries_of(at(root, "matrix"))),
        any(key.label in fields.BASE_KINDS for key, _ in entries_of(at(root, "base"))),
        any(scalar_at(output, "format") for output in items_of(at(root, "outputs"))),
    ]
    return signs.count(True)


def _foreign_values(root: Node) -> int:
    signs = [
        _is_foreign(at(root, "base"), list(fields.BASE.fields)),
        _is_foreign(at(root, "config"), list(CONFIG.fields)),
    ]
    return signs.count(True)


def _is_foreign(node: Node | None, known: list[str]) -> bool:
    """Return whether a value is no map, or a map with none of the known keys."""
    if node is None:
        return False
    names = [key.label for key, _ in entries_of(node)]
    if not names:
        # A word that starts one of the keys is that key, half typed.
        return node.kind != "map" and not any(name.startswith(node.label) for name in known)
    return not any(name.startswith("$") or _is_or_resembles(name, known) for name in names)


def _is_or_resembles(name: str, known: list[str]) -> bool:
    return name in known or nearest(name, known) is not None
