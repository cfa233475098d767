"""Sends each file's diagnostics when they change."""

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
    diagnostics: list[types.Diagnostic]  # what they were converted to


class Publisher:
    def __init__(self, client: Client, convert: Converter) -> None:
        self._client = client
        self._convert = convert
        self.shown: dict[Root, Analysis] = {}
        # For each file, what each root finds in it, beside the name of that root's analysis.
        self._by_path: dict[str, dict[Root, list[tuple[str, Diagnostic]]]] = {}
        self._sent: dict[str, _Sent] = {}  # only for files that have diagnostics
        self._due: set[str] = set()  # files whose diagnostics may differ from those sent
        self._outdated: list[Analysis] = []  # freeing one takes a while, so that waits until its successor is sent

    def take(self, root: Root, analysis: Analysis | None) -> bool:
        """Notes a root's newest analysis, and says whether it is another than before."""
        old = self.shown.get(root)
        if old is analysis:
            return False
        if old is not None:
            del self.shown[root]
            self._outdated.append(old)
            for path in {found.span.path for found in old.diagnostics}:
                del self._by_path[path][root]
                self._due.add(path)
        if analysis is not None:
            self.shown[root] = analysis
            for found in analysis.diagnostics:
                by_root = self._by_path.setdefault(found.span.path, {})
                by_root.setdefault(root, []).append((analysis.name, found))
                self._due.add(found.span.path)
        return True

    def respell(self, path: str) -> None:
        """For a file that the editor may now know by another URI."""
        self._due.add(path)

    def flush(self, edited: Sequence[str] = ()) -> None:
        """A file that was edited is sent in any case, because editors move its squiggles with the text."""
        others = sorted(self._due.difference(edited))
        self._due = set()
        for path in edited:
            self._publish(path, even_if_unchanged=True)
        for path in others:
            self._publish(path, even_if_unchanged=False)
        self._outdated.clear()

    def _publish(self, path: str, even_if_unchanged: bool) -> None:
        found = combine(pair for own in self._by_path.get(path, {}).values() for pair in own)
        uris = list(self._convert.addresses.spellings(path))
        old = self._sent.pop(path, _Sent(uris, [], []))
        # An edit leaves most files' diagnostics as they were, and to see that costs far less than to convert them.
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
        if new.related == old.related:
            return True
        if len(new.related) != len(old.related):
            return False
        # A related place in the edited file is in another text now, but mostly where it was.
        for ours, theirs, told in zip(new.related, old.related, sent.related_information or (), strict=True):
            if ours != theirs and (ours.message, self._convert.location(ours.span)) != (told.message, told.location):
                return False
        return True

    def _send(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, self._convert.versions.get(uri))
        self._client.connection.text_document_publish_diagnostics(params)
