"""Files are known by their real path, and named to the editor in its own spelling."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from urllib.parse import quote

from pygls import uris


class Addresses:
    def __init__(self, real: Callable[[str], str]) -> None:
        self.real = real
        self._flavour: type[PurePath] = PureWindowsPath if uris.IS_WIN else PurePosixPath  # type: ignore[attr-defined]
        self._open: dict[str, list[str]] = {}
        self._folders: dict[PurePath, str] = {}
        self._spell = lru_cache(maxsize=4096)(self._spell_by_folder)

    def path(self, uri: str) -> str | None:
        """As the editor spells it. None for what is no file, such as the old side of a diff or an untitled buffer."""
        try:
            path = uris.to_fs_path(uri)
        except ValueError:
            return None
        return path if path and "\0" not in path and self._flavour(path).is_absolute() else None

    def learn(self, uri: str, path: str, is_folder: bool) -> None:
        """Notes how the editor spells the folders on this path, which it may reach through a link."""
        real, spelt, uri = self._flavour(self.real(path)), self._flavour(path), uri.removesuffix("/")
        self._spell.cache_clear()
        if is_folder:
            self._folders[real] = uri
        while real.name and real.name == spelt.name:
            real, spelt, uri = real.parent, spelt.parent, uri.rpartition("/")[0]
            self._folders.setdefault(real, uri)

    def opened(self, uri: str, path: str) -> None:
        self.learn(uri, path, is_folder=False)
        spellings = self._open.setdefault(self.real(path), [])
        spellings += [uri] * (uri not in spellings)

    def closed(self, uri: str, path: str) -> list[str]:
        """Returns the other spellings under which the file is still open."""
        real = self.real(path)
        others = [other for other in self._open.pop(real, []) if other != uri]
        if others:
            self._open[real] = others
        return others

    def is_open(self, real: str) -> bool:
        return real in self._open

    def spellings(self, real: str) -> list[str]:
        return self._open.get(real) or [self._spell(real)]

    def _spell_by_folder(self, real: str) -> str:
        path = self._flavour(real)
        for above in (path, *path.parents):
            if above in self._folders:
                steps = (quote(part, safe="", errors="surrogateescape") for part in path.relative_to(above).parts)
                return "/".join([self._folders[above], *steps])
        return path.as_uri()

    def uri(self, real: str) -> str:
        return self.spellings(real)[0]
