"""Builds a server and registers its handlers."""

import inspect
from collections.abc import Callable
from typing import Any

from merge_ls.lsp.handlers import (
    cells,
    code_actions,
    completion,
    hints,
    hover,
    matrix,
    menu,
    navigation,
    previews,
    rename,
    review,
    symbols,
    sync,
)
from merge_ls.lsp.server import Server

Handler = Callable[[Server, Any], Any]

_MODULES = (
    sync,
    hover,
    navigation,
    hints,
    symbols,
    completion,
    code_actions,
    rename,
    cells,
    previews,
    review,
    matrix,
    menu,
)


def create_server() -> Server:
    server = Server()
    server.protocol.drop_document_handlers()
    for module in _MODULES:
        options = getattr(module, "OPTIONS", {})
        for method, handler in getattr(module, "FEATURES", {}).items():
            server.feature(method, options.get(method))(_bound(server, handler))
        for name, handler in getattr(module, "COMMANDS", {}).items():
            server.command(name)(_bound(server, handler))
    return server


def _bound(server: Server, handler: Handler) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        return handler(server, arguments[0] if arguments else None)

    async def call_and_wait(*arguments: Any) -> Any:
        return await call(*arguments)

    return call_and_wait if inspect.iscoroutinefunction(handler) else call
