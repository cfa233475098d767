"""Expands YAML's merge key, `<<`, for the dialects whose tool supports it."""

from collections.abc import Callable, Iterable

from merge_core.syntax.nodes import Entry, Node, Scalar, Sequence


def is_merge_key(key: Node) -> bool:
    return isinstance(key, Scalar) and key.text == "<<" and not key.style


def expand_merge_keys(
    entries: Iterable[Entry], read_source: Callable[[Node, Node], Iterable[Entry]], *, allow_aliased_list: bool
) -> list[Entry]:
    """Replace each `<<` with the entries that it merges in. A map's own keys win, and then the earliest source.

    `read_source` receives the `<<` and one source. It returns that source's expanded entries, or reports that it is
    not a map. Libraries differ in whether `<<: *list` names several sources or a single invalid one.
    """
    expanded: dict[str, Entry] = {}
    for key, value in entries:
        if not is_merge_key(key):
            expanded[key.label] = (key, value)
            continue
        sources = value.items if isinstance(value, Sequence) and (allow_aliased_list or not value.origin) else [value]
        for source in sources:
            for entry in read_source(key, source):
                expanded.setdefault(entry[0].label, entry)
    return list(expanded.values())
