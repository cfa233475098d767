"""Keys at the top of a file that were meant to stand under `config:`."""

from merge_core.base.edits import Fix, Intent, Refusal, Replace
from merge_core.base.words import nearest, quoted
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.editing import members, reshaping
from merge_core.model.schema import Schema
from merge_core.syntax.nodes import Entry, Mapping, Node, entry_of

_MAX_KEYS = 50


def is_config_key(key: Node) -> bool:
    return key.label in CONFIG.fields or key.label == INCLUDE


def advice(holder: Mapping, key: Node, schema: Schema, otherwise: str) -> tuple[str, list[Fix]]:
    if key.label in fields.IMAGE.fields:
        return "It counts only in image.yaml.", []
    if len(holder.entries) > _MAX_KEYS:
        return otherwise, []
    strays = [entry[0] for entry in holder.entries if _is_stray(entry, schema)]
    if key not in strays:
        return otherwise, []
    paths = [("config",) if name.label == INCLUDE else ("config", name.label) for name in strays]
    fix = Fix("Move under `config:`", lambda: _moved(holder, strays), Intent(keys=paths))
    return "Put it under `config:`.", [fix]


def _is_stray(entry: Entry, schema: Schema) -> bool:
    key, value = entry
    if is_config_key(key):
        return True
    # In image.yaml other unknown keys are more likely old or misplaced fields. An anchored one is there to be shared.
    known = key.label in schema.fields or key.label in fields.IMAGE.fields or nearest(key.label, schema.fields)
    return schema.open and not known and not value.span.text.startswith("&")


def _moved(holder: Mapping, strays: list[Node]) -> list[Replace]:
    entries = [members.entry_of(key) for key in strays]
    config = holder.entry("config")
    if config is None:
        return reshaping.group_under_key(entries, "config")
    for name in (INCLUDE, *(key.label for key in strays)):
        if entry_of(config[1], name):
            raise Refusal(f"`config` has {quoted(name)} already.")
    return reshaping.move_members(entries, holder, ["config"])
