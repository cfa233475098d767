"""Every use of what pygls does not promise to keep. Check each of these before moving to its next minor version.

Besides what is named here, `Protocol` calls `structure_message` and overrides `handle_message`, and `Inbox` relies on
the second letting a BaseException through. `lazy_types` must run before pygls is imported, and so stands apart.
"""

from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol

# For these pygls would keep a second copy of each buffer, and it fails on a change to one that it hasn't seen.
_OURS_ALONE = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


class OpenedProtocol(LanguageServerProtocol):
    """pygls's protocol, with public names for the private parts that we need."""

    def drop_document_handlers(self) -> None:
        for method in _OURS_ALONE:
            del self.fm.builtin_features[method]

    @property
    def is_initialized(self) -> bool:
        return self._workspace is not None

    @property
    def is_shutting_down(self) -> bool:
        return self._shutdown

    def send_raw(self, message: dict[str, Any]) -> None:
        self._send_data(message)
