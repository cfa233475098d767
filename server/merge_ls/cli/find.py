"""`merge-ls find` lists the merged values and keys that hold a text."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby

from merge_core.base.cells import union
from merge_core.base.errors import UsageError
from merge_core.base.words import quoted
from merge_core.model.projection import plain
from merge_core.model.template_texts import Query
from merge_core.query.search import Hit, excerpt, find
from merge_core.workspace.reports import Json, cells_json, key_json, place_json, subject_json
from merge_ls.cli import arguments
from merge_ls.cli.terminal import Painter, heading, place

# A template with more values than this is listed as it is written.
_MAX_VALUES = {"text": 8, "json": 256}


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "text", "json")
    parser.add_argument("text", metavar="TEXT", help="what a merged value or a key must hold")
    arguments.add_path(parser)
    parser.add_argument("--exact", action="store_true", help="the whole value or key must be TEXT")
    parser.add_argument("-i", "--ignore-case", action="store_true", help="take upper and lower case for the same")


def run(options: Namespace) -> int:
    if not options.text and not options.exact:
        raise UsageError("TEXT is empty; to find empty values, add --exact")
    analyses, choice = arguments.analyse(options, [options.path])
    arguments.note_errors(analyses)
    query, most = Query(options.text, options.exact, options.ignore_case), _MAX_VALUES[options.format]
    hits = [hit for analysis in analyses for hit in find(analysis, query, choice.cells(analysis), most)]
    if options.format == "json":
        print("[" + ",\n".join(json.dumps(_json(hit)) for hit in hits) + "]")
    elif hits:
        sys.stdout.writelines(f"{line}\n" for line in _text(hits, query, Painter(sys.stdout)))
    else:
        verb = "is" if options.exact else "holds"
        print(f"No merged value or key {verb} {quoted(options.text)}.", file=sys.stderr)
    return int(not hits)


def _json(hit: Hit) -> Json:
    analysis = hit.key.analysis
    result = subject_json(analysis) | key_json(analysis, hit.at) | {"value": plain(hit.group.value)}
    if hit.group.example:
        result["example"] = plain(hit.group.example)
    result |= cells_json(analysis, hit.cells)
    return result | (place_json(hit.source) if hit.source else dict.fromkeys(("file", "line", "column")))


def _text(hits: list[Hit], query: Query, paint: Painter) -> Iterator[str]:
    for analysis, own in groupby(hits, lambda hit: hit.key.analysis):
        yield paint("bold", heading(analysis))
        # The values of a map or list are not spelt out here, and so many of them read alike.
        for (at, text, source), alike in groupby(own, lambda hit: (hit.at, excerpt(hit, query), hit.source)):
            cells = union(hit.cells for hit in alike)
            words = analysis.space.describe(cells)
            within = f"  in {words}" if words and analysis.space.selected.bit_count() > 1 else ""
            note = paint("faint", f"# {place(source) if source else 'the default'}")
            yield f"  {analysis.spelt(at).brief()}: {text}{within}  {note}"
