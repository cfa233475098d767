"""Guesses which file was meant by a path that names none."""

import os
from collections.abc import Collection
from difflib import SequenceMatcher

from merge_core.base.words import nearest
from merge_core.db.database import Database
from merge_core.model.analysis import relative_label

_MAX_FOLDERS = 200


def likely_path(db: Database, start: str, written: str, widest: str, excluded: Collection[str] = ()) -> str | None:
    """Return the path from `start` of a file of the same name, or else the written path without its misspellings.

    A file of the same name is looked for below `start`, and then below the widest folder.
    """
    if os.path.isabs(written):
        return None
    written = written.replace("\\", "/")
    excluded = {*excluded, db.real(os.path.join(start, written))}  # A link to nothing is in its folder's listing.
    for top in (start, widest):
        namesakes = db.query(_files_by_name, top).get(written.rpartition("/")[2], ())
        if labels := [relative_label(path, start) for path in namesakes if db.real(path) not in excluded]:
            return max(labels, key=lambda label: SequenceMatcher(None, label, written).ratio())
    corrected = _without_misspellings(db, start, written)
    return None if corrected is None or db.real(os.path.join(start, corrected)) in excluded else corrected


def _files_by_name(db: Database, top: str) -> dict[str, list[str]]:
    """Index the files in the folders nearest to the top, leaving out hidden folders and links to folders."""
    found: dict[str, list[str]] = {}
    folders = [top]
    for folder in folders:
        for name, kind in db.entries(folder).items():
            if kind == "file":
                found.setdefault(name, []).append(os.path.join(folder, name))
            elif kind == "folder" and not name.startswith(".") and len(folders) < _MAX_FOLDERS:
                folders.append(os.path.join(folder, name))
    return found


def _without_misspellings(db: Database, start: str, written: str) -> str | None:
    corrected: list[str] = []
    *folders, last = written.rstrip("/").split("/")
    for count, step in enumerate((*folders, last)):
        listing = db.entries(os.path.join(start, *corrected))
        names = [name for name, kind in listing.items() if kind != "file" or count == len(folders)]
        by_stem = {os.path.splitext(name)[0]: name for name in names}
        meant = step if step in (".", "..", *names) else by_stem.get(os.path.splitext(step)[0]) or nearest(step, names)
        if meant is None:
            return None
        corrected.append(meant)
    return "/".join(corrected)
