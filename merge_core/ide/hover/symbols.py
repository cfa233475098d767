"""The hover for a name: a param, an axis, one of its values, an image, a partition's id and the like."""

from collections.abc import Iterator
from itertools import islice

from merge_core.base.text import Span
from merge_core.base.words import counted
from merge_core.ide import gist
from merge_core.ide import markdown as md
from merge_core.ide.cursor import Site
from merge_core.ide.hover.keys import MOST_VALUES, item_rows
from merge_core.ide.navigation import definitions_of
from merge_core.ide.page import Page
from merge_core.model import emit
from merge_core.model.analysis import Mention, Symbol
from merge_core.model.projection import expansions, written
from merge_core.model.tree import Layer
from merge_core.model.variables import Binding
from merge_core.workspace.session import Session

_MOST_DEFINITIONS = 3


def paragraphs(session: Session, page: Page, mention: Mention) -> Iterator[str]:
    analysis, symbol = page.analysis, mention.symbol
    if symbol.kind == "param":
        yield f"**{md.code(f'${{{symbol.name}}}')}** param"
        yield _param_values(page, symbol.name)
        return
    kind = f"value of {md.code(symbol.axis)}" if symbol.axis else symbol.kind
    yield f"**{md.code(symbol.name)}** {kind}"
    if symbol.kind == "axis" and symbol.owner == analysis.root:
        yield _axis_values(page, symbol.name)
    if symbol.kind == "value":
        yield _fragments(page, [found.layer for found in analysis.path_mentions if found.symbol == symbol])
    if mention.defines:
        if symbol.kind not in ("axis", "value"):
            yield from _uses(page, symbol)
        return
    places = definitions_of(session, analysis, symbol, page.focus.own)
    if rows := _items_named(page, places):
        yield md.bullets(rows)
    else:
        yield f"Defined in {page.links(places, _MOST_DEFINITIONS)}" if places else "Not defined."


def _uses(page: Page, symbol: Symbol) -> Iterator[str]:
    uses = [found.span for found in page.analysis.mentions if found.symbol == symbol and not found.defines]
    if uses:
        yield f"Used in {page.links(uses, _MOST_DEFINITIONS)}"


def _items_named(page: Page, places: list[Span]) -> list[str]:
    """Where a name is that of a list item, such as a partition, the item says most about it."""
    if not places or places[0].path not in page.analysis.documents:
        return []
    writes = Site(page.analysis, places[0].path, places[0].start).writes()
    return item_rows(page, writes[0]) if writes else []


def _axis_values(page: Page, axis: str) -> str:
    space = page.analysis.space
    if not any(known.name == axis for known in space.axes):
        return ""

    def row(value: str) -> str:
        cells = space.where(axis, value) & space.selected
        return f"{md.code(value)} in {counted(cells.bit_count(), 'cell')}{page.mark(cells)}"

    values = page.focus.ranked(space.values_in(axis, space.selected), lambda value: space.where(axis, value))
    return md.bullets(page.rows(values, row, MOST_VALUES))


def _fragments(page: Page, layers: list[Layer]) -> str:
    def row(layer: Layer) -> str:
        return md.link(layer.label, page.address(layer.node.document.path))

    return f"Fragments\n{md.bullets(page.rows(layers, row, MOST_VALUES))}" if layers else ""


def _param_values(page: Page, name: str) -> str:
    variables = page.analysis.variables
    bindings = [binding for binding in variables.params.get(name, ()) if binding.cells]
    room = max(MOST_VALUES // max(len(bindings), 1), 1)
    ranked = page.focus.ranked(bindings, lambda binding: binding.cells)
    rows = [row for binding in ranked[:MOST_VALUES] for row in _binding_rows(page, name, binding, room)]
    if len(ranked) > MOST_VALUES:
        page.overflows = True
        rows.append(f"… and {len(ranked) - MOST_VALUES:,} more")
    if missing := variables.undefined(name):
        rows.append(f"*not defined*{page.within(missing)}")
    return md.bullets(rows)


def _binding_rows(page: Page, name: str, binding: Binding, room: int) -> Iterator[str]:
    """A row for each of its values, or if they are too many, one for its template."""
    analysis, first = page.analysis, page.focus.first_cell(binding.cells)
    found = list(islice(expansions(analysis, f"${{{name}}}", binding.cells, first), room + 1))
    texts: dict[str, int] = {}
    for text, cells in found:
        shown = md.code(emit.scalar(text))
        texts[shown] = texts.get(shown, 0) | cells
    if len(found) > room:
        template = md.code(gist.of_value(written(analysis, binding.write)))
        texts = {f"{template}, such as {next(iter(texts))},": binding.cells}
    for shown, cells in texts.items():
        yield f"{shown}{page.within(cells)} · {page.link(binding.write.span)}{page.mark(cells)}"
