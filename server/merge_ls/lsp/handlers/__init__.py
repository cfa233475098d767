"""Importing this package registers the handlers. Each converts its request, makes one call and converts the result.

A handler imports a large feature only when it is called, because the first diagnostics need none of them.
"""

from merge_ls.lsp.server import Server as Server

from . import cells, code_actions, completion, hover, matrix, menu, navigation, rename, review, sync  # noqa: F401
