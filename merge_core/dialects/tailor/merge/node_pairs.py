"""Whether two versions of a node say the same to the merge, and which of their nodes stand for each other."""

from merge_core.base import pause
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence

# For each node of the older text, the one that took its place. A node that is in both texts is left out.
Successors = dict[Node, Node]


def say_the_same(old: Node, new: Node, successors: Successors, any_text: bool = False) -> bool:
    """Stricter than equal identity: keys have one order, scalars one spelling, and all come by the same includes.

    With `any_text`, values that are plain data may differ, though keys may not.
    """
    if old is new:
        return True
    if not succeeds(old, new, successors):
        return False
    if isinstance(old, Scalar) and isinstance(new, Scalar):
        if old.text == new.text and old.identity == new.identity:
            return True
        return any_text and _is_plain_data(old) and _is_plain_data(new)
    if isinstance(old, Sequence) and isinstance(new, Sequence):
        return _have_the_same_items(old, new, successors, any_text)
    assert isinstance(old, Mapping) and isinstance(new, Mapping)
    if len(old.entries) != len(new.entries):
        return False
    for (old_key, old_value), (new_key, new_value) in zip(old.entries, new.entries, strict=True):
        if not say_the_same(old_key, new_key, successors):
            return False
        if not say_the_same(old_value, new_value, successors, any_text):
            return False
    return True


def succeeds(old: Node, new: Node, successors: Successors) -> bool:
    """Notes the new node as the old one's successor, if it can be that. What they hold is not looked at."""
    if type(old) is not type(new) or old.size != new.size or old.tag != new.tag or old.via != new.via:
        return False
    if not _may_succeed(old, new):
        return False
    # An alias shares the nodes of its anchor, and the new text may have written it out.
    if successors.setdefault(old, new) is not new:
        return False
    if not len(successors) % pause.STRIDE:
        pause.point()
    return True


def _is_plain_data(node: Scalar) -> bool:
    return not node.marked and "${" not in node.text


def _may_succeed(old: Node, new: Node) -> bool:
    """A node of a file that is unchanged may be in use elsewhere too, so only a copy of it can take its place."""
    if old.document is new.document:
        return old.span == new.span
    return old.document.path == new.document.path


def _have_the_same_items(old: Sequence, new: Sequence, successors: Successors, any_text: bool) -> bool:
    if old.via:
        # The merge may hold copies of an included list's items, and those have no successors.
        return old.items == new.items
    if len(old.items) != len(new.items):
        return False
    pairs = zip(old.items, new.items, strict=True)
    return all(say_the_same(one, other, successors, any_text) for one, other in pairs)
