"""Recognises a Compose project's folder by the names in it. This is all that a workspace without one imports."""

import os
import re
from collections.abc import Iterable

from merge_core.analysis.team_config import FILE_NAME, team_config
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.db.sources import EntryKind

# Compose takes the first of each that exists.
BASE_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
OVERRIDE_NAMES = (
    "compose.override.yml",
    "compose.override.yaml",
    "docker-compose.override.yml",
    "docker-compose.override.yaml",
)
_VARIANT = re.compile(r"(?:compose\.|docker-compose[.-])(.+)\.ya?ml")


def kind_at(db: Database, path: str) -> EntryKind | None:
    """Return what Compose finds at a path. A link to a file that is not checked in, or to nothing, is no file to it."""
    if not db.entry_kind(path) or (real := db.real(path)) == os.devnull:
        return None
    return db.entry_kind(real)


def files_among(db: Database, folder: str, names: Iterable[str]) -> list[str]:
    listing = db.entries(folder)
    return [name for name in names if name in listing and kind_at(db, os.path.join(folder, name)) == "file"]


def first_file(db: Database, folder: str, names: Iterable[str]) -> str | None:
    return next(iter(files_among(db, folder, names)), None)


def variants_in(db: Database, folder: str) -> dict[str, str]:
    """Map the name of each file such as `compose.prod.yaml` to the name of the stack that it suggests."""
    matches = (_VARIANT.fullmatch(name) for name in db.entries(folder) if "compose" in name)
    suggested = {match[0]: match[1] for match in matches if match and match[0] not in OVERRIDE_NAMES}
    return {name: suggested[name] for name in files_among(db, folder, sorted(suggested))}


def declares_stacks(db: Database, folder: str) -> bool:
    return FILE_NAME in db.entries(folder) and bool(team_config(db, folder).compose_stacks)


def may_be_project(db: Database, folder: str) -> bool:
    # heretic generates a Compose file in its own folder.
    if folder.endswith(os.path.join(".heretic", "cli")):
        return False
    if first_file(db, folder, BASE_NAMES) or variants_in(db, folder) or declares_stacks(db, folder):
        return True
    dotenv = db.read(os.path.join(folder, ".env")) if files_among(db, folder, [".env"]) else None
    return isinstance(dotenv, Document) and "COMPOSE_FILE" in dotenv.text
