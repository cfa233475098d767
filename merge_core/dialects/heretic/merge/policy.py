"""How a local layer combines with the global one, in profiles and in Claude settings."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from merge_core.merge.policy import ANY_KEY, MergePolicy
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, Scalar

_REPLACED_FIELDS = (
    *("image", "runner", "agent_type", "provider", "volumes", "workdir", "command", "interactive", "tty", "dind"),
    *("mcp", "mcp_file", "mcp_override", "claude_settings", "opencode_settings", "kilocode_mcp_settings"),
)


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
