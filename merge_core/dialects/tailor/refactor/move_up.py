"""Moves a value that several layers repeat into the widest layer that fits.

by-tier/small.yaml:   config: {os: {hostname: one}}     ->     (gone)
by-tier/large.yaml:   config: {os: {hostname: one}}     ->     (gone)
image.yaml:           config: {}                        ->     config: {os: {hostname: one}}
"""

from collections.abc import Iterator
from functools import partial

from merge_core.base.edits import NO_CHANGE, Edit, Fix
from merge_core.dialects.tailor.refactor.repeats import Hoist, RepeatFinder
from merge_core.dialects.tailor.refactor.statement_mover import StatementMover
from merge_core.dialects.tailor.refactor.statements import StatementIndex
from merge_core.model.analysis import Analysis, Caret

KIND = "refactor.move.up"


def offers(image: Analysis, caret: Caret) -> Iterator[Fix]:
    statements = StatementIndex(image)
    subject = statements.around(caret.write)
    hoist = RepeatFinder(statements).hoist_of(subject) if subject and not image.has_errors else None
    if hoist is not None:
        sources = statements.places(hoist.leaving)
        title = f"Move {statements.name(hoist.copies[0])} up to {hoist.target.label}, from {sources}"
        yield Fix(title, partial(_edits, statements, hoist), NO_CHANGE, KIND, is_costly=True)


def _edits(statements: StatementIndex, hoist: Hoist) -> list[Edit]:
    mover = StatementMover(statements)
    for copy in hoist.leaving:
        mover.remove(copy)
    mover.put(hoist.target, hoist.steps, hoist.leaving)
    return mover.edits()
