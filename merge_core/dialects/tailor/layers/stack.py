"""An image's layers in merge order, with their includes followed. Nothing past the limit on nodes is built."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from merge_core.base import cancellation, limits
from merge_core.base.text import Document, Span
from merge_core.db.database import Database
from merge_core.dialects.tailor.layers import fragment_paths, written_size
from merge_core.dialects.tailor.layers.fragment_paths import FragmentPath
from merge_core.dialects.tailor.layers.includes import Includes, follow_includes, has_includes
from merge_core.dialects.tailor.layers.layers import (
    ALL_FIELDS,
    Fragment,
    Head,
    ReadLayer,
    read_fragment_file,
    read_head,
)
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.analysis import Root
from merge_core.syntax import syntax_errors
from merge_core.syntax.nodes import at, nothing


class Stack(NamedTuple):
    layers: list[ReadLayer]
    includes: Includes


def read_stack(notes: Notes, db: Database, head: Head) -> Stack:
    root = notes.root
    paths = db.query(fragment_paths.discover, notes.folder)
    if last_straw := _too_large_as_written(db, head, paths):
        notes.documents.setdefault(last_straw.path, nothing(last_straw))
        return _refused(notes, db, head, head.layers[:1], last_straw.line(0))

    fragments = {path: db.query_as_part(read_fragment_file, root, path) for path in paths}
    in_order = sorted(fragments, key=lambda path: (fragments[path].read.layer.rank, path))
    layers = list(head.layers)
    for path in in_order:
        notes.take(fragments[path].notes)
        layers.append(fragments[path].read)

    includers = tuple(path for path in in_order if has_includes(fragments[path].read))
    includes = db.query_as_part(_follow_includes, root, includers)
    notes.take(includes.notes)
    if span := _too_large_expanded(head, fragments.values(), includes):
        return _refused(notes, db, head, layers, span)
    return Stack(layers, includes)


def _follow_includes(db: Database, root: Root, includers: tuple[FragmentPath, ...]) -> Includes:
    """Of the fragments, it asks only for those that include something, so an edit of another leaves it standing."""
    layers = [read.layer for read in db.query(read_head, root).layers if has_includes(read)]
    layers += [db.query(read_fragment_file, root, path).read.layer for path in includers]
    return follow_includes(db, root, layers)


def _documents(db: Database, paths: dict[FragmentPath, str]) -> Iterator[Document]:
    for path in paths.values():
        cancellation.checkpoint()
        if isinstance(read := db.read(path), Document):
            yield read


def _too_large_as_written(db: Database, head: Head, paths: dict[FragmentPath, str]) -> Document | None:
    """The file with which the layers go past the limit on nodes. Those after it are not even read."""
    layers = chain([head.definition.node.document], _documents(db, paths))
    return written_size.first_past_the_limit(db, head.notes.folder, layers)


def _too_large_expanded(head: Head, fragments: Iterable[Fragment], includes: Includes) -> Span | None:
    """With aliases and includes. A file that was not read to its end is at problem already, and is not counted."""
    if includes.too_large_at:
        return includes.too_large_at
    nodes = head.definition.node.size
    for fragment in fragments:
        root = fragment.read.layer.node
        if fragment.notes.suppressions.may_report(root.document):
            nodes += root.size
        if nodes > limits.NODES:
            return root.document.line(0)
    for layer, added in includes.growth.items():
        nodes += added
        if nodes > limits.NODES:
            return (at(layer.node, "config") or layer.node).span.first_line()
    return None


def _refused(notes: Notes, db: Database, head: Head, layers: list[ReadLayer], span: Span) -> Stack:
    """None of the layers is merged."""
    notes.findings.take(syntax_errors.too_many_nodes(span))
    notes.suppressions.suppress_cells(head.matrix.space.every)
    return Stack([ReadLayer(read.layer, ALL_FIELDS) for read in layers], follow_includes(db, notes.root, []))
