"""The files that a profile names: links to them, the MCP servers' file, and secret scripts."""

import os
import sys

from merge_core.base.findings import Severity
from merge_core.base.words import quoted
from merge_core.files.queries import Files
from merge_core.heretic.format import fields, reading, secrets
from merge_core.heretic.profile import Profile, current, is_falsy, is_variable
from merge_core.model.analysis import Link
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Mapping, at, entries_of, string_of


def exists(files: Files, path: str) -> bool:
    """Judged by the folder's listing, so that a script is not even opened."""
    folder, name = os.path.split(files.real(path))
    listing = files.entries(folder)
    ignores_case = sys.platform in ("win32", "darwin")
    return name in listing or (ignores_case and name.casefold() in map(str.casefold, listing))


def check_named_files(profile: Profile, files: Files, config: Slot) -> None:
    for name in fields.PATH_FIELDS:
        for write in slot.writes if (slot := config.get(name)) else ():
            path = reading.locate(profile, text) if (text := string_of(write.value)) else None
            if path and exists(files, path):
                profile.links.append(Link(write.value.content, files.real(path)))
    _check_mcp_file(profile, files)
    for slot in holder.keyed() if (holder := config.get("secrets")) else ():
        secret = current(slot)
        if secret is None or secrets.kind_of(string_of(secret.value) or "") != "script":
            continue
        script = secret.value.label.split()[0]
        path = reading.locate(profile, script)
        if "${" in script:
            cause = "heretic looks for a secret's script before it replaces `${...}`, and will not find this one"
            profile.findings.add("invalid-field", secret.value_span, cause, "Start the path with `~`.")
        elif path and not exists(files, path):
            profile.findings.add("invalid-field", secret.value_span, f"The script {quoted(script)} does not exist")


def _check_mcp_file(profile: Profile, files: Files) -> None:
    write = profile.setting("mcp_file")
    path = reading.locate(profile, text) if write and (text := string_of(write.value) or "").strip() else None
    if write is None or path is None:
        return
    if not exists(files, path):
        severity: Severity = "warning" if is_variable(write.value) else "error"
        profile.findings.add(
            "unreadable-file", write.value_span, f"{quoted(write.value.label)} does not exist", severity=severity
        )
        return
    root = reading.read_json(profile, files, path, profile.findings)
    if root is None or root.document in profile.broken:
        return
    if not isinstance(root, Mapping):
        profile.findings.add("invalid-field", root.span.first_line(), "An MCP file must hold an object")
    holders = (at(root, "mcpServers"), at(root, "servers"))
    servers = next((holder for holder in holders if isinstance(holder, Mapping)), root)
    for key, server in entries_of(servers):
        kind = at(server, "type")
        needed = "url" if string_of(kind) == "http" or (is_falsy(kind) and string_of(at(server, "url"))) else "command"
        if servers is root and key.label in ("mcpServers", "servers") and not isinstance(server, Mapping):
            profile.findings.add("invalid-field", key.span, f"{quoted(key.label)} must be an object of servers by name")
        elif not string_of(at(server, needed)):
            cause = f"The MCP server {quoted(key.label)} must be an object with a string `{needed}`"
            advice = "A `url` needs the type `http`." if needed == "command" and at(server, "url") else ""
            profile.findings.add("invalid-field", key.span, cause, advice)
