"""Checks a global profile by itself. No local value can fix an error that is found here."""

from merge_core.base.findings import Findings
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.fields import has_variable
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.messages import complaint
from merge_core.model.schema import Field, Schema
from merge_core.schema.file_validator import FileValidator, FileValue
from merge_core.schema.validation import is_valid_value
from merge_core.syntax.nodes import Entry, Mapping, Node, at, is_null, string_of

# In these paths `[]` is any item of a list, and `*` any value of a map.
_CHECKED_AFTER_MERGE = {
    *("env.*", "compose", "tool_backends", "mcp[].type"),
    *("claude_settings", "opencode_settings", "kilocode_mcp_settings"),
    *(f"extra.{name}" for name in fields.EXTRA.fields if not name.startswith("port")),
}
_MAY_BE_NULL = {"env", "mcp[].env", "mcp[].headers"}
_REQUIRED_IF_READ = {"mcp[].url", "mcp[].command"}
_NOT_BLANK = {"mcp_file", "secrets.*"}
_NOT_SUBSTITUTED = "The global profile is checked before `${...}` is replaced."


def check_global(findings: Findings, root: Node) -> None:
    _GlobalProfileValidator(findings).walk(FileValue(root, "A profile"), fields.GLOBAL)


class _GlobalProfileValidator(FileValidator):
    def walk(self, value: FileValue, schema: Schema, field: Field | None = None) -> None:
        is_required = (field and field.required) or value.path in _REQUIRED_IF_READ
        if is_required and string_of(value.node) == "":
            self.error(value.span, f"{value.subject} must not be blank")
        elif value.path not in _CHECKED_AFTER_MERGE and not (is_null(value.node) and value.path in _MAY_BE_NULL):
            super().walk(value, schema, field)

    def check_value(self, value: FileValue, schema: Schema, nullable: bool) -> bool:
        node, path = value.node, value.path
        # Of `ssh`, only the types are checked at this point.
        required = Schema("number" if schema.kind == "integer" else schema.kind) if path.startswith("ssh.") else schema
        if path == "extra.ports_offset":
            if "${" not in node.label and ports.offset_of(node) is None:
                self.error(value.span, f"{value.subject} must be a whole number")
        elif not is_valid_value(required, node):
            cause, advice, fixes = complaint(value.subject, schema, node)
            if has_variable(node):
                advice = _NOT_SUBSTITUTED
            self.error(value.span, cause, advice, fixes)
        elif path in _NOT_BLANK and not node.label.strip():
            self.error(value.span, f"{value.subject} must not be blank")
        elif path == "extra.ports[]" and "${" not in node.label and (cause := ports.read_spec(node.label).error):
            self.error(value.span, cause)
        elif path == "extra.port_presets[]" and (cause := ports.read_presets(node.label).error):
            self.error(value.span, cause, _NOT_SUBSTITUTED if has_variable(node) else "")
        return True

    def loaded_entries(self, node: Mapping, schema: Schema) -> list[Entry]:
        if schema is not fields.MCP_SERVER:
            return node.entries
        unused = ("command", "args") if _is_http(node) else ("url", "headers")
        return [(key, value) for key, value in node.entries if key.label not in unused]

    def check_keys(self, record: FileValue, schema: Schema, unknown: list[FileValue]) -> None:
        address = ["url" if _is_http(record.node) else "command"] if schema is fields.MCP_SERVER else []
        self.check_required_keys(record, schema, address, "" if record.path else "A local override cannot supply it.")


def _is_http(server: Node) -> bool:
    kind = at(server, "type")
    return string_of(kind) == "http" or (is_falsy(kind) and not is_falsy(at(server, "url")))
