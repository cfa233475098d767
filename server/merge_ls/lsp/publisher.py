"""Publishes each file's diagnostics when they change."""

from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types

from merge_core.base.findings import Diagnostic
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.workspace import combine
from merge_ls.lsp.client import Client
from merge_ls.lsp.convert import Converter


class _Sent(NamedTuple):
    uris: list[str]
    found: list[Diagnostic]
    diagnostics: list[types.Diagnostic]  # These are `found`, converted for the client.


class Publisher:
    def __init__(self, client: Client, convert: Converter) -> None:
        self._client = client
        self._convert = convert
        self.analyses: dict[Root, Analysis] = {}
        # The diagnostics by file and by root, each paired with the name of the root's analysis.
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
            del self.analyses[root]
            self._outdated.append(old)
            for path in {found.span.path for found in old.diagnostics}:
                del self._by_path[path][root]
                self._dirty.add(path)
        if analysis is not None:
            self.analyses[root] = analysis
            for found in analysis.diagnostics:
                by_root = self._by_path.setdefault(found.span.path, {})
                by_root.setdefault(root, []).append((analysis.name, found))
                self._dirty.add(found.span.path)
        return True

    def note_uri_change(self, path: str) -> None:
        """Have a file's diagnostics published again if the editor now knows the file by another URI."""
        self._dirty.add(path)

    def flush(self, edited: Sequence[str] = ()) -> None:
        """Publish the changes. Edited files are always published, because editors shift diagnostics with the text."""
        others = sorted(self._dirty.difference(edited))
        self._dirty = set()
        for path in edited:
            self._publish(path, even_if_unchanged=True)
        for path in others:
            self._publish(path, even_if_unchanged=False)
        self._outdated.clear()

    def _publish(self, path: str, even_if_unchanged: bool) -> None:
        found = combine(pair for own in self._by_path.get(path, {}).values() for pair in own)
        uris = self._convert.uri_map.all_uris(path)
        old = self._sent.pop(path, _Sent(uris, [], []))
        # An edit leaves most files' diagnostics unchanged, and comparing them is far cheaper than converting them.
        if (
            uris == old.uris
            and len(found) == len(old.found)
            and all(map(self._is_same, found, old.found, old.diagnostics))
        ):
            diagnostics = old.diagnostics
        else:
            diagnostics = [self._convert.diagnostic(diagnostic) for diagnostic in found]
        for uri in old.uris:
            if uri not in uris:
                self._send(uri, [])
        if even_if_unchanged or diagnostics != old.diagnostics or uris != old.uris:
            for uri in uris:
                self._send(uri, diagnostics)
        if diagnostics:
            self._sent[path] = _Sent(uris, found, diagnostics)
        else:
            self._by_path.pop(path, None)

    def _is_same(self, new: Diagnostic, old: Diagnostic, sent: types.Diagnostic) -> bool:
        if (new.span, new.code, new.severity, new.message) != (old.span, old.code, old.severity, old.message):
            return False
        # A related span in the edited file belongs to a new document, but usually has the same range as before.
        return new.related == old.related or self._convert.related(new) == sent.related_information

    def _send(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, self._convert.uri_map.version(uri))
        self._client.connection.text_document_publish_diagnostics(params)
