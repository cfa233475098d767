"""Replaces an `$include` with the included content and its comments. The included file stays.

install: [vim, {$include: tools.yaml}]     ->     install: [vim, curl, tar]
"""

from collections.abc import Iterator
from functools import partial

from merge_core.base.edits import NO_CHANGE, Edit, Fix, Refusal
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format.directives import INCLUDE
from merge_core.editing import comments, contents, insertion
from merge_core.editing.edit_builder import EditBuilder, address_of
from merge_core.editing.members import member_with_value
from merge_core.model.analysis import Analysis, Caret
from merge_core.syntax.nodes import Mapping, Node

KIND = "refactor.inline"


def offers(image: Analysis, caret: Caret) -> Iterator[Fix]:
    root = image.documents[caret.node.document.path]
    maps = [node for node in _around(root, caret.node.start) if isinstance(node, Mapping) and not node.origin]
    include = maps[-1] if maps else None
    if include is None or include is root or [key.label for key, _ in include.entries] != [INCLUDE]:
        return
    path = include.entries[0][1]
    target = next((link.target for link in image.links if link.span == path.content), None)
    candidates = _around(image.documents[target.path], target.start) if target else ()
    content = next((node for node in candidates if node.span == target), None)
    if content is not None and not image.secrecy.holds_secret(content):
        yield Fix(f"Inline {quoted(path.label)}", partial(_edits, include, content), NO_CHANGE, KIND, is_costly=True)


def _around(node: Node, offset: int) -> Iterator[Node]:
    """Yield the nodes that contain the offset, outermost first."""
    inner: Node | None = node
    while inner is not None:
        yield inner
        children = () if inner.origin else inner.children()
        inner = next((child for child in children if child.start <= offset < child.end), None)


def _edits(include: Mapping, value: Node) -> list[Edit]:
    holder = member_with_value(include)
    if holder is None:
        raise Refusal("An include that is the whole content of its file cannot be inlined.")
    content = contents.copy_value(value)
    builder, address = EditBuilder(), address_of(holder)
    if holder.key is not None or value.kind != "list" or value.tag.startswith("!"):
        builder.apply(contents.replace_value(holder, content))
        return builder.edits()

    if content.members is None:
        builder.apply(comments.insert_above(holder, content.comments))
    else:
        builder.apply(insertion.insert_after(holder, [content.members]))
    builder.remove(address)
    return builder.edits()
