"""Go-to-definition, references and document links."""

import os

from merge_core.base.cells import union
from merge_core.base.edits import Refusal
from merge_core.base.text import Span, start_of
from merge_core.editing.members import members_around
from merge_core.ide.cursor import Site
from merge_core.model.analysis import Analysis, Link, Symbol
from merge_core.model.tree import Write
from merge_core.query.keys import keys_of
from merge_core.query.provenance import removed_by
from merge_core.workspace.session import Session, cells_at

# Finding the layer of a definition is a search, which is not done for more than so many.
_MAX_NARROWED = 20


def definitions_of(session: Session, analysis: Analysis, symbol: Symbol, cells: int = 0) -> list[Span]:
    """Return where a name is defined, preferring the analysis itself, and in it the layers of these cells."""

    def found_in(analyses: list[Analysis]) -> list[Span]:
        occurrences = (occurrence for other in analyses for occurrence in other.occurrences)
        return list(dict.fromkeys(found.span for found in occurrences if found.defines and found.symbol == symbol))

    own = found_in([analysis])
    if cells and 1 < len(own) <= _MAX_NARROWED:
        return [span for span in own if cells_at(analysis, span.path, span.start) & cells] or own
    return own or found_in(session.everything(symbol))


def definition(session: Session, path: str, offset: int) -> list[Span]:
    found = [span for analysis in session.readers(path) for span in _definition(session, Site(analysis, path, offset))]
    return list(dict.fromkeys(found))


def _definition(session: Session, site: Site) -> list[Span]:
    occurrence, subject = site.occurrence(), site.subject
    if subject and subject.origin:
        return [subject.origin.span.first_line()]
    if occurrence and not occurrence.defines:
        cells = union(write.cells for write in site.writes())
        return definitions_of(session, site.analysis, occurrence.symbol, cells)
    if links := site.links():
        opening = [link for link in links if _opens(session, site.analysis, link)]
        return [link.target.first_line() if link.target else start_of(link.path) for link in opening]
    if subject is None:
        return _anchor_of_merged_alias(Span(site.steps[0].node.document, site.offset, site.offset))
    return [old.source for write in site.writes() for old in _earlier(site.analysis, write)]


def _anchor_of_merged_alias(cursor: Span) -> list[Span]:
    """Return the anchor of an alias after `<<`, which only the file as it is written still has."""
    try:
        members = members_around(cursor)
    except Refusal:
        return []
    aliases = (member.value for member in members if member.value.span.holds(cursor.start))
    return [alias.origin.span.first_line() for alias in aliases if alias.origin][:1]


def _earlier(analysis: Analysis, write: Write) -> list[Write]:
    """Return the writes that a write overrides, extends or removes, the nearest first."""
    if write.verb == "remove":
        return [item for item, _ in removed_by(write)]
    return [old for old in reversed(_namesakes(analysis, write)) if old.order < write.order and old.cells & write.cells]


def _namesakes(analysis: Analysis, write: Write) -> list[Write]:
    """Return every write to the same key of the same item, in the order of the merge."""
    found = {other for key in keys_of(analysis, write.slot) for other in key.writes()}
    return sorted(found, key=lambda other: other.order)


def references(session: Session, path: str, offset: int, with_definitions: bool = True) -> list[Span]:
    """Return the uses of the name, key or path at an offset, or else those of the file itself."""
    found: list[Span] = []
    for analysis in session.readers(path):
        site = Site(analysis, path, offset)
        links = site.links()
        if occurrence := site.occurrence():
            found += _uses_of_name(session, occurrence.symbol, with_definitions)
        elif not links and site.subject and (writes := site.writes()):
            found += [span for write in writes for span in _uses_of_key(analysis, write)]
        else:
            targets = {link.path for link in links} or {path}
            found += [link.span for other in session.everything() for link in other.links if link.path in targets]
    return list(dict.fromkeys(found))


def _uses_of_name(session: Session, symbol: Symbol, with_definitions: bool) -> list[Span]:
    found = []
    for analysis in session.everything(symbol):
        occurrences = [occurrence for occurrence in analysis.occurrences if occurrence.symbol == symbol]
        found += [occurrence.span for occurrence in occurrences if with_definitions or not occurrence.defines]
        found += [named.layer.node.document.line(0) for named in analysis.path_occurrences if named.symbol == symbol]
    return found


def _uses_of_key(analysis: Analysis, write: Write) -> list[Span]:
    """Return a key's writes, what overrides this one or is removed by it, and the include that brings it."""
    found = [other.span for other in _namesakes(analysis, write) if other.verb != "default"]
    found += [overrider.span for overrider, _ in write.overridden_by]
    if write.verb == "remove":
        found += [item.span for item, _ in removed_by(write)]
    if write.via:
        found.append(write.via[-1].entries[0][1].content)
    return found


def document_links(session: Session, path: str) -> list[Link]:
    """Return the paths in a file that lead somewhere. The file need not be merged itself."""
    links = {}
    roots = [root for root in session.workspace.known_readers(path) if root in session.roots]
    for analysis in session.workspace.analyses(roots):
        for link in analysis.links:
            if link.span.path == path and _opens(session, analysis, link):
                links[link.span] = link
    return list(links.values())


def _opens(session: Session, analysis: Analysis, link: Link) -> bool:
    """Return whether a link leads to a file. That may be large, so its folder is listed and it is not read."""
    if link.target is not None or link.path in analysis.documents:
        return True
    folder, name = os.path.split(link.path)
    return session.workspace.db.entries(folder).get(name) == "file"
