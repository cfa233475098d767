"""Values in a few words, chosen so that different ones read differently."""

from collections.abc import Sequence

from merge_core.base.words import counted, shared_start, shorten
from merge_core.ide import explain
from merge_core.model import emit
from merge_core.model.paths import At, Item
from merge_core.model.projection import Value, variants, written
from merge_core.query.keys import MergedKey

WIDTH = 60
_ITEM_WIDTH = 80
_NAME_WIDTH = 30
_MOST_KEYS = 4
_MOST_RIVALS = 20
_LEAD = 12  # so much is kept of what a long text shares with its rivals


def lines_of(value: Value) -> list[str]:
    """Of a text of several lines; none for any other value."""
    lines = value.scalar.splitlines() if isinstance(value.scalar, str) else []
    return lines if len(lines) > 1 else []


def of_value(value: Value, rivals: Sequence[Value] = (), width: int = WIDTH) -> str:
    """On one line. What is too long is cut so that it still shows where it departs from its rivals."""
    if lines := lines_of(value):
        return f"{of_script(value, rivals, width)} ({counted(len(lines), 'line')})"
    return _from_difference(emit.inline(value), [emit.inline(rival) for rival in rivals], width)


def of_script(value: Value, rivals: Sequence[Value] = (), width: int = WIDTH) -> str:
    """What to call a text of several lines."""
    return _included_as(value, rivals) or _telling_line(lines_of(value), rivals, width)


def _from_difference(text: str, rivals: Sequence[str], width: int) -> str:
    shared = max((shared_start(text, rival) for rival in rivals if rival != text), default=0)
    if len(text) > width and shared > width - _LEAD:
        text = "…" + text[shared - _LEAD :]
    return shorten(text, width)


def _included_as(value: Value, rivals: Sequence[Value] = ()) -> str:
    """A script that is included is best known by the last word of the include's path."""
    via = value.write.value.via
    if not via or any(rival.write.value.span == value.write.value.span for rival in rivals):
        return ""
    name = via[-1].entries[0][1].label.rpartition("/")[2]
    return "" if any(_included_as(rival) == name for rival in rivals) else name


def _telling_line(lines: list[str], rivals: Sequence[Value], width: int) -> str:
    theirs = {line for rival in rivals for line in lines_of(rival)}
    filled = [line for line in lines if line.strip()]
    own = [line for line in filled if line not in theirs] or filled
    line = next((line for line in own if not line.startswith(("#!", "set -"))), own[0] if own else "")
    return _from_difference(line.strip(), [other.strip() for other in theirs], width)


def of_path(at: At) -> At:
    """An item that only its script tells from the others is called by a line of that, not by all of it."""
    steps = list(at.steps)
    for index, step in enumerate(steps):
        if isinstance(step, Item) and step.value and "\n" in step.value:
            steps[index] = step._replace(value=f"{_telling_line(step.value.splitlines(), (), WIDTH)[:_NAME_WIDTH]}…")
    return At(tuple(steps))


def of_place(place: MergedKey) -> str:
    """Its path as a heading."""
    return str(place.analysis.spelt(of_path(place.at)))


def of_member(place: MergedKey, *, brief: bool = False) -> str:
    """A key or item, with as much as fits of what it holds in all of its cells. A brief item is just its name."""
    step = place.at.steps[-1]
    if isinstance(step, str):
        held = _held(place)
        is_bulky = brief and held.startswith(("[", "{")) and len(held) > _NAME_WIDTH
        return f"{step}: {held}" if held and not is_bulky else step
    if not any(slot.maps & cells for slot, cells in place.parts):
        value = _only_value(place)
        return of_value(value, width=2 * WIDTH) if value else step.value or str(step)
    if brief and step.value is not None and "\n" not in step.value:
        return step.value
    return _of_map_item(place, step, brief)


def _held(place: MergedKey) -> str:
    """Its one value, or else a list's length or a map's keys, or else nothing."""
    value = _only_value(place)
    if value and (value.write.kind == "scalar" or len(emit.inline(value)) <= WIDTH):
        return of_value(value)
    if explain.holding(place, "map") == place.cells:
        keys = [child for child in place.children() if child.cells]
        if all(child.cells == place.cells for child in keys):
            told = ", ".join(map(of_member, keys[:_MOST_KEYS]))
            return shorten(f"{{{told}, …}}" if len(keys) > _MOST_KEYS else f"{{{told}}}", WIDTH)
    if explain.holding(place, "list") == place.cells:
        items = [cells for _, cells in place.item_parts() if cells]
        if all(cells == place.cells for cells in items):
            return counted(len(items), "item")
    return ""


def _of_map_item(place: MergedKey, step: Item, brief: bool) -> str:
    children = [child for child in place.children() if child.cells]
    values = {}
    for child in children:
        if child.cells == place.cells and (value := _only_value(child)):
            values[str(child.at.steps[-1])] = value
    # A name, or else a script, tells more than the settings around it.
    names = sorted(values, key=lambda name: (name != step.field, not lines_of(values[name])))
    if brief and names and lines_of(values[names[0]]):
        script = values[names[0]]
        return of_value(script, () if _included_as(script) else _other_scripts(place, names[0], script))
    fields = [f"{name}: {of_value(values[name], width=_ITEM_WIDTH)}" for name in names]
    if step.field and step.field not in values:
        fields.insert(0, f"{step.field}: {step.value}")
    if not fields:
        return str(step) if children else "{}"
    told = 1
    while told < len(fields) and len(", ".join(fields[: told + 1])) <= _ITEM_WIDTH:
        told += 1
    text = ", ".join(fields[:told])
    return f"{text}, …" if told < len(children) else text


def _other_scripts(item: MergedKey, field: str, script: Value) -> list[Value]:
    """Scripts often start alike, so one is known by a line that those beside it lack."""
    holder = item.parts[0].slot.parent
    assert holder is not None and holder.items is not None
    fields = filter(None, (other.get(field) for other in holder.items[:_MOST_RIVALS]))
    others = [written(item.analysis, slot.writes[-1]) for slot in fields if slot.writes]
    return [other for other in others if other.scalar != script.scalar]


def _only_value(place: MergedKey) -> Value | None:
    """The value, if all cells have the same. A map or list that is too large to be shown is not even built."""
    parts = [part for part in place.parts if part.cells]
    first, *later = parts[0].slot.writes
    if len(parts) == 1 and not later and first.kind == "scalar" and first.template is None:
        return written(place.analysis, first)
    if explain.holding(place, "scalar") != place.cells and not _is_small(place):
        return None
    if len(parts) == 1:
        value, alike = next(variants(place.analysis, *parts[0]))
        if alike == place.cells:
            return value
    found, unlisted = explain.outcomes(place, 1)
    return None if unlisted or found[0].example else found[0].value


def _is_small(place: MergedKey) -> bool:
    slots = (inner for slot, cells in place.parts if cells for inner in slot.walk())
    return all(count < WIDTH // 2 for count, _ in enumerate(slots))
