"""Merges a local override over the global profile, field by field."""

from merge_core.base.findings import Related, Severity
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.heretic.format import fields, ports
from merge_core.heretic.format.fields import STRATEGIES, strategy_of
from merge_core.heretic.profile import Profile, current, is_aside, is_falsy
from merge_core.model.conform import complaint
from merge_core.model.tree import Layer, Slot
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, Timestamp, is_null, narrowest, string_of, type_name

Path = tuple[str, ...]
# heretic copies these item by item, and crashes on anything that it can't take apart.
_COPIED_LISTS = {("volumes",), ("mcp",), ("tool_backends", "sidecars")}
_COPIED_IF_TRUE = {("extra", "ports"), ("extra", "port_presets"), ("extra", "capabilities")}
_CRASH_ON_NULL = {("extra",), ("tool_backends",)}


def merge_local(profile: Profile, slot: Slot, layer: Layer) -> None:
    if not isinstance(layer.node, Mapping):
        return
    profile.join(slot, None, layer.node, layer, layer.node)
    for key, node in layer.node.entries:
        if (key.label,) in STRATEGIES:
            _Merge(profile, layer).field(slot.child(key), (key.label,), key, node)
        elif key.label in fields.GLOBAL.fields:
            cause = f"heretic drops {quoted(key.label)} here: only the global profile can set it"
            profile.findings.add("ignored-key", key.span, cause)
        elif key.label != "extends" and not is_aside(key, node):
            absent = [name for name in fields.LOCAL.fields if not layer.node.entry(name)]
            advice, fixes = edits.suggestion(key, absent)
            cause = f"heretic drops {quoted(key.label)}, which is not a field of a profile"
            profile.findings.add("ignored-key", key.span, cause, advice, fixes=fixes)


def _survives_splitting(path: Path, text: str) -> bool:
    """Whether heretic accepts the list of this string's characters."""
    if path == ("extra", "ports"):
        return not any(ports.read_spec(char).fault for char in text)
    return path == ("extra", "capabilities") or (not text and path[-1] != "sidecars")


class _Merge:
    def __init__(self, profile: Profile, layer: Layer) -> None:
        self.profile = profile
        self.layer = layer

    def refuse(self, path: Path, key: Node, node: Node, advice: str, severity: Severity = "error") -> None:
        shape = fields.LOCAL
        for name in path:
            shape = shape.under(name)
        cause, _, _ = complaint(quoted(".".join(path)), shape, node)
        self.profile.findings.add("invalid-field", narrowest(key, node), cause, advice, severity=severity)

    def field(self, slot: Slot, path: Path, key: Node, node: Node) -> None:
        strategy = strategy_of(path)
        if strategy == "deep":
            self.deep(slot, path, key, node)
        elif strategy == "shallow" and (len(path) == 1 or not is_falsy(node)):
            self.shallow(slot, path, key, node)
        elif isinstance(node, Sequence) or not (
            path in _COPIED_LISTS or (path in _COPIED_IF_TRUE and not is_falsy(node))
        ):
            self.profile.put(slot, key, node, self.layer)
        elif (text := string_of(node)) is not None and _survives_splitting(path, text):
            self.refuse(path, key, node, "heretic splits a string into its characters.", "warning")
        else:
            self.profile.unknown.add(path)
            self.refuse(path, key, node, "Write `[]` to clear it." if is_null(node) else "Write its items as `- item`.")

    def shallow(self, slot: Slot, path: Path, key: Node, node: Node) -> None:
        if is_null(node) and path in _CRASH_ON_NULL:
            self.refuse(path, key, node, "heretic crashes on that: write `{}`, or remove the key.")
            return
        empty = node if isinstance(node, Mapping) else Mapping(node.document, node.start, node.end, [])
        self.profile.join(slot, key, node, self.layer, empty)
        if isinstance(node, Mapping):
            for name, value in node.entries:
                self.field(slot.child(name), (*path, name.label), name, value)
        elif isinstance(node, Sequence) and node.items:
            # Its items land under the keys "0", "1" and so on, where only strings get through.
            refused = path[0] in ("env", "secrets") and any(string_of(item) is None for item in node.items)
            self.refuse(path, key, node, "Write `NAME: value`.", "error" if refused else "warning")
        elif isinstance(node, Scalar) and not is_null(node) and node.value != "":
            self.refuse(path, key, node, "heretic does not take it as it was meant.", "warning")

    def deep(self, slot: Slot, path: Path, key: Node, node: Node) -> None:
        old = current(slot)
        if old is None or is_falsy(old.value):
            self.profile.put(slot, key, node, self.layer)
            return
        findings, related = self.profile.findings, [Related(old.value_span, f"it is {type_name(old.value)} here")]
        if isinstance(node, Mapping) and old.kind == "map":
            self.profile.join(slot, key, node, self.layer, node)
            for name, value in node.entries:
                self.deep(slot.child(name), (*path, name.label), name, value)
        elif isinstance(node, Mapping) and node.entries and old.kind == "scalar":
            cause = f"heretic crashes when it merges this map over {type_name(old.value)} in the global profile"
            findings.add("type-conflict", key.span, cause, "Use the same form in both layers.", related=related)
        elif isinstance(node, Mapping) and node.entries:
            cause = "heretic drops this map, because the global profile has a list here"
            findings.add(
                "ignored-key", key.span, cause, "Write a list, which replaces the global one.", related=related
            )
        elif isinstance(node, Scalar) and isinstance(node.value, Timestamp):
            cause = "heretic drops a date that is merged over another value"
            findings.add(
                "ignored-key", node.span, cause, "Put it in quotes.", related=related, fixes=edits.quoting(node)
            )
        elif len(path) == 1 and not isinstance(node, Mapping):
            self.refuse(path, key, node, "Write `{}`, or remove the key.", "error" if is_null(node) else "warning")
        elif not isinstance(node, Mapping):
            self.profile.put(slot, key, node, self.layer)
