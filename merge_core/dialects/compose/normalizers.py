"""Rewrites a value before the engine merges it: into the tree's spelling, and without what Compose would skip."""

from collections.abc import Hashable

from merge_core.analysis.secret_finder import secrets_in_file
from merge_core.base.codes import Code
from merge_core.base.findings import Related
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.dialects.compose.documents import mapping_at, sequence_at
from merge_core.dialects.compose.interpolation import (
    Template,
    escaped,
    is_unknown,
    remainder,
    rewritten,
    string_at,
    substitutions,
    text_of,
)
from merge_core.dialects.compose.merge_state import (
    Implied,
    Incoming,
    ListedItem,
    ListKey,
    MergeState,
    content_of,
)
from merge_core.dialects.compose.project import Survival
from merge_core.dialects.compose.short_syntax import Port, mount_of, port_of, port_range
from merge_core.model.schema import ANY
from merge_core.model.secrecy import values_in
from merge_core.syntax.nodes import (
    Entry,
    Mapping,
    Node,
    Primitive,
    Scalar,
    Sequence,
    Timestamp,
    as_string,
    at,
    entries_of,
    entry_of,
    is_null,
    items_of,
    narrowest,
    string_of,
    type_name,
)

_MAX_SPLIT_RANGE = 1024


def by_default(state: MergeState, incoming: Incoming) -> Node | None:
    """Maps merge, lists append, a scalar gives way to anything, and null changes nothing."""
    _, node, earlier, _ = incoming
    kind = earlier.effective_writes(state.layer.cells)[0].kind if earlier else None
    if kind and is_null(node):
        return None if kind == "scalar" else mapping_at(node, []) if kind == "map" else sequence_at(node, [])
    if kind not in (None, "scalar", node.kind):
        return _refuse_kind(state, incoming, f"a {kind}")
    return _with_new_items(state, incoming, node.items) if isinstance(node, Sequence) else node


def _refuse_kind(state: MergeState, incoming: Incoming, earlier_kind: str) -> Node | None:
    key, node, earlier, _ = incoming
    assert earlier is not None
    cause = f"{quoted(key.label)} is {type_name(node)} here, which Compose cannot merge into {earlier_kind}"
    advice = "To remove the earlier value, write `!reset null`." if is_null(node) else "To replace it, add `!override`."
    related = [Related(earlier.effective_writes(state.layer.cells)[-1].span, "The earlier value")]
    state.refuse(Code.TYPE_CONFLICT, narrowest(key, node), cause, advice, related)
    return None


def _with_new_items(state: MergeState, incoming: Incoming, items: list[Node]) -> Node:
    """Leave out the items that Compose skips, because its list has an equal one."""
    _, node, earlier, rule = incoming
    kept, key_of = items, rule.item_key or content_of
    if (
        len(items) > 1
        and rule.item_key
        and (earlier is None or state.is_expanded())
        and len(set(map(key_of, items))) < len(items)
    ):
        # A library's list has lost its own repeats before it meets another.
        own: dict[Hashable, list[ListedItem]] = {}
        alone = incoming._replace(earlier=None)
        kept = [
            one for one in items if _is_added(state, alone, ListedItem(one, False), own.setdefault(key_of(one), []))
        ]
        kept = [rivals[-1].node for rivals in own.values()] if state.is_expanded() else kept
    if earlier:
        rivals = {key_of(one[-1].node): one for one in map(state.listed_items, earlier.items or ()) if one}
        new = (ListedItem(item, state.is_expanded()) for item in kept)
        kept = [one.node for one in new if _is_added(state, incoming, one, rivals.setdefault(key_of(one.node), []))]
    return node if kept == items_of(node) and isinstance(node, Sequence) else sequence_at(node, kept)


def _is_added(state: MergeState, incoming: Incoming, item: ListedItem, rivals: list[ListedItem]) -> bool:
    """Decide whether an item takes the place of those with its key, and if so add it to them."""
    node, rule = item.node, incoming.rule
    if rivals and rule.item_key is None and rule.merges_as != "pairs":
        return False
    # An item that equals the last one changes nothing, but it shows that its author repeats that one.
    if rivals and rule.content(item) != rule.content(rivals[-1]):
        if incoming.earlier and rule.content(item) in map(rule.content, rivals):
            skipped = Survival(incoming.key, node, [], state.layer.cells, incoming.earlier)
            state.project.skipped.append((rivals[-1].node, skipped))
            return False
        # Compose drops repeats by their written key first, which moves this item in front of the last one.
        if rule.written_key(item) in list(dict.fromkeys(map(rule.written_key, rivals)))[:-1]:
            return False
    rivals.append(item)
    return True


def as_list(state: MergeState, incoming: Incoming) -> Node | None:
    """A string is a list of one, and a map is a list of `K=V`."""
    _, node, earlier, rule = incoming
    if earlier is None and node.kind not in rule.kinds:
        return node
    items = [node] if string_of(node) is not None else items_of(node)
    for key, value in entries_of(node):
        for part in value.items if earlier and isinstance(value, Sequence) else items_of(value) or [value]:
            if earlier is None and string_of(part) is None:
                return node
            text = part if isinstance(part, Scalar) else _as_printed(state, part)
            items = [*items, rewritten(text, f"{escaped(key.label)}={text.text}")]
    return _with_new_items(state, incoming, items)


def as_pairs(state: MergeState, incoming: Incoming) -> Node | None:
    """A list of `K=V` is a map."""
    key, node, earlier, _ = incoming
    if earlier is None and not isinstance(node, Sequence):
        return node
    written = [*node.shadowed, *node.entries] if isinstance(node, Mapping) else []
    # An extended file can leave a list or a map as a value, since no schema applies to it.
    for slot in earlier.keyed() if earlier else ():
        if slot.key and (slot.maps | slot.lists) & state.layer.cells:
            written.insert(0, (slot.key, state.listed_items(slot)[-1].node))
            state.erase(slot, key, node)
    entries: list[Entry] = [(name, last) for name, value in written if (last := _last_value(state, value))]
    for item in [node] if string_of(node) is not None else items_of(node):
        if isinstance(item, Scalar) and isinstance(item.value, str):
            entries.append(_split_pair(state, item))
        else:
            cause = f"An item of {quoted(key.label)} must be a string such as `NAME=value`, but it is {type_name(item)}"
            state.refuse(Code.INVALID_FIELD, narrowest(None, item), cause)
    if earlier:
        rivals = {name.label: state.listed_items(earlier.get(name.label)) for name, _ in entries}
        new = ((name, ListedItem(value, True)) for name, value in entries)
        entries = [(name, item.node) for name, item in new if _is_added(state, incoming, item, rivals[name.label])]
    return mapping_at(node, entries)


def _last_value(state: MergeState, value: Node) -> Scalar | None:
    """Each item of a list in the place of a value gives a `K=V` of its own, and the last one wins."""
    if isinstance(value, Scalar):
        return value
    last = next(reversed(value.items), None) if isinstance(value, Sequence) else value
    return last if last is None or (isinstance(last, Scalar) and not is_null(last)) else _as_printed(state, last)


def _as_printed(state: MergeState, node: Node) -> Scalar:
    """Return the string that Compose makes of a value that it merges as `K=V` without a look at its type."""
    templates = [scalar for scalar in values_in(node) if isinstance(scalar, Template)]
    variables = {name: variable for template in templates for name, variable in template.variables.items()}
    printed = string_at(node.span, _in_go_notation(node), variables.get)
    if secrets_in_file(node, ANY, parses=True).marked:
        state.project.secrecy.hide(printed)
    return printed


def _in_go_notation(node: Node) -> str:
    if isinstance(node, Mapping):
        entries = sorted(node.entries, key=lambda entry: entry[0].label)
        return f"map[{' '.join(f'{escaped(key.label)}:{_in_go_notation(value)}' for key, value in entries)}]"
    if isinstance(node, Sequence):
        return f"[{' '.join(map(_in_go_notation, node.items))}]"
    if isinstance(node, Scalar) and isinstance(node.value, Timestamp):
        return node.value.text
    return "<nil>" if is_null(node) else node.label if isinstance(node, Template) else text_of(node)


def _split_pair(state: MergeState, item: Scalar) -> Entry:
    text = item.text
    is_verbatim = item.end - item.start == len(text) and not (item.style or item.origin)
    document, start, end = (item.document, item.start, item.end) if is_verbatim else item.content
    split = text.find("=")
    if split >= 0 and "$" not in (name := text[:split]):
        middle = start + split if start + split < end else end - 1
        return ListKey((document, start, middle), name, item), remainder(item, split + 1, (document, middle + 1, end))
    for use in substitutions(text):
        if use.start < split < use.end:
            split = text.find("=", use.end)
    if split < 0:
        return state.key_of_item(item.content, item, item), Scalar(document, end, end, "", None)
    middle = min(start + split, end - 1)
    key_place, value_place = Span(document, start, middle), Span(document, middle + 1, end)
    key = state.key_of_item(key_place, rewritten(item, text[:split], key_place), item)
    return key, rewritten(item, text[split + 1 :], value_place)


def as_ssh_keys(state: MergeState, incoming: Incoming) -> Node | None:
    _, node, earlier, rule = incoming
    if earlier and not is_null(node):
        holds_map = state.holds_map(earlier, rule)
        if node.kind == "scalar" or holds_map != (node.kind == "map" or state.is_expanded()):
            return _refuse_kind(
                state, incoming, "the map that it has made of the earlier value" if holds_map else "a list"
            )
    return as_pairs(state, incoming)


def as_names(state: MergeState, incoming: Incoming) -> Node | None:
    """A list of names is a map of nulls."""
    _, node, earlier, _ = incoming
    items = [node] if earlier and string_of(node) is not None else items_of(node)
    names = [item for item in items if isinstance(item, Scalar) and isinstance(item.value, str)]
    if names == items and (names or isinstance(node, Sequence)):
        return mapping_at(
            node, [(state.key_of_item(name.content, name, name), Implied(*name.content, "", None)) for name in names]
        )
    return _refuse_kind(state, incoming, "a map of names") if earlier and not isinstance(node, Mapping) else node


def _require_in_library(state: MergeState, incoming: Incoming, is_valid: bool, expected: str) -> None:
    """No schema applies to a library, but Compose expands its short syntax, and fails on some kinds of values."""
    key, node, _, _ = incoming
    if state.is_expanded() and not is_valid:
        cause = f"{quoted(key.label)} must be {expected}, but it is {type_name(node)}"
        state.refuse(Code.INVALID_FIELD, narrowest(key, node), cause)


def as_dependencies(state: MergeState, incoming: Incoming) -> Node | None:
    """A listed service gets the default settings, which overwrite the earlier ones."""
    _require_in_library(state, incoming, incoming.node.kind != "scalar", "a list or a map")
    node = as_names(state, incoming)
    if not isinstance(node, Mapping):
        return node
    entries = []
    for name, settings in node.entries:
        if isinstance(settings, Implied) or (isinstance(settings, Mapping) and state.is_expanded()):
            defaults: dict[str, Primitive] = {"condition": "service_started"}
            if state.is_scratch or (
                incoming.earlier and state.listed_items(incoming.earlier.get(name.label, "required"))
            ):
                defaults["required"] = True
            implied = [_implied(name, *default) for default in defaults.items() if not entry_of(settings, default[0])]
            settings = mapping_at(settings, [*implied, *entries_of(settings)])
        entries.append((name, settings))
    return mapping_at(node, entries)


def _implied(node: Node, name: str, value: Primitive) -> Entry:
    return as_string(node, name), Implied(*node.span, str(value).lower(), value)


def as_project_name(state: MergeState, incoming: Incoming) -> Node | None:
    """An empty name does not replace an earlier one."""
    return None if incoming.earlier and string_of(incoming.node) == "" else by_default(state, incoming)


def as_build(state: MergeState, incoming: Incoming) -> Node | None:
    node = incoming.node
    if string_of(node) is not None:
        return mapping_at(node, [(as_string(node, "context"), node)])
    _require_in_library(state, incoming, isinstance(node, Mapping), "a string or a map")
    return node if incoming.earlier is None or isinstance(node, Mapping) else mapping_at(node, [])


def as_logging(state: MergeState, incoming: Incoming) -> Node | None:
    key, node, earlier, _ = incoming
    if earlier and not isinstance(node, Mapping):
        return _refuse_kind(state, incoming, "a map")
    if earlier and (driver := entry_of(node, "driver")):
        drivers = state.listed_items(earlier.get("driver"))
        if drivers and text_of(drivers[-1].node) != text_of(driver[1]):
            state.erase(earlier, key, node)
    return node


def as_gpus(state: MergeState, incoming: Incoming) -> Node | None:
    """Once a document ends, its `all` has become a list."""
    _, node, earlier, _ = incoming
    listed = state.listed_items(earlier)
    if not (listed and listed[-1].is_expanded and isinstance(listed[-1].node, Scalar)) or is_null(node):
        return by_default(state, incoming)
    if not isinstance(node, Sequence):
        return _refuse_kind(state, incoming, "the list that it has made of the earlier value")
    return sequence_at(node, [mapping_at(listed[-1].node, [_implied(listed[-1].node, "count", "all")]), *node.items])


def as_subnets(state: MergeState, incoming: Incoming) -> Node | None:
    """Compose pairs every earlier subnet with every later one, and so lets the fields of one leak into another."""
    _, node, earlier, _ = incoming
    if earlier and not isinstance(node, Sequence):
        return _refuse_kind(state, incoming, "a list")
    if earlier is None or any(item.kind != "map" for item in items_of(node)):
        return node

    def subnet_of(fields: dict[str, Entry]) -> str:
        return text_of(fields["subnet"][1]) if "subnet" in fields else ""

    later = [(item, {key.label: (key, value) for key, value in entries_of(item)}) for item in items_of(node)]
    result: list[tuple[Node, dict[str, Entry]]] = []
    for listed in filter(None, map(state.listed_items, earlier.items or ())):
        merged = {key.label: (key, value) for key, value in entries_of(listed[-1].node)}
        for item, fields in later:
            subnets = [subnet_of(known) for _, known in result]
            if subnet_of(fields) != subnet_of(merged) and subnet_of(fields) not in subnets:
                result.append((item, fields))
                continue
            merged |= fields
            subnets = [subnet_of(known) for _, known in result]
            position = subnets.index(subnet_of(merged)) if subnet_of(merged) in subnets else len(result)
            result[position : position + 1] = [(item, merged)]
    return sequence_at(node, [mapping_at(item, list(fields.values())) for item, fields in result])


def as_resource(state: MergeState, incoming: Incoming) -> Node | None:
    """The old spelling `external: {name: x}` is `external: true` with a `name`."""
    node, earlier = incoming.node, incoming.earlier
    external = entry_of(node, "external")
    if external and isinstance(external[1], Mapping):
        entries = [entry for entry in entries_of(node) if entry is not external]
        entries.append((external[0], Implied(*external[0].span, "true", True)))
        if inner := external[1].entry("name"):
            names = [item.node for item in state.listed_items(earlier and earlier.get("name"))]
            name = at(node, "name") or next(reversed(names), inner[1])
            if text_of(name) != text_of(inner[1]):
                state.refuse(Code.INVALID_FIELD, inner[1].span, "This differs from `name`", "Keep only `name`.")
            entries.append(inner)
        node = mapping_at(node, entries)
    return by_default(state, incoming._replace(node=node))


def as_ports(state: MergeState, incoming: Incoming) -> Node | None:
    node = incoming.node
    _require_in_library(state, incoming, isinstance(node, Sequence), "a list")
    if not isinstance(node, Sequence):
        return by_default(state, incoming)
    items: list[Node] = []
    for item in node.items:
        port = port_of(item)
        if port.problem and not is_unknown(item):
            state.refuse(Code.INVALID_FIELD, narrowest(None, item), f"This port is not valid: {port.problem}")
        if isinstance(item, Scalar) and "-" in port.target and _must_be_split(port, state.ports):
            items += [as_string(item, str(single)) for single in port.singles()]
        else:
            items.append(item)
    return by_default(state, incoming._replace(node=node if items == node.items else sequence_at(node, items)))


def _must_be_split(port: Port, others: set[Port]) -> bool:
    """A range stays as it is written, unless another item may replace a part of it."""
    targets = port_range(port.target)
    ranges = (port_range(other.target) for other in others if other != port and other.protocol == port.protocol)
    overlaps = any(other and other.start < targets.stop and targets.start < other.stop for other in ranges)
    return overlaps and not port.problem and len(targets) <= _MAX_SPLIT_RANGE


def as_mounts(state: MergeState, incoming: Incoming) -> Node | None:
    for item in items_of(incoming.node):
        if (problem := mount_of(item).problem) and not is_unknown(item) and not is_null(item):
            state.refuse(Code.INVALID_FIELD, narrowest(None, item), f"This mount is not valid: {problem}")
    return by_default(state, incoming)


def as_devices(state: MergeState, incoming: Incoming) -> Node | None:
    for item in items_of(incoming.node):
        if text_of(item).count(":") > 2 or (isinstance(item, Mapping) and not at(item, "target")):
            cause = "A device is `SOURCE:TARGET:PERMISSIONS`, or a map with `source` and `target`"
            state.refuse(Code.INVALID_FIELD, narrowest(None, item), cause)
    return by_default(state, incoming)
