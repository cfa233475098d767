"""Reports what heretic refuses once the layers are merged, or when it starts the container.

A value that depends on a `${NAME}` is accepted.
"""

import math
import re
from dataclasses import dataclass

from merge_core.base.codes import Code, Severity
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.fields import has_variable, without_variables
from merge_core.dialects.heretic.format.javascript import is_absolute, is_falsy, to_number, to_string
from merge_core.dialects.heretic.format.messages import complaint
from merge_core.dialects.heretic.location import COMPOSE_FILE, on_windows
from merge_core.dialects.heretic.merged_view import MergedView, duplicates
from merge_core.dialects.heretic.profile import Profile
from merge_core.model.schema import STRING, Schema
from merge_core.model.suppressions import Name, Suppressions
from merge_core.model.tree import Write
from merge_core.schema.validation import is_valid_value, subject_of, takes_text
from merge_core.syntax.nodes import is_null, narrowest, string_of

# A variable expands to a string, so it can never be one of these.
_NEVER_STRINGS = ("record", "list", "integer")
ALWAYS_A_STRING = "`${...}` always gives a string."
_STARTS_WITH_NUMBER = re.compile(r"\s*[-+]?\.?[0-9]")
_BANNED_COMMANDS = {
    *("aider", "bash", "claude", "copilot", "dash", "env", "exec", "fish", "gemini", "heretic-cli", "nohup"),
    *("opencode", "scp", "sftp", "sh", "sidecar-exec", "ssh", "ssh-add", "ssh-agent", "ssh-exec", "su", "sudo"),
    *("timeout", "zsh"),
}


@dataclass(frozen=True)
class ValueChecker:
    """Reports the values that heretic refuses. Only `require_string` reports a missing one."""

    findings: Findings

    def refuse(self, write: Write, cause: str, advice: str = "", severity: Severity = "error") -> None:
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, severity=severity)

    def check_schema(self, write: Write | None, schema: Schema) -> bool:
        """Report an invalid value, and return whether there is a value that is known to be valid."""
        if write is None or (has_variable(write.value) and schema.kind not in _NEVER_STRINGS):
            return False
        if is_valid_value(schema, write.value):
            return True
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        if has_variable(write.value):
            advice = ALWAYS_A_STRING
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes)
        return False

    def check_range(self, write: Write | None, schema: Schema) -> None:
        """Check bounds as JavaScript compares: null is 0, and a value that is not numeric is never out of range."""
        value = to_number(write.value) if write else math.nan
        if value < (schema.minimum or 0) or value > (schema.maximum or math.inf):
            self.check_schema(write, schema)

    def check_not_blank(self, write: Write | None) -> bool:
        if write is None or not self.check_schema(write, STRING):
            return False
        if write.value.label.strip():
            return True
        self.refuse(write, f"{subject_of(write.slot)} must not be blank")
        return False

    def require_string(self, record: MergedView, name: str, advice: str = "") -> Write | None:
        """Return the key's write if it holds a known string that is not blank, and report it if it cannot."""
        write, owner = record.write(name), record.write()
        if write is None and owner:
            # A record that is not a map is reported at its value too, and the two findings are combined.
            span = owner.span if owner.node.kind == "map" else narrowest(owner.key, owner.node)
            self.findings.add(Code.INVALID_FIELD, span, f"{subject_of(record.slot)} needs {quoted(name)}", advice)
        return write if self.check_not_blank(write) else None

    def check_absolute_path(self, write: Write | None) -> None:
        text = string_of(write.value) if write else None
        if write is None or text is None or text.startswith("${") or is_absolute(text, windows=on_windows()):
            return
        cause = f"{subject_of(write.slot)} must be an absolute path"
        # A profile may be checked on another system than it is run on.
        if is_absolute(text, windows=True):
            self.refuse(write, cause, "heretic accepts this path only on Windows.", "warning")
        elif text.startswith("~"):
            self.refuse(write, cause, "heretic does not expand `~` here: write `${HOME}`.")
        else:
            self.refuse(write, cause, "Start it with `${CWD}`.")


def check_merged(profile: Profile, config: MergedView, db: Database) -> None:
    checker, location = ValueChecker(profile.findings), profile.location
    _check_basics(checker, config)
    for volume in config.records("volumes"):
        _check_volume(checker, volume)
    if extra := config.map("extra"):
        _check_ports(checker, extra)
    _check_ssh(checker, config)
    _check_sidecars(checker, profile.suppressions, config)
    servers = config.records("mcp")
    # Joining the servers with those of a file keeps only the last of each name, before any is checked.
    last = {server.text("name"): server for server in servers} if config.text("mcp_file") else {}
    for server in servers:
        if server.text("name") is None or last.get(server.text("name"), server) is server:
            _check_mcp_server(checker, server)
    runner = config.text("runner") or "docker"
    if location.project:  # A global profile by itself may be used by a project that changes the runner.
        _check_compose(checker, config, runner, COMPOSE_FILE in db.entries(location.local_folder))
    if runner == "docker":
        _check_resources(checker, config)


def _check_basics(checker: ValueChecker, config: MergedView) -> None:
    checker.check_not_blank(config.write("image"))
    checker.check_not_blank(config.write("git", "token"))
    for name in ("runner", "agent_type", "mcp_file", "claude_settings"):
        if config.text(name) is not None and not (name == "claude_settings" and config.text("runner") == "custom"):
            checker.check_schema(config.write(name), fields.GLOBAL.under(name))
    for name in ("tty", "interactive"):
        switch = config.write(name)
        if switch and is_null(switch.value):
            cause = f"An empty {quoted(name)} hides the global value, and does not get the default"
            checker.refuse(switch, cause, "Write `true` or `false`, or remove the key.", "warning")
    for write in (*config.values("env"), *config.values("secrets")):
        checker.check_schema(write, STRING)


def _check_volume(checker: ValueChecker, volume: MergedView) -> None:
    if checker.check_schema(volume.write(), fields.VOLUME):
        checker.require_string(volume, "source")
        checker.require_string(volume, "target")
        checker.check_absolute_path(volume.write("source"))


def _check_ports(checker: ValueChecker, extra: MergedView) -> None:
    published = [(write, ports.read_presets) for write in extra.items("port_presets")]
    published += [(write, ports.read_spec) for write in extra.items("ports")]
    shift = extra.write("ports_offset")
    offset = 0 if shift is None or has_variable(shift.value) else ports.offset_of(shift.value)
    if shift and offset is None:
        # With no port to publish, heretic never looks at it.
        checker.refuse(shift, "`ports_offset` must be a whole number", severity="error" if published else "warning")
    address = extra.write("ports_host_ip")
    if published and address and not is_null(address.value):
        checker.check_schema(address, STRING)
    for write, read in published:
        if not checker.check_schema(write, STRING):
            continue
        found = read(write.value.label)
        if found.error:
            checker.refuse(write, found.error)
        elif shift and offset and not found.can_shift_by(offset):
            cause = f"The offset pushes a host port of {quoted(write.value.label)} out of range"
            checker.findings.add(Code.INVALID_FIELD, shift.value_span, cause, related=[Related(write.span, "the port")])


def _check_mcp_server(checker: ValueChecker, server: MergedView) -> None:
    if not checker.check_schema(server.write(), fields.MCP_SERVER):
        return
    checker.require_string(server, "name")
    kind = server.write("type")
    if kind and has_variable(kind.value):
        return
    if kind and string_of(kind.value) == "http":
        checker.require_string(server, "url")
    else:
        advice = "For a server with a `url`, add `type: http`." if server.write("url") else ""
        checker.require_string(server, "command", advice)


def _check_compose(checker: ValueChecker, config: MergedView, runner: str, has_compose_file: bool) -> None:
    chosen, compose = config.write("runner"), config.write("compose")
    if chosen and runner == "custom" and not has_compose_file:
        checker.refuse(chosen, "`runner: custom` needs the file .heretic/cli/compose.yaml")
    if compose and not is_falsy(compose.value) and runner in ("docker", "custom"):
        cause = f"heretic ignores `compose`, because the runner is {quoted(runner)}"
        checker.findings.add(Code.IGNORED_KEY, compose.span, cause, "Set `runner: compose`.")


def _check_resources(checker: ValueChecker, config: MergedView) -> None:
    for name in ("memory", "shm_size"):
        if config.text("extra", name) is not None:
            checker.check_schema(config.write("extra", name), fields.EXTRA.under(name))
    cpus = config.write("extra", "cpus")
    if cpus is None or is_falsy(cpus.value) or has_variable(cpus.value):
        return
    if not _STARTS_WITH_NUMBER.match(cpus.value.label):
        checker.refuse(cpus, "`cpus` must start with a number")


def _check_ssh(checker: ValueChecker, config: MergedView) -> None:
    ssh = config.map("ssh")
    if ssh is None:
        return
    checker.require_string(ssh, "host")
    checker.check_range(ssh.write("port"), fields.PORT)
    for name in ("connect_timeout", "control_persist", "max_sessions"):
        checker.check_schema(ssh.write(name), fields.SSH.under(name))
    for name in ("key_path", "known_hosts"):
        checker.check_schema(ssh.write(name), STRING)
        checker.check_absolute_path(ssh.write(name))
    for name in ("presets", "commands", "env_passthrough"):
        write = ssh.write(name)
        if write and write.kind != "list" and not _is_accepted_as_list(write, name, config.text("runner")):
            checker.check_schema(write, fields.SSH.under(name))
        for item in ssh.items(name):
            _check_item(checker, item, name)


def _is_accepted_as_list(write: Write, name: str, runner: str | None) -> bool:
    """Imitate heretic's loop over a value, which skips null, splits a string, and crashes on anything else."""
    text = string_of(write.value)
    if text is None:
        return is_null(write.value)
    characters = without_variables(text)
    # The runners that set up ssh join this list, and crash on a string.
    if name == "env_passthrough" and characters and runner != "custom":
        return False
    return all(takes_text(fields.SSH.under(name).under(None), char) for char in characters)


def _check_item(checker: ValueChecker, item: Write, name: str) -> None:
    schema = fields.SSH.under(name).under(None)
    # A pattern is tested on any value's text, so `123` will do as a command, but not as a variable's name.
    if not schema.pattern or not takes_text(schema, to_string(item.value)):
        checker.check_schema(item, schema)
    elif name == "commands" and string_of(item.value) in _BANNED_COMMANDS:
        checker.refuse(item, f"heretic does not let {quoted(item.value.label)} run over ssh")


def _check_sidecars(checker: ValueChecker, suppressions: Suppressions, config: MergedView) -> None:
    """Check `tool_backends`, which heretic reads only if there is a sidecar."""
    holder, sidecars = config.write("tool_backends", "sidecars"), config.records("tool_backends", "sidecars")
    if holder and string_of(holder.value):  # heretic takes each character for a sidecar.
        checker.check_schema(holder, fields.TOOL_BACKENDS.under("sidecars"))
    if holder is None or not sidecars:
        return
    findings = checker.findings
    runtimes = [runtime for sidecar in sidecars if (runtime := _checked_runtime(checker, sidecar))]
    for first, again in duplicates((runtime.value.label, runtime) for runtime in runtimes):
        cause = f"Another sidecar serves {quoted(again.value.label)}"
        findings.add(Code.INVALID_FIELD, again.value_span, cause, related=[Related(first.span, "the other one")])
    checker.check_range(config.write("tool_backends", "ready_timeout"), fields.TOOL_BACKENDS.under("ready_timeout"))
    if suppressions.may_report(Name("field", "volumes")):
        _check_workspace_volume(findings, config, holder)
    if config.text("runner") == "custom":
        findings.add(Code.INVALID_FIELD, holder.span, "Sidecars cannot be used with `runner: custom`")
    if config.map("ssh"):
        cause = "Both sidecars and `ssh` offer to run build tools, and heretic warns about that"
        findings.add(Code.INVALID_FIELD, holder.span, cause, severity="warning")


def _checked_runtime(checker: ValueChecker, sidecar: MergedView) -> Write | None:
    """Check one sidecar, and return its runtime if that is known and valid."""
    if not checker.check_schema(sidecar.write(), fields.SIDECAR):
        return None
    checker.require_string(sidecar, "image")
    checker.check_range(sidecar.write("port"), fields.PORT)
    runtime = checker.require_string(sidecar, "runtime")
    return runtime if checker.check_schema(runtime, fields.SIDECAR.under("runtime")) else None


def _check_workspace_volume(findings: Findings, config: MergedView, sidecars: Write) -> None:
    volumes = config.write("volumes")
    if volumes and volumes.kind != "list":
        return
    wanted = config.text("tool_backends", "workspace_target") or "/workspace"
    if "${" in wanted:
        return
    for volume in config.records("volumes"):
        target = volume.write("target")
        # A volume that is refused for its form may be the one that is needed.
        if target is None or target.value.label == wanted or "${" in target.value.label:
            return
    cause = f"Sidecars need a volume with the target {quoted(wanted)}"
    if volumes and volumes.layer.rank > sidecars.layer.rank:
        advice, related = "A local `volumes` replaces the whole global list.", [Related(sidecars.span, "sidecars")]
        findings.add(Code.INVALID_FIELD, volumes.span, cause, advice, related=related)
    else:
        findings.add(Code.INVALID_FIELD, sidecars.span, cause)
