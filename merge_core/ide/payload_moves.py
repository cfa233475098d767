"""The files and folders that must take a value's new name, because a path such as `files/${tier}/motd` spells it."""

import os
from collections.abc import Iterator
from dataclasses import replace

from merge_core.base.cells import Axis, CellSpace, lowest
from merge_core.base.edits import Move
from merge_core.db.database import Database
from merge_core.editing.allowed_changes import templates_using
from merge_core.ide.cursor import context_of
from merge_core.model.analysis import Analysis, Symbol
from merge_core.model.variables import Scope


def payload_moves(analysis: Analysis, value: Symbol, name: str, db: Database) -> Iterator[Move]:
    """What lies at an absolute path belongs to the machine and not to the image, and stays."""
    axes = [
        Axis(axis.name, tuple(name if (axis.name, text) == (value.axis, value.name) else text for text in axis.values))
        for axis in analysis.space.axes
    ]
    renamed = replace(analysis.variables, space=CellSpace(axes))
    linked = {link.span for link in analysis.links}
    cells = analysis.space.where(value.axis, value.name)
    for write in templates_using(analysis, [value.axis]):
        schema = context_of(analysis, write.slot).schema.option("string")
        is_path = write.value.content in linked or (schema is not None and schema.names == "file")
        if not is_path or write.template is None:
            continue
        for old, alike in analysis.variables.expand(write.template, write.effective_cells & cells):
            if not os.path.isabs(old):
                yield from _steps(analysis.folder, old, Scope(renamed, lowest(alike)).expand(write.template), db)


def _steps(folder: str, old: str, new: str, db: Database) -> Iterator[Move]:
    for old_step, new_step in zip(old.split("/"), new.split("/"), strict=True):
        folder = db.real(folder)
        if old_step != new_step and old_step in db.entries(folder):
            yield Move(os.path.join(folder, old_step), os.path.join(folder, new_step))
        folder = os.path.join(folder, old_step)
