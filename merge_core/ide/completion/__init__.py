"""Completion. The half-typed text is repaired and analysed, so what may stand at the cursor is known exactly.

`word` finds what is being typed and `place` where it stands. `keys` and `values` say what may stand there,
and `offers` turns that into text. `json_files` does all three for JSON.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_core.base.edits import Replace
from merge_core.base.text import Document, Span
from merge_core.base.words import CURSOR_MARKER
from merge_core.ide.completion.json_files import complete_json
from merge_core.ide.completion.keys import directives, keys, overriding
from merge_core.ide.completion.list_columns import Lead, list_column
from merge_core.ide.completion.offers import CompletionItem, Insertion, Offer, RawYaml, Text, has_offers, insertion
from merge_core.ide.completion.place import CompletionTarget
from merge_core.ide.completion.values import inherited_items, values, variables
from merge_core.ide.completion.word import Word, words_at
from merge_core.ide.cursor import Site
from merge_core.model.analysis import Analysis
from merge_core.workspace.session import Session

_MAX_ITEMS = 500
_MAX_READERS = 3  # of a file that many images share, since each is analysed again


class Completions(NamedTuple):
    items: list[CompletionItem]
    cut_short: bool = False  # typing on may bring up others


def complete(session: Session, path: str, offset: int) -> Completions | None:
    readers = session.readers(path)[:_MAX_READERS]
    if not readers or any(path in reader.other_formats for reader in readers):
        return None
    if path.endswith((".json", ".jsonc")):
        described = next((root for root in readers[0].schema_roots if root.node.document.path == path), None)
        return described and Completions(complete_json(described.node.document, offset, described.schema))
    document = readers[0].documents[path].document
    column = list_column(document, offset)
    readings = [_with_lead(session, readers, document, offset, column.offset, lead) for lead in column.leads]
    items: dict[str, CompletionItem] = {}
    for item in (item for reading in readings for item in reading.items):
        items.setdefault(item.offer.label, item)
    return Completions(list(items.values()), any(reading.cut_short for reading in readings)) if items else None


def _with_lead(
    session: Session, readers: Sequence[Analysis], document: Document, cursor: int, start: int, lead: Lead
) -> Completions:
    """Offer what could be typed if the line had a lead, such as a dash, at an offset. Each offer brings that along."""
    if not lead.text:
        return _at(session, readers, document, cursor)
    text, width = document.text[:start] + lead.text + document.text[start:], len(lead.text)
    found = _at(session, readers, Document(document.path, text), cursor + width)
    items = []
    for item in found.items:
        span, head, tail, match = item.insertion
        kept = text[start + width : span.start]
        whole = Insertion(Span(document, start, span.end - width), lead.text + kept + head, tail, kept + match)
        items.append(CompletionItem(item.offer._replace(detail=item.offer.detail or lead.description), whole))
    return found._replace(items=items)


def _at(session: Session, readers: Sequence[Analysis], document: Document, offset: int) -> Completions:
    found = (_for_word(session, readers, word) for word in words_at(document, offset, readers[0].variables.syntax))
    return next((completions for completions in found if completions.items), Completions([]))


def _for_word(session: Session, readers: Sequence[Analysis], word: Word) -> Completions:
    document = readers[0].documents[word.span.path].document
    trial = session.workspace.with_edits([Replace(Span(document, 0, len(document.text)), word.trial)])
    offered: dict[str, tuple[CompletionTarget, Offer]] = {}
    for analysis in trial.analyses(reader.root for reader in readers):
        if document.path not in analysis.documents:
            continue
        site = Site(analysis.for_editing(document.path), document.path, word.span.start + 1)
        if site.subject is None or site.subject.label != CURSOR_MARKER:
            continue
        place = CompletionTarget(site, word, trial.db)
        for offer in _offers(place):
            if not word.joined or _starts_as_typed(offer):
                offered.setdefault(offer.label, (place, offer))

    chosen = list(offered.values())
    cut_short = len(chosen) > _MAX_ITEMS
    if cut_short:
        chosen = [
            (place, offer) for place, offer in chosen if _typed_of(word, offer).casefold() in offer.label.casefold()
        ]
    return Completions(
        [CompletionItem(offer, insertion(place, offer)) for place, offer in chosen[:_MAX_ITEMS]], cut_short
    )


def _typed_of(word: Word, offer: Offer) -> str:
    return offer.content.typed if isinstance(offer.content, Text) else word.before


def _starts_as_typed(offer: Offer) -> bool:
    return isinstance(offer.content, Text) and offer.content.text.startswith(offer.content.typed)


def _offers(place: CompletionTarget) -> Iterator[Offer]:
    if place.word.variable is None:
        yield from _whole_words(place)
    yield from variables(place)


def _whole_words(place: CompletionTarget) -> Iterator[Offer]:
    if not place.is_under_remove:
        if place.may_be_value:
            yield from (overriding(place, offer) for offer in values(place, place.context))
        if place.may_be_key:
            yield from keys(place, place.context)
    elif place.may_be_value and place.list_context and place.list_context.directive:
        yield from inherited_items(place, place.list_context)
    yield from directives(place)
    if place.may_be_value and place.may_be_key:
        for offer in _first_items(place):
            yield offer._replace(starts_list=True)


def _first_items(place: CompletionTarget) -> Iterator[Offer]:
    """Yield what the first item may be, where a list belongs and has not begun."""
    context, directive = place.context, place.context.directive
    if directive and directive.names_inherited:
        yield from inherited_items(place, context)
        return
    if directive and directive.includes:
        return
    inherits_list = any(write.kind == "list" for write in place.inherited(context.slot))
    if context.schema.kind == "list" or inherits_list or (directive and directive.on_lists):
        item = context.under(None, None)
        yield Offer("-", "value", RawYaml(""), "a list item", goes_on=has_offers(item.schema))
        yield from values(place, item)
        yield from keys(place, item)
