"""A pytest-lsp client that acts as an editor. Places are found by text and counted in the negotiated encoding."""

import asyncio
import copy
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from lsprotocol import types
from pygls.protocol import default_converter
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities
from pytest_lsp.client import register_lsp_features

from tests.support.wire import SERVE, TIMEOUT

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
PROFILES = {"utf-16": "visual-studio-code", "utf-8": "neovim", "utf-32": "emacs"}
# A converter generates code for each type that it meets, which takes longer than most tests, so all clients share one.
_shared_converter = cache(default_converter)
_capabilities_of = cache(client_capabilities)


def _client():
    client = LanguageClient(converter_factory=_shared_converter)
    register_lsp_features(client)
    for method in (
        types.CLIENT_REGISTER_CAPABILITY,
        types.WORKSPACE_INLAY_HINT_REFRESH,
        types.WORKSPACE_CODE_LENS_REFRESH,
    ):
        client.feature(method)(lambda params: None)
    client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: params.actions[-1])
    return client


SERVER = ClientServerConfig(SERVE, client_factory=_client)


class Editor:
    def __init__(self, client, project, encoding):
        self.client, self.project, self.encoding = client, project, encoding
        self.buffers, self.version = {}, 0

    async def start(self, folders=("",), options=None, watching=True):
        capabilities = copy.deepcopy(_capabilities_of(PROFILES[self.encoding]))
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[self.encoding])
        capabilities.workspace.did_change_watched_files = types.DidChangeWatchedFilesClientCapabilities(watching)
        capabilities.workspace.workspace_edit = types.WorkspaceEditClientCapabilities(
            True, list(types.ResourceOperationKind)
        )
        listed = [types.WorkspaceFolder(self.uri(name), name) for name in folders]
        result = await self.client.initialize_session(
            types.InitializeParams(capabilities=capabilities, workspace_folders=listed, initialization_options=options)
        )
        assert result.capabilities.position_encoding == self.encoding
        return self

    def uri(self, name):
        return self.project.path(name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def text(self, uri):
        if uri in self.buffers:
            return self.buffers[uri]
        for _ in range(100):
            with suppress(PermissionError):  # Windows opens no file while the server is replacing it.
                return Path(to_fs_path(uri)).read_bytes().decode()
            time.sleep(0.01)
        raise PermissionError(uri)

    def open(self, name, text=None, uri=None):
        uri = uri or self.uri(name)
        self.buffers[uri] = self.project.text(name) if text is None else text
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "yaml", 0, self.buffers[uri]))
        )

    def change(self, name, text):
        uri, self.version = self.uri(name), self.version + 1
        self.buffers[uri] = text
        identifier = types.VersionedTextDocumentIdentifier(uri=uri, version=self.version)
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(identifier, [types.TextDocumentContentChangeWholeDocument(text)])
        )

    def replace(self, name, old, new):
        assert old in self.buffers[self.uri(name)]
        self.change(name, self.buffers[self.uri(name)].replace(old, new))

    def close(self, name):
        del self.buffers[self.uri(name)]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def announce(self, name, kind):
        self.client.workspace_did_change_watched_files(
            types.DidChangeWatchedFilesParams([types.FileEvent(self.uri(name), kind)])
        )

    def at(self, name, marked):
        """The document and the position of the `|` in a piece of its text."""
        text = self.text(self.uri(name))
        lines = re.split(r"\r\n|\r|\n", text[: text.index(marked.replace("|", "")) + marked.index("|")])
        codec, unit = CODECS[self.encoding]
        return {
            "text_document": self.document(name),
            "position": types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // unit),
        }

    def offset(self, text, position):
        start = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))][position.line]
        codec, unit = CODECS[self.encoding]
        return start + len(text[start:].encode(codec)[: position.character * unit].decode(codec))

    def under(self, uri, range):
        text = self.text(uri)
        return text[self.offset(text, range.start) : self.offset(text, range.end)]

    def edited(self, uri, edits):
        text = result = self.text(uri)
        for edit in reversed(edits):
            result = (
                result[: self.offset(text, edit.range.start)]
                + edit.new_text
                + result[self.offset(text, edit.range.end) :]
            )
        return result

    def problems(self, name):
        return [
            (found.code, self.under(self.uri(name), found.range))
            for found in self.client.diagnostics.get(self.uri(name), ())
        ]

    async def until(self, condition):
        for _ in range(TIMEOUT * 100):
            if condition():
                return
            await asyncio.sleep(0.01)
        raise AssertionError(self.client.diagnostics)

    async def expect(self, name, *problems):
        def shown():
            published = self.client.diagnostics.get(self.uri(name), ())
            return [found.code for found in published] == [code for code, _ in problems] and self.problems(
                name
            ) == list(problems)

        await self.until(shown)

    async def hover(self, name, marked):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at(name, marked)))
        return found and found.contents.value

    async def definition(self, name, marked):
        found = await self.client.text_document_definition_async(types.DefinitionParams(**self.at(name, marked)))
        return [(place.uri, self.under(place.uri, place.range)) for place in found]

    async def resolved(self, action):
        """A client that can resolve gets an action's edit only when it asks."""
        return action if action.edit else await self.client.code_action_resolve_async(action)

    async def command(self, name, **argument):
        return await self.client.workspace_execute_command_async(
            types.ExecuteCommandParams(f"merge-ls.{name}", [argument])
        )
