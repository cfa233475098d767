"""The only code that writes files: rendered configs, imported images, previews and the chosen cells."""

import errno
import io
import os
import shutil
import stat
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

# These are upper bounds. The system applies the umask to them when it creates a file.
PUBLIC_MODE = 0o666
PRIVATE_MODE = 0o600


class OutputFile(NamedTuple):
    """A file to write, with the widest permissions that it may get."""

    path: str
    text: str
    mode: int = PUBLIC_MODE
    source: str = ""  # A file to copy in place of the text, or a folder to copy without its content.


def inherited_mode(sources: Iterable[str]) -> int:
    """Return the widest mode that gives no access to a class of users who cannot read one of the source files."""
    mode = PUBLIC_MODE
    for source in sources:
        with suppress(FileNotFoundError):
            source_mode = os.stat(source).st_mode
            if not source_mode & stat.S_IRGRP:
                mode &= ~stat.S_IRWXG
            if not source_mode & stat.S_IROTH:
                mode &= ~stat.S_IRWXO
    return mode


def write_file(file: OutputFile) -> None:
    """Write a file atomically, by renaming a temporary file to its name.

    A symbolic link at the path is replaced and its target is left alone. A file that is replaced never becomes
    readable to more users. After an OSError, which names the path, the old file is still there.
    """
    temporary = os.path.join(os.path.dirname(file.path), f".merge-ls-{os.urandom(8).hex()}.tmp")
    encoded = file.text.encode(errors="backslashreplace")
    try:
        mode = file.mode
        if os.path.exists(file.path) and not os.path.islink(file.path):
            mode &= inherited_mode([file.path])
        with ExitStack() as undo:
            with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
                undo.callback(os.remove, temporary)
                with open(file.source, "rb") if file.source else io.BytesIO(encoded) as content:
                    shutil.copyfileobj(content, stream)
            os.replace(temporary, file.path)
            undo.pop_all()
    except OSError as error:
        raise OSError(error.errno, error.strerror, file.path) from error


def create_files(files: Sequence[OutputFile]) -> None:
    """Create all of the files and their folders, or none of them. The paths must be real paths that do not exist."""
    with ExitStack() as undo:
        for file in files:
            for folder in reversed(Path(file.path).parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            if os.path.lexists(file.path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), file.path)
            if os.path.isdir(file.source):
                os.mkdir(file.path, file.mode | stat.S_IRWXU)
                undo.callback(os.rmdir, file.path)
            else:
                write_file(file)
                undo.callback(os.remove, file.path)
        undo.pop_all()


def find_overwritten_input(paths: Iterable[str], inputs: Iterable[str]) -> tuple[str, str] | None:
    """Return the first path that is an input or lies in an input folder, together with that input."""
    protected = {identity: path for path in set(inputs) for identity in _identities(path)}
    checked_folders = set()
    for path in paths:
        candidates = [path]
        if (folder := os.path.dirname(path)) not in checked_folders:
            checked_folders.add(folder)
            real_folder = Path(os.path.realpath(folder or os.curdir))
            candidates += map(str, (real_folder, *real_folder.parents))
        for candidate in candidates:
            for identity in _identities(candidate):
                if identity in protected:
                    return path, protected[identity]
    return None


def _identities(path: str) -> Iterator[Hashable]:
    """Yield the real path, which a missing file has too, and the inode, which is the same in any letter case."""
    with suppress(OSError, ValueError):
        yield os.path.normcase(os.path.realpath(path))
        status = os.stat(path)
        if status.st_ino:  # some network file systems have none
            yield status.st_dev, status.st_ino
