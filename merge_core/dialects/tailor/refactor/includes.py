"""The refactorings that turn a value into an `$include`, and back."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import count

from merge_core.base.edits import NO_CHANGE, Edit, Fix, Refusal
from merge_core.base.words import counted, quoted
from merge_core.dialects.tailor.format.directives import APPEND, INCLUDE, PREPEND, REPLACE, SET
from merge_core.dialects.tailor.refactor.statements import StatementIndex
from merge_core.editing import comments, contents, insertion, snippets, strings
from merge_core.editing.edit_builder import EditBuilder, address_of
from merge_core.editing.members import Member, entry_of, item_of, member_with_value
from merge_core.model.analysis import Analysis, Caret
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Scalar, entries_of

_FOLDER = "parts"
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9_]+")
_MAX_NAME_LENGTH = 40


def extract(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to move a value to a file of its own, and to include that wherever the image has the same value.

    image.yaml:   storage: {bootType: efi}     ->     storage: {$include: parts/storage.yaml}
                                                      parts/storage.yaml:   {bootType: efi}
    """
    statements = StatementIndex(image)
    for write in _subjects(caret.write):
        text = statements.written(write).span
        if text.document is not caret.node.document or not statements.is_in_folder(text):
            continue
        if not _can_include(statements, write) or image.secrecy.holds_secret(write.node):
            continue
        places = _equal_values(statements, write)
        name = _free_name(image, caret, write)
        what = quoted(write.slot.name) if write.key and write.slot.name else "this item"
        others = f", here and in {counted(len(places) - 1, 'other place')}" if len(places) > 1 else ""
        edits = partial(_extract_edits, image, places, name)
        yield Fix(f"Extract {what} to {name}{others}", edits, NO_CHANGE, "refactor.extract", is_costly=True)


def _subjects(write: Write | None) -> list[Write]:
    """Return the writes to offer. An item's first key also means the item, and only that if its value is short."""
    if write is None or write.verb == "default" or write.slot.section != "config":
        return []
    item = _item_around(write)
    if item is None or item.slot.keyed()[0] is not write.slot:
        return [write]
    return [item] if _is_short(_value(write)) else [write, item]


def _item_around(write: Write) -> Write | None:
    """Return the list item that has the write as one of its keys."""
    parent = write.slot.parent
    is_item = parent is not None and parent.name is None and parent.parent is not None
    return parent.writes[0] if write.key and parent and is_item else None


def _is_short(node: Node) -> bool:
    return isinstance(node, Scalar) and "\n" not in node.text


def _value(write: Write) -> Node:
    """Return the value under a write's directive. The directive stays, because it relates this layer to others."""
    entries = entries_of(write.node)
    if write.key and len(entries) == 1 and entries[0][0].label in (SET, REPLACE, APPEND, PREPEND):
        return entries[0][1]
    return write.node


def _can_include(statements: StatementIndex, write: Write) -> bool:
    value = _value(write)
    if write.verb == "unset" or statements.written(write) is not write.node or (write.key and value.via):
        return False
    if statements.holds_needed_anchor(value.span._replace(start=value.start + 1)):  # its own anchor can stay
        return False
    is_empty = value.blank if isinstance(value, Scalar) else value.size == 1
    is_spliced = write.key is None and value.kind == "list"
    return not (is_empty or is_spliced or write.node.origin or value.origin)


def _equal_values(statements: StatementIndex, subject: Write) -> list[Write]:
    """Return the subject and the writes equal to it. A short scalar counts only under the same keys."""
    image, value = statements.image, _value(subject)
    found = {value.span: subject}
    for write in image.writes:
        if not 0 <= write.node.size - value.size <= 2:  # a directive adds two nodes
            continue
        other = _value(write)
        if other.size != value.size or other.identity != value.identity or write.slot.section != "config":
            continue
        if _is_short(value) and _keys(write.slot) != _keys(subject.slot):
            continue
        if statements.is_in_folder(other.span) and _can_include(statements, write):
            found.setdefault(other.span, write)
    return list(found.values())


def _keys(slot: Slot) -> list[str]:
    return [step.name for step in slot.lineage() if step.name is not None]


def _free_name(image: Analysis, caret: Caret, write: Write) -> str:
    words = _keys(write.slot)[-1:]
    item = _item_around(write) if write.key else write
    if item is not None:
        # The first short value distinguishes an item from the others in its list.
        values = [value for _, value in entries_of(item.node)] or [item.node]
        words += [value.label.rsplit("/", 1)[-1] for value in values if _is_short(value)][:1]
    stem = _UNSAFE_IN_NAME.sub("-", "-".join(words))[:_MAX_NAME_LENGTH].strip("-") or "part"
    # Some file systems ignore case.
    taken = {name.casefold() for name in caret.db.entries(os.path.join(image.folder, _FOLDER))}
    names = (f"{stem}-{number}.yaml" if number > 1 else f"{stem}.yaml" for number in count(1))
    return f"{_FOLDER}/{next(name for name in names if name.casefold() not in taken)}"


def _holder(write: Write) -> Member:
    member = entry_of(write.key) if write.key else item_of(write.node)
    return member if _value(write) is write.node else member.members()[0]


def _extract_edits(image: Analysis, places: list[Write], name: str) -> list[Edit]:
    builder = EditBuilder()
    holders = [_holder(write) for write in places]
    text = contents.file_text(contents.copy_value(holders[0].value))
    part = builder.create(os.path.join(image.folder, *name.split("/")), holders[0].document.newline, text)
    include = contents.collection_of(snippets.entry_from_text(INCLUDE, strings.format_scalar(name, flow=True)))
    for holder in holders:
        comments.copy_comments(builder, holder, part, contents.inner_comments(holder))
        builder.apply(contents.replace_value(builder.member(address_of(holder)), include, with_comments=True))
    return builder.edits()


def inline(image: Analysis, caret: Caret) -> Iterator[Fix]:
    """Offer to replace an `$include` with the included content and its comments. The included file stays.

    install: [vim, {$include: tools.yaml}]     ->     install: [vim, curl, tar]
    """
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
        yield Fix(
            f"Inline {quoted(path.label)}",
            partial(_inline_edits, include, content),
            NO_CHANGE,
            "refactor.inline",
            is_costly=True,
        )


def _around(node: Node, offset: int) -> Iterator[Node]:
    """Yield the nodes that contain the offset, outermost first."""
    inner: Node | None = node
    while inner is not None:
        yield inner
        children = () if inner.origin else inner.children()
        inner = next((child for child in children if child.start <= offset < child.end), None)


def _inline_edits(include: Mapping, value: Node) -> list[Edit]:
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
