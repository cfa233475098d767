"""Inlay hints: what becomes of a file's values, and what its `${name}`s stand for."""

import os
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.base.text import Span
from merge_core.base.words import printable, shorten
from merge_core.ide import markdown as md
from merge_core.ide.page import Address, Page
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Write
from merge_core.query.provenance import Override, overrides_of
from merge_core.query.summarize import cells_in_words
from merge_core.query.values import Focus, first_variable_values
from merge_core.syntax.nodes import Scalar
from merge_core.workspace.session import Session

# VS Code cuts the hints of a line when together they are longer than this.
LINE_ROOM = 43
_LEAST_ROOM = 8
_MAX_VALUES = 3
_VALUE_WIDTH = 24
_MAX_ROWS = 6


class Hint(NamedTuple):
    offset: int
    label: str
    tooltip: str  # in Markdown


class _Draft(NamedTuple):
    offset: int
    labels: list[str]  # ways to say it, the best first
    tooltip: str


def inlay_hints(session: Session, path: str, start: int, end: int, address: Address) -> list[Hint]:
    readers = session.readers(path, preliminary=True)
    if not readers:
        return []
    # In a file that several images share, one of them speaks; hover has the rest.
    analysis = next((reader for reader in readers if reader.root in session.chosen), readers[0])
    page = Page(analysis, address, Focus(session.chosen_mask(analysis)))
    drafts: list[_Draft] = []
    for writes in _places(analysis, path, start, end):
        drafts += _values(page, writes, path)
        drafts += _overridden(page, writes, path)
    drafts.sort(key=lambda draft: draft.offset)
    document = analysis.documents[path].document
    lines = groupby(drafts, key=lambda draft: document.position(draft.offset)[0])
    return [hint for _, own in lines for hint in _fitted(list(own))]


def _places(analysis: Analysis, path: str, start: int, end: int) -> list[list[Write]]:
    """Return the writes of each text that may get a hint: several where it is included in several places."""
    writes = [write for write in analysis.writes_in(path) if write.cells]
    wanted = {write.span for write in writes if write.overridden_by or write.template}
    places: dict[Span, list[Write]] = {}
    for write in writes:
        span = write.value.span if write.value.document.path == path else write.span
        if span.start <= end and start <= span.end and write.span in wanted:
            places.setdefault(write.span, []).append(write)
    return list(places.values())


def _fitted(drafts: list[_Draft]) -> Iterator[Hint]:
    """Yield the hints of one line, each in the best words that leave the others their share of the room."""
    room = LINE_ROOM
    for index, draft in enumerate(drafts):
        reserved = sum(len(later.labels[-1]) for later in drafts[index + 1 : index + LINE_ROOM])
        own = max(room - reserved, _LEAST_ROOM)
        label = next((label for label in draft.labels if len(label) <= own), shorten(draft.labels[-1], own))
        room -= len(label)
        yield Hint(draft.offset, label, draft.tooltip)


def _values(page: Page, writes: list[Write], path: str) -> Iterator[_Draft]:
    write, variables = writes[0], page.analysis.variables
    node = write.value
    if write.template is None or not isinstance(node, Scalar):
        return
    if node.document.path != path or node.origin:
        return
    applies = union(write.cells for write in writes)
    # A fragment that the chosen cell doesn't use still gets hints, for its own cells.
    shown = page.focus.narrowed(applies)
    for reference in variables.syntax.references(node):
        cells = shown & variables.defined(reference.name)
        # A dialect may have settled that this text does not take the variable's value.
        if not reference.closed or not cells or variables.syntax.reference_to(reference.name) not in write.template:
            continue
        found = first_variable_values(page.analysis, write, reference.name, cells, _MAX_VALUES)
        texts = list(dict.fromkeys(shorten(str(group.value.scalar), _VALUE_WIDTH) or '""' for group in found))
        complete = union(group.cells for group in found) == cells
        labels = [f"= {' | '.join(texts[:count])} | …" for count in range(len(texts), 0, -1)]
        if complete:
            labels[0] = f"= {' | '.join(texts)}"
        if cells != shown:  # the other cells don't define it
            where = printable(cells_in_words(page.analysis, cells))
            labels = [f"{labels[0]} in {where}", *(f"{label} in some cells" for label in labels)]
        rows = [f"{md.code(str(one.value.scalar))}{page.within(one.cells)}{page.mark(one.cells)}" for one in found]
        if not complete:
            rows.append("… and other values")
        yield _Draft(reference.span.end, labels, md.bullets(rows))


def _overridden(page: Page, writes: list[Write], path: str) -> Iterator[_Draft]:
    write = writes[0]
    if write.span.path != path:
        return
    overrides = [override for write in writes for override in _own_overrides(write, path)]
    applies = union(write.cells for write in writes)
    shown = page.focus.narrowed(applies)
    told = [override for override in overrides if override.cells & shown]
    if not told:
        return

    def row(override: Override) -> str:
        return (
            f"{override.verb} by {page.link(override.by.span)}{page.within(override.cells)}{page.mark(override.cells)}"
        )

    tooltip = md.bullets(page.rows(page.focus.ranked(overrides, lambda override: override.cells), row, _MAX_ROWS))
    yield _Draft(_end_of(write, path), _override_labels(page.analysis, told, applies, path), tooltip)


def _own_overrides(write: Write, path: str) -> list[Override]:
    """Return what overrides a write, without what overrides its parent too and gets its hint there."""
    parent = write.slot.parent
    if parent is None or not write.overridden_by:
        return overrides_of(write)
    above = [other for other in parent.writes if other.layer is write.layer and other.span.path == path]
    inherited = {overrider for other in above for overrider, _ in other.overridden_by}
    return [override for override in overrides_of(write) if override.by not in inherited]


def _override_labels(analysis: Analysis, overrides: list[Override], applies: int, path: str) -> list[str]:
    """Return the labels, best first. They name a file if the value is left in no cell, and otherwise the cells."""
    verbs = list(dict.fromkeys(override.verb for override in overrides))
    verb = " or ".join(verbs) if len(verbs) < 3 else "overridden"
    lost = union(override.cells for override in overrides)
    files = {override.by.span.path for override in overrides}
    if lost == applies and len(files) == 1:
        overrider = overrides[0].by.span
        if overrider.path == path and len(overrides) == 1:
            return [f"{verb} by line {overrider.line}", verb]
        if overrider.path != path:
            names = [analysis.label(overrider.path), os.path.basename(overrider.path)]
            return [*(f"{verb} by {printable(name)}" for name in names), verb]
    words = cells_in_words(analysis, lost)
    if not words:
        return [verb]
    count = f"{lost.bit_count():,} of {analysis.space.selected.bit_count():,} cells"
    return [f"{verb} in {printable(words)}", f"{verb} in {count}", f"lost in {count}"]


def _end_of(write: Write, path: str) -> int:
    """Return where a hint about a whole value goes: after a short one in brackets, or else at its line's end."""
    node = write.node
    is_short = node.document.path == path and node.kind == "scalar" and node.span.first_line() == node.span
    anchor = node.span if is_short else write.span
    if node.in_flow:
        return anchor.end
    line = anchor.document.line_at(anchor.start)
    return line.start + len(line.text.rstrip())
