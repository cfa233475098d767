"""The hover for a list or a map: its whole value in one cell, and then how the other cells differ from that."""

from functools import partial
from itertools import groupby

from merge_core.base.words import counted
from merge_core.ide import markdown as md
from merge_core.ide.page import Page
from merge_core.model import emit
from merge_core.model.paths import KeyPath
from merge_core.model.projection import Value
from merge_core.model.tree import Write
from merge_core.query.cell_differences import CellDifference, differences_from
from merge_core.query.items import SlotPart
from merge_core.query.keys import MergedKey
from merge_core.query.provenance import effective_writes, origin
from merge_core.query.summarize import item_name, summarize
from merge_core.query.values import value_in, values_by_cell

_MAX_ROWS = 16
_MAX_ITEMS_IN_ROW = 39
_ROW_WIDTH = 120
_MAX_GROUPS = 5
_MAX_CLAUSES = 3
_MAX_NAMES = 8
_MAX_VALUES = 4
# The search for differences stops here, so that a hover takes no longer in a large image.
_MAX_DIFFERENCES = 300
_MAX_SEARCHED_GROUPS = 12


def paragraphs(page: Page, key: MergedKey, cell: int, other_rows: list[str]) -> list[str]:
    """Describe a key that is a list or a map in all of its cells. `other_rows` speak of the cells where it is not."""
    value = value_in(key.analysis, key.parts, cell)
    differences = _difference_rows(page, key, cell)
    cells = 1 << cell
    if not differences and all(own == key.cells for _, own in effective_writes(key.parts)):
        cells = key.cells
    size = counted(len(value.entries), "key") if value.entries is not None else counted(len(value.items or ()), "item")
    sources = page.sources([write for write, _ in effective_writes(key.within(cells).parts)], 3)
    headline = f"{size}{page.within(cells)}{page.mark(cells)} · {sources}"
    if not differences and cells != key.cells:
        headline += f"; the same{page.within(key.cells)}"
    others = md.bullets(other_rows + differences)
    heading = "Other cells, compared with this one" if differences else "Other cells"
    return [headline, md.bullets(_value_rows(page, value, cell, _MAX_ROWS)), others and f"{heading}\n{others}"]


def _value_rows(page: Page, value: Value, cell: int, room: int) -> list[str]:
    """Give each entry or item a row, except that neighbouring plain items from one place share theirs."""
    members = [(f"{emit.key(key)}: ", [inner]) for key, inner in value.entries or ()]
    members += [("", list(items)) for _, items in groupby(value.items or (), _run_of)]
    shown = members if len(members) <= room + 1 else members[:room]
    room -= len(shown)
    rows = []
    for lead, run in shown:
        first = run[0]
        is_cut = first.write.kind != "scalar" and len(summarize(first, width=_ROW_WIDTH + 1)) > _ROW_WIDTH
        if is_cut and room > 1:
            inner = md.bullets(_value_rows(page, first, cell, room))
            room -= inner.count("\n") + 1
            position = next((index for index, item in enumerate(value.items or ()) if item is first), None)
            rows.append(f"{_code(lead.strip() or f'[{position}]')}\n{inner}")
            continue
        page.overflows |= is_cut
        text = page.series(run, partial(_member, lead), _MAX_ITEMS_IN_ROW)
        writes = effective_writes([SlotPart(first.write.slot, 1 << cell)])
        rows.append(f"{text} · {page.sources([write for write, _ in writes])}")
    if rest := sum(len(run) for _, run in members[len(shown) :]):
        page.overflows = True
        rows.append(f"… and {rest:,} more")
    return rows


def _member(lead: str, value: Value) -> str:
    return _code(lead + summarize(value, width=_ROW_WIDTH))


def _run_of(item: Value) -> object:
    write = item.write
    return (write.layer, write.value.document, write.verb) if write.kind == "scalar" else id(item)


def _code(text: str) -> str:
    return md.code(text, 2 * _ROW_WIDTH)


def _difference_rows(page: Page, top: MergedKey, cell: int) -> list[str]:
    """Give a row to each set of cells that differs in some way. One cell can be in several of them."""
    groups: dict[int, list[CellDifference]] = {}
    skipped: list[MergedKey] = []
    is_complete = True
    for count, difference in enumerate(differences_from(top, cell, _MAX_VALUES, skipped)):
        groups.setdefault(difference.cells, []).append(difference)
        if count == _MAX_DIFFERENCES or len(groups) > _MAX_SEARCHED_GROUPS:
            is_complete = False
            break
    rows, space = [], top.analysis.space
    for cells in page.focus.ranked(groups, int)[:_MAX_GROUPS]:
        # Of several causes, the one is linked that applies to the cell most like the shown one.
        nearest = 1 << space.nearest(space.coordinates(cell), cells)
        clauses: dict[object, tuple[list[CellDifference], Write | None]] = {}
        for one in groups[cells]:
            cause = next((write for write, own in one.causes if own & nearest), None)
            parent = one.key.parent if one.verb in ("adds", "lacks") else None
            clauses.setdefault((one.verb, parent, cause and cause.layer), ([], cause))[0].append(one)
        texts = page.rows(list(clauses.values()), lambda pair: _clause(page, top, *pair), _MAX_CLAUSES, "differences")
        rows.append(f"**{page.cells(cells)}**" + (f" {texts[0]}" if len(texts) == 1 else f"\n{md.bullets(texts)}"))
    if len(groups) > _MAX_GROUPS or not is_complete:
        page.overflows = True
        rows.append("… and more differences")
    if skipped:
        page.overflows = True
        paths = list(dict.fromkeys(_path(top, key) for key in skipped))
        rows.append(f"too large to compare here: {page.series(paths, _code, _MAX_CLAUSES)}")
    return rows


def _clause(page: Page, top: MergedKey, alike: list[CellDifference], cause: Write | None) -> str:
    """Put into words some differences that have the same verb, parent and layer."""
    verb, key = alike[0].verb, alike[0].key
    text = page.series(alike, lambda one: _code(_subject(top, one)), 2 if verb == "has" else _MAX_NAMES)
    if verb in ("adds", "lacks") and key.parent and key.parent.at != top.at:
        text += f" {'to' if verb == 'adds' else 'in'} {_code(_path(top, key.parent))}"
    words = {"reorders": "has another order in", "varies": "differs from cell to cell in"}.get(verb, verb)
    return f"{words} {text}" + (f" · {page.link(origin(cause))}" if cause else "")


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
