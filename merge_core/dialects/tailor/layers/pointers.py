"""What may follow in a half-typed include such as `lib.yaml#/storage/`."""

import os

from merge_core.db.database import Database
from merge_core.dialects.tailor.format import reading
from merge_core.syntax.nodes import Node, entries_of, items_of, string_of

_MARK = "#/"


def next_steps(db: Database, folder: str, typed: str) -> list[str] | None:
    """The keys or indexes that may stand after the last slash, as they are written. None if no pointer has begun."""
    name, mark, pointer = typed.partition(_MARK)
    if not mark:
        return None
    path = db.real(os.path.join(folder, name))
    steps = _steps_from(reading.load(path, db.read(path)).root)
    for step in pointer.split("/")[:-1]:
        steps = _steps_from(steps.get(step))
    return list(steps)


def _steps_from(node: Node | None) -> dict[str, Node]:
    steps = {str(index): item for index, item in enumerate(items_of(node))}
    for key, value in entries_of(node):
        name = string_of(key)
        if name is not None:
            steps[name.replace("~", "~0").replace("/", "~1")] = value
    return steps
