"""What heretic demands of a global profile by itself. No local value can repair a fault found here."""

from merge_core.base.findings import Findings
from merge_core.base.words import quoted
from merge_core.heretic.format import fields, ports
from merge_core.heretic.profile import is_falsy, is_variable
from merge_core.model.conform import complaint, conforms, fitting
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import Mapping, Node, Sequence, at, is_null, narrowest, string_of

# Looked at only after the merge, if at all.
_UNCHECKED = {"env.*", "compose", "tool_backends", "claude_settings", "opencode_settings", "kilocode_mcp_settings"}
_UNCHECKED |= {f"extra.{name}" for name in fields.EXTRA.fields if not name.startswith("port")} | {"mcp[].type"}
_OF_HTTP, _OF_STDIO = {"mcp[].url", "mcp[].headers"}, {"mcp[].command", "mcp[].args"}
_NULL_PASSES = {"env", "mcp[].env", "mcp[].headers"}
_NOT_BLANK = {"mcp_file", "secrets.*"}
_FAULTS = {"extra.ports[]": ports.spec_fault, "extra.port_presets[]": ports.preset_fault}


def check_global(findings: Findings, root: Node) -> None:
    _check(findings, None, root, fields.GLOBAL, "")


def _check(findings: Findings, key: Node | None, node: Node, shape: Shape, path: str) -> None:
    if path in _UNCHECKED or (is_null(node) and path in _NULL_PASSES):
        return
    span = narrowest(key, node)
    subject = quoted(key.label) if key else f"An item of {quoted(path.removesuffix('[]'))}" if path else "A profile"
    if path == "extra.ports_offset":
        if not is_variable(node) and ports.offset_of(node) is None:
            findings.add("invalid-field", span, f"{subject} must be a whole number")
        return
    # Of ssh's values only the types are checked at this point.
    loose = Shape("number" if shape.kind == "integer" else shape.kind) if path.startswith("ssh.") else shape
    if not conforms(loose, node):
        cause, advice, fixes = complaint(subject, shape, node)
        advice = "The global profile is checked before `${...}` is replaced." if is_variable(node) else advice
        findings.add("invalid-field", span, cause, advice, fixes=fixes)
    elif path in _NOT_BLANK and not node.label.strip():
        findings.add("invalid-field", span, f"{subject} must not be blank")
    elif path in _FAULTS and (cause := _FAULTS[path](node)):
        findings.add("invalid-field", span, cause)
    elif (option := fitting(shape, node)) and option.item:
        for name, value in node.entries if isinstance(node, Mapping) else ():
            _check(findings, name, value, option.item, f"{path}.*")
        for item in node.items if isinstance(node, Sequence) else ():
            _check(findings, None, item, option.item, f"{path}[]")
    elif isinstance(node, Mapping):
        _check_record(findings, key, node, shape, path, subject)


def _check_record(findings: Findings, key: Node | None, node: Mapping, shape: Shape, path: str, subject: str) -> None:
    required, skipped = [name for name, known in shape.fields.items() if known.required], set()
    if shape is fields.MCP_SERVER:
        is_http = string_of(at(node, "type")) == "http" or (
            is_falsy(at(node, "type")) and not is_falsy(at(node, "url"))
        )
        required.append("url" if is_http else "command")
        skipped = _OF_STDIO if is_http else _OF_HTTP
    for name, value in node.entries:
        inner = f"{path}.{name.label}".removeprefix(".")
        if name.label in required and string_of(value) == "":
            findings.add("invalid-field", narrowest(name, value), f"{quoted(name.label)} must not be blank")
        elif name.label in shape.fields and inner not in skipped:
            _check(findings, name, value, shape.fields[name.label].shape, inner)
    if missing := [name for name in required if not node.entry(name)]:
        advice = "" if path else "A local override cannot supply it."
        span = key.span if key else node.span.first_line()
        findings.add("invalid-field", span, f"{subject} needs {' and '.join(map(quoted, missing))}", advice)
