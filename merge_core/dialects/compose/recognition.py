"""Recognises a Compose project's folder by the names in it. This is all that a workspace without one imports."""

import os
import re
from collections.abc import Iterable

from merge_core.analysis.team_config import FILE_NAME, team_config
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.db.sources import Listing

# Compose takes the first of each that exists.
BASE_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
OVERRIDE_NAMES = (
    "compose.override.yml",
    "compose.override.yaml",
    "docker-compose.override.yml",
    "docker-compose.override.yaml",
)
_VARIANT = re.compile(r"(?:compose\.|docker-compose[.-])(.+)\.ya?ml")


def first_file(listing: Listing, names: Iterable[str]) -> str | None:
    return next((name for name in names if listing.get(name) == "file"), None)


def variants_in(listing: Listing) -> dict[str, str]:
    """Map the name of each file such as `compose.prod.yaml` to the name of the stack that it suggests."""
    matches = (_VARIANT.fullmatch(name) for name in listing if "compose" in name and listing[name] == "file")
    return {
        match[0]: match[1]
        for match in sorted(filter(None, matches), key=lambda one: one[0])
        if match[0] not in OVERRIDE_NAMES
    }


def declares_stacks(db: Database, folder: str) -> bool:
    return FILE_NAME in db.entries(folder) and bool(team_config(db, folder).compose_stacks)


def may_be_project(db: Database, folder: str) -> bool:
    listing = db.entries(folder)
    # heretic generates a Compose file in its own folder.
    if folder.endswith(os.path.join(".heretic", "cli")):
        return False
    if first_file(listing, BASE_NAMES) or variants_in(listing) or declares_stacks(db, folder):
        return True
    dotenv = db.read(os.path.join(folder, ".env")) if listing.get(".env") == "file" else None
    return isinstance(dotenv, Document) and "COMPOSE_FILE" in dotenv.text
