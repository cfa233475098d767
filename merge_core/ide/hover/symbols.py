"""The hover for a name: a param, an axis, one of its values, an image, a partition's id and the like."""

from collections.abc import Iterator

from merge_core.base.text import Span
from merge_core.base.words import counted
from merge_core.ide import markdown as md
from merge_core.ide.cursor import Site
from merge_core.ide.hover.keys import MAX_VALUES, value_rows
from merge_core.ide.navigation import definitions_of
from merge_core.ide.page import Page
from merge_core.model.analysis import Occurrence, Symbol
from merge_core.model.tree import Layer
from merge_core.query.keys import keys_of
from merge_core.query.values import param_values, values_by_cell
from merge_core.workspace.session import Session

_MAX_DEFINITIONS = 3


def paragraphs(session: Session, page: Page, occurrence: Occurrence) -> Iterator[str]:
    analysis, symbol = page.analysis, occurrence.symbol
    if symbol.kind == analysis.variables.kind:
        yield f"**{md.code(f'${{{symbol.name}}}')}** {symbol.kind}"
        groups = param_values(analysis, symbol.name, MAX_VALUES, page.focus)
        yield md.bullets(value_rows(page, groups, {"not defined": analysis.variables.undefined(symbol.name)}))
        return
    kind = f"value of {md.code(symbol.axis)}" if symbol.axis else symbol.kind
    if symbol.kind == "value" and symbol.owner == analysis.root:
        cells = analysis.space.where(symbol.axis, symbol.name) & analysis.space.selected
        kind += f", in {counted(cells.bit_count(), 'cell')}"
    yield f"**{md.code(symbol.name)}** {kind}"
    if symbol.kind == "axis" and symbol.owner == analysis.root:
        yield _axis_values(page, symbol.name)
    if symbol.kind == "value":
        yield _fragments(page, [found.layer for found in analysis.path_occurrences if found.symbol == symbol])
    if occurrence.defines:
        if symbol.kind not in ("axis", "value"):
            yield from uses(page, symbol)
        return
    places = definitions_of(session, analysis, symbol, page.focus.own)
    if rows := _items_named(page, places):
        yield md.bullets(rows)
    else:
        yield f"Defined in {page.links(places, _MAX_DEFINITIONS)}" if places else "Not defined."


def uses(page: Page, symbol: Symbol) -> Iterator[str]:
    places = [found.span for found in page.analysis.occurrences if found.symbol == symbol and not found.defines]
    if places:
        yield f"Used in {page.links(places, _MAX_DEFINITIONS)}"


def _items_named(page: Page, places: list[Span]) -> list[str]:
    """Return the rows of the list item that a name stands for, such as a partition, or none if it names no item."""
    if not places or places[0].path not in page.analysis.documents:
        return []
    writes = Site(page.analysis, places[0].path, places[0].start).writes()
    item = writes[0].slot.parent if writes else None
    if item is None or item.name is not None or item.parent is None:
        return []
    keys = keys_of(page.analysis, item, page.focus.own or None)
    return value_rows(page, values_by_cell(page.analysis, keys[0].parts, _MAX_DEFINITIONS, page.focus), {})


def _axis_values(page: Page, axis: str) -> str:
    space = page.analysis.space
    if not any(known.name == axis for known in space.axes):
        return ""

    def row(value: str) -> str:
        cells = space.where(axis, value) & space.selected
        return f"{md.code(value)} in {counted(cells.bit_count(), 'cell')}{page.mark(cells)}"

    values = page.focus.ranked(space.values_in(axis, space.selected), lambda value: space.where(axis, value))
    return md.bullets(page.rows(values, row, MAX_VALUES))


def _fragments(page: Page, layers: list[Layer]) -> str:
    def row(layer: Layer) -> str:
        return md.link(layer.label, page.address(layer.node.document.path))

    return f"Fragments\n{md.bullets(page.rows(layers, row, MAX_VALUES))}" if layers else ""
