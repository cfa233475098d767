"""Sends each file's diagnostics when they change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lsprotocol import types

from merge_core.base.findings import Diagnostic
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.workspace import combine

if TYPE_CHECKING:
    from merge_ls.lsp.server import Server


class Publisher:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.shown: dict[Root, Analysis] = {}
        self._by_path: dict[str, dict[Root, list[tuple[str, Diagnostic]]]] = {}
        self._sent: dict[str, tuple[list[str], list[types.Diagnostic]]] = {}
        self._due: set[str] = set()
        self._outdated: list[Analysis] = []  # freeing one takes a while, so that waits until its successor is sent

    def take(self, root: Root, analysis: Analysis | None) -> bool:
        """Notes a root's newest analysis, and says whether it is another than before."""
        old = self.shown.get(root)
        if old is analysis:
            return False
        self._outdated += [old] if old else []
        for path in {found.span.path for found in old.diagnostics} if old else ():
            del self._by_path[path][root]
            self._due.add(path)
        self.shown.pop(root, None)
        if analysis:
            self.shown[root] = analysis
            for found in analysis.diagnostics:
                self._by_path.setdefault(found.span.path, {}).setdefault(root, []).append((analysis.name, found))
                self._due.add(found.span.path)
        return True

    def flush(self, edited: Iterable[str] = ()) -> None:
        """A file that was edited is sent in any case, because editors move its squiggles with the text."""
        convert, edited = self.server.convert, list(edited)
        due, self._due = self._due, set()
        for path in dict.fromkeys([*edited, *sorted(due)]):
            by_root = self._by_path.get(path, {})
            diagnostics = [
                convert.diagnostic(found) for found in combine(pair for own in by_root.values() for pair in own)
            ]
            uris = list(self.server.addresses.spellings(path))
            old_uris, old = self._sent.pop(path, (uris, []))
            for uri in old_uris:
                if uri not in uris and old:
                    self._send(uri, [])
            if path in edited or diagnostics != old or (diagnostics and uris != old_uris):
                for uri in uris:
                    self._send(uri, diagnostics)
            if diagnostics:
                self._sent[path] = (uris, diagnostics)
            else:
                self._by_path.pop(path, None)
        self._outdated.clear()

    def respell(self, path: str) -> None:
        self._due.add(path)

    def _send(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        version = self.server.convert.versions.get(uri)
        self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))
