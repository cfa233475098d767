"""Determines what heretic does with a local value before it merges it.

The local file is never checked, so a value of the wrong type meets JavaScript's spread syntax: it is split up,
ignored, or ends in a crash. Such accidents are reported here, and not imitated.
"""

from dataclasses import dataclass

from merge_core.base.codes import Code, Severity
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.messages import complaint, is_intentional_key, unknown_key_advice
from merge_core.dialects.heretic.merge.policy import PROFILE, is_overridable, path_of
from merge_core.dialects.heretic.merge.view import effective_write
from merge_core.model.schema import STRING
from merge_core.model.suppressions import Name, Suppressions
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, Timestamp, is_null, narrowest, string_of, type_name

Path = tuple[str, ...]

# heretic copies these item by item, and crashes on anything that is not iterable.
_COPIED_LISTS = {("volumes",), ("mcp",), ("tool_backends", "sidecars")}
_COPIED_IF_TRUTHY = {("extra", "ports"), ("extra", "port_presets"), ("extra", "capabilities")}
_CRASH_ON_NULL = {("extra",), ("tool_backends",)}
_ONLY_STRINGS = {("env",), ("secrets",)}


@dataclass(frozen=True)
class LocalQuirks:
    """Normalizes the local file's values for the merge, and reports those that heretic mishandles."""

    root: Node  # The root of the local file.
    findings: Findings
    suppressions: Suppressions

    def __call__(self, holder: Slot, key: Node | None, node: Node) -> Node | None:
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

    def _spread_as_map(self, path: Path, key: Node, node: Node) -> Node | None:
        if isinstance(node, Mapping):
            return node
        if is_null(node) and path in _CRASH_ON_NULL:
            self._report(path, key, node, "heretic crashes on that: write `{}`, or remove the key.", "error")
            return None
        if isinstance(node, Sequence) and node.items:
            # Its items land under the keys "0", "1" and so on.
            is_refused = path in _ONLY_STRINGS and any(string_of(item) is None for item in node.items)
            self._report(path, key, node, "Write `NAME: value`.", "error" if is_refused else "warning")
        elif isinstance(node, Scalar) and not is_null(node) and node.value != "":
            self._report(path, key, node, "heretic does not read it as intended.", "warning")
        return Mapping(node.document, node.start, node.end, [])

    def _spread_as_list(self, path: Path, key: Node, node: Node) -> Node | None:
        if isinstance(node, Sequence):
            return node
        text = string_of(node)
        if text is not None and _accepts_characters(path, text):
            self._report(path, key, node, "heretic splits a string into its characters.", "warning")
        else:
            self.suppressions.suppress(Name("field", ".".join(path)))
            advice = "Write `[]` to clear it." if is_null(node) else "Write its items as `- item`."
            self._report(path, key, node, advice, "error")
        return None

    def _merged_deeply(self, path: Path, key: Node, node: Node, old: Write | None) -> Node | None:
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
        if len(path) == 1:
            self._report(path, key, node, "Write `{}`, or remove the key.", "error" if is_null(node) else "warning")
            return None
        return node

    def _report_map_over(self, old: Write, key: Node, related: list[Related]) -> None:
        if old.kind == "scalar":
            cause = f"heretic crashes when it merges this map over {type_name(old.value)} in the global profile"
            self.findings.add(Code.TYPE_CONFLICT, key.span, cause, "Use the same form in both layers.", related=related)
        else:
            cause = "heretic drops this map, because the global profile has a list here"
            advice = "Write a list, which replaces the global one."
            self.findings.add(Code.IGNORED_KEY, key.span, cause, advice, related=related)

    def _report(self, path: Path, key: Node, node: Node, advice: str, severity: Severity) -> None:
        schema = fields.LOCAL
        for name in path:
            schema = schema.under(name)
        cause, _, _ = complaint(quoted(".".join(path)), schema, node)
        self.findings.add(Code.INVALID_FIELD, narrowest(key, node), cause, advice, severity=severity)


def _accepts_characters(path: Path, text: str) -> bool:
    """Return whether heretic accepts the list of this string's characters."""
    if path == ("extra", "capabilities"):
        return True
    if path == ("extra", "ports"):
        return not any(ports.read_spec(char).error for char in text)
    return not text and path != ("tool_backends", "sidecars")
