"""`merge-ls explain`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.errors import UsageError
from merge_core.base.findings import Diagnostic
from merge_core.base.words import printable, quoted, shorten
from merge_core.ide import clues, explain, gist
from merge_core.ide.explain import Fate, Outcome
from merge_core.ide.preview import origin
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import plain
from merge_core.model.tree import Write
from merge_core.query.keys import MergedKey, find_places
from merge_core.workspace.reports import Json, diagnostic_json, place_json, shown_path
from merge_ls.cli import arguments, scope
from merge_ls.cli.terminal import Painter, place

_MOST_SCALARS = 32
_MOST_COLLECTIONS = 8
_WRITE_WIDTH = 120


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_scope(parser)
    arguments.add_format(parser, "text", "json")
    parser.add_argument("path", metavar="PATH", help=arguments.PATH_HELP)
    parser.add_argument(
        "key",
        metavar="KEY",
        help="a dotted key, such as config.os.hostname or 'os.users[name=root].uid'",
    )


def run(options: Namespace) -> int:
    analyses, choice = scope.analyse(options, [options.path])
    found = []
    for analysis in analyses:
        if cells := choice.cells(analysis):
            notes = clues.passed_over(analysis, analyses, options.key)
            found += [_Key(at, notes) for at in find_places(analysis, options.key, cells)]
    failed = [analysis for analysis in analyses if analysis.failed and analysis.sections]
    for analysis in failed:
        print(f"merge-ls: {printable(analysis.name)} has errors, so this is the best result so far", file=sys.stderr)
    if not found and not failed:
        raise UsageError(_not_found(analyses, options.key))
    if options.format == "json":
        print(json.dumps([key.json() for key in found], indent=2))
    else:
        namesakes = Counter(analysis.name for analysis in analyses)
        paint = Painter(sys.stdout)
        print("\n\n".join("\n".join(key.lines(paint, namesakes[key.analysis.name] > 1)) for key in found))
    return int(bool(failed))


def _not_found(analyses: list[Analysis], key: str) -> str:
    message = f"no layer writes {quoted(key)}"
    if meant := clues.meant_key(analyses, key):
        message += f"; did you mean {quoted(meant)}?"
    notes = (note for analysis in analyses for note in clues.passed_over(analysis, analyses, key))
    return "; ".join([message, *dict.fromkeys(map(_note, notes))])


class _Key:
    """One place, as text or as JSON."""

    def __init__(self, at: MergedKey, notes: list[Diagnostic]) -> None:
        self.at = at
        self.analysis = at.analysis
        self.slot = at.parts[0].slot
        self.notes = notes
        most = _MOST_SCALARS if explain.holding(at, "scalar") == at.cells else _MOST_COLLECTIONS
        self.outcomes, self.unlisted = explain.outcomes(at, most)
        self.absent = without(at.scope, at.cells)
        self.writes = [write for write in at.writes() if write.cells & at.scope]
        self.lost_items = [item for item in explain.displaced_items(at) if self._in_scope(explain.fates(item))]

    def _in_scope(self, fates: list[Fate]) -> list[Fate]:
        return [fate for fate in fates if fate.cells & self.at.scope]

    def _words(self, cells: int) -> str:
        return self.analysis.space.describe(cells & self.at.scope)

    def _within(self, cells: int) -> str:
        words = explain.cells_in_words(self.analysis, cells & self.at.scope)
        return f"  in {words}" if words else ""

    def lines(self, paint: Painter, with_path: bool) -> Iterator[str]:
        analysis = self.analysis
        path = f" ({printable(shown_path(analysis.folder))})" if with_path else ""
        yield f"{paint('bold', printable(gist.of_place(self.at)))} in {printable(analysis.name)}{path}"
        if strategy := analysis.strategy(self.slot):
            yield strategy
        yield "\nValues"
        for outcome in self.outcomes:
            yield from self._value_lines(outcome, paint)
        if self.unlisted:
            yield f"  other values{self._within(self.unlisted)}; choose cells with -s to see them"
        if self.absent:
            is_nowhere = self.absent == analysis.space.selected and self._within(self.absent)
            yield "  not set  in any cell" if is_nowhere else f"  not set{self._within(self.absent)}"
        yield "\nWrites, in merge order"
        yield from self._write_lines(paint)
        if self.notes:
            yield "\nPassed over"
            yield from (f"  {_note(note)}" for note in self.notes)

    def _value_lines(self, outcome: Outcome, paint: Painter) -> Iterator[str]:
        value = outcome.value
        if not (value.items or value.entries):
            example = f", such as {emit.inline(outcome.example)}" if outcome.example else ""
            origins = paint("faint", f"# {', '.join(map(_place, outcome.origins))}")
            yield f"  {emit.inline(value)}{example}{self._within(outcome.cells)}  {origins}"
            return
        yield f"  {self._within(outcome.cells).strip() or 'merged'}:"
        for line in emit.lines(value):
            if line.leaf:
                yield f"    {line.text:<40}  {paint('faint', '# ' + _place(line.write))}"
            else:
                yield f"    {line.text}"

    def _write_lines(self, paint: Painter) -> Iterator[str]:
        """Items that went with their whole list are not told one by one."""
        rows = [(write, "", self._in_scope(explain.fates(write))) for write in self.writes]
        for item in self.lost_items:
            if removals := self._in_scope(explain.removals(item)):
                rows.append((item, "- ", removals))
        for write, dash, fates in sorted(rows, key=lambda row: row[0].order):
            directives = explain.directives_of(self.analysis, write)
            parts = [*directives, explain.summary(self.analysis, write)]
            where, text = _place(write), shorten(" ".join(dict.fromkeys(parts)), _WRITE_WIDTH)
            if directives and write.source.path != write.span.path:  # its value is included
                where, text = place(write.span), f"{text} from {where}"
            yield f"  {where}: {dash}{text}{self._within(write.cells)}"
            for fate in fates:
                yield paint("faint", f"      {fate.verb} by {place(fate.culprit.span)}{self._within(fate.cells)}")

    def json(self) -> Json:
        result: Json = {
            "name": self.analysis.name,
            "path": shown_path(self.analysis.folder),
            "key": self.analysis.key_path(self.slot),
            "at": str(self.analysis.spelt(self.at.at)),
            "values": [self._value_json(outcome) for outcome in self.outcomes],
        }
        if self.unlisted:
            result["unlisted"] = self._words(self.unlisted)
        if self.absent:
            result["notSet"] = self._words(self.absent)
        result["writes"] = [self._write_json(write) for write in [*self.writes, *self.lost_items]]
        if self.notes:
            result["passedOver"] = [diagnostic_json(note) for note in self.notes]
        return result

    def _value_json(self, outcome: Outcome) -> Json:
        result: Json = {
            "value": plain(outcome.value),
            "cells": self._words(outcome.cells),
            "from": [_place_json(write) for write in outcome.origins],
        }
        if outcome.example:
            result["example"] = plain(outcome.example)
        return result

    def _write_json(self, write: Write) -> Json:
        displaced = [
            {**place_json(fate.culprit.span), "verb": fate.verb, "cells": self._words(fate.cells)}
            for fate in self._in_scope(explain.fates(write))
        ]
        return {**_place_json(write), "verb": write.verb, "cells": self._words(write.cells), "displaced": displaced}


def _note(note: Diagnostic) -> str:
    return f"{place(note.span)}: {printable(note.message)}"


def _place(write: Write) -> str:
    source = origin(write)
    return place(source) if source else "the default"


def _place_json(write: Write) -> Json:
    source = origin(write)
    return place_json(source) if source else {}
