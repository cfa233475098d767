"""The files and folders that must take a value's new name, because a path such as `files/${tier}/motd` spells it."""

import os
from collections.abc import Iterator
from dataclasses import replace

from merge_core.base.cells import Axis, CellSpace, lowest
from merge_core.base.edits import Move
from merge_core.db.queries import Files
from merge_core.editing.allowance import templates_using
from merge_core.ide.cursor import context_of
from merge_core.model.analysis import Analysis, Symbol
from merge_core.model.variables import Scope


def payload_moves(analysis: Analysis, value: Symbol, name: str, files: Files) -> Iterator[Move]:
    """What lies at an absolute path belongs to the machine and not to the image, and stays."""
    axes = [
        Axis(axis.name, tuple(name if (axis.name, text) == (value.axis, value.name) else text for text in axis.values))
        for axis in analysis.space.axes
    ]
    renamed = replace(analysis.variables, space=CellSpace(axes))
    linked = {link.span for link in analysis.links}
    cells = analysis.space.where(value.axis, value.name)
    for write in templates_using(analysis, [value.axis]):
        shape = context_of(analysis, write.slot).shape.option("string")
        is_path = write.value.content in linked or (shape is not None and shape.names == "file")
        if not is_path or write.template is None:
            continue
        for old, alike in analysis.variables.expand(write.template, write.survives & cells):
            if not os.path.isabs(old):
                yield from _steps(analysis.folder, old, Scope(renamed, lowest(alike)).expand(write.template), files)


def _steps(folder: str, old: str, new: str, files: Files) -> Iterator[Move]:
    for old_step, new_step in zip(old.split("/"), new.split("/"), strict=True):
        folder = files.real(folder)
        if old_step != new_step and old_step in files.entries(folder):
            yield Move(os.path.join(folder, old_step), os.path.join(folder, new_step))
        folder = os.path.join(folder, old_step)
