"""Tells an Image Customizer config from other YAML files by its content."""

import re
from functools import lru_cache

from merge_core.base.text import Document
from merge_core.base.words import nearest, word_set
from merge_core.dialects.customizer.plain import go_yaml
from merge_core.dialects.customizer.plain.go_yaml import ConfigFile
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.model.schema import Schema
from merge_core.schema.validation import fitting
from merge_core.syntax.nodes import Node, entries_of, is_null

_KEYS_OF_NO_OTHER_TOOL = word_set(
    "previewFeatures baseConfigs bootType resetPartitionsUuidsType reinitializeVerity resetType imageHistory "
    "postCustomization finalizeCustomization installLists removeLists updateExistingPackages"
)
# The configs of Trident and of OS Modifier have the same sections, and many of the same keys below those.
_KEYS_OF_RELATED_TOOLS = word_set(
    "abUpdate managementOs internalParams netplan uefiFallback sysexts confexts sshMode raid encryption device "
    "postConfigure postProvision preServicing rootDevice"
)
# A file that has these is made into a config by another program, and is none as it stands.
_TEMPLATE_STATEMENT = re.compile(r"^[ \t]*\{[{%]", re.MULTILINE)
_ANY_KEY = re.compile(r"""[\r\n{,][ -]*+["']?(\w++)["']? *:""")
_FIELD_NAMES = [name for section in CONFIG.fields.values() for name in section.schema.fields]
_FIRST_CONTENT = re.compile(r"^(?!---|%)( *)([^\s#])", re.MULTILINE)


def is_recognised(document: Document) -> bool:
    """Return whether a search of a folder should take a file for a config, which may have mistakes.

    A repository can have thousands of other YAML files, so the text alone rules most of them out before any parse.
    """
    names = _top_level_names(document)
    if names is not None and not any(map(_section_meant, names)):
        return False
    keys = _keys_at_any_depth(document)
    has_own_key = not keys.isdisjoint(_KEYS_OF_NO_OTHER_TOOL)
    if not has_own_key:
        is_foreign = not keys.isdisjoint(_KEYS_OF_RELATED_TOOLS) or not all(map(_section_meant, names or ()))
        if is_foreign or not any(map(_resembles_a_field, keys)):
            return False
    file = go_yaml.load(document.path, document)
    if not file.is_complete:
        return not _TEMPLATE_STATEMENT.search(document.text)
    sections = entries_of(file.root)
    known = sum(_count_fields(key.label, value) for key, value in sections)
    if has_own_key:
        return known > 0
    foreign = sum(len(entries_of(value)) for _, value in sections) - known
    return known > 0 and known >= foreign and all(_section_meant(key.label) for key, _ in sections)


def looks_like_a_config(file: ConfigFile) -> bool:
    """Return whether a file that the user points at is a config. This takes less evidence than a search does."""
    document = file.root.document
    keys = _keys_at_any_depth(document)
    if keys & _KEYS_OF_RELATED_TOOLS and keys.isdisjoint(_KEYS_OF_NO_OTHER_TOOL):
        return False
    sections = entries_of(file.root)
    if any(_count_fields(key.label, value) for key, value in sections):
        return True
    if not file.is_complete:
        names = _top_level_names(document)
        return bool(names) and all(map(_section_meant, names or ()))
    # The keys may also be those of a section whose own key was forgotten.
    misplaced = (_count_fields(section, file.root) == len(sections) for section in ("os", "storage"))
    return bool(sections) and (all(_section_meant(key.label) for key, _ in sections) or any(misplaced))


def _readable_text(document: Document) -> str:
    """Return a file's text without NULs, so that UTF-16 is still recognised, and can be reported."""
    return document.text.replace("\0", "").lstrip("\ufffd").replace("\r", "\n")


def _keys_at_any_depth(document: Document) -> set[str]:
    return set(_ANY_KEY.findall(f"\n{_readable_text(document)}"))


def _top_level_names(document: Document) -> list[str] | None:
    """Return the keys of a file's block map without parsing it, or None if the file is in flow style."""
    text = _readable_text(document)
    first = _FIRST_CONTENT.search(text)
    if first is None:
        return []
    if first[2] == "{":
        return None
    return re.findall(rf"""^{first[1]}["']?([\w$][\w$.-]*)["']? *:""", text, re.MULTILINE)


@lru_cache(maxsize=4096)
def _resembles_a_field(name: str) -> bool:
    """Return whether a name is, or may be a misspelling of, a field right below one of the sections."""
    return name in _FIELD_NAMES or nearest(name, _FIELD_NAMES) is not None


@lru_cache(maxsize=4096)
def _section_meant(name: str) -> str | None:
    return name if name in CONFIG.fields else nearest(name, CONFIG.fields)


def _count_fields(section_name: str, value: Node) -> int:
    """Count the keys of a top-level value that are fields of that section, with values of the right kind."""
    section = CONFIG.fields.get(_section_meant(section_name) or "")
    if section is None:
        return 0
    if section.schema.kind == "list":
        return int(section_name in CONFIG.fields)
    return sum(_is_field(section.schema, key.label, inner) for key, inner in entries_of(value))


def _is_field(record: Schema, name: str, value: Node) -> bool:
    field = record.fields.get(name) or record.fields.get(nearest(name, record.fields) or "")
    option = field and fitting(field.schema, value)
    if not option:
        return field is not None and is_null(value)
    inner = [key.label for key, _ in entries_of(value)]
    return not (inner and option.fields) or any(key in option.fields or nearest(key, option.fields) for key in inner)
