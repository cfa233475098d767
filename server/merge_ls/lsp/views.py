"""Previews: documents that we write and the editor shows.

A client that says so gets `merge-ls:` addresses and asks for their text. Any other gets a file in a folder of ours.
"""

from __future__ import annotations

import base64
import json
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsprotocol import types

from merge_core.ide.preview import Preview, preview
from merge_core.model.analysis import Root

if TYPE_CHECKING:
    from merge_ls.lsp.server import Server

SCHEME = "merge-ls"
CHANGED = "merge-ls/changed"


class View(NamedTuple):
    root: Root
    cell: tuple[tuple[str, str], ...] | None = None  # None follows the chosen cell


def token_of(value: object) -> str:
    """Letters, digits, `-` and `_`, which no editor spells differently."""
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


class Views:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.virtual = False
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._files: dict[View, Path] = {}

    def find(self, uri: str) -> View | None:
        """An address holds all that its view needs, so an open preview outlives a restart."""
        if not uri.startswith(f"{SCHEME}:"):
            path = self._files and self.server.addresses.path(uri)
            return next((view for view, file in self._files.items() if path and file == Path(path)), None)
        try:
            root, cell = json.loads(base64.urlsafe_b64decode(uri.partition("?")[2] + "=="))
            view = View(Root(*map(str, root)), cell and tuple((str(axis), str(value)) for axis, value in cell))
        except (ValueError, TypeError):
            return None
        return view if view.root in self.server.session.roots else None

    def content(self, view: View) -> Preview:
        session = self.server.session
        analysis = session.workspace.analysis(view.root)
        if analysis is None or not analysis.space.selected:
            return Preview("# This is no longer there.\n", [None])
        cell = analysis.space.nearest(dict(view.cell) if view.cell else session.chosen.get(view.root, {}))
        # Two cells are compared without origins, which would differ where the values don't.
        return preview(analysis, cell, annotate=view.cell is None)

    def open(self, view: View, title: str) -> str:
        name = re.sub(r"[^\w.=,+-]+", "-", title)[:120] + ".merged.yaml"
        if self.virtual:
            return f"{SCHEME}:/{name}?{token_of(view)}"
        if view not in self._files:
            self._files[view] = self._new_file(name)
        return self.show(self._files[view], self.content(view).text)

    def open_text(self, name: str, text: str) -> str | None:
        return None if self.virtual else self.show(self._new_file(name), text)

    def _new_file(self, name: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="merge-ls-", ignore_cleanup_errors=True)
        return Path(os.path.realpath(tempfile.mkdtemp(dir=self._folder.name)), name)

    def show(self, file: Path, text: str) -> str:
        _write(file, text)
        if self.server.abilities.shows_documents:
            self.server.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))
        return file.as_uri()

    def changed(self, root: Root) -> None:
        if self.virtual:
            self.server.protocol.notify(CHANGED, {"root": token_of(root)})
        for view, file in self._files.items():
            if view.root == root:
                _write(file, self.content(view).text)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _write(file: Path, text: str) -> None:
    file.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
