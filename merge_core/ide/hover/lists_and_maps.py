"""The hover for a list or a map: its whole value in one cell, and then how the other cells differ from that."""

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from merge_core.base.cells import union, without
from merge_core.base.words import counted, shorten
from merge_core.ide import markdown as md
from merge_core.ide.page import Page
from merge_core.model import emit
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Value
from merge_core.model.tree import Write
from merge_core.query.cell_differences import CellDifference, differences_from
from merge_core.query.keys import MergedKey
from merge_core.query.provenance import effective_writes, origin
from merge_core.query.summarize import item_name, summarize
from merge_core.query.values import value_around, values_by_cell

_MAX_ROWS = 40
_MAX_ROWS_WHEN_NESTED = 16  # members are taken apart only while all rows together stay within this
_ROWS_IN_VIEW = 8  # An editor shows about this many before the reader has to scroll.
_MAX_ITEMS_IN_ROW = 80
_ROW_WIDTH = 120
_MAX_GROUPS = 5
_MAX_CLAUSES = 3
_MAX_NAMES = 16
_MAX_VALUES = 4
# The search for differences stops here, so that a hover takes no longer in a large image.
_MAX_DIFFERENCES = 300
_MAX_SEARCHED_GROUPS = 7


@dataclass
class _Row:
    """An entry or item of the shown value, or a run of plain items from one place."""

    key: str  # empty for items
    position: int
    values: list[Value]
    inner: list["_Row"] = field(default_factory=list)

    @cached_property
    def flow_text(self) -> str:
        """The start of a map or list on one line, and nothing for plain values."""
        return "" if self.values[0].write.kind == "scalar" else summarize(self.values[0], width=_ROW_WIDTH + 1)

    @property
    def is_too_long(self) -> bool:
        return len(self.flow_text) > _ROW_WIDTH


def paragraphs(page: Page, key: MergedKey, cell: int, other_rows: list[str]) -> list[str]:
    """Describe a key that is a list or a map in all of its cells. `other_rows` speak of the cells where it is not."""
    value, cells = value_around(key.analysis, key.parts, cell)
    sources = page.sources([write for write, _ in effective_writes(key.within(cells).parts)], 3)
    headline = f"{_size(value)}{page.within(cells)}{page.mark(cells)} · {sources}"
    others = md.bullets(_difference_rows(page, key, cell, cells) + other_rows)
    outline = _bullets(page, _outline(value, cell), cells)
    if others and outline.count("\n") >= _ROWS_IN_VIEW:
        headline += " · *other cells are compared below*"
    return [headline, outline, others and f"Other cells\n{others}"]


def _size(value: Value) -> str:
    return counted(len(value.entries), "key") if value.entries is not None else counted(len(value.items or ()), "item")


def _outline(value: Value, cell: int) -> list[_Row]:
    """Return a value's rows. Members that are too long for one row are taken apart, outermost first, while they fit."""
    rows = _members(value, cell)
    room, pending = _MAX_ROWS_WHEN_NESTED - len(rows), deque(rows)
    while pending and room > 0:
        row = pending.popleft()
        if row.is_too_long and len(inner := _members(row.values[0], cell)) <= room:
            row.inner = inner
            room -= len(inner)
            pending += inner
    return rows


def _members(value: Value, cell: int) -> list[_Row]:
    def place(numbered: tuple[int, Value]) -> object:
        position, item = numbered
        if item.write.kind != "scalar":
            return position
        writes = item.write.slot.writes
        writes = writes if len(writes) == 1 else item.write.slot.effective_writes(1 << cell)
        return [(write.layer, write.value.document, write.verb) for write in writes]

    rows = [_Row(f"{emit.key(key)}: ", 0, [inner]) for key, inner in value.entries or ()]
    runs = (list(run) for _, run in groupby(enumerate(value.items or ()), place))
    return rows + [_Row("", run[0][0], [item for _, item in run]) for run in runs]


def _bullets(page: Page, rows: list[_Row], cells: int) -> str:
    shown = rows if len(rows) <= _MAX_ROWS + 1 else rows[:_MAX_ROWS]
    texts = [_row_text(page, row, cells) for row in shown]
    if rest := sum(len(row.values) for row in rows[len(shown) :]):
        page.overflows = True
        texts.append(f"… and {rest:,} more")
    return md.bullets(texts)


def _row_text(page: Page, row: _Row, cells: int) -> str:
    first = row.values[0]
    if row.inner:
        return f"{_code(row.key.strip() or f'[{row.position}]')}\n{_bullets(page, row.inner, cells)}"
    if row.is_too_long:
        page.overflows = True
        text = f"{_code(row.key + shorten(row.flow_text))} ({_size(first)})"
    elif row.flow_text:
        text = _code(row.key + row.flow_text)
    else:
        text = page.series(row.values, lambda one: _code(row.key + summarize(one, width=_ROW_WIDTH)), _MAX_ITEMS_IN_ROW)
    return f"{text} · {page.sources(first.write.slot.effective_writes(cells))}"


def _code(text: str) -> str:
    return md.code(text, 2 * _ROW_WIDTH)


def _difference_rows(page: Page, top: MergedKey, cell: int, shown_cells: int) -> list[str]:
    """Give a row to each set of cells that differs in some way, the widest first. A cell can be in several."""
    if shown_cells == top.cells:
        return []
    groups: dict[int, list[CellDifference]] = {}
    skipped: list[MergedKey] = []
    is_complete = True
    for count, difference in enumerate(differences_from(top, cell, _MAX_VALUES, skipped)):
        groups.setdefault(difference.cells, []).append(difference)
        if count == _MAX_DIFFERENCES or len(groups) > _MAX_SEARCHED_GROUPS:
            is_complete = False
            break
    rows, named = [], 0
    for cells in sorted(groups, key=int.bit_count, reverse=True)[:_MAX_GROUPS]:
        clauses = _clauses(page, top, cell, groups[cells])
        lead = f"**{page.cells(cells)}**"
        if not without(cells, named):
            lead += ", besides the above," if len(clauses) == 1 else ", besides the above"
        rows.append(f"{lead} {clauses[0]}" if len(clauses) == 1 else f"{lead}\n{md.bullets(clauses)}")
        named |= cells
    if len(groups) > _MAX_GROUPS or not is_complete:
        page.overflows = True
        rows.append("… and more differences")
    if skipped:
        page.overflows = True
        paths = list(dict.fromkeys(_path(top, key) for key in skipped))
        rows.append(f"too large to compare here: {page.series(paths, _code, _MAX_CLAUSES)}")
    elif is_complete and (same := without(top.cells, shown_cells | union(groups))):
        sources = page.sources([write for write, _ in effective_writes(top.within(same).parts)])
        rows.append(f"*the same*{page.within(same)} · {sources}")
    return rows


def _clauses(page: Page, top: MergedKey, cell: int, differences: list[CellDifference]) -> list[str]:
    """Put into words the differences of one set of cells. Those with the same verb, parent and layer share a clause."""
    space = top.analysis.space
    # Of several causes, that comes first which applies to the cell most like the shown one.
    nearest = 1 << space.nearest(space.coordinates(cell), differences[0].cells)
    clauses: dict[object, tuple[list[CellDifference], list[Write]]] = {}
    for one in differences:
        causes = [write for write, _ in sorted(one.causes, key=lambda cause: not cause[1] & nearest)]
        parent = one.key.parent if one.verb in ("adds", "lacks") else None
        clauses.setdefault((one.verb, parent, causes[0].layer if causes else None), ([], causes))[0].append(one)
    return page.rows(list(clauses.values()), lambda pair: _clause(page, top, *pair), _MAX_CLAUSES, "differences")


def _clause(page: Page, top: MergedKey, alike: list[CellDifference], causes: list[Write]) -> str:
    verb, key = alike[0].verb, alike[0].key
    text = page.series(alike, lambda one: _code(_subject(top, one)), 2 if verb == "has" else _MAX_NAMES)
    if verb in ("adds", "lacks") and key.parent and key.parent.at != top.at:
        text += f" {'to' if verb == 'adds' else 'in'} {_code(_path(top, key.parent))}"
    words = {"reorders": "has another order in", "varies": "differs from cell to cell in"}.get(verb, verb)
    # What takes a value away is the directive's line, wherever the value that it brings is written.
    places = [cause.span if verb == "lacks" else origin(cause) for cause in causes]
    return f"{words} {text}" + (f" · {page.links(places, 1)}" if places else "")


def _path(top: MergedKey, key: MergedKey) -> str:
    """Return a key's path from the hovered key on. It starts with the list's name where `[0]` would stand alone."""
    steps = key.at.steps[len(top.at.steps) :]
    return KeyPath(steps if steps and isinstance(steps[0], str) else (top.at.steps[-1], *steps)).brief()


def _subject(top: MergedKey, difference: CellDifference) -> str:
    verb, key, _, _, value = difference
    if verb not in ("adds", "lacks"):
        return f"{_path(top, key)}: {summarize(value)}" if value else _path(top, key)
    step = key.item_step
    if step and step.value is not None:
        return f"{step.brief().value} (copy {step.position + 1})" if step.position else step.label or step.value
    name = str(key.at.steps[-1])
    if verb == "lacks" and not step:
        return name
    first, *others = values_by_cell(key.analysis, key.parts, 1)
    if others or first.example:
        return name
    return item_name(first.value, ()) if step else f"{name}: {summarize(first.value)}"
