"""A pygls protocol that answers every request. pygls itself ignores a request that it cannot decode.

This module holds every use of pygls's private API, so check it before moving to the next minor version. `Dispatcher`
also relies on `handle_message` letting a BaseException through.
"""

from contextvars import copy_context
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

from merge_core.base.words import printable
from merge_ls.lsp.options import ClientCapabilities, get_nested

# For these methods pygls would keep a second copy of each buffer, and it fails on a change to one that it hasn't seen.
_REPLACED_BUILTINS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


class Protocol(LanguageServerProtocol):
    initialize_params: dict[str, Any]  # The params of `initialize`, as raw JSON.
    method = ""  # The method of the message that was handled last.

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
        self.method = str(method or "a response")
        error = self._lifecycle_error(method) if "method" in message else None
        if error is None:
            try:
                decoded = self.structure_message({**self._simplified(message), "jsonrpc": self.VERSION})
            except JsonRpcException:
                error = types.ErrorCodes.InvalidParams, f"The params of {method} are malformed."
            else:
                self._dispatch(message, decoded)
        if error and "id" in message and "method" in message:
            self.send_error(message["id"], *error)
        elif error and not self._shutdown and self._workspace is not None:
            skipped = printable(f"Skipped {self.method}. {error[1]}")
            self.notify(types.WINDOW_LOG_MESSAGE, types.LogMessageParams(types.MessageType.Warning, skipped))

    def _dispatch(self, message: dict[str, Any], decoded: Any) -> None:
        """Pass a message to its handler. pygls tells the kinds apart by protocol classes, which is slow."""
        if "method" not in message:
            super().handle_message(decoded)
        elif "id" in message:
            copy_context().run(self._handle_request, decoded.id, decoded.method, decoded.params)
        else:
            copy_context().run(self._handle_notification, decoded.method, decoded.params)

    def notify_with_json(self, method: str, params: dict[str, Any]) -> None:
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def decoded_diagnostic(self, diagnostic: dict[str, object]) -> types.Diagnostic:
        return self._converter.structure(diagnostic, types.Diagnostic)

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
        """Drop what the handlers do not read, because decoding fails on any value that is newer than lsprotocol."""
        method, params = message.get("method"), message.get("params")
        if method == types.SHUTDOWN:
            return {**message, "params": None}
        if not isinstance(params, dict):
            return message
        if method == types.INITIALIZE:
            params = self._reduced_initialize_params(params)
        elif method == types.TEXT_DOCUMENT_CODE_ACTION:
            params = {**params, "context": {"diagnostics": [], "only": get_nested(params, "context.only")}}
        elif method == types.TEXT_DOCUMENT_COMPLETION:
            params = {**params, "context": None}
        elif method == types.CODE_ACTION_RESOLVE and isinstance(found := params.get("diagnostics"), list):
            params = {**params, "diagnostics": [{**one, "tags": None} for one in found if isinstance(one, dict)]}
        return {**message, "params": params}

    def _reduced_initialize_params(self, params: dict[str, Any]) -> dict[str, Any]:
        """Keep only the capabilities from which pygls derives the server's. Decoding all of them is slow too."""
        self.initialize_params = params
        client = ClientCapabilities(params)
        if not client.code_action_literals:  # The protocol then allows no options for code actions.
            self.fm.feature_options.pop(types.TEXT_DOCUMENT_CODE_ACTION, None)
        capabilities = {
            "general": {"positionEncodings": [client.encoding]},
            "textDocument": {"rename": {"prepareSupport": client.prepare_rename}},
            "workspace": {"fileOperations": {"willRename": True, "didRename": True}},
        }
        return {"capabilities": capabilities}
