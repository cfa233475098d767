"""Why a key may not have the value that its author expects: what the tool ignores, and where the key belongs."""

import re
from collections.abc import Iterator

from merge_core.base.codes import Code
from merge_core.base.findings import Diagnostic
from merge_core.base.words import nearest
from merge_core.model.analysis import Analysis
from merge_core.model.projection import written
from merge_core.model.schema import Schema
from merge_core.model.template_texts import Query
from merge_core.query.keys import MergedKey, keys_of
from merge_core.query.lookup import find_keys
from merge_core.query.search import find

_MAX_DEPTH = 4
_ITEM = re.compile(r"\[[^]]*]")


def ignored_input(analysis: Analysis, neighbours: list[Analysis], key: str) -> list[Diagnostic]:
    """Return the files that the tool ignores, and the ignored keys that have a name of the given path.

    Files that belong to nothing are reported by an analysis without a result, in the same folder.
    """
    strays = [other for other in neighbours if not other.sections and other.folder == analysis.folder]
    names = set(key.split("."))
    found = []
    for reporter in dict.fromkeys([analysis, *strays]):
        for note in reporter.diagnostics:
            if note.code == Code.IGNORED_FILE or (note.code == Code.IGNORED_KEY and note.span.text in names):
                found.append(note)
    return found


def keys_with_value(analysis: Analysis, text: str, cells: int) -> list[MergedKey]:
    """Return the keys and items whose whole value is the text, or was until a later layer overrode it."""
    found = [hit.key for hit in find(analysis, Query(text, exact=True), cells, 1, keys=False)]
    if not found:
        lost = (write for write in analysis.writes if write.overridden_by and write.kind == "scalar")
        slots = [write.slot for write in lost if write.cells & cells and written(analysis, write).scalar == text]
        found = [key for slot in slots for key in keys_of(analysis, slot, cells)]
    return list({key.at: key for key in found}.values())


def meant_key(analyses: list[Analysis], key: str) -> str | None:
    """Suggest for a key that no layer writes a field of that name elsewhere, or a written key that is spelt alike."""
    if (any_item := _ITEM.sub("[]", key)) != key:
        keys = [found for analysis in analyses for found in find_keys(analysis, any_item)]
        if keys:
            spelt = [found.title for found in keys]
            return nearest(key, spelt) or any_item
    written = dict.fromkeys(
        analysis.key_path(slot) for analysis in analyses for slot in analysis.tree.walk() if slot.name is not None
    )
    name = key.rpartition(".")[2]
    fields: list[str] = []
    for analysis in analyses:
        for section in analysis.sections:
            fields += _fields_named(analysis.schema.under(section), name, ())
    if fields and not any(f".{key}".endswith(f".{field}") for field in fields):
        return min(fields, key=len)
    return nearest(key, written)


def _fields_named(schema: Schema, name: str, above: tuple[str, ...]) -> Iterator[str]:
    record = schema.option("record")
    if record is None or len(above) == _MAX_DEPTH:
        return
    for label, field in record.fields.items():
        if label == name:
            yield ".".join([*above, label])
        yield from _fields_named(field.schema, name, (*above, label))
