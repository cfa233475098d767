"""An image's layers in merge order, with their includes followed. Nothing past the limit on nodes is built."""

from collections.abc import Iterable, Iterator
from itertools import chain

from merge_core.base import cancellation, limits
from merge_core.base.text import Document, Span
from merge_core.db.database import Database
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers import fragment_paths, written_size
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
from merge_core.syntax.nodes import at, nothing


def read_stack(image: Image, db: Database, head: LoadedFile) -> tuple[list[ReadLayer], Includes]:
    root = image.root
    paths = db.query(fragment_paths.discover, image.folder)
    documents = chain([head.image.definition.document], _documents(db, paths))
    if too_large := written_size.first_past_the_limit(db, image.folder, documents):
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
    """With aliases and includes. A file that was not read to its end is at problem already, and is not counted."""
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
    """None of the layers is merged."""
    image.findings.take(syntax_errors.too_many_nodes(span))
    image.suppressions.suppress_cells(image.space.every)
    return [ReadLayer(read.layer, ALL_FIELDS) for read in layers], follow_includes(db, image.root, [])
