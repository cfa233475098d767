"""Publishes each file's diagnostics when they change."""

from collections.abc import Sequence
from operator import is_, itemgetter
from typing import NamedTuple

from lsprotocol import types

from merge_core.base.codes import is_deferred
from merge_core.base.findings import Diagnostic
from merge_core.base.text import LINE_BREAK, Span
from merge_core.base.words import shared_end, shared_start
from merge_core.model.analysis import Analysis, Root
from merge_core.syntax.nodes import Node
from merge_core.workspace.workspace import combine
from merge_ls.lsp.convert import Converter
from merge_ls.lsp.protocol import Protocol


class _Sent(NamedTuple):
    uris: list[str]
    found: list[Diagnostic]
    diagnostics: list[dict[str, object]]  # These are `found`, converted for the client.


def _are_identical(one: Sequence[Diagnostic], other: Sequence[Diagnostic]) -> bool:
    return len(one) == len(other) and all(map(is_, one, other))


def _by_path(analysis: Analysis) -> dict[str, list[Diagnostic]]:
    grouped: dict[str, list[Diagnostic]] = {}
    for found in analysis.diagnostics:
        if not (analysis.is_preliminary and is_deferred(found.code, found.severity)):
            grouped.setdefault(found.span.document.path, []).append(found)
    return grouped


def _carried_over(earlier: list[Diagnostic], root: Node | None) -> list[Diagnostic]:
    """Return those of a file's diagnostics that a preliminary analysis does not look for, so that none flickers."""
    deferred = [found for found in earlier if is_deferred(found.code, found.severity)]
    if not deferred or root is None or root.document is deferred[0].span.document:
        return deferred
    old, new = deferred[0].span.document, root.document
    before = shared_start(old.text, new.text)
    after = shared_end(old.text, new.text, before)
    old_end, new_end = len(old.text) - after, len(new.text) - after
    if not LINE_BREAK.search(old.text, before, old_end) and not LINE_BREAK.search(new.text, before, new_end):
        # An edit within a line moves nothing on the other lines, so their diagnostics need not be converted again.
        line_end = old.line_at(before).end
        if all(found.span.end < before or found.span.start > line_end for found in deferred):
            return deferred
    carried = []
    for found in deferred:
        _, start, end = found.span
        if end < before or start > old_end:
            shift = 0 if end < before else new_end - old_end
            carried.append(found.moved_to(Span(new, start + shift, end + shift)))
    return carried


class Publisher:
    def __init__(self, protocol: Protocol, convert: Converter) -> None:
        self._protocol = protocol
        self._convert = convert
        self.analyses: dict[Root, Analysis] = {}
        self._diagnostics: dict[str, dict[Root, list[Diagnostic]]] = {}  # Those of each file, by their root.
        self._paths: dict[Root, list[str]] = {}  # The files in which each root has diagnostics.
        self._sent: dict[str, _Sent] = {}  # Only files that have diagnostics are listed.
        self._dirty: set[str] = set()  # The files whose diagnostics may differ from those last sent.
        self._outdated: list[Analysis] = []  # Freeing an analysis is slow, so it waits until after publishing.

    def set_analysis(self, root: Root, analysis: Analysis | None) -> bool:
        """Record a root's newest analysis, and return whether it differs from the previous one."""
        old = self.analyses.get(root)
        if old is analysis:
            return False
        if old is not None:
            self._outdated.append(self.analyses.pop(root))
        current = _by_path(analysis) if analysis else {}
        for path in {*self._paths.pop(root, ()), *current}:
            by_root = self._diagnostics.setdefault(path, {})
            earlier, own = by_root.pop(root, []), current.get(path, [])
            if analysis and analysis.is_preliminary:
                own += _carried_over(earlier, analysis.documents.get(path))
            if not _are_identical(own, earlier):
                self._dirty.add(path)
            if own:
                by_root[root] = own
                self._paths.setdefault(root, []).append(path)
            elif not by_root:
                del self._diagnostics[path]
        if analysis is not None:
            self.analyses[root] = analysis
        return True

    def note_uri_change(self, path: str) -> None:
        """Have a file's diagnostics published again if the editor now knows the file by another URI."""
        self._dirty.add(path)

    def publish_edited(self, path: str) -> None:
        """Publish an edited file's diagnostics even if they are unchanged, because editors shift them with the text."""
        self._dirty.discard(path)
        self._publish(path, even_if_unchanged=True)

    def flush(self) -> None:
        """Publish all changes, and then free the analyses that have been replaced."""
        dirty, self._dirty = self._dirty, set()
        for path in sorted(dirty):
            self._publish(path, even_if_unchanged=False)
        self.free_outdated()

    def free_outdated(self) -> None:
        self._outdated.clear()

    def _publish(self, path: str, even_if_unchanged: bool) -> None:
        by_root = sorted(self._diagnostics.get(path, {}).items(), key=itemgetter(0))
        found = combine([(self.analyses[root].name, diagnostic) for root, own in by_root for diagnostic in own])
        uris = self._convert.uri_map.all_uris(path)
        old = self._sent.pop(path, _Sent(uris, [], []))
        converted = dict(zip(map(id, old.found), old.diagnostics, strict=True)) if uris == old.uris else {}
        diagnostics = [converted.get(id(one)) or self._convert.diagnostic_json(one) for one in found]
        for uri in old.uris:
            if uri not in uris:
                self._send(uri, [])
        if even_if_unchanged or diagnostics != old.diagnostics or uris != old.uris:
            for uri in uris:
                self._send(uri, diagnostics)
        if diagnostics:
            self._sent[path] = _Sent(uris, found, diagnostics)

    def _send(self, uri: str, diagnostics: list[dict[str, object]]) -> None:
        params: dict[str, object] = {"uri": uri, "diagnostics": diagnostics}
        if (version := self._convert.uri_map.version(uri)) is not None:
            params["version"] = version
        self._protocol.notify_with_json(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
