"""The hover for a key or a list item.

It opens with what the key is in the cells in focus and who set that. The other cells follow, then what was displaced,
and last what the field means.
"""

from collections.abc import Iterator

from merge_core.base.cells import lowest, union, without
from merge_core.ide import explain, gist
from merge_core.ide import markdown as md
from merge_core.ide.cursor import context_of
from merge_core.ide.explain import Outcome
from merge_core.ide.hover import lists_and_maps, losses
from merge_core.ide.hover.losses import Loss
from merge_core.ide.hover.members import written_name
from merge_core.ide.page import Page
from merge_core.model.analysis import Analysis
from merge_core.model.shapes import Field
from merge_core.model.tables import Table
from merge_core.model.tree import Layer, Slot, Write
from merge_core.query.items import Part, names
from merge_core.query.keys import MergedKey, places_of

MOST_VALUES = 6
_LEAST_ROOM = 3  # for the values of one item among several
_MOST_PLACES = 3
_MOST_LINES = 8
_MOST_TABLE_ROWS = 16
_MOST_TABLES_COMPARED = 16
_PATH_WIDTH = 200
_VALUE_WIDTH = 90


def paragraphs(page: Page, write: Write) -> Iterator[str]:
    """The first is the title."""
    analysis, slot = page.analysis, write.slot
    if write.verb == "remove":
        yield from _removal(page, write)
        return
    if slot.name is None and write.kind == "scalar":
        yield from _plain_item(page, write)
        return
    places = page.focus.ranked(_places(analysis, slot), lambda found: found[0].cells)
    for place, with_item in places[:_MOST_PLACES]:
        page.overflows = len(places) > _MOST_PLACES
        body = [*_values(page, place, with_item, write.layer), *_table(page, place)]
        yield _title(gist.of_place(place)) + page.way_to_more(place)
        yield from body
        yield from losses.paragraphs(page, losses.of_place(place, write), write)
    if len(places) > _MOST_PLACES:
        yield f"This line's item has {len(places) - _MOST_PLACES:,} more names or positions in other cells."
    if analysis.failed:
        yield "*There are errors, so this is the best result so far.*"
    yield " ".join(filter(None, [field_help(context_of(analysis, slot).field), analysis.strategy(slot)]))


def _places(analysis: Analysis, slot: Slot) -> Iterator[tuple[MergedKey, int]]:
    """Each place of the slot, with the cells that have the innermost list item on its path: outside lists, all."""
    lineage = slot.lineage()
    items = [depth for depth, step in enumerate(lineage) if step.name is None]
    if not items:
        yield from ((place, place.scope) for place in places_of(analysis, slot))
        return
    for item in places_of(analysis, lineage[items[-1]]):
        place = item
        for step in lineage[items[-1] + 1 :]:
            place = next(child for child in place.children() if any(part.slot is step for part in child.parts))
        yield place, item.cells


def field_help(field: Field | None) -> str:
    if field is None:
        return ""
    return f"{field.help} [Documentation]({field.link})" if field.link else field.help


def _title(path: str) -> str:
    return f"**{md.code(path, _PATH_WIDTH)}**"


def _removal(page: Page, removal: Write) -> Iterator[str]:
    def row(item: Write) -> str:
        cells = union(fate.cells for fate in explain.fates(item) if fate.culprit is removal)
        return f"{page.link(item.source)}{page.within(cells)}"

    yield _title(f"{page.analysis.key_path(removal.slot)}[]")
    rows = page.rows(explain.removed_by(removal), row, MOST_VALUES)
    yield f"Removes the item from\n{md.bullets(rows)}" if rows else "Removes nothing."


def _values(page: Page, place: MergedKey, with_item: int, layer: Layer) -> Iterator[str]:
    """A key can be a list in some cells, and a map, a plain value or nothing in others."""
    lists, maps = explain.holding(place, "list"), explain.holding(place, "map")
    sections: list[tuple[list[str], int]] = []  # each with its cells
    for cells in filter(None, (lists, maps)):
        own = place if cells == place.cells else place.within(cells)
        sections.append((lists_and_maps.paragraphs(page, own, layer), cells))
    if rest := without(place.scope, lists | maps):
        found, unlisted = explain.outcomes(place.within(rest), MOST_VALUES, page.focus)
        rows = [(_scalar_row(page, outcome, found), outcome.cells) for outcome in found]
        rows += _unset_rows(page, place, with_item)
        sections.append(([_bullets(page, rows, unlisted, "other values")], rest))
    in_focus = page.focus.narrowed(place.scope)
    for texts, _ in sorted(sections, key=lambda section: not section[1] & in_focus):
        yield from texts


def _bullets(page: Page, rows: list[tuple[str, int]], unlisted: int, what: str) -> str:
    """Each row comes with its cells. The cells that there is no room for get the last."""
    texts = [text for text, _ in page.focus.ranked(rows, lambda row: row[1])]
    if unlisted:
        page.overflows = True
        texts.append(f"… {what}{page.within(unlisted)}")
    return md.bullets(texts)


def _unset_rows(page: Page, place: MergedKey, with_item: int) -> Iterator[tuple[str, int]]:
    """In a list, the cells that lack the whole item are told from those in which the item lacks the key."""
    absent = without(place.scope, place.cells)
    if unset := absent & with_item:
        yield _absent(page, "not set", unset), unset
    if missing := without(absent, with_item):
        yield _absent(page, "no such item", missing), missing


def _absent(page: Page, words: str, cells: int) -> str:
    if cells == page.analysis.space.selected:
        return f"*{words}* in any cell" if page.cells(cells) else f"*{words}*"
    return f"*{words}*{page.within(cells)}{page.mark(cells)}"


def _scalar_row(page: Page, outcome: Outcome, found: list[Outcome]) -> str:
    rivals = [other.value for other in found if other is not outcome]
    row = f"{md.code(gist.of_value(outcome.value, rivals, _VALUE_WIDTH), 2 * _VALUE_WIDTH)}{page.within(outcome.cells)}"
    if outcome.example:
        lead = "here" if outcome.cells & page.focus.chosen else "such as"
        row += f", {lead} {md.code(gist.of_value(outcome.example))}"
    row += f" · {page.sources(outcome.origins)}{page.mark(outcome.cells)}"
    lines = gist.lines_of(outcome.value)
    # A script that stands under the pointer need not be shown again.
    is_in_sight = outcome.value.write.template is None and outcome.value.write.value.document.path == page.path
    if lines and outcome is found[0] and not is_in_sight:
        row += f"\n{md.block(lines, _MOST_LINES, 'text')}"
    return row


def _plain_item(page: Page, hovered: Write) -> Iterator[str]:
    """Whichever layers bring the same value into the list have a row, each with the cells that it reaches."""
    analysis, parent = page.analysis, hovered.slot.parent
    assert parent is not None
    lists = page.focus.ranked(places_of(analysis, parent), lambda place: place.cells)
    if not lists:
        return
    place = lists[0]
    twins = _twins(place, hovered)
    present = page.focus.ranked([part for part in twins if part.cells], lambda part: part.cells)
    rows, page.overflows = [], False
    for part in present[:MOST_VALUES]:
        room = max(MOST_VALUES // len(present), _LEAST_ROOM)
        found, _ = explain.outcomes(MergedKey(analysis, place.at, place.shape, [part], place.scope), room, page.focus)
        rows += [(_scalar_row(page, outcome, found), outcome.cells) for outcome in found]
    having = union(part.cells for part in present)
    unlisted = without(having, union(cells for _, cells in rows))
    if absent := without(place.scope, having):
        rows.append((_absent(page, "absent", absent), absent))
    bullets = _bullets(page, rows, unlisted, "and from other places")
    yield _title(f"{gist.of_place(place)}[]") + page.way_to_more(place)
    yield bullets
    others = [part.slot.writes[0] for part in twins if part.slot is not hovered.slot]
    lost = [Loss(hovered, explain.fates(hovered)), *(Loss(other, explain.removals(other)) for other in others)]
    yield from losses.paragraphs(page, lost, hovered)


def _twins(place: MergedKey, hovered: Write) -> list[Part]:
    """The items of a list that have one of the hovered item's values, each in the cells where it does."""
    analysis = place.analysis
    own = {name for name, _ in names(analysis, Part(hovered.slot, hovered.cells or place.scope), ())} - {None}
    texts = {name.value for name in own if name}
    twins = []
    for slot, in_list in place.parts:
        for item in slot.items or ():
            if item is hovered.slot:
                twins.append(Part(item, item.cells & in_list))
            elif item.writes[-1].template is not None or written_name(item, ()) in texts:
                found = names(analysis, Part(item, item.cells & in_list), ())
                if matches := [cells for name, cells in found if name in own]:
                    twins.append(Part(item, union(matches)))
    return twins


def _table(page: Page, place: MergedKey) -> Iterator[str]:
    table = _table_in(place, page.focus.first_cell(place.cells)) if place.cells else None
    if table is None:
        return
    # Cells can come by the same table in different ways. In a small matrix it is worth finding them all.
    cells, rest = table.cells, without(place.cells, table.cells)
    while 0 < rest.bit_count() <= _MOST_TABLES_COMPARED:
        cell = lowest(rest)
        other = _table_in(place, cell)
        alike = other.cells if other else 1 << cell
        if other and other.rows == table.rows:
            cells |= alike
        rest = without(rest, alike | 1 << cell)
    if where := page.cells(cells):
        yield f"In {where}:"
    yield md.table(table.headings, table.rows, _MOST_TABLE_ROWS)


def _table_in(place: MergedKey, cell: int) -> Table | None:
    return place.analysis.table(explain.survivors(place.within(1 << cell))[-1].write, cell)


def item_rows(page: Page, field: Write) -> list[str]:
    """The item that a field stands in, as the cells in focus have it."""
    item = field.slot.parent
    if item is None or item.name is not None or item.parent is None:
        return []
    rows = []
    for place in places_of(page.analysis, item, page.focus.own or None)[:1]:
        found, _ = explain.outcomes(place, _LEAST_ROOM, page.focus)
        for outcome in found:
            text = md.code(gist.of_member(place.within(outcome.cells)), _PATH_WIDTH)
            rows.append(f"{text}{page.within(outcome.cells)} · {page.sources(outcome.origins)}")
    return rows
