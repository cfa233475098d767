"""Completion as an editor does it."""

from merge_core.ide.completion import complete


def items_at(session, path, offset):
    found = complete(session, path, offset)
    return {item.offer.label: item for item in found.items} if found else {}


def accepted(item):
    """The file's text after the item is accepted, and where the cursor is then."""
    span, head, tail, _ = item.insertion
    document = span.document
    start = document.text[: span.start] + head.replace("\n", document.newline)
    return start + tail + document.text[span.end :], len(start)


def is_listed(item, offset):
    """Editors hide an item that does not go on from what is typed."""
    span = item.insertion.span
    return item.insertion.match.startswith(span.document.text[span.start : offset])
