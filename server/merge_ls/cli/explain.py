"""`merge-ls explain`"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.words import nearest, printable, quoted, shorten
from merge_core.ide import explain
from merge_core.ide.preview import origin
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import plain
from merge_core.model.tree import Slot, Write
from merge_core.workspace.reports import Json, place_json, shown_path
from merge_core.workspace.selection import UsageError
from merge_ls.cli import scope
from merge_ls.cli.terminal import Painter, place

_MOST_SCALARS = 32
_MOST_COLLECTIONS = 8


def run(options: Namespace) -> int:
    analyses, choice = scope.analyse(options, [options.path])
    found = [
        _Key(analysis, slot, cells, options.show_secrets)
        for analysis in analyses
        if (cells := choice.cells(analysis))
        for slot in explain.find_slots(analysis, options.key)
    ]
    failed = [analysis for analysis in analyses if analysis.failed and analysis.sections]
    for analysis in failed:
        print(f"merge-ls: {printable(analysis.name)} has errors, so this is the best result so far", file=sys.stderr)
    if not found and not failed:
        keys = (a.key_path(slot) for a in analyses for slot in a.tree.walk() if slot.name is not None)
        meant = nearest(options.key, dict.fromkeys(keys))
        raise UsageError(
            f"no layer writes {quoted(options.key)}" + (f"; did you mean {quoted(meant)}?" if meant else "")
        )
    if options.format == "json":
        print(json.dumps([key.json() for key in found], indent=2))
    else:
        print("\n\n".join("\n".join(key.lines(Painter(sys.stdout))) for key in found))
    return int(bool(failed))


class _Key:
    def __init__(self, analysis: Analysis, slot: Slot, cells: int, reveal: bool) -> None:
        self.analysis, self.slot, self.cells, self.reveal = analysis, slot, cells, reveal
        most = _MOST_COLLECTIONS if slot.maps or slot.lists else _MOST_SCALARS
        self.found = explain.outcomes(analysis, slot, most, cells=cells, reveal=reveal)
        self.absent = without(cells, slot.cells)
        self.writes = [write for write in slot.writes if write.cells & cells]
        self.writes += [item.writes[0] for item in slot.items or () if any(c & cells for _, c in item.writes[0].fates)]

    def words(self, cells: int) -> str:
        return self.analysis.space.describe(cells & self.cells)

    def within(self, cells: int) -> str:
        return f"  in {words}" if (words := self.words(cells)) else ""

    def lines(self, paint: Painter) -> Iterator[str]:
        analysis = self.analysis
        yield f"{paint('bold', printable(analysis.key_path(self.slot)))} in {printable(analysis.name)}"
        if strategy := analysis.strategy(self.slot):
            yield strategy
        yield "\nValues"
        for outcome in self.found.outcomes:
            value = outcome.value
            if value.items or value.entries:
                yield f"  {self.within(outcome.cells).strip() or 'merged'}:"
                for line in emit.lines(value):
                    yield (
                        f"    {line.text:<40}  {paint('faint', '# ' + _place(line.write))}"
                        if line.leaf
                        else f"    {line.text}"
                    )
            else:
                example = f", such as {emit.inline(outcome.example)}" if outcome.example else ""
                origins = paint("faint", f"# {', '.join(map(_place, outcome.origins))}")
                yield f"  {emit.inline(value)}{example}{self.within(outcome.cells)}  {origins}"
        if self.found.unlisted:
            yield f"  other values{self.within(self.found.unlisted)}; choose cells with -s to see them"
        if self.absent:
            yield f"  not set{self.within(self.absent)}"
        yield "\nWrites, in merge order"
        for write in sorted(self.writes, key=lambda write: write.order):
            parts = dict.fromkeys(
                [*explain.directives_of(analysis, write), explain.summary(analysis, write, self.reveal)]
            )
            dash = "- " * (write.slot is not self.slot)
            yield f"  {_place(write)}: {dash}{shorten(' '.join(parts), 120)}{self.within(write.cells)}"
            for fate in explain.fates(write):
                if fate.cells & self.cells:
                    yield paint("faint", f"      {fate.verb} by {place(fate.culprit.span)}{self.within(fate.cells)}")

    def json(self) -> Json:
        analysis = self.analysis
        values = [
            {
                "value": plain(found.value),
                "cells": self.words(found.cells),
                "from": [_place_json(w) for w in found.origins],
            }
            | ({"example": plain(found.example)} if found.example else {})
            for found in self.found.outcomes
        ]
        writes = [
            {
                **_place_json(write),
                "verb": write.verb,
                "cells": self.words(write.cells),
                "displaced": [
                    {**place_json(fate.culprit.span), "verb": fate.verb, "cells": self.words(fate.cells)}
                    for fate in explain.fates(write)
                    if fate.cells & self.cells
                ],
            }
            for write in self.writes
        ]
        rest = {
            name: self.words(cells)
            for name, cells in (("unlisted", self.found.unlisted), ("notSet", self.absent))
            if cells
        }
        return {
            "name": analysis.name,
            "path": shown_path(analysis.folder),
            "key": analysis.key_path(self.slot),
            "values": values,
            **rest,
            "writes": writes,
        }


def _place(write: Write) -> str:
    return place(source) if (source := origin(write)) else "the default"


def _place_json(write: Write) -> Json:
    return place_json(source) if (source := origin(write)) else {}
