"""Which images of a workspace need which. It is worked out once for all of them."""

import os
import re
from collections import deque

from merge_core.base import cancellation
from merge_core.base.graphs import needed_first
from merge_core.base.text import Document
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import merged_image
from merge_core.dialects.tailor.layers import fragment_paths
from merge_core.dialects.tailor.manifest import is_skipped
from merge_core.dialects.tailor.names import needs_of
from merge_core.model.analysis import Root
from merge_core.syntax.nodes import at, scalars_of

# For each image, the images that it needs.
Graph = dict[str, list[str]]

_IMAGE_KEY = re.compile(r"""\bimage["']?\s*:""")


def _needed_names(db: Database, root: Root) -> list[str]:
    if _may_name_a_producer(db, root):
        image = merged_image(db, root)
        return sorted({need.image.text for need in needs_of(image)}) if image else []
    return sorted({name.text for name in scalars_of(at(manifests.definition_of(db, root), "dependsOn"))})


def _may_name_a_producer(db: Database, root: Root) -> bool:
    """Return whether an image's text has an `image` key. If it has none, its needs are known without a merge."""
    fragments = db.query(fragment_paths.discover, os.path.dirname(root.path))
    for path in (root.path, *fragments.values()):
        read = db.read(path)
        if isinstance(read, Document) and _IMAGE_KEY.search(read.text):
            return True
    return False


def _graph(db: Database, manifest: str) -> Graph:
    members = db.query(manifests.members, manifest)
    graph = {}
    for name, root in members.items():
        cancellation.checkpoint()
        graph[name] = [needed for needed in db.query(_needed_names, root) if needed in members]
    return graph


def cycles(db: Database, manifest: str) -> Graph:
    """Return the part of the graph that lies on a cycle, or between two. It is nearly always empty."""
    graph = db.query(_graph, manifest)
    users: Graph = {name: [] for name in graph}
    for name, needs in graph.items():
        for needed in needs:
            users[needed].append(name)
    clear = {*needed_first(graph), *needed_first(users)}
    left = [name for name in graph if name not in clear]
    return {name: [needed for needed in graph[name] if needed not in clear] for name in left}


def shortest_way(graph: Graph, start: str, goal: str) -> list[str]:
    """Return the names from the start to the goal, both included, or nothing if there is no path."""
    came_from = {start: start}
    pending = deque([start])
    while pending and goal not in came_from:
        name = pending.popleft()
        for needed in graph.get(name, ()):
            if needed not in came_from:
                came_from[needed] = name
                pending.append(needed)
    if goal not in came_from:
        return []
    way = [goal]
    while way[-1] != start:
        way.append(came_from[way[-1]])
    return way[::-1]


def _is_skipped(db: Database, root: Root) -> bool:
    return is_skipped(manifests.definition_of(db, root))


def wanted(db: Database, manifest: str) -> set[Root]:
    """Return the images that tailor builds by default: the exported, those not skipped, and all that they need."""
    members = db.query(manifests.members, manifest)
    graph = db.query(_graph, manifest)
    exported = {name.text for name in scalars_of(at(db.query(manifests.load, manifest).root, "export", "images"))}
    pending = [name for name, root in members.items() if name in exported or not db.query(_is_skipped, root)]
    found = set(pending)
    while pending:
        for needed in graph[pending.pop()]:
            if needed not in found:
                found.add(needed)
                pending.append(needed)
    return {members[name] for name in found}
