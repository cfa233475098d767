"""Values, list items and sets of cells in a few words, chosen so that different ones read differently."""

import math
from collections.abc import Sequence
from itertools import repeat

from merge_core.base.words import counted, printable, shared_start, shorten
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value

_WIDTH = 60
_SCRIPT_NAME_WIDTH = 50
_MAX_MEMBERS = 50
_MAX_SIBLINGS = 20
_SHARED_LEAD = 12  # so much is kept of what a long text shares with its rivals


def cells_in_words(analysis: Analysis, cells: int) -> str:
    """Describe a set of cells, or return "" if there is only one cell and so nothing to tell apart."""
    selected = analysis.space.selected
    return "" if cells & selected and selected.bit_count() == 1 else analysis.space.describe(cells)


def lines_of(value: Value) -> list[str]:
    """Return the lines of a text that has several, and none for any other value."""
    lines = value.scalar.splitlines() if isinstance(value.scalar, str) else []
    return lines if len(lines) > 1 else []


def summarize(value: Value, rivals: Sequence[Value] = (), width: int = _WIDTH) -> str:
    """Put a value on one line. A long one is cut so that it still shows where it departs from its rivals."""
    if lines := lines_of(value):
        return f"{script_name(value, rivals)} ({counted(len(lines), 'line')})"
    text = _abbreviated(value, math.inf if rivals else width)
    return text if len(text) <= width else _cut(text, [_abbreviated(rival, math.inf) for rival in rivals], width)


def item_name(item: Value, named_by: Sequence[str]) -> str:
    """Name a list item by its naming field, or else by its script, or else by its whole value."""
    fields = {key.label: value for key, value in item.entries or ()}
    telling = [fields[label] for label in named_by if label in fields]
    value = next(iter(telling or filter(lines_of, fields.values())), item)
    return script_name(value) if lines_of(value) else summarize(value)


def script_name(script: Value, rivals: Sequence[Value] = ()) -> str:
    """Name a text of several lines by the last word of its include, or else by a line that others lack."""
    name = _included_as(script)
    if name and name not in map(_included_as, rivals):
        return name
    theirs = {line for rival in rivals for line in lines_of(rival)} or _lines_of_siblings(script)
    filled = [line for line in lines_of(script) if line.strip()]
    own = [line for line in filled if line not in theirs] or filled or [""]
    line = next((line for line in own if not line.startswith(("#!", "set -"))), own[0])
    return _cut(line.strip(), [other.strip() for rival in rivals for other in lines_of(rival)], _SCRIPT_NAME_WIDTH)


def _included_as(script: Value) -> str:
    via = script.write.value.via
    return via[-1].entries[0][1].label.rpartition("/")[2] if via else ""


def _lines_of_siblings(script: Value) -> set[str]:
    """Return the lines of the other scripts in the same list, because scripts often start with the same banner."""
    slot = script.write.slot
    holder = slot.parent.parent if slot.parent else None
    if holder is None or slot.name is None:
        return set()
    fields = filter(None, (item.get(slot.name) for item in (holder.items or [])[:_MAX_SIBLINGS]))
    texts = {write.value.label for field in fields for write in field.writes} - {script.write.value.label}
    return {line for text in texts for line in text.splitlines()}


def _abbreviated(value: Value, room: float, flow: bool = False) -> str:
    """Write a value on one line, with its scripts by name. An ellipsis ends a very long list, and what has no room."""
    if not (value.items or value.entries):
        return emit.inline(Value(value.write, summarize(value)) if lines_of(value) else value, flow=flow)
    texts: list[str] = []
    for key, member in value.entries or zip(repeat(None), value.items or ()):
        if room < 0 or (key is None and len(texts) == _MAX_MEMBERS):
            texts.append("…")
            break
        prefix = "" if key is None else f"{emit.key(key, flow=True)}: "
        texts.append(prefix + _abbreviated(member, room, flow=True))
        room -= len(texts[-1])
    text = emit.flow_collection(texts, is_map=not value.items)
    return f"{printable(value.tag)} {text}" if value.tag else text


def _cut(text: str, rivals: Sequence[str], width: int) -> str:
    shared = max((shared_start(text, rival) for rival in rivals if rival != text), default=0)
    if len(text) > width and shared > width - _SHARED_LEAD:
        text = "…" + text[shared - _SHARED_LEAD :]
    return shorten(text, width)
