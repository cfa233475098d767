"""The hover for a key or a list item.

It opens with what the key is in the cells in focus and who set that. The other cells follow, then what was overridden,
and last what the field means.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from merge_core.base.cells import lowest, union, without
from merge_core.ide import markdown as md
from merge_core.ide.cursor import context_of
from merge_core.ide.hover import lists_and_maps
from merge_core.ide.page import Page
from merge_core.model.paths import ItemStep
from merge_core.model.projection import written
from merge_core.model.schema import Field
from merge_core.model.tables import Table
from merge_core.model.tree import Write
from merge_core.query.keys import MergedKey, joined_parts, keys_of
from merge_core.query.provenance import WriteHistory, effective_writes, lost_values, origin, removed_by, summarize_write
from merge_core.query.summarize import lines_of, summarize
from merge_core.query.values import ValueGroup, values_by_cell

MAX_VALUES = 6
_MAX_KEYS = 3
_MAX_OVERRIDDEN = 3
_MAX_SLOTS_IN_VIEW = 200
_MAX_SCRIPT_LINES = 8
_MAX_TABLE_ROWS = 16
_MAX_TABLES_COMPARED = 16
_PATH_WIDTH = 200
_VALUE_WIDTH = 90
_HOVERED = "this value"


def paragraphs(page: Page, write: Write) -> Iterator[str]:
    """Yield the paragraphs of a write's hover, of which the first is the title."""
    analysis, slot = page.analysis, write.slot
    if write.verb == "remove":
        yield _title(f"{analysis.key_path(slot)}[]")
        rows = page.rows(
            removed_by(write), lambda item: page.link(item.write.source) + page.within(item.cells), MAX_VALUES
        )
        yield f"Removes the item from\n{md.bullets(rows)}" if rows else "Removes nothing."
        return
    is_plain_item = slot.name is None and write.kind == "scalar"
    keys = _with_equal_items(page, write) if is_plain_item else keys_of(analysis, slot)
    for key in page.focus.ranked(keys, lambda key: key.cells)[:_MAX_KEYS]:
        page.overflows = len(keys) > _MAX_KEYS
        body = [_plain_item(page, key)] if is_plain_item else _values(page, key, write)
        yield _title(key.title) + page.way_to_more(key)
        if page.focus.chosen and page.focus.own and not page.focus.chosen & page.focus.own:
            yield f"*The chosen cell does not use this line, which is for {page.cells(page.focus.own)}.*"
        yield from body
        yield _overridden(page, key, write)
    if len(keys) > _MAX_KEYS:
        yield f"This line's item has {len(keys) - _MAX_KEYS:,} more names or positions in other cells."
    if analysis.failed_cells & (write.cells or -1):
        yield "*There are errors, so this is the best result so far.*"
    if not is_plain_item:
        yield field_help(context_of(analysis, slot).field, analysis.strategy(slot))


def field_help(field: Field | None, strategy: str = "") -> str:
    if field is None:
        return strategy
    return " ".join(filter(None, [field.help, strategy, field.link and f"[Documentation]({field.link})"]))


def value_rows(page: Page, groups: list[ValueGroup], absences: dict[str, int]) -> list[str]:
    """Return a row for each value, and for each way of having none, with those in focus first."""
    listed = groups[:MAX_VALUES]
    rows = [(_value_row(page, group, listed), group.cells) for group in listed]
    for words, cells in absences.items():
        if cells == page.analysis.space.selected and page.cells(cells):
            rows.append((f"*{words}* in any cell", cells))
        elif cells:
            rows.append((f"*{words}*{page.within(cells)}{page.mark(cells)}", cells))
    texts = [text for text, _ in page.focus.ranked(rows, lambda row: row[1])]
    if unlisted := without(union(group.cells for group in groups), union(group.cells for group in listed)):
        page.overflows = True
        texts.append(f"… other values{page.within(unlisted)}")
    return texts


def _title(path: str) -> str:
    return f"**{md.code(path, _PATH_WIDTH)}**"


def _values(page: Page, key: MergedKey, hovered: Write) -> list[str]:
    """Describe a key, which can be a list or a map in some cells, and a plain value or nothing in others."""
    scalars = key.cells_holding("scalar")
    groups = values_by_cell(page.analysis, key.within(scalars).parts, MAX_VALUES, page.focus)
    # In a list, the cells that lack the whole item are told from those in which the item lacks the key.
    with_item = next((above.cells for above in reversed(key.lineage()) if above.item_step), key.scope)
    rows = value_rows(
        page, groups, {"not set": without(with_item, key.cells), "no such item": without(key.scope, with_item)}
    )
    collections = without(key.cells, scalars)
    if not collections:
        return [md.bullets(rows), *(_table(page, key, page.focus.first_cell(scalars)) if scalars else ())]
    cell = lowest(collections & page.focus.chosen or _most_intact(hovered, page.focus.narrowed(collections)))
    key = key.within(collections)
    if collections & page.focus.narrowed(key.analysis.space.selected):
        return [*_table(page, key, cell), *lists_and_maps.paragraphs(page, key, cell, rows)]
    headline, *rest = lists_and_maps.paragraphs(page, key, cell, [])
    return [md.bullets(rows), f"Elsewhere: {headline}", *rest]


def _most_intact(hovered: Write, cells: int) -> int:
    """Narrow the cells to those that keep the hovered text, as far as any does. That is what the reader has in view."""
    for slot in islice(hovered.slot.walk(), _MAX_SLOTS_IN_VIEW):
        for write in slot.writes:
            if write.layer is hovered.layer and (write.overridden_by or write is hovered):
                cells = cells & write.effective_cells or cells
    return cells


def _value_row(page: Page, group: ValueGroup, listed: list[ValueGroup]) -> str:
    value, rivals = group.value, [other.value for other in listed if other is not group]
    row = f"{md.code(summarize(value, rivals, _VALUE_WIDTH), 2 * _VALUE_WIDTH)}{page.within(group.cells)}"
    if group.example:
        row += f", {'here' if group.cells & page.focus.chosen else 'such as'} {md.code(summarize(group.example))}"
    row += f" · {page.sources(group.writes)}{page.mark(group.cells)}"
    # A script that stands under the pointer need not be shown again.
    is_in_sight = value.write.template is None and value.write.value.document.path == page.path
    if (lines := lines_of(value)) and group is listed[0] and not is_in_sight:
        row += f"\n{md.block(lines, _MAX_SCRIPT_LINES, 'text')}"
    return row


def _with_equal_items(page: Page, item: Write) -> list[MergedKey]:
    """Return a key for a plain item together with those of the same value. Its parts may share cells."""
    keys = page.focus.ranked(keys_of(page.analysis, item.slot), lambda key: key.cells)
    if not keys or not (holder := keys[0].parent):
        return []
    own = {key.item_step.value for key in keys if key.item_step and key.parent is holder} - {None}
    equal = [key for key in holder.items(item.slot) if key.item_step and key.item_step.value in own] or keys
    parts = joined_parts([part for key in equal for part in key.parts])
    return [replace(keys[0], at=holder.at.then(ItemStep()), parts=parts)]


def _plain_item(page: Page, key: MergedKey) -> str:
    """Say which cells have a plain item. If one has it twice, each layer gets a row, so that the repeat shows."""
    parts = page.focus.ranked(key.parts, lambda part: part.cells)
    is_repeated = sum(part.cells.bit_count() for part in parts) > key.cells.bit_count()
    rows = [[part] for part in parts] if is_repeated else [parts]
    groups = [group for row in rows for group in values_by_cell(page.analysis, row, MAX_VALUES, page.focus)]
    return md.bullets(value_rows(page, groups, {"absent": without(key.scope, key.cells)}))


def _overridden(page: Page, key: MergedKey, hovered: Write) -> str:
    """List what the hovered layer lost, and then what it took. Cells out of focus are left to `explain`."""

    def rank(entry: WriteHistory) -> tuple[bool, bool]:
        return entry.write.layer is not hovered.layer, all(one.by.layer is not hovered.layer for one in entry.overrides)

    def subject(write: Write) -> str:
        if write.span == hovered.span and write.span.path == page.path:
            return _HOVERED
        is_scalar = write.kind == "scalar"
        text = summarize(written(page.analysis, write)) if is_scalar else summarize_write(page.analysis, write)
        return md.code(text) if is_scalar or text.startswith(("[", "{")) else text

    def row(entries: list[WriteHistory]) -> str:
        overrides, clauses = [override for entry in entries for override in entry.overrides], []
        for verb in dict.fromkeys(override.verb for override in overrides):
            alike = page.focus.ranked((one for one in overrides if one.verb == verb), lambda one: one.cells)
            cells = union(one.cells for one in alike)
            clauses.append(f"{verb} by {page.links([one.by.span for one in alike], 2)}{page.within(cells)}")
        text = subject(entries[0].write)
        if text != _HOVERED:
            text += f" from {page.links([origin(entry.write) for entry in entries], 2)}"
        return f"{text}: {'; '.join(clauses)}"

    by_value: dict[object, list[WriteHistory]] = {}
    for entry in sorted(lost_values(key, page.focus.chosen | page.focus.own), key=rank):
        by_value.setdefault((entry.write.span == hovered.span, entry.write.value.identity), []).append(entry)
    return f"Overridden\n{md.bullets(page.rows(list(by_value.values()), row, _MAX_OVERRIDDEN))}" if by_value else ""


def _table(page: Page, key: MergedKey, shown_cell: int) -> Iterator[str]:
    table = _table_in(key, shown_cell)
    if table is None:
        return
    # Cells can come by the same table in different ways. In a small matrix it is worth finding them all.
    cells, rest = table.cells, without(key.cells, table.cells)
    while 0 < rest.bit_count() <= _MAX_TABLES_COMPARED:
        cell = lowest(rest)
        other = _table_in(key, cell)
        alike = other.cells if other else 1 << cell
        if other and other.rows == table.rows:
            cells |= alike
        rest = without(rest, alike | 1 << cell)
    if where := page.cells(cells):
        yield f"In {where}:"
    yield md.table(table.headings, table.rows, _MAX_TABLE_ROWS)


def _table_in(key: MergedKey, cell: int) -> Table | None:
    return key.analysis.table(effective_writes(key.within(1 << cell).parts)[-1].write, cell)
