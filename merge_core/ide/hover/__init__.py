"""Hover: on a key, a directive, a `${name}`, an include's path, another name, or a line of the preview.

This module finds what is hovered. `keys` and `symbols` put it into words, `keys` with the help of `lists_and_maps`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.base.text import LINE_BREAK, Span
from merge_core.base.words import HIDDEN
from merge_core.ide import markdown as md
from merge_core.ide.cursor import Site, Step
from merge_core.ide.hover import keys, symbols
from merge_core.ide.page import Address, Page
from merge_core.ide.preview import Row
from merge_core.model.analysis import Analysis, Directive, Occurrence
from merge_core.model.paths import ItemStep, KeyPath
from merge_core.model.tree import Write
from merge_core.query.values import Focus
from merge_core.schema.validation import expected
from merge_core.syntax.nodes import items_of
from merge_core.workspace.session import Session, cells_at

_MAX_READERS = 3
_MAX_USES = 3  # of one text that is included, or aliased, in several places
_INCLUDED_LINES = 10


class Hover(NamedTuple):
    markdown: str
    span: Span


def hover(session: Session, path: str, offset: int, address: Address, matrix: Address | None = None) -> Hover | None:
    """Return the hover at an offset. Where several images read the file, each that says something else is named."""
    readers: dict[str, str] = {}  # by what they say
    span, users = None, 0
    analyses = session.readers(path, preliminary=True)
    for analysis in analyses:
        site = Site(analysis, path, offset)
        writes = site.writes()
        if writes:
            users += 1
        # Hundreds may build on one base config. They have something to add only where they override it.
        if readers and path not in analysis.as_written.documents and not any(write.overridden_by for write in writes):
            continue
        own = union(write.cells for write in writes) or cells_at(analysis, path, offset)
        page = Page(analysis, address, Focus(session.chosen_mask(analysis), own), path, matrix)
        if found := _hover(session, site, page):
            readers.setdefault(found.markdown, analysis.name)
            span = span or found.span
        if len(readers) == _MAX_READERS:
            break
    if span is None:
        return None
    # A file of scripts serves many images, and each of them uses a part.
    is_used_by_some = 0 < users < sum(1 for analysis in analyses if analysis.sections)
    if len(readers) == 1 and not is_used_by_some:
        return Hover(next(iter(readers)), span)
    return Hover("\n\n---\n\n".join(f"In {md.text(name)}\n\n{text}" for text, name in readers.items()), span)


def preview_hover(analysis: Analysis, cell: int, row: Row, address: Address, matrix: Address | None) -> str | None:
    """Return a preview line's origin, which a narrow view cuts off, and then the hover of its key."""
    page = Page(analysis, address, Focus(1 << cell), matrix=matrix, chosen_name="previewed cell")
    if row.write is None:
        return f"At {page.link(row.origin)}" if row.origin else None
    return _joined([f"From {page.link(row.origin)}", *keys.paragraphs(page, row.write)])


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _hover(session: Session, site: Site, page: Page) -> Hover | None:
    occurrence, subject, param = site.occurrence(), site.subject, site.analysis.variables.kind
    if site.analysis.has_other_tooling and not _involves_layering(site, occurrence):
        return None
    # The key of a param is a key like any other. A name that a whole file defines is not what its first key says.
    is_key = occurrence and occurrence.defines and site.on_key and subject and subject.label != occurrence.symbol.name
    if occurrence and not is_key and not (occurrence.defines and occurrence.symbol.kind == param):
        paragraphs = list(symbols.paragraphs(session, page, occurrence))
        # A name that is a value of the result, such as a partition's id, is also that key's value.
        if occurrence.symbol.kind != param and any(_is_result(write, occurrence) for write in site.writes()):
            paragraphs += _subject(site, page)
        return Hover(_joined(paragraphs), occurrence.span)
    if subject is None:
        return _on_dash(site, page)
    uses = symbols.uses(page, occurrence.symbol) if occurrence and occurrence.symbol.kind == param else ()
    text = _joined([*_subject(site, page), *uses])
    return Hover(text, subject.span.first_line()) if text else None


def _on_dash(site: Site, page: Page) -> Hover | None:
    """Return the hover of a whole item, if the offset is on its dash."""
    node, offset = site.steps[-1].node, site.offset
    item = next((item for item in items_of(node) if item.start > offset), None)
    if item is None or node.document.text[offset : item.start].strip() != "-":
        return None
    writes = page.focus.ranked(site.writes_at(Step(None, item)), lambda write: write.cells)
    if not writes:
        return None
    return Hover(_joined(keys.paragraphs(page, writes[0])), Span(node.document, offset, offset + 1))


def _involves_layering(site: Site, occurrence: Occurrence | None) -> bool:
    """Return whether the result differs from the text under the pointer, or a name there comes from another file."""
    analysis, (key, node) = site.analysis, site.steps[-1]
    if occurrence and occurrence.symbol.kind == analysis.variables.kind:
        return occurrence.symbol.name in analysis.variables.params
    namesakes = (found for found in analysis.occurrences if occurrence and found.symbol == occurrence.symbol)
    if any(found.defines and found.span.path != site.path for found in namesakes):
        return True
    own, writes = Span(node.document, (key or node).start, node.end), site.writes()
    cells = union(write.effective_cells for write in writes)
    # A cell that starts from another file altogether is not expected to have the key.
    base = next((layer.path for layer in analysis.layers if layer.cells & cells), None)
    related = union(layer.cells for layer in analysis.layers if layer.path == base)
    if cells != related or len({write.slot.key_path() for write in writes}) > 1:
        return True
    inner = (one for write in writes for slot in write.slot.walk() for one in slot.writes)
    return any(
        one.template or one.overridden_by or not one.node.span.is_within(own) or one.node.origin for one in inner
    )


def _is_result(write: Write, name: Occurrence) -> bool:
    """Return whether a name is a key of the result, or a value in one of its list items."""
    is_key = write.key is not None and name.span.is_within(write.key.span)
    return is_key or any(step.name is None for step in write.slot.lineage())


def _subject(site: Site, page: Page) -> Iterator[str]:
    if directive := _directive(site):
        yield f"**{md.code(directive.name)}** {directive.help}"
    if target := next((link.target for link in site.links() if link.target), None):
        yield f"{page.link(target)}\n{md.block(_lines_of(site.analysis, target), _INCLUDED_LINES)}"
        return
    writes: dict[object, Write] = {}
    for write in page.focus.ranked(site.writes() or _removals(site), lambda write: write.cells):
        writes.setdefault(write.slot, write)
    # Uses in several layers may be the same item, of which there is one thing to say.
    told: dict[str, list[str]] = {}
    for write in list(writes.values())[:_MAX_USES]:
        if paragraphs := list(keys.paragraphs(page, write)):
            told.setdefault(paragraphs[0], paragraphs)
    for paragraphs in told.values():
        yield from paragraphs
    context = site.contexts[-1]
    if not writes and context.field:
        steps = (step.key.label if step.key else ItemStep() for step in site.steps[1:])
        yield f"**{md.code(str(KeyPath(tuple(steps))))}**"
        yield keys.field_help(context.field)
        if context.schema.choices:
            yield f"One of {expected(context.schema)}."
        layers = [layer for layer in site.analysis.layers if layer.node is site.steps[-2].node]
        if layers and layers[0].has_match and (cells := page.cells(layers[0].cells)):
            yield f"This layer applies to {cells}."


def _removals(site: Site) -> list[Write]:
    """Return the removals around the offset, since the keys of an item to remove write nothing by themselves."""
    return [write for step in site.steps for write in site.writes_at(step) if write.verb == "remove"]


def _directive(site: Site) -> Directive | None:
    """Return the directive that the hovered key or bare value is."""
    context, subject = site.contexts[-1], site.subject
    if site.on_key:
        return context.directive
    if not context.directives or subject is None:
        return None
    return next((found for found in site.analysis.directives if found.as_value and found.name == subject.label), None)


def _lines_of(analysis: Analysis, target: Span) -> list[str]:
    """Return included text without its margin, and without its credentials."""
    text = target.document.text
    pieces, position = [], target.start
    for secret in sorted(analysis.secrecy.source_spans(analysis.documents[target.path]), key=lambda span: span.start):
        if position < secret.end and secret.start < target.end:
            pieces += [text[position : secret.start], HIDDEN]
            position = secret.end
    pieces.append(text[position : target.end])
    margin = target.start - target.document.line_at(target.start).start
    lines = LINE_BREAK.split(" " * margin + "".join(pieces).rstrip())
    return [line[margin:] if line[:margin].isspace() else line for line in lines]
