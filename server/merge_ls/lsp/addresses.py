"""Files are known by their real path, and named to the editor in its own spelling."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from urllib.parse import quote

from pygls import uris

from merge_core.base import system


class Addresses:
    def __init__(self, real: Callable[[str], str]) -> None:
        self.real = real
        self._on_windows = system.platform() == "win32"
        self._flavour: type[PurePath] = PureWindowsPath if self._on_windows else PurePosixPath
        self.open_files: dict[str, str] = {}  # the real path that each open URI had when it was opened
        self._open: dict[str, list[str]] = {}  # the URIs that each file is open under, by real path
        self._folders: dict[PurePath, str] = {}  # the editor's URI for a folder, by real path
        self._spell = lru_cache(maxsize=4096)(self._spell_by_folder)

    def path(self, uri: str) -> str | None:
        """As the editor spells it. None for what is no file, such as the old side of a diff or an untitled buffer."""
        try:
            path = uris.to_fs_path(uri)
        except ValueError:
            return None
        if not path or "\0" in path or not self._flavour(path).is_absolute():
            return None
        return path.replace("/", "\\") if self._on_windows else path

    def learn(self, uri: str, path: str, is_folder: bool) -> None:
        """Notes how the editor spells the folders on this path, which it may reach through a link."""
        real = self._flavour(self.real(path))
        spelt = self._flavour(path)
        uri = uri.removesuffix("/")
        self._spell.cache_clear()
        if is_folder:
            self._folders[real] = uri
        while real.name and real.name == spelt.name:
            real, spelt, uri = real.parent, spelt.parent, uri.rpartition("/")[0]
            self._folders.setdefault(real, uri)

    def opened(self, uri: str, path: str) -> None:
        self.learn(uri, path, is_folder=False)
        real = self.real(path)
        self.open_files[uri] = real
        self._open.setdefault(real, []).append(uri)

    def closed(self, uri: str) -> list[str]:
        """Returns the other spellings under which the file is still open."""
        real = self.open_files.pop(uri)
        others = [other for other in self._open.pop(real) if other != uri]
        if others:
            self._open[real] = others
        return others

    def spellings(self, real: str) -> list[str]:
        return self._open.get(real) or [self._spell(real)]

    def _spell_by_folder(self, real: str) -> str:
        path = self._flavour(real)
        above = next((above for above in (path, *path.parents) if above in self._folders), self._flavour(path.anchor))
        steps = (quote(part, safe="", errors="surrogateescape") for part in path.relative_to(above).parts)
        return "/".join([self._folders.get(above) or _uri_of_root(above), *steps])

    def uri(self, real: str) -> str:
        return self.spellings(real)[0]


def _uri_of_root(root: PurePath) -> str:
    """Of `/`, a drive or a share, with no slash at its end."""
    text = quote(root.as_posix().rstrip("/"), safe="/:")
    if text.startswith("//"):
        return f"file:{text}"
    return f"file:///{text}" if text else "file://"
