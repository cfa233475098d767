"""Checks the files that a profile names: the file of MCP servers, and the scripts of secrets."""

from collections.abc import Iterator

from merge_core.base.codes import Code, Severity
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding, Findings
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.heretic.format.fields import has_variable, secret_kind
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.reading import LoadedFile, ProfileReader
from merge_core.dialects.heretic.location import Location, exists
from merge_core.dialects.heretic.merged_view import MergedView
from merge_core.editing import splice
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Mapping, Node, at, entries_of, string_of

_SERVER_MAPS = ("mcpServers", "servers")


def check_secret_scripts(findings: Findings, db: Database, location: Location, config: MergedView) -> None:
    for secret in config.values("secrets"):
        if secret_kind(string_of(secret.value) or "") != "script":
            continue
        script = secret.value.label.split()[0]
        path = location.resolve(script)
        if "${" in script:
            cause = "heretic looks for a secret's script before it replaces `${...}`, and will not find this one"
            findings.add(Code.INVALID_FIELD, secret.value_span, cause, "Start the path with `~`.")
        elif path and not exists(db, path):
            findings.add(Code.INVALID_FIELD, secret.value_span, f"The script {quoted(script)} does not exist")
        elif _is_bare_name(script):
            findings.take(_found_on_path(secret, script))


def _is_bare_name(script: str) -> bool:
    # Batch files and PowerShell scripts are run from the working folder.
    return script.lower().endswith(".sh") and not script.startswith("~") and "/" not in script and "\\" not in script


def _found_on_path(secret: Write, script: str) -> Finding:
    cause = f"heretic hands {quoted(script)} to a shell, which looks for it on the `PATH` and not in the project"
    content, fixes = secret.value.content, []
    if content.text.startswith(script):
        fixes.append(Fix("Start it with `./`", [splice.insert(content.document, content.start, "./")]))
    advice = f"Write {quoted(f'./{script}')}."
    return Finding(Code.INVALID_FIELD, secret.value_span, cause, advice, fixes=fixes, severity="warning")


def read_mcp_file(
    findings: Findings, reader: ProfileReader, location: Location, config: MergedView
) -> list[LoadedFile]:
    """Read and check the file that `mcp_file` names. The list is empty if there is none."""
    write = config.write("mcp_file")
    text = string_of(write.value) if write else None
    path = location.resolve(text) if text and text.strip() else None
    if write is None or path is None:
        return []
    if not exists(reader.db, path):
        severity: Severity = "warning" if has_variable(write.value) else "error"
        cause = f"{quoted(write.value.label)} does not exist"
        findings.add(Code.UNREADABLE_FILE, write.value_span, cause, severity=severity)
        return []
    source = reader.json(path)
    if source.root is None or not source.parses:
        return [source]
    inline = [server.text("name") or "" for server in config.records("mcp")]
    return [source.with_problems(*_check_mcp_file(source.root, inline))]


def _check_mcp_file(root: Node, inline_names: list[str]) -> Iterator[Finding]:
    if not isinstance(root, Mapping):
        yield Finding(Code.INVALID_FIELD, root.span.first_line(), "An MCP file must hold an object")
    holders = [at(root, name) for name in _SERVER_MAPS]
    servers = next((holder for holder in holders if isinstance(holder, Mapping)), root)
    names_are_known = not any("${" in name for name in inline_names)
    for key, server in entries_of(servers):
        needed = "url" if _is_http(server) else "command"
        value, name = at(server, needed), quoted(key.label)
        if servers is root and key.label in _SERVER_MAPS and not isinstance(server, Mapping):
            yield Finding(Code.INVALID_FIELD, key.span, f"{name} must be an object of servers by name")
        elif value is None or not string_of(value):
            cause = f"The MCP server {name} must be an object with a string `{needed}`"
            advice = "A `url` needs the type `http`." if needed == "command" and at(server, "url") else ""
            yield Finding(Code.INVALID_FIELD, key.span, cause, advice)
        # Blanks are refused only later, when a server of the profile may have replaced this one.
        elif names_are_known and key.label not in inline_names:
            if not key.label.strip():
                yield Finding(Code.INVALID_FIELD, key.span, "An MCP server's name must not be blank")
            elif not value.label.strip():
                yield Finding(Code.INVALID_FIELD, value.span, f"The `{needed}` of {name} must not be blank")


def _is_http(server: Node) -> bool:
    kind = at(server, "type")
    return string_of(kind) == "http" or (is_falsy(kind) and bool(string_of(at(server, "url"))))
