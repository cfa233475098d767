"""Go-to-definition, references and document links."""

from merge_core.base.text import Span, start_of
from merge_core.files.sources import FOLDER, MISSING
from merge_core.ide import explain
from merge_core.ide.cursor import Site
from merge_core.model.analysis import Analysis, Link, Symbol
from merge_core.workspace.session import Session


def definitions_of(session: Session, analysis: Analysis, symbol: Symbol) -> list[Span]:
    def found_in(analyses: list[Analysis]) -> list[Span]:
        return [m.span for other in analyses for m in other.mentions if m.defines and m.symbol == symbol]

    return list(dict.fromkeys(found_in([analysis]) or found_in(session.everything(symbol))))


def _opens(session: Session, link: Link) -> bool:
    return link.target is not None or session.workspace.files.source.read(link.path) not in (MISSING, FOLDER)


def definition(session: Session, path: str, offset: int) -> list[Span]:
    """From a key, the earlier writes that it overrides or extends, the nearest first."""
    found: list[Span] = []
    for analysis in session.readers(path):
        site = Site(analysis, path, offset)
        mention = site.mention()
        if mention and not mention.defines:
            found += definitions_of(session, analysis, mention.symbol)
        elif links := site.links():
            found += [
                link.target.first_line() if link.target else start_of(link.path)
                for link in links
                if _opens(session, link)
            ]
        elif site.subject:
            for write in site.writes():
                earlier = [old for old in write.slot.writes if old.order < write.order and old.cells & write.cells]
                found += [
                    old.source for old in (explain.removed_by(write) if write.verb == "remove" else earlier[::-1])
                ]
    return list(dict.fromkeys(found))


def references(session: Session, path: str, offset: int, with_definitions: bool = True) -> list[Span]:
    """Of a name, of a key, or else of the file: the one that is named here, or this one."""
    found: list[Span] = []
    for analysis in session.readers(path):
        site = Site(analysis, path, offset)
        links = site.links()
        if mention := site.mention():
            for other in session.everything(mention.symbol):
                found += [
                    m.span for m in other.mentions if m.symbol == mention.symbol and (with_definitions or not m.defines)
                ]
                found += [m.layer.node.document.line(0) for m in other.path_mentions if m.symbol == mention.symbol]
        elif not links and site.subject and (writes := site.writes()):
            found += [other.span for write in writes for other in write.slot.writes if other.verb != "default"]
            found += [culprit.span for write in writes for culprit, _ in write.fates]
            found += [item.span for write in writes if write.verb == "remove" for item in explain.removed_by(write)]
            found += [include.entries[0][1].content for write in writes for include in write.via[-1:]]
        else:
            targets = {link.path for link in links} or {path}
            found += [link.span for other in session.everything() for link in other.links if link.path in targets]
    return list(dict.fromkeys(found))


def document_links(session: Session, path: str) -> list[Link]:
    links = (link for analysis in session.readers(path) for link in analysis.links if link.span.path == path)
    return list({link.span: link for link in links if _opens(session, link)}.values())
