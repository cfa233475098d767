"""Previews: documents that we write and the editor shows.

A client that says so gets `merge-ls:` addresses and asks for their text. Any other gets a file in a folder of ours.
"""

import base64
import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from lsprotocol import types

from merge_core.base.words import printable
from merge_core.ide.picker import telling_values
from merge_core.ide.preview import Preview, Row, preview
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.session import Session, cells_of_file, choices_from_json, choices_to_json
from merge_ls.lsp import choices_file
from merge_ls.lsp.addresses import Addresses
from merge_ls.lsp.client import Client
from merge_ls.lsp.options import dig
from merge_ls.output_files import PRIVATE_MODE, OutputFile, write_file

SCHEME = "merge-ls"
CHANGED = "merge-ls/changed"
CHOICES = "merge-ls/choices"
_NAME_WIDTH = 120


class View(NamedTuple):
    root: Root
    cell: tuple[tuple[str, str], ...] | None = None  # None follows the chosen cell and the file in hand


def token_of(value: object) -> str:
    """Letters, digits, `-` and `_`, which no editor spells differently."""
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


class Views:
    def __init__(self, client: Client, session: Session, addresses: Addresses) -> None:
        self._client = client
        self._session = session
        self._addresses = addresses
        self.virtual = False
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._files: dict[View, Path] = {}
        self._choices_file: Path | None = None
        self.edited = ""  # the file that was typed in last, until the previews have followed it

    def start(self, options: object) -> None:
        """Takes the client's initialization options."""
        self.virtual = dig(options, "virtualDocuments") is True
        self._session.chosen = choices_from_json(dig(options, "choices")) or {}
        name = dig(options, "choicesFile")
        if isinstance(name, str) and name:
            self._choices_file = Path(os.path.realpath(os.path.expanduser(name)))
            try:
                self._session.chosen |= choices_file.read(self._choices_file)
            except (OSError, ValueError) as error:
                self._give_up_choices_file(error)

    def find(self, uri: str) -> View | None:
        """An address holds all that its view needs, so an open preview outlives a restart."""
        if not uri.startswith(f"{SCHEME}:"):
            path = self._files and self._addresses.path(uri)
            return next((view for view, file in self._files.items() if path and file == Path(path)), None)
        try:
            root, cell = json.loads(base64.urlsafe_b64decode(uri.partition("?")[2] + "=="))
            view = View(Root(*map(str, root)), cell and tuple((str(axis), str(value)) for axis, value in cell))
        except (ValueError, TypeError):
            return None
        return view if view.root in self._session.roots else None

    def subject(self, view: View) -> tuple[Analysis, int] | None:
        """The analysis and the cell that a view shows now."""
        analysis = self._session.workspace.analysis(view.root)
        if analysis is None or not analysis.space.selected:
            return None
        if view.cell:
            return analysis, analysis.space.nearest(dict(view.cell))
        return analysis, self._session.previewed_cell(analysis)

    def content(self, view: View) -> Preview:
        subject = self.subject(view)
        if subject is None:
            return Preview([Row("# This is no longer there.")])
        # Two cells are compared without origins, which would differ where the values don't.
        return preview(*subject, annotate=view.cell is None)

    def open(self, view: View) -> str:
        if self.virtual:
            return f"{SCHEME}:/{quote(self._name(view, with_cell=True))}?{token_of(view)}"
        if view not in self._files or not self._client.abilities.rereads_files:
            # A file keeps its name when it comes to show another cell.
            self._files[view] = self._new_file(self._name(view, with_cell=view.cell is not None))
        return self.show(self._files[view], self.content(view).text)

    def _name(self, view: View, with_cell: bool) -> str:
        """The cell comes first, since a narrow tab loses its end."""
        parts = []
        if subject := self.subject(view):
            analysis, cell = subject
            if with_cell:
                parts.append("+".join(telling_values(analysis, cell).values()))
            parts.append(analysis.name)
        name = re.sub(r"[^\w.=,+-]+", "-", ".".join(filter(None, parts)))
        return f"{name[:_NAME_WIDTH]}.merged.yaml"

    def open_text(self, name: str, text: str) -> str | None:
        return None if self.virtual else self.show(self._new_file(name), text)

    def _new_file(self, name: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="merge-ls-", ignore_cleanup_errors=True)
        return Path(os.path.realpath(tempfile.mkdtemp(dir=self._folder.name)), name)

    def show(self, file: Path, text: str) -> str:
        _write(file, text)
        uri = self._addresses.uri(str(file))
        if self._client.abilities.shows_documents:
            self._client.connection.window_show_document(types.ShowDocumentParams(uri, take_focus=False))
        return uri

    def changed(self, root: Root) -> None:
        if self.virtual:
            self._client.connection.protocol.notify(CHANGED, {"root": token_of(root)})
        for view, file in self._files.items():
            if view.root == root:
                self._follow_edit(view)
                _write(file, self.content(view).text)

    def _follow_edit(self, view: View) -> None:
        """A client of virtual documents says itself which file is in hand."""
        analysis = self._session.workspace.analysis(view.root)
        if view.cell is None and analysis and self.edited in analysis.documents:
            self._session.follow(analysis, cells_of_file(analysis, self.edited))
            self.edited = ""

    def choice_changed(self, root: Root) -> None:
        self.edited = ""
        if self.virtual:
            self._client.connection.protocol.notify(CHOICES, choices_to_json(self._session.chosen))
        if self._choices_file:
            try:
                choices_file.update(self._choices_file, root, self._session.chosen.get(root))
            except (OSError, ValueError) as error:
                self._give_up_choices_file(error)

    def _give_up_choices_file(self, error: Exception) -> None:
        message = printable(f"The chosen cells cannot be kept in {self._choices_file}: {error}")
        self._client.connection.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
        self._choices_file = None

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _write(file: Path, text: str) -> None:
    """Write a preview only if it changed, because the editor reloads the file after each write."""
    if not file.exists() or file.read_bytes() != text.encode(errors="backslashreplace"):
        write_file(OutputFile(str(file), text, PRIVATE_MODE))
