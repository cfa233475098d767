"""How each field merges, as a table from which the engine's policies are made."""

import re
from collections.abc import Callable, Hashable
from functools import reduce

from merge_core.dialects.compose import normalizers
from merge_core.dialects.compose.interpolation import text_of
from merge_core.dialects.compose.merge_state import (
    DEFAULT,
    Incoming,
    ListedItem,
    MergeState,
    Rule,
    content_of,
    effective_leaves,
)
from merge_core.dialects.compose.project import Survival
from merge_core.dialects.compose.short_syntax import ANY_ADDRESS, clean_path, mount_of, port_of
from merge_core.merge.policy import ANY_KEY, REPLACE, MergePolicy
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Mapping, Node, Scalar, at, is_null, string_of

_EMPTY = re.compile(r"\[\s*\]|\{\s*\}")


def _port_key(item: Node) -> Hashable:
    port = port_of(item)
    is_number = isinstance(item, Mapping) and string_of(at(item, "published")) is None and port.published != ""
    return port.host_ip or ANY_ADDRESS, port.published, is_number, port.target, port.protocol


def _mount_key(item: Node) -> Hashable:
    return mount_of(item).target if isinstance(item, Mapping) else clean_path(mount_of(item).target)


def _device_key(item: Node) -> Hashable:
    source, _, rest = text_of(item).partition(":")
    return text_of(at(item, "target")) or rest.partition(":")[0] or source


def _grant_rule(folder: str) -> Rule:
    def target(item: Node) -> Hashable:
        return text_of(at(item, "target")) or f"{folder}/{text_of(at(item, 'source') or item)}"

    def content(item: ListedItem) -> Hashable:
        is_long = item.is_expanded and isinstance(item.node, Scalar)
        return frozenset([("source", text_of(item.node))]) if is_long else content_of(item.node)

    return Rule(_BY_TARGET, item_key=target, content=content)


def _spelt_content(item: ListedItem) -> Hashable:
    """A short item that has been expanded no longer equals its own text."""
    return item.is_expanded and isinstance(item.node, Scalar), content_of(item.node)


def _short_text(item: ListedItem) -> str | None:
    return text_of(item.node) if isinstance(item.node, Scalar) and not item.is_expanded else None


def _pair_rule(
    normalize: Callable[[MergeState, Incoming], Node | None] = normalizers.as_pairs, expands_to_map: bool = False
) -> Rule:
    return Rule(
        "Layers merge this by key, whether it is written as a list or as a map.",
        normalize,
        {ANY_KEY: Rule(is_replaced=True)},
        merges_as="pairs",
        expands_to_map=expands_to_map,
        content=lambda item: None if is_null(item.node) else text_of(item.node),
    )


def _up_to_equals_sign(item: Node) -> Hashable:
    return text_of(item).partition("=")[0]


_ADDS = "A later layer adds to this list. `!override` replaces it."
_BY_TARGET = "A later item replaces the one with the same target, and others are added."
_REPLACED = Rule("A later layer replaces this whole.", is_replaced=True)
_PAIRS = _pair_rule()
_SET = Rule(_ADDS, item_key=_up_to_equals_sign)
_STRING_OR_SET = Rule(_ADDS, normalizers.as_list, kinds=("list", "scalar"), item_key=_up_to_equals_sign)
_HOSTS = Rule("Later addresses are added to a host's earlier ones.", normalizers.as_list, kinds=("list", "map"))
_NAMES = "A later layer adds names, and merges their settings."
_BUILD_FIELDS = {
    "args": _PAIRS,
    "labels": _PAIRS,
    "additional_contexts": _pair_rule(expands_to_map=True),
    "ssh": _pair_rule(normalizers.as_ssh_keys, expands_to_map=True),
    "extra_hosts": _HOSTS,
    "tags": _SET,
}
_SERVICE_FIELDS = {
    **dict.fromkeys(("command", "entrypoint"), _REPLACED),
    **dict.fromkeys(("environment", "labels", "annotations", "sysctls"), _PAIRS),
    **dict.fromkeys(("cap_add", "cap_drop", "expose", "links", "profiles"), _SET),
    **dict.fromkeys(("dns", "dns_search", "tmpfs"), _STRING_OR_SET),
    "build": Rule("", normalizers.as_build, _BUILD_FIELDS, expands_to_map=True),
    "configs": _grant_rule(""),
    "depends_on": Rule(_NAMES, normalizers.as_dependencies, {ANY_KEY: DEFAULT}, expands_to_map=True),
    "deploy": Rule(fields={"labels": _PAIRS}),
    "devices": Rule(_BY_TARGET, normalizers.as_devices, item_key=_device_key, content=_spelt_content),
    "dns_opt": Rule(_ADDS, normalizers.as_list, item_key=_up_to_equals_sign),
    "env_file": Rule(
        _ADDS,
        normalizers.as_list,
        kinds=("list", "scalar"),
        item_key=lambda item: text_of(at(item, "path") or item),
        content=_spelt_content,
    ),
    "extra_hosts": _HOSTS,
    "gpus": Rule(normalize=normalizers.as_gpus),
    "healthcheck": Rule(fields={"test": _REPLACED}),
    "label_file": Rule(_ADDS, normalizers.as_list, kinds=("list", "scalar")),
    "logging": Rule("A layer with another `driver` replaces this whole.", normalizers.as_logging),
    "models": Rule(_NAMES, normalizers.as_names, {ANY_KEY: DEFAULT}, expands_to_map=True),
    "networks": Rule(
        _NAMES,
        normalizers.as_names,
        {ANY_KEY: Rule(fields={"aliases": _SET, "link_local_ips": _SET})},
        expands_to_map=True,
    ),
    "ports": Rule(_ADDS, normalizers.as_ports, item_key=_port_key, written_key=_short_text, content=_spelt_content),
    "secrets": _grant_rule("/run/secrets"),
    "ulimits": Rule(fields={ANY_KEY: Rule(normalize=lambda state, incoming: incoming.node)}),
    "volumes": Rule(
        _BY_TARGET,
        normalizers.as_mounts,
        item_key=_mount_key,
        written_key=lambda item: _mount_key(item.node) if item.is_expanded else mount_of(item.node).target,
        content=_spelt_content,
    ),
}
_IPAM = Rule(
    fields={"config": Rule("Equal subnets merge, and another one replaces.", normalizers.as_subnets, is_replaced=True)}
)
_RESOURCES = {
    "services": Rule(fields=_SERVICE_FIELDS),
    "networks": Rule("", normalizers.as_resource, {"labels": _PAIRS, "ipam": _IPAM}),
    "volumes": Rule("", normalizers.as_resource, {"labels": _PAIRS}),
    "secrets": Rule("", normalizers.as_resource),
    "configs": Rule("", normalizers.as_resource),
}
PROJECT_RULE = Rule(
    fields={section: Rule(fields={ANY_KEY: rule}) for section, rule in _RESOURCES.items()}
    | {"name": Rule(normalize=normalizers.as_project_name)}
)


def rule_at(slot: Slot) -> Rule:
    """Return the rule for a slot of the tree's `config`."""
    return reduce(Rule.under, (step.name for step in slot.lineage()[1:]), PROJECT_RULE)


def policy_for(rule: Rule, state: MergeState, known: dict[Rule, MergePolicy]) -> MergePolicy:
    """Return the engine's policy for a rule and all below it."""
    if rule in known:
        return known[rule]
    convert = rule.normalize or normalizers.by_default

    def normalize(holder: Slot, key: Node | None, node: Node) -> Node | None:
        assert key is not None
        slot = holder.children.get(key.identity) if holder.children else None
        if slot is None or not slot.cells & state.layer.cells:
            return node if rule is DEFAULT else convert(state, Incoming(key, node, None, rule))
        if is_null(node) or (node.size == 1 and node.kind != "scalar" and _EMPTY.fullmatch(node.span.text)):
            state.project.empties.append(
                Survival(key, node, effective_leaves(slot, state.layer.cells), state.layer.cells, slot)
            )
        return convert(state, Incoming(key, node, slot, rule))

    fields = {} if rule is DEFAULT or rule.is_replaced else {ANY_KEY: DEFAULT} | rule.fields
    known[rule] = MergePolicy(
        maps="replace" if rule.is_replaced else "deep",
        lists="replace" if rule.is_replaced else "replace-by-key" if rule.item_key else "append",
        fields={name: policy_for(inner, state, known) for name, inner in fields.items()},
        items=REPLACE,
        normalizes_new_keys=rule is not DEFAULT,
        identity=rule.item_key or content_of,
        normalize=None if rule.is_replaced and not rule.normalize else normalize,
    )
    return known[rule]
