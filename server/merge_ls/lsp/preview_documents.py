"""The preview documents that the server generates and the editor shows.

A client that supports virtual documents gets `merge-ls:` URIs and requests their text. Any other gets temporary files.
"""

import asyncio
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
from merge_ls.lsp.client import Client
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.uri_map import UriMap
from merge_ls.output_files import PRIVATE_MODE, OutputFile, write_file

SCHEME = "merge-ls"
_MAX_WRITE_TRIES = 20
_RETRY_SECONDS = 0.05
CHANGED = "merge-ls/changed"
CHOICES = "merge-ls/choices"
GONE = "# There is no merged result here any more."
_MAX_NAME_LENGTH = 120
_URI_VERSION = 1  # VS Code stores the URIs of its tabs.


class PreviewTarget(NamedTuple):
    root: Root
    cell: tuple[tuple[str, str], ...] | None = None  # With None, it follows the chosen cell and the current file.


def encode_token(value: object) -> str:
    """Encode JSON data with only letters, digits, `-` and `_`, which no editor escapes in a URI."""
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def _decode_token(token: str) -> object:
    try:
        return json.loads(base64.urlsafe_b64decode(f"{token}=="))
    except (ValueError, RecursionError):
        return None


class PreviewDocuments:
    def __init__(self, client: Client, session: Session, uri_map: UriMap) -> None:
        self._client = client
        self._session = session
        self._uri_map = uri_map
        self.virtual = False
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._files: dict[PreviewTarget, Path] = {}
        self._choices_file: Path | None = None
        self.edited = ""  # The file that was edited last, until the previews have followed it.

    def start(self, options: object) -> None:
        """Apply the client's initialization options."""
        self.virtual = get_nested(options, "virtualDocuments") is True
        self._session.chosen = choices_from_json(get_nested(options, "choices")) or {}
        name = get_nested(options, "choicesFile")
        if isinstance(name, str) and name:
            self._choices_file = Path(os.path.realpath(os.path.expanduser(name)))
            try:
                self._session.chosen |= choices_file.read(self._choices_file)
            except (OSError, ValueError) as error:
                self._disable_choices_file(error)

    def find(self, uri: str) -> PreviewTarget | None:
        """Return what a preview's URI shows. A virtual URI encodes that, so an open preview survives a restart."""
        if not uri.startswith(f"{SCHEME}:"):
            path = self._files and self._uri_map.path(uri)
            return next((target for target, file in self._files.items() if path and file == Path(path)), None)
        match _decode_token(uri.partition("?")[2]):
            case {"version": version, "root": [*root], "cell": {**cell}, "pinned": bool(pinned)} if (
                version == _URI_VERSION and len(root) == len(Root._fields)
            ):
                values = {str(axis): str(value) for axis, value in cell.items()}
                target = PreviewTarget(Root(*map(str, root)), tuple(values.items()) if pinned else None)
                if target.root in self._session.roots:
                    if not pinned:  # After a restart, only the URI knows which cell was shown.
                        self._session.previewed.setdefault(target.root, values)
                    return target
        return None

    def subject(self, target: PreviewTarget) -> tuple[Analysis, int] | None:
        """Return the analysis and the cell that a preview currently shows. No cell stands in for a pinned one."""
        analysis = self._session.workspace.analysis(target.root)
        if analysis is None or not analysis.space.selected:
            return None
        if not target.cell:
            return analysis, self._session.previewed_cell(analysis)
        cell = analysis.space.nearest(dict(target.cell))
        return (analysis, cell) if analysis.space.coordinates(cell).items() >= set(target.cell) else None

    def content(self, target: PreviewTarget) -> Preview:
        subject = self.subject(target)
        if subject:
            # Two cells are compared without origins, which would differ where the values don't.
            return preview(*subject, annotate=target.cell is None, is_narrow=self.virtual)
        if target.cell:
            name = printable(", ".join(f"{axis}={value}" for axis, value in target.cell))
            return Preview([Row(f"# This cell is gone: {name}")])
        return Preview([Row(GONE)])

    def open(self, target: PreviewTarget) -> str:
        if self.virtual:
            subject = self.subject(target)
            cell = subject[0].space.coordinates(subject[1]) if subject else dict(target.cell or ())
            state = {"version": _URI_VERSION, "root": target.root, "cell": cell, "pinned": target.cell is not None}
            return f"{SCHEME}:/{quote(self._name(target, with_cell=True))}?{encode_token(state)}"
        if target not in self._files or not self._client.capabilities.rereads_files:
            # A file keeps its name when the preview moves to another cell, so only a pinned cell is in the name.
            self._files[target] = self._new_file(self._name(target, with_cell=target.cell is not None))
        return self._show(self._files[target], self.content(target).text)

    def _name(self, target: PreviewTarget, with_cell: bool) -> str:
        """Return a preview's file name. The cell comes first, because a narrow tab cuts off the end."""
        parts = []
        if subject := self.subject(target):
            analysis, cell = subject
            if with_cell:
                parts.append("+".join(telling_values(analysis, cell).values()))
            parts.append(analysis.name)
        name = re.sub(r"[^\w.=,+-]+", "-", ".".join(filter(None, parts)))
        return f"{name[:_MAX_NAME_LENGTH]}.merged.yaml"

    def open_text(self, name: str, text: str) -> str | None:
        """Show a report in a temporary file, unless the client displays the text itself."""
        return None if self.virtual else self._show(self._new_file(name), text)

    def _new_file(self, name: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="merge-ls-", ignore_cleanup_errors=True)
        return Path(os.path.realpath(tempfile.mkdtemp(dir=self._folder.name)), name)

    def _show(self, file: Path, text: str) -> str:
        _write(file, text)
        uri = self._uri_map.uri(str(file))
        if self._client.capabilities.shows_documents:
            self._client.connection.window_show_document(types.ShowDocumentParams(uri, take_focus=False))
        return uri

    def refresh(self, root: Root) -> None:
        """Update the previews of a root whose analysis or previewed cell has changed."""
        if self.virtual:
            self._client.connection.protocol.notify(CHANGED, {"root": encode_token(root)})
        for target, file in self._files.items():
            if target.root == root:
                self._follow_edit(target)
                self._update_file(target, file)

    def _update_file(self, target: PreviewTarget, file: Path, tries: int = _MAX_WRITE_TRIES) -> None:
        try:
            _write(file, self.content(target).text)
        except PermissionError:  # Windows replaces no file while the editor is reading it.
            if tries == 1:
                raise
            asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._update_file, target, file, tries - 1)

    def _follow_edit(self, target: PreviewTarget) -> None:
        """Move a file preview to a cell that uses the edited file. A client of virtual documents does so itself."""
        analysis = self._session.workspace.analysis(target.root)
        if target.cell is None and analysis and self.edited in analysis.documents:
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
                self._disable_choices_file(error)

    def _disable_choices_file(self, error: Exception) -> None:
        self._client.show_warning(printable(f"The chosen cells cannot be stored in {self._choices_file}: {error}"))
        self._choices_file = None

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _write(file: Path, text: str) -> None:
    """Write a preview only if it changed, because the editor reloads the file after each write."""
    if not file.exists() or file.read_bytes() != text.encode(errors="backslashreplace"):
        write_file(OutputFile(str(file), text, PRIVATE_MODE))
