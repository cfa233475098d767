"""Measures an image's files as they are written, before they are parsed."""

import os
from collections import Counter
from collections.abc import Iterable

from merge_core.base import cancellation
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.dialects.tailor.format import reading
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.syntax.measure import Tally
from merge_core.syntax.nodes import Node, at, string_of

# A shorter file is quick to parse, and what its repeats come to is then measured exactly, with a better place to show.
_LONG_FILE = 20_000
_NODES_OF_AN_INCLUDE = 3


def first_past_the_limit(db: Database, folder: str, layers: Iterable[Document]) -> Document | None:
    """The file with which the layers and all that they include certainly go past the limit on nodes.

    The files are taken level by level, and a level is parsed only once it is known to be within the limit.
    """
    tally = Tally()
    level: Counter[Document] = Counter()  # how often each of its files is read, at the least
    for document in layers:
        if tally.goes_past_the_limit_with(document, vanishing=_vanishing_nodes(document)):
            return document
        level[document] += 1
    seen = set(level)
    while level:
        below: Counter[Document] = Counter()
        for includer, times in level.items():
            for name, count in includer.derive(_included_files, includer).items():
                cancellation.checkpoint()
                included = db.read(os.path.join(folder, name))
                if not isinstance(included, Document) or included in seen:
                    continue
                repeats = times * count
                is_new = included not in below
                below[included] += repeats
                if len(included.text) < _LONG_FILE:
                    repeats = 1 if is_new else 0
                if tally.goes_past_the_limit_with(included, repeats, _vanishing_nodes(included) + 1):
                    return included
        seen.update(below)
        level = below
    return None


def _vanishing_nodes(document: Document) -> int:
    """At the most. An include gives way to what it names, and a list that is spliced in loses the list itself."""
    return _NODES_OF_AN_INCLUDE * document.text.count(INCLUDE)


def _included_files(document: Document) -> Counter[str]:
    """How often each path is included whole. Of a file behind a pointer, only a part counts."""
    names: Counter[str] = Counter()
    if INCLUDE not in document.text:
        return names
    pending: list[Node] = [reading.load(document.path, document).root]
    while pending:
        node = pending.pop()
        if not node.has_special_syntax or node.origin or node.tag.startswith("!"):
            continue
        name = string_of(at(node, INCLUDE))
        if name is not None and "#" not in name:
            names[name] += 1
        pending += reversed(list(node.children()))
    return names
