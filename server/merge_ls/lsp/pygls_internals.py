"""Every use of pygls's private API. Check each of them before moving to its next minor version.

In addition, `Protocol` calls `structure_message` and overrides `handle_message`, and `Dispatcher` relies on the latter
letting a BaseException through. `lazy_types` is a separate module because it must run before pygls is imported.
"""

from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol

# For these methods pygls would keep a second copy of each buffer, and it fails on a change to one that it hasn't seen.
_REPLACED_BUILTINS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


class ExposedProtocol(LanguageServerProtocol):
    """A pygls protocol that has public names for the private parts that the server needs."""

    def drop_document_handlers(self) -> None:
        for method in _REPLACED_BUILTINS:
            del self.fm.builtin_features[method]

    @property
    def is_initialized(self) -> bool:
        return self._workspace is not None

    @property
    def is_shutting_down(self) -> bool:
        return self._shutdown

    def send_raw(self, message: dict[str, Any]) -> None:
        self._send_data(message)
