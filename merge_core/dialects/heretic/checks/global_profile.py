"""What heretic demands of a global profile by itself. No local value can repair a fault found here."""

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Move
from merge_core.base.findings import Finding, Findings
from merge_core.base.text import start_of
from merge_core.base.words import joined, nearest, quoted
from merge_core.db.queries import Files
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.complaints import complaint
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.reading import Source
from merge_core.dialects.heretic.format.variables import has_variable
from merge_core.dialects.heretic.location import Location, profiles_in
from merge_core.model.conform import conforms, fitting
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import Mapping, Node, at, entries_of, is_null, items_of, narrowest, scalar_at, string_of

# In these paths `[]` is any item of a list, and `*` any value of a map.
_CHECKED_AFTER_MERGE = {
    *("env.*", "compose", "tool_backends", "mcp[].type"),
    *("claude_settings", "opencode_settings", "kilocode_mcp_settings"),
    *(f"extra.{name}" for name in fields.EXTRA.fields if not name.startswith("port")),
}
_MAY_BE_NULL = {"env", "mcp[].env", "mcp[].headers"}
_NOT_BLANK = {"mcp_file", "secrets.*"}
_PORT_READERS = {"extra.ports[]": ports.read_spec, "extra.port_presets[]": ports.read_presets}


def missing_profile(files: Files, location: Location, local: Source | None, folder_label: str) -> Finding:
    extends = scalar_at(local.root, "extends") if local else None
    if extends:
        span = extends.span
    elif local:
        span = local.document.line(0)
    else:
        span = start_of(files.real(location.global_file))
    cause = f"There is no global profile {quoted(location.name)} in {folder_label}"
    meant = nearest(location.name, profiles_in(files, location.agents))
    if meant is None:
        return Finding(Code.PROFILE_NOT_FOUND, span, cause, "A local override cannot stand alone." if local else "")
    file, fixes = f"{meant}.yaml", []
    if local and not extends and file not in files.entries(location.local_folder):
        fixes.append(Fix(f"Rename to {quoted(file)}", [Move(local.path, location.local_file(file))]))
    return Finding(Code.PROFILE_NOT_FOUND, span, cause, f"Did you mean {quoted(meant)}?", fixes=fixes)


def check_global(findings: Findings, root: Node) -> None:
    _check(findings, None, root, fields.GLOBAL, "")


def _subject(key: Node | None, path: str) -> str:
    if key:
        return quoted(key.label)
    return f"An item of {quoted(path.removesuffix('[]'))}" if path else "A profile"


def _check(findings: Findings, key: Node | None, node: Node, shape: Shape, path: str) -> None:
    if path in _CHECKED_AFTER_MERGE or (is_null(node) and path in _MAY_BE_NULL):
        return
    if fault := _fault_of_value(key, node, shape, path):
        findings.take(fault)
        return
    option = fitting(shape, node)
    if option and option.item:
        for name, value in entries_of(node):
            _check(findings, name, value, option.item, f"{path}.*")
        for item in items_of(node):
            _check(findings, None, item, option.item, f"{path}[]")
    elif isinstance(node, Mapping):
        _check_record(findings, key, node, shape, path)


def _fault_of_value(key: Node | None, node: Node, shape: Shape, path: str) -> Finding | None:
    span, subject = narrowest(key, node), _subject(key, path)
    if path == "extra.ports_offset":
        if has_variable(node) or ports.offset_of(node) is not None:
            return None
        return Finding(Code.INVALID_FIELD, span, f"{subject} must be a whole number")
    demanded = shape
    if path.startswith("ssh."):  # only the types are checked at this point
        demanded = Shape("number" if shape.kind == "integer" else shape.kind)
    if not conforms(demanded, node):
        cause, advice, fixes = complaint(subject, shape, node)
        if has_variable(node):
            advice = "The global profile is checked before `${...}` is replaced."
        return Finding(Code.INVALID_FIELD, span, cause, advice, fixes=fixes)
    if path in _NOT_BLANK and not node.label.strip():
        return Finding(Code.INVALID_FIELD, span, f"{subject} must not be blank")
    if path in _PORT_READERS and not has_variable(node):
        cause = _PORT_READERS[path](node.label).fault
        return Finding(Code.INVALID_FIELD, span, cause) if cause else None
    return None


def _check_record(findings: Findings, key: Node | None, node: Mapping, shape: Shape, path: str) -> None:
    required = [name for name, known in shape.fields.items() if known.required]
    unused: tuple[str, ...] = ()
    if shape is fields.MCP_SERVER:
        is_http = _is_http(node)
        required.append("url" if is_http else "command")
        unused = ("command", "args") if is_http else ("url", "headers")
    for name, value in node.entries:
        if name.label in required and string_of(value) == "":
            findings.add(Code.INVALID_FIELD, narrowest(name, value), f"{quoted(name.label)} must not be blank")
        elif name.label in shape.fields and name.label not in unused:
            _check(findings, name, value, shape.under(name.label), f"{path}.{name.label}".removeprefix("."))
    missing = [quoted(name) for name in required if not node.entry(name)]
    if missing:
        advice = "" if path else "A local override cannot supply it."
        span = key.span if key else node.span.first_line()
        findings.add(Code.INVALID_FIELD, span, f"{_subject(key, path)} needs {joined(missing)}", advice)


def _is_http(server: Mapping) -> bool:
    kind = at(server, "type")
    return string_of(kind) == "http" or (is_falsy(kind) and not is_falsy(at(server, "url")))
