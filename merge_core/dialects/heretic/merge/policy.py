"""Defines and describes how a local layer combines with the global one, in profiles and in Claude settings."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from merge_core.base.words import quoted
from merge_core.merge.policy import ANY_KEY, MergePolicy
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, Scalar

_REPLACED_FIELDS = (
    *("image", "runner", "agent_type", "provider", "volumes", "workdir", "command", "interactive", "tty", "dind"),
    *("mcp", "mcp_file", "mcp_override", "claude_settings", "opencode_settings", "kilocode_mcp_settings"),
)
_STRATEGY_DESCRIPTIONS = {
    "replace": "Replace: a local value replaces the whole global one.",
    "shallow": "Shallow merge: the keys of both layers are kept, and where both have one the local value wins whole.",
    "deep": "Deep merge: maps are merged at every level, and local lists and scalars replace global ones.",
    "union": "Union: the global items, then the local ones, without duplicates.",
}


def profile_policy(normalize: Callable[[Slot, Node | None, Node], Node | None] | None = None) -> MergePolicy:
    """Return the policy for a profile. heretic drops a top-level local key that it does not list."""
    whole = MergePolicy(maps="replace", normalize=normalize)
    shallow = replace(whole, maps="shallow")
    extra = dict.fromkeys(("ports", "port_presets", "capabilities"), whole) | {"labels": shallow}
    fields = {
        **dict.fromkeys(_REPLACED_FIELDS, whole),
        **dict.fromkeys(("env", "ssh", "git", "secrets"), shallow),
        "extra": replace(shallow, fields=extra),
        "tool_backends": replace(shallow, fields={ANY_KEY: whole}),
        "compose": replace(whole, maps="deep"),
        ANY_KEY: whole,
    }
    return MergePolicy(maps="shallow", fields=fields)


def is_overridable(name: str) -> bool:
    """Return whether a local file can set this top-level field."""
    return name != ANY_KEY and name in PROFILE.fields


def _scalar_identity(node: Node) -> Hashable:
    """Compare as a JavaScript `Set` does, in which no two objects are equal."""
    return node.identity if isinstance(node, Scalar) else None


PROFILE = profile_policy()

_UNION = MergePolicy(maps="replace", lists="union", identity=_scalar_identity)
_SETTING = replace(_UNION, maps="shallow")
# heretic's documentation promises a union for these two lists, though the builds that were read replace them.
_PERMISSIONS = replace(_SETTING, fields={"allow": _UNION, "deny": _UNION})
CLAUDE_SETTINGS = MergePolicy(maps="shallow", fields={"permissions": _PERMISSIONS, ANY_KEY: _SETTING})


def path_of(slot: Slot) -> tuple[str, ...]:
    """Return the keys that lead from the slot's section to the slot."""
    return tuple(step.name or "" for step in slot.lineage()[1:])


def _strategy_of(root: MergePolicy, slot: Slot) -> str:
    policy = root.at(path_of(slot))
    if slot.maps:
        return policy.maps
    return policy.lists if slot.lists else "replace"


def replacement_unit(root: MergePolicy, slot: Slot) -> Slot:
    """Return the slot that a local layer must write whole to change this one."""
    return next((step for step in slot.lineage()[1:] if _strategy_of(root, step) not in ("shallow", "deep")), slot)


def describe(root: MergePolicy, slot: Slot) -> str:
    """Explain in one sentence how the layers combine at a slot."""
    unit = replacement_unit(root, slot)
    path, strategy = path_of(unit), _strategy_of(root, unit)
    if strategy != "replace":
        return _STRATEGY_DESCRIPTIONS[strategy]
    if unit is not slot:
        return f"Replace: a local {quoted('.'.join(path))} replaces the whole global one."
    if root.at(path).maps == "deep":
        return _STRATEGY_DESCRIPTIONS["deep"]
    named = root.at(path[:-1]).fields.get(path[-1])
    if len(path) > 1 and not (named and named.maps == named.lists == "replace"):
        return f"Shallow merge of {quoted('.'.join(path[:-1]))}: the local value of this key wins whole."
    return _STRATEGY_DESCRIPTIONS["replace"]
