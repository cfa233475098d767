"""pygls's protocol, made to answer every request. By itself it stays silent on one that it cannot decode."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from merge_ls.lsp.options import Abilities, dig
from merge_ls.lsp.pygls_internals import OpenedProtocol


class Protocol(OpenedProtocol):
    abilities = Abilities()
    initialization: dict[str, Any]  # the other params of `initialize`, as they came

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict):
            self.refuse(None, types.ErrorCodes.InvalidRequest, "A message must be an object.")
            return
        method = message.get("method")
        fault = self._out_of_turn(method) if "method" in message else None
        if fault is None:
            try:
                decoded = self.structure_message({**self._prepared(message), "jsonrpc": self.VERSION})
            except JsonRpcException:
                fault = types.ErrorCodes.InvalidParams, f"The params of {method} are malformed."
            else:
                super().handle_message(decoded)
        if fault and "id" in message and "method" in message:
            self.refuse(message["id"], *fault)

    def refuse(self, request: Any, code: types.ErrorCodes | types.LSPErrorCodes, reason: str) -> None:
        self.send_raw({"jsonrpc": self.VERSION, "id": request, "error": {"code": code.value, "message": reason}})

    def _out_of_turn(self, method: object) -> tuple[types.ErrorCodes, str] | None:
        if not isinstance(method, str):
            return types.ErrorCodes.InvalidRequest, "A method must be a string."
        if self.is_shutting_down:
            return types.ErrorCodes.InvalidRequest, "The server is shutting down."
        if self.is_initialized and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "The server is initialized already."
        if not self.is_initialized and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "The server is not initialized yet."
        return None

    def _prepared(self, message: dict[str, Any]) -> dict[str, Any]:
        method, params = message.get("method"), message.get("params")
        if method == types.SHUTDOWN:
            return {**message, "params": None}
        if method != types.INITIALIZE or not isinstance(params, dict):
            return message
        # Decoding all capabilities is slow, and fails on any value that is newer than lsprotocol.
        self.abilities = Abilities.read(params.get("capabilities"), dig(params, "clientInfo.name"))
        capabilities = {
            "general": {"positionEncodings": [self.abilities.encoding]},
            "textDocument": {"rename": {"prepareSupport": self.abilities.prepare_rename}},
            "workspace": {"fileOperations": {"willRename": True}},
        }
        self.initialization = {
            name: params.get(name) for name in ("rootUri", "workspaceFolders", "initializationOptions")
        }
        return {**message, "params": {"capabilities": capabilities}}
