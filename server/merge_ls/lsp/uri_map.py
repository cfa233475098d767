"""Maps between real paths, which identify files in the server, and the URIs that the editor uses for them."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from urllib.parse import quote

from pygls import uris

from merge_core.base import system
from merge_core.base.text import BYTE_ORDER_MARK


class Buffer(NamedTuple):
    real: str  # The real path that the URI had when the text last changed.
    text: str
    version: int


class UriMap:
    def __init__(self, real: Callable[[str], str]) -> None:
        self.real = real
        self._on_windows = system.platform() == "win32"
        self._path_type: type[PurePath] = PureWindowsPath if self._on_windows else PurePosixPath
        self.buffers: dict[str, Buffer] = {}  # The open documents, by URI. One file can be open under several.
        self._folders: dict[PurePath, str] = {}  # The editor's URI for each real folder path.
        self._derived_uri = lru_cache(maxsize=4096)(self._derive_uri)
        self.path = lru_cache(maxsize=256)(self._path_of)  # Every keystroke and request names a URI.

    def _path_of(self, uri: str) -> str | None:
        """Return a URI's unresolved path, or None if it names no file, like an untitled buffer or a diff's old side."""
        try:
            path = uris.to_fs_path(uri)
        except ValueError:
            return None
        if not path or "\0" in path or not self._path_type(path).is_absolute():
            return None
        return path.replace("/", "\\") if self._on_windows else path

    def record_folders(self, uri: str, path: str, is_folder: bool) -> None:
        """Record the editor's URIs for the folders on a path, which it may reach through a link."""
        real = self._path_type(self.real(path))
        unresolved = self._path_type(path)
        uri = uri.removesuffix("/")
        self._derived_uri.cache_clear()
        if is_folder:
            self._folders[real] = uri
        while real.name and real.name == unresolved.name:
            real, unresolved, uri = real.parent, unresolved.parent, uri.rpartition("/")[0]
            self._folders.setdefault(real, uri)

    def buffers_of(self, real: str) -> dict[str, Buffer]:
        return {uri: buffer for uri, buffer in self.buffers.items() if buffer.real == real}

    def has_bom(self, real: str) -> bool:
        """Return whether a file's buffer starts with a byte-order mark, which the editor then counts as a column."""
        return any(buffer.text.startswith(BYTE_ORDER_MARK) for buffer in self.buffers_of(real).values())

    def version(self, uri: str) -> int | None:
        return self.buffers[uri].version if uri in self.buffers else None

    def all_uris(self, real: str) -> list[str]:
        return list(self.buffers_of(real)) or [self._derived_uri(real)]

    def _derive_uri(self, real: str) -> str:
        path = self._path_type(real)
        above = next((above for above in (path, *path.parents) if above in self._folders), self._path_type(path.anchor))
        steps = (quote(part, safe="", errors="surrogateescape") for part in path.relative_to(above).parts)
        return "/".join([self._folders.get(above) or _uri_of_root(above), *steps])

    def uri(self, real: str) -> str:
        return self.all_uris(real)[0]


def _uri_of_root(root: PurePath) -> str:
    """Return the URI of `/`, a drive or a share, without a trailing slash."""
    text = quote(root.as_posix().rstrip("/"), safe="/:")
    if text.startswith("//"):
        return f"file:{text}"
    return f"file:///{text}" if text else "file://"
