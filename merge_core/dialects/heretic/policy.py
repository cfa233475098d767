"""Defines and describes how a local layer combines with the global one, in profiles and in Claude settings."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from merge_core.base.codes import Code, Severity
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.messages import complaint, is_intentional_key, unknown_key_advice
from merge_core.dialects.heretic.merged_view import effective_write
from merge_core.merge.policy import ANY_KEY, MergePolicy
from merge_core.model.schema import STRING
from merge_core.model.secrecy import Secrecy
from merge_core.model.suppressions import Name, Suppressions
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import (
    Entry,
    Mapping,
    Node,
    Scalar,
    Sequence,
    Timestamp,
    as_string,
    at,
    is_null,
    items_of,
    narrowest,
    string_of,
    type_name,
)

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


# heretic copies these item by item, and crashes on anything that is not iterable.
_COPIED_LISTS = {("volumes",), ("mcp",), ("tool_backends", "sidecars")}
_COPIED_IF_TRUTHY = {("extra", "ports"), ("extra", "port_presets"), ("extra", "capabilities")}
_CRASH_ON_NULL = {("extra",), ("tool_backends",)}
_UNCHECKED_GLOBAL_MAPS = {("tool_backends",), ("extra", "labels")}
_ONLY_STRINGS = {("env",), ("secrets",)}


@dataclass(frozen=True)
class LocalQuirks:
    """Normalizes the local file's values for the merge, and reports those that heretic mishandles.

    The local file is never checked, so a value of the wrong type meets JavaScript's spread syntax: it is split up,
    ignored, or ends in a crash. Such accidents are reported here, and imitated where heretic goes on.
    """

    root: Node | None  # The root of the local file.
    findings: Findings
    suppressions: Suppressions
    secrecy: Secrecy

    def normalize_local(self, holder: Slot, key: Node | None, node: Node) -> Node | None:
        """Return the value that heretic merges in place of the written one, or None if it merges nothing."""
        assert key is not None, "Lists are replaced whole, so their items are not normalized."
        path = (*path_of(holder), key.label)
        strategy = PROFILE.at(path).maps
        if len(path) == 1 and not is_overridable(key.label):
            self._report_dropped(key, node)
            return None
        if strategy == "deep":
            return self._merged_deeply(path, key, node, effective_write(holder.get(key.label)))
        # A nested map is spread only if it is truthy, so a null `extra.labels` wipes the global ones.
        if strategy == "shallow" and (len(path) == 1 or not is_falsy(node)):
            return self._spread_as_map(path, key, node)
        if path in _COPIED_LISTS or (path in _COPIED_IF_TRUTHY and not is_falsy(node)):
            return self._spread_as_list(path, key, node)
        return node

    def normalize_global(self, holder: Slot, key: Node | None, node: Node) -> Node | None:
        """Return a global value as it is merged. One that should be a map is spread if the local file adds to it."""
        path = (*path_of(holder), key.label if key else "")
        if key and path in _UNCHECKED_GLOBAL_MAPS and not is_falsy(node) and not is_falsy(at(self.root, *path)):
            return self._spread_as_map(path, key, node)
        return node

    def _characters(self, node: Node) -> list[Node]:
        """Split a string into its characters. Those of a credential stay masked."""
        characters = [as_string(node, character) for character in string_of(node) or ""]
        if self.secrecy.holds_secret(node):
            for character in characters:
                self.secrecy.hide(character)
        return list(characters)

    def _report_dropped(self, key: Node, node: Node) -> None:
        if key.label == "extends":
            return
        if key.label in fields.GLOBAL.fields:
            cause = f"heretic drops {quoted(key.label)} here: only the global profile can set it"
            self.findings.add(Code.IGNORED_KEY, key.span, cause)
        elif not is_intentional_key(key, node):
            advice, fixes = unknown_key_advice(key, fields.LOCAL, self.root)
            cause = f"heretic drops {quoted(key.label)}, which is not a field of a profile"
            self.findings.add(Code.IGNORED_KEY, key.span, cause, advice, fixes=fixes)

    def _spread_as_map(self, path: tuple[str, ...], key: Node, node: Node) -> Node | None:
        if isinstance(node, Mapping):
            return node
        if is_null(node) and path in _CRASH_ON_NULL:
            self._report(path, key, node, "heretic crashes on that: write `{}`, or remove the key.", "error")
            return None
        items = items_of(node) or self._characters(node)
        if path in _ONLY_STRINGS and any(string_of(item) is None for item in items):
            self._report(path, key, node, "Write `NAME: value`.", "error")
            items = []
        elif items:
            parts = "items" if isinstance(node, Sequence) else "characters"
            advice = f"heretic puts its {parts} under the keys `0`, `1` and so on. Write `NAME: value`."
            self._report(path, key, node, advice, "warning")
        elif isinstance(node, Scalar) and not is_null(node) and node.value != "":
            self._report(path, key, node, "heretic ignores it.", "warning")
        entries: list[Entry] = [(as_string(item, str(index)), item) for index, item in enumerate(items)]
        return Mapping(node.document, node.start, node.end, entries)

    def _spread_as_list(self, path: tuple[str, ...], key: Node, node: Node) -> Node | None:
        if isinstance(node, Sequence):
            return node
        text = string_of(node)
        if text is not None and _accepts_characters(path, text):
            self._report(path, key, node, "heretic splits a string into its characters.", "warning")
            return Sequence(node.document, node.start, node.end, self._characters(node))
        self.suppressions.suppress(Name("field", ".".join(path)))
        advice = "Write `[]` to clear it." if is_null(node) else "Write its items as `- item`."
        self._report(path, key, node, advice, "error")
        return None

    def _merged_deeply(self, path: tuple[str, ...], key: Node, node: Node, old: Write | None) -> Node | None:
        if old is None or is_falsy(old.value):
            return node
        related = [Related(old.value_span, f"it is {type_name(old.value)} here")]
        if isinstance(node, Mapping):
            if old.kind == "map":
                return node
            if node.entries:
                self._report_map_over(old, key, related)
            return None
        if isinstance(node, Scalar) and isinstance(node.value, Timestamp):
            cause = "heretic reads this as a date, and a date cannot override another value"
            _, advice, fixes = complaint(quoted(key.label), STRING, node)
            self.findings.add(Code.IGNORED_KEY, node.span, cause, advice, related=related, fixes=fixes)
            return None
        if len(path) == 1 and is_null(node):
            self._report(path, key, node, "Write `{}`, or remove the key.", "error")
            return None
        if len(path) == 1:
            return self._spread_as_map(path, key, node) if old.kind == "map" else None
        return node

    def _report_map_over(self, old: Write, key: Node, related: list[Related]) -> None:
        if old.kind == "scalar":
            cause = f"heretic crashes when it merges this map over {type_name(old.value)} in the global profile"
            self.findings.add(Code.TYPE_CONFLICT, key.span, cause, "Use the same form in both layers.", related=related)
        else:
            cause = "heretic drops this map, because the global profile has a list here"
            advice = "Write a list, which replaces the global one."
            self.findings.add(Code.IGNORED_KEY, key.span, cause, advice, related=related)

    def _report(self, path: tuple[str, ...], key: Node, node: Node, advice: str, severity: Severity) -> None:
        schema = fields.LOCAL
        for name in path:
            schema = schema.under(name)
        cause, _, _ = complaint(quoted(".".join(path)), schema, node)
        self.findings.add(Code.INVALID_FIELD, narrowest(key, node), cause, advice, severity=severity)


def _accepts_characters(path: tuple[str, ...], text: str) -> bool:
    """Return whether heretic accepts the list of this string's characters."""
    if path == ("extra", "capabilities"):
        return True
    if path == ("extra", "ports"):
        return not any(ports.read_spec(char).error for char in text)
    return not text and path != ("tool_backends", "sidecars")
