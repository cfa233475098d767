"""Publishes each file's diagnostics when they change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from operator import is_
from typing import NamedTuple

from lsprotocol import types

from merge_core.base.codes import DEFERRED_CODES
from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import shared_ends
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.workspace import combine
from merge_ls.lsp.convert import Converter
from merge_ls.lsp.protocol import Protocol


class _Sent(NamedTuple):
    uris: list[str]
    found: list[Diagnostic]
    diagnostics: list[dict[str, object]]  # These are `found`, converted for the client.


def _are_identical(one: Sequence[Diagnostic], other: Sequence[Diagnostic]) -> bool:
    return len(one) == len(other) and all(map(is_, one, other))


def _by_path(analysis: Analysis, earlier: dict[str, list[Diagnostic]]) -> dict[str, list[Diagnostic]]:
    carried = _carried_over(chain.from_iterable(earlier.values()), analysis) if analysis.is_preliminary else ()
    grouped: dict[str, list[Diagnostic]] = {}
    for found in chain(analysis.diagnostics, carried):
        grouped.setdefault(found.span.path, []).append(found)
    return grouped


def _carried_over(earlier: Iterable[Diagnostic], analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield the earlier diagnostics that a preliminary analysis does not look for, so that they do not flicker."""
    unchanged_ends = cache(lambda old, new: shared_ends(old.text, new.text))
    for found in earlier:
        if found.code not in DEFERRED_CODES:
            continue
        old, start, end = found.span
        root = analysis.documents.get(old.path)
        if root is None or root.document is old:
            yield found
            continue
        before, after = unchanged_ends(old, root.document)
        if end < before:
            yield replace(found, span=Span(root.document, start, end))
        elif start > len(old.text) - after:
            shift = len(root.document.text) - len(old.text)
            yield replace(found, span=Span(root.document, start + shift, end + shift))


class Publisher:
    def __init__(self, protocol: Protocol, convert: Converter) -> None:
        self._protocol = protocol
        self._convert = convert
        self.analyses: dict[Root, Analysis] = {}
        self._diagnostics: dict[Root, dict[str, list[Diagnostic]]] = {}  # Those of each root, by file.
        # The same by file and by root, each paired with the name of the root's analysis.
        self._by_path: dict[str, dict[Root, list[tuple[str, Diagnostic]]]] = {}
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
        earlier, current = self._diagnostics.pop(root, {}), {}
        if analysis is not None:
            self.analyses[root] = analysis
            current = self._diagnostics[root] = _by_path(analysis, earlier)
        for path in earlier.keys() - current.keys():
            del self._by_path[path][root]
            self._dirty.add(path)
        for path, own in current.items():
            if analysis and not _are_identical(own, earlier.get(path, ())):
                self._by_path.setdefault(path, {})[root] = [(analysis.name, found) for found in own]
                self._dirty.add(path)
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
        self._outdated.clear()

    def _publish(self, path: str, even_if_unchanged: bool) -> None:
        found = combine(pair for own in self._by_path.get(path, {}).values() for pair in own)
        uris = self._convert.uri_map.all_uris(path)
        old = self._sent.pop(path, _Sent(uris, [], []))
        is_same = uris == old.uris and _are_identical(found, old.found)
        diagnostics = old.diagnostics if is_same else list(map(self._convert.diagnostic_json, found))
        for uri in old.uris:
            if uri not in uris:
                self._send(uri, [])
        if even_if_unchanged or diagnostics != old.diagnostics or uris != old.uris:
            for uri in uris:
                self._send(uri, diagnostics)
        if diagnostics:
            self._sent[path] = _Sent(uris, found, diagnostics)
        elif not self._by_path.get(path):
            self._by_path.pop(path, None)

    def _send(self, uri: str, diagnostics: list[dict[str, object]]) -> None:
        params: dict[str, object] = {"uri": uri, "diagnostics": diagnostics}
        if (version := self._convert.uri_map.version(uri)) is not None:
            params["version"] = version
        self._protocol.notify_with_json(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
