"""A pygls protocol that answers every request. pygls itself ignores a request that it cannot decode.

This module holds every use of pygls's private API, so check it before moving to the next minor version. `Dispatcher`
also relies on `handle_message` letting a BaseException through.
"""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

from merge_ls.lsp.options import ClientCapabilities

# For these methods pygls would keep a second copy of each buffer, and it fails on a change to one that it hasn't seen.
_REPLACED_BUILTINS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


class Protocol(LanguageServerProtocol):
    initialize_params: dict[str, Any]  # The params of `initialize`, as raw JSON.

    def drop_document_handlers(self) -> None:
        for method in _REPLACED_BUILTINS:
            del self.fm.builtin_features[method]

    @property
    def is_shutting_down(self) -> bool:
        return self._shutdown

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict):
            self.send_error(None, types.ErrorCodes.InvalidRequest, "A message must be an object.")
            return
        method = message.get("method")
        error = self._lifecycle_error(method) if "method" in message else None
        if error is None:
            try:
                decoded = self.structure_message({**self._simplified(message), "jsonrpc": self.VERSION})
            except JsonRpcException:
                error = types.ErrorCodes.InvalidParams, f"The params of {method} are malformed."
            else:
                super().handle_message(decoded)
        if error and "id" in message and "method" in message:
            self.send_error(message["id"], *error)

    def send_error(self, request: Any, code: types.ErrorCodes | types.LSPErrorCodes, reason: str) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": request, "error": {"code": code.value, "message": reason}})

    def _lifecycle_error(self, method: object) -> tuple[types.ErrorCodes, str] | None:
        if not isinstance(method, str):
            return types.ErrorCodes.InvalidRequest, "A method must be a string."
        if self.is_shutting_down:
            return types.ErrorCodes.InvalidRequest, "The server is shutting down."
        if self._workspace is not None and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "The server is initialized already."
        if self._workspace is None and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "The server is not initialized yet."
        return None

    def _simplified(self, message: dict[str, Any]) -> dict[str, Any]:
        method, params = message.get("method"), message.get("params")
        if method == types.SHUTDOWN:
            return {**message, "params": None}
        if method != types.INITIALIZE or not isinstance(params, dict):
            return message
        # Decoding all capabilities is slow, and fails on any value that is newer than lsprotocol.
        self.initialize_params = params
        client = ClientCapabilities(params)
        capabilities = {
            "general": {"positionEncodings": [client.encoding]},
            "textDocument": {"rename": {"prepareSupport": client.prepare_rename}},
            "workspace": {"fileOperations": {"willRename": True, "didRename": True}},
        }
        return {**message, "params": {"capabilities": capabilities}}
