"""An image's layers in merge order, with their includes followed. Nothing past the limit on nodes is built."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from merge_core.base import cancellation, limits
from merge_core.base.text import Document, Span
from merge_core.db.database import Database
from merge_core.dialects.tailor.format import reading
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers import fragment_paths
from merge_core.dialects.tailor.layers.fragment_paths import FragmentPath
from merge_core.dialects.tailor.layers.includes import Includes, follow_includes, has_includes
from merge_core.dialects.tailor.layers.layers import (
    ALL_FIELDS,
    LoadedFile,
    ReadLayer,
    read_fragment_file,
    read_head,
)
from merge_core.model.analysis import Root
from merge_core.syntax import syntax_errors
from merge_core.syntax.measure import Tally
from merge_core.syntax.nodes import INCLUDE_KEY, Node, at, nothing, string_of

# A shorter file is quick to parse, and what its repeats come to is then measured exactly, with a better place to show.
_LONG_FILE = 20_000
_NODES_OF_AN_INCLUDE = 3
_WHOLE_INCLUDE = re.compile(rf"{re.escape(INCLUDE)}(?!: [\w./-]+#/)")  # It may also find other text.


def read_stack(image: Image, db: Database, head: LoadedFile) -> tuple[list[ReadLayer], Includes]:
    root = image.root
    paths = db.query(fragment_paths.discover, image.folder)
    documents = chain([head.image.definition.document], _documents(db, paths))
    if too_large := first_past_the_limit(db, image.folder, documents):
        image.documents.setdefault(too_large.path, nothing(too_large))
        return _refused(image, db, head.layers[:1], too_large.line(0))

    fragments = {path: db.query_as_part(read_fragment_file, root, path) for path in paths}
    in_order = sorted(fragments, key=lambda path: (fragments[path].layers[0].layer.rank, path))
    layers = list(head.layers)
    for path in in_order:
        image.take(fragments[path].image)
        layers += fragments[path].layers

    includers = tuple(path for path in in_order if has_includes(fragments[path].layers[0]))
    includes = db.query_as_part(_follow_includes, root, includers)
    image.take(includes.image)
    if span := _too_large_expanded(head, fragments.values(), includes):
        return _refused(image, db, layers, span)
    return layers, includes


def _follow_includes(db: Database, root: Root, includers: tuple[FragmentPath, ...]) -> Includes:
    """Read only the fragments that include something, so that the result outlasts an edit of any other."""
    layers = [read.layer for read in db.query(read_head, root).layers if has_includes(read)]
    layers += [db.query(read_fragment_file, root, path).layers[0].layer for path in includers]
    return follow_includes(db, root, layers)


def _documents(db: Database, paths: dict[FragmentPath, str]) -> Iterator[Document]:
    for path in paths.values():
        cancellation.checkpoint()
        if isinstance(read := db.read(path), Document):
            yield read


def _too_large_expanded(head: LoadedFile, fragments: Iterable[LoadedFile], includes: Includes) -> Span | None:
    """Return where aliases and includes exceed the limit on nodes. A file that does not parse is not counted."""
    if includes.too_large_at:
        return includes.too_large_at
    nodes = head.image.definition.size
    for fragment in fragments:
        root = fragment.layers[0].layer.node
        if fragment.image.suppressions.may_report(root.document):
            nodes += root.size
        if nodes > limits.NODES:
            return root.document.line(0)
    for layer, added in includes.growth.items():
        nodes += added
        if nodes > limits.NODES:
            return (at(layer.node, "config") or layer.node).span.first_line()
    return None


def _refused(image: Image, db: Database, layers: list[ReadLayer], span: Span) -> tuple[list[ReadLayer], Includes]:
    """Report that the image is too large, and keep all of its layers out of the merge."""
    image.findings.take(syntax_errors.too_many_nodes(span))
    image.suppressions.suppress_cells(image.space.every)
    return [ReadLayer(read.layer, ALL_FIELDS) for read in layers], follow_includes(db, image.root, [])


def first_past_the_limit(db: Database, folder: str, layers: Iterable[Document]) -> Document | None:
    """Return the file with which the layers and all that they include certainly go past the limit on nodes.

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
    """Return an upper bound for the nodes that includes give up when they are replaced by what they name."""
    return _NODES_OF_AN_INCLUDE * document.text.count(INCLUDE)


def _included_files(document: Document) -> Counter[str]:
    """Count how often each path is included whole. Of a file behind a pointer, only a part counts."""
    names: Counter[str] = Counter()
    if not _WHOLE_INCLUDE.search(document.text):
        return names
    pending: list[Node] = [reading.load(document.path, document).root]
    while pending:
        node = pending.pop()
        if not node.height or node.origin or node.tag.startswith("!"):
            continue
        inner = [child for child in node.children() if child.special_syntax & INCLUDE_KEY]
        if inner and not inner[0].height and (name := string_of(at(node, INCLUDE))) is not None and "#" not in name:
            names[name] += 1
        pending += reversed(inner)
    return names
