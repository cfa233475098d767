"""The editor, as the server's parts see it."""

import traceback

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from merge_ls.lsp.options import Abilities


class Client:
    def __init__(self, connection: LanguageServer) -> None:
        self.connection = connection  # has a method for each message that a server may send
        self.abilities = Abilities()

    def log_crash(self, error: BaseException) -> None:
        # An exception's own text may quote a user's file.
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-12))
        message = f"Internal {type(error).__name__}\n{trace}"
        self.connection.window_log_message(types.LogMessageParams(types.MessageType.Error, message))
