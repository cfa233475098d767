"""`merge-ls explain` shows a key's values and every write to it."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from merge_core.base.cells import lowest, union, without
from merge_core.base.findings import Diagnostic
from merge_core.base.words import printable, shorten
from merge_core.ide import clues
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import plain, written
from merge_core.model.tree import Write
from merge_core.query.keys import MergedKey
from merge_core.query.lookup import find_keys
from merge_core.query.provenance import history, includer, origin, overridden_items, overrides_of, summarize_write
from merge_core.query.summarize import cells_in_words, summarize
from merge_core.query.values import ValueGroup, first_values, values_by_cell
from merge_core.syntax.nodes import entries_of
from merge_core.workspace.reports import Json, ambiguous_names, diagnostic_json, place_json, shown_path, subject_json
from merge_ls.cli import arguments
from merge_ls.cli.terminal import Painter, one_line, place

_MAX_SCALARS = 32
_MAX_COLLECTIONS = 8
_WRITE_WIDTH = 120


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "text", "json")
    parser.add_argument("path", metavar="PATH", help=arguments.PATH_HELP)
    parser.add_argument("key", metavar="KEY", help="a dotted key, such as os.hostname or 'os.users[name=root].uid'")


def run(options: Namespace) -> int:
    analyses, choice = arguments.analyse(options, [options.path])
    chosen = {analysis: cells for analysis in analyses if (cells := choice.cells(analysis))}
    keys = [key for analysis, cells in chosen.items() for key in find_keys(analysis, options.key, cells)]
    keys = keys or [key for one, cells in chosen.items() for key in clues.keys_with_value(one, options.key, cells)]
    found = [_Explanation(key, clues.ignored_input(key.analysis, analyses, options.key)) for key in keys]
    failed = arguments.note_errors(analyses)
    if not found and not failed:
        raise arguments.unknown_key(analyses, options.key)
    if options.format == "json":
        print(json.dumps([key.json() for key in found], indent=2))
    else:
        ambiguous = ambiguous_names(analyses)
        paint = Painter(sys.stdout)
        print("\n\n".join("\n".join(key.lines(paint, key.analysis.name in ambiguous)) for key in found))
    return int(failed)


class _Explanation:
    """What `explain` says of one key, as text or as JSON."""

    def __init__(self, key: MergedKey, notes: list[Diagnostic]) -> None:
        self.key = key
        self.analysis = key.analysis
        self.slot = key.parts[0].slot
        self.notes = notes
        if key.cells_holding("scalar") == key.cells:
            self.groups = values_by_cell(key.analysis, key.parts, _MAX_SCALARS)[:_MAX_SCALARS]
        else:
            self.groups = first_values(key.analysis, key.parts, _MAX_COLLECTIONS)
        self.unlisted = without(key.cells, union(group.cells for group in self.groups))
        self.absent = without(key.scope, key.cells)

    def _words(self, cells: int) -> str:
        return self.analysis.space.describe(cells & self.key.scope)

    def _within(self, cells: int) -> str:
        words = cells_in_words(self.analysis, cells & self.key.scope)
        return f"  in {words}" if words else ""

    def lines(self, paint: Painter, with_path: bool) -> Iterator[str]:
        analysis = self.analysis
        path = f" ({printable(shown_path(analysis.folder))})" if with_path else ""
        yield f"{paint('bold', printable(self.key.title))} in {printable(analysis.name)}{path}"
        if strategy := analysis.strategy(self.slot):
            yield strategy
        yield "\nValues"
        for group in self.groups:
            yield from self._value_lines(group, paint)
        if self.unlisted:
            yield f"  other values{self._within(self.unlisted)}; choose cells with -s to see them"
        if self.absent:
            is_nowhere = self.absent == analysis.space.selected and self._within(self.absent)
            yield "  not set  in any cell" if is_nowhere else f"  not set{self._within(self.absent)}"
        yield "\nWrites, in merge order"
        yield from self._write_lines(paint)
        if self.notes:
            yield "\nIgnored"
            yield from (f"  {one_line(note)}" for note in self.notes)

    def _value_lines(self, group: ValueGroup, paint: Painter) -> Iterator[str]:
        value = group.value
        if not (value.items or value.entries):
            example = f", such as {emit.inline(group.example)}" if group.example else ""
            origins = paint("faint", f"# {', '.join(map(_place, group.writes))}")
            yield f"  {emit.inline(value)}{example}{self._within(group.cells)}  {origins}"
            return
        heading = self._within(group.cells).strip() or "merged"
        # Cells can come by one value from different lines, and a line has room for one origin.
        if any(own != group.cells for _, own in group.origins):
            heading += f", with the origins of {self.analysis.space.name(lowest(group.cells))}"
        yield f"  {heading}:"
        for line in emit.lines(value):
            if line.leaf:
                yield f"    {line.text:<40}  {paint('faint', '# ' + _place(line.write))}"
            else:
                yield f"    {line.text}"

    def _write_lines(self, paint: Painter) -> Iterator[str]:
        for write, overrides in history(self.key, self.key.scope):
            directives = self.analysis.directives_of(write)
            parts = _list_edits(self.analysis, write) or [*directives, summarize_write(self.analysis, write)]
            where, text = _place(write), shorten(" ".join(dict.fromkeys(parts)), _WRITE_WIDTH)
            if directives and write.source.path != write.span.path:  # its value is included
                where, text = place(write.span), f"{text} from {place(write.source)}"
            dash = "- " if write.slot.parent is self.slot else ""
            yield f"  {where}: {dash}{text}{self._within(write.cells)}"
            for verb, by, cells in overrides:
                yield paint("faint", f"      {verb} by {place(by.span)}{self._within(cells)}")

    def json(self) -> Json:
        result: Json = {
            **subject_json(self.analysis),
            "key": self.analysis.key_path(self.slot),
            "at": str(self.analysis.spelt(self.key.at)),
            "values": [self._value_json(group) for group in self.groups],
        }
        if self.unlisted:
            result["unlisted"] = self._words(self.unlisted)
        if self.absent:
            result["notSet"] = self._words(self.absent)
        writes = [write for write in self.key.writes() if write.cells & self.key.scope]
        writes += [item for item, _ in overridden_items(self.key, self.key.scope)]
        result["writes"] = [self._write_json(write) for write in writes]
        if self.notes:
            result["passedOver"] = [diagnostic_json(note) for note in self.notes]
        return result

    def _value_json(self, group: ValueGroup) -> Json:
        result: Json = {
            "value": plain(group.value),
            "cells": self._words(group.cells),
            "from": [_place_json(write) for write in group.writes],
        }
        if group.example:
            result["example"] = plain(group.example)
        return result

    def _write_json(self, write: Write) -> Json:
        overridden = [
            {**place_json(by.span), "verb": verb, "cells": self._words(cells)}
            for verb, by, cells in overrides_of(write, self.key.scope)
        ]
        return {**_place_json(write), "verb": write.verb, "cells": self._words(write.cells), "displaced": overridden}


def _list_edits(analysis: Analysis, write: Write) -> list[str]:
    """Return each directive of a write that edits an inherited list, with the items that it names."""
    editing = {directive.name for directive in analysis.directives if directive.combines}
    edits = [(key.label, node) for key, node in entries_of(write.node) if key.label in editing]
    return [f"{name} {summarize(written(analysis, write, node))}" for name, node in edits]


def _place(write: Write) -> str:
    source = origin(write)
    if source is None:
        return "the default"
    include = includer(write)
    return f"{place(source)} via {place(include)}" if include else place(source)


def _place_json(write: Write) -> Json:
    source, include = origin(write), includer(write)
    return (place_json(source) if source else {}) | ({"via": place_json(include)} if include else {})
