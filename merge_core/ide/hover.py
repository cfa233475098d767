"""Hover: on a key, a directive, a `${name}`, an include's path or another name."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.text import LINE_BREAK, Span
from merge_core.base.words import counted
from merge_core.ide import markdown as md
from merge_core.ide.cursor import Site
from merge_core.ide.key_hover import MOST_VALUES, Writer, chosen_first, field_help
from merge_core.ide.navigation import definitions_of
from merge_core.model import emit
from merge_core.model.analysis import Mention
from merge_core.model.conform import expected
from merge_core.model.tree import Write
from merge_core.workspace.session import Session

_MOST_PLACES = 3
_PREVIEW_LINES = 20


class Hover(NamedTuple):
    markdown: str
    span: Span


def hover(session: Session, path: str, offset: int, address: Callable[[str], str]) -> Hover | None:
    found: dict[str, tuple[str, Span]] = {}
    for analysis in session.readers(path):
        site = Site(analysis, path, offset)
        writer = Writer(analysis, address, session.chosen_cell(analysis))
        if len(found) < _MOST_PLACES and (answer := _hover(session, site, writer)):
            found.setdefault(answer.markdown, (analysis.name, answer.span))
    if not found:
        return None
    parts = [f"{md.text(name)}\n\n{text}" if len(found) > 1 else text for text, (name, _) in found.items()]
    return Hover("\n\n---\n\n".join(parts), next(iter(found.values()))[1])


def _hover(session: Session, site: Site, writer: Writer) -> Hover | None:
    mention = site.mention() or _variable_around(site)
    if mention and not (mention.defines and mention.symbol.kind == "param"):
        return Hover("\n\n".join(_name(session, writer, mention)), mention.span)
    subject = site.subject
    if subject is None:
        return None
    paragraphs = list(_subject(site, writer))
    return Hover("\n\n".join(paragraphs), subject.span.first_line()) if paragraphs else None


def _variable_around(site: Site) -> Mention | None:
    """The offset is on the `${` before a name."""
    for mention in site.analysis.mentions:
        start, document = mention.span.start, mention.span.document
        if document.path == site.path and start - 2 <= site.offset < start and document.text.endswith("${", 0, start):
            return mention
    return None


def _subject(site: Site, writer: Writer) -> Iterator[str]:
    context, analysis = site.contexts[-1], site.analysis
    bare = next((d for d in analysis.directives if d.as_value and site.subject and d.name == site.subject.label), None)
    if directive := (context.directive if site.on_key else bare if context.directives else None):
        yield f"**{md.code(directive.name)}** {directive.help}"
    for link in site.links():
        if link.target:
            first = link.target.document.line_at(link.target.start)
            margin = link.target.start - first.start
            lines = LINE_BREAK.split(" " * margin + link.target.text)
            shown = [line[margin:] if line[:margin].isspace() else line for line in lines]
            yield f"{writer.link(link.target)}\n{md.block(shown, _PREVIEW_LINES)}"
            return
    writes: dict[object, Write] = {write.slot: write for write in reversed(site.writes())}
    for write in islice(reversed(writes.values()), _MOST_PLACES):
        yield from writer.paragraphs(write)
    if not writes and context.field and site.subject:
        yield f"**{md.code('.'.join(step.key.label for step in site.steps if step.key))}**"
        yield field_help(context.field)
        if context.shape.choices:
            yield f"One of {expected(context.shape)}."


def _name(session: Session, writer: Writer, mention: Mention) -> Iterator[str]:
    analysis, symbol = writer.analysis, mention.symbol
    space, own = analysis.space, symbol.owner == analysis.root
    if symbol.kind == "param":
        yield f"**{md.code(f'${{{symbol.name}}}')}** param"
        yield md.bullets(list(_param_values(writer, symbol.name)), MOST_VALUES + 2)
        return
    yield f"**{md.code(symbol.name)}** {f'value of {md.code(symbol.axis)}' if symbol.axis else symbol.kind}"
    if own and symbol.kind == "axis" and any(axis.name == symbol.name for axis in space.axes):
        rows = {
            value: f"{md.code(value)} in {counted(cells.bit_count(), 'cell')}{writer.mark(cells)}"
            for value in space.values_in(symbol.name, space.selected)[: 5 * MOST_VALUES]
            if (cells := space.where(symbol.name, value) & space.selected)
        }
        yield md.bullets(chosen_first(rows.values()), MOST_VALUES)
    if fragments := [
        found.layer for found in analysis.path_mentions if found.symbol == symbol and symbol.kind == "value"
    ]:
        links = [md.link(layer.label, writer.address(layer.node.document.path)) for layer in fragments]
        yield f"Fragments\n{md.bullets(links, MOST_VALUES)}"
    if not mention.defines:
        places = definitions_of(session, analysis, symbol)
        yield f"Defined in {', '.join(map(writer.link, places[:3]))}" if places else "Not defined."


def _param_values(writer: Writer, name: str) -> Iterator[str]:
    variables, space = writer.analysis.variables, writer.analysis.space
    bindings = sorted(variables.params.get(name, []), key=lambda binding: not writer.is_chosen(binding.cells))
    room = max(MOST_VALUES // max(len(bindings), 1), 1)
    for binding in bindings[: MOST_VALUES + 1]:
        texts: dict[str, int] = {}
        found = list(islice(variables.expand(binding.text, binding.cells, writer.chosen), room + 1))
        for text, cells in found:
            texts[md.code(emit.scalar(text))] = texts.get(md.code(emit.scalar(text)), 0) | cells
        if len(found) > room:
            texts = {f"{md.code(binding.text)}, such as {next(iter(texts))},": binding.cells}
        for shown, cells in texts.items():
            yield (f"{shown}{writer.within(cells)} · {writer.link(binding.write.span)}{writer.mark(cells)}")
    if missing := without(space.selected, variables.defined(name)):
        yield f"*not defined*{writer.within(missing)}"
