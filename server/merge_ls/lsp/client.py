"""The messages that the server sends to the editor of its own accord."""

import traceback

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from merge_ls.lsp.options import ClientCapabilities


class Client:
    def __init__(self, connection: LanguageServer) -> None:
        self.connection = connection  # It has a method for each message that a server may send.
        self.capabilities = ClientCapabilities()

    def show_warning(self, message: str) -> None:
        self.connection.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))

    def log_crash(self, error: BaseException) -> None:
        # The exception's message is left out, because it may quote a secret from a user's file.
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-12))
        message = f"Internal {type(error).__name__}\n{trace}"
        self.connection.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def refresh_hints(self) -> None:
        if self.capabilities.refreshes_inlay_hints:
            self.connection.workspace_inlay_hint_refresh(None)
        if self.capabilities.refreshes_code_lenses:
            self.connection.workspace_code_lens_refresh(None)
