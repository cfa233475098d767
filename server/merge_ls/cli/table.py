"""`merge-ls table` shows all that differs between cells."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from itertools import groupby
from string import ascii_lowercase

from merge_core.base.cells import lowest
from merge_core.base.words import counted, with_folder
from merge_core.ide import markdown
from merge_core.ide.table_labels import ABSENT, PRESENT, labels_of, name_of, section_of
from merge_core.model.analysis import Analysis
from merge_core.model.projection import plain
from merge_core.query.cell_differences import KeyRow, RowEntry
from merge_core.query.lookup import find_keys
from merge_core.query.table import CellTable, cell_table
from merge_core.query.values import value_in
from merge_core.workspace.reports import Json, cells_json, key_json, shown_path, subject_json
from merge_ls.cli import arguments
from merge_ls.cli.terminal import Painter, heading

_COLUMNS = 20
_LINE_WIDTH = 110
# JSON has all columns if they are at most so many. Where there are more, a part of them is of little use.
_COLUMNS_IN_JSON = 2048


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "text", "markdown", "json")
    arguments.add_path(parser)
    parser.add_argument("--key", default="", metavar="KEY", help="only the rows at or below this key")
    parser.add_argument("--columns", type=_count, metavar="N", help=f"at most so many columns (default: {_COLUMNS})")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def run(options: Namespace) -> int:
    analyses, choice = arguments.analyse(options, [options.path])
    chosen = [(analysis, cells) for analysis in analyses if (cells := choice.cells(analysis))]
    has_errors = arguments.note_errors(analyses)
    if options.key:
        chosen = [(analysis, cells) for analysis, cells in chosen if find_keys(analysis, options.key, cells)]
        if not chosen and not has_errors:
            raise arguments.unknown_key(analyses, options.key)
    tables = [_table(analysis, cells, options) for analysis, cells in chosen]
    if options.format == "json":
        print("[" + ",\n".join(json.dumps(_json(found)) for found in tables) + "]")
    elif options.format == "markdown":
        sys.stdout.writelines(f"{line}\n" for found in tables for line in _markdown(found))
    else:
        paint = Painter(sys.stdout)
        sys.stdout.writelines(f"{line}\n" for found in tables for line in _text(found, paint))
    return int(has_errors)


def _table(analysis: Analysis, cells: int, options: Namespace) -> CellTable:
    most = options.columns or (_COLUMNS_IN_JSON if options.format == "json" else _COLUMNS)
    found = cell_table(analysis, cells, most, key=options.key)
    if not options.columns and found.has_more_columns(most):
        most = _COLUMNS
    return found.with_columns(most)


def _json(found: CellTable) -> Json:
    analysis = found.analysis
    result = subject_json(analysis)
    result["columns"] = [cells_json(analysis, column) for column in found.columns]
    if found.unlisted:
        result["unlisted"] = cells_json(analysis, found.unlisted)
    result["rows"] = []
    for row, entries in zip(found.rows, found.grid(), strict=True):
        known = {entry: _entry_json(analysis, row, entry) for entry in set(entries) if entry.kind != "inner"}
        # All that lies below has its rows, so the cells of a column agree on a whole map or list.
        values = [
            {"value": plain(value_in(analysis, row.key.parts, lowest(column)))}
            if entry.kind == "inner"
            else known[entry]
            for entry, column in zip(entries, found.columns, strict=True)
        ]
        result["rows"].append(key_json(analysis, row.key.at) | {"values": values})
    return result


def _entry_json(analysis: Analysis, row: KeyRow, entry: RowEntry) -> Json:
    if entry.value is None:
        # `render` gives a section that is left out as its default.
        default = analysis.sections.get(str(row.key.at))
        return {} if default is None else {"value": default}
    if entry.example:
        return {"value": plain(entry.value), "example": plain(entry.example)}
    return {"value": plain(entry.value)}


def _nothing_differs(found: CellTable) -> str:
    count = found.cells.bit_count()
    return "There is only one cell." if count == 1 else f"Nothing differs between its {count:,} cells."


def _unlisted(found: CellTable) -> str:
    cells = counted(found.unlisted.bit_count(), "more cell")
    return f"No column for {cells}. Narrow the table with -s or --key, or raise --columns."


def _sections(found: CellTable) -> Iterator[tuple[str, list[tuple[KeyRow, list[RowEntry]]]]]:
    for section, own in groupby(zip(found.rows, found.grid(), strict=True), lambda pair: section_of(pair[0])):
        yield found.analysis.spelt(section).brief(), list(own)


def _text(found: CellTable, paint: Painter) -> Iterator[str]:
    yield paint("bold", heading(found.analysis))
    if not found.rows:
        yield from (_nothing_differs(found), "")
        return
    numbers = [str(number + 1) for number in range(len(found.columns))]
    for number, column in zip(numbers, found.columns, strict=True):
        yield f"{number:>4}  {found.analysis.space.describe(column)} ({counted(column.bit_count(), 'cell')})"
    if found.unlisted:
        yield f"      {_unlisted(found)}"
    # Marks stand first, as paths and values are of any length.
    room = len(numbers[-1]) + 2
    for section, rows in _sections(found):
        yield from ("", paint("bold", f"{''.join(number.rjust(room) for number in numbers)}  {section}"))
        for row, entries in rows:
            marks, legend = _marks(row, entries)
            start = "".join(marks[entry].rjust(room) for entry in entries)
            line = f"{start}    {name_of(row)}"
            if len(whole := "   ".join([line, *legend])) <= _LINE_WIDTH:
                yield whole
            else:
                yield line
                yield from (f"{' ' * len(start)}      {value}" for value in legend)
    yield ""


def _marks(row: KeyRow, entries: list[RowEntry]) -> tuple[dict[RowEntry, str], list[str]]:
    """Return a letter for each value, and the legend that explains the letters."""
    marks = labels_of(row, entries, _LINE_WIDTH)
    legend: list[str] = []
    for entry, label in marks.items():
        if label not in (ABSENT, PRESENT):
            rounds, rest = divmod(len(legend), len(ascii_lowercase))
            marks[entry] = f"{ascii_lowercase[rest]}{rounds or ''}"
            legend.append(f"{marks[entry]}: {label}")
    return marks, legend


def _markdown(found: CellTable) -> Iterator[str]:
    title = with_folder(markdown.code(found.analysis.name), markdown.code(shown_path(found.analysis.folder)))
    yield from (f"### {title}", "")
    if not found.rows:
        yield from (_nothing_differs(found), "")
        return
    yield _markdown_row(["Key", *(_markdown_label(found.analysis.space.describe(column)) for column in found.columns)])
    yield _markdown_row(["---"] * (len(found.columns) + 1))
    for section, rows in _sections(found):
        yield _markdown_row([f"**{markdown.table_code(section, 60)}**", *[""] * len(found.columns)])
        for row, entries in rows:
            labels = labels_of(row, entries, 60)
            yield _markdown_row([_markdown_label(text) for text in (name_of(row), *map(labels.__getitem__, entries))])
    yield ""
    if found.unlisted:
        yield from (markdown.text(_unlisted(found)), "")


def _markdown_label(text: str) -> str:
    return text if text in (ABSENT, PRESENT) else markdown.table_code(text, 300)


def _markdown_row(parts: list[str]) -> str:
    return f"| {' | '.join(parts)} |"
