"""Reports what heretic refuses once the layers are merged, or when it starts the container."""

import re

from merge_core.base.codes import Code
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.dialects.heretic.checks.values import ValueChecker
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.javascript import is_falsy, to_string
from merge_core.dialects.heretic.format.variables import has_variable, without_variables
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.schema import STRING
from merge_core.model.suppressions import Name, Suppressions
from merge_core.model.tree import Write
from merge_core.schema.validation import takes_text
from merge_core.syntax.nodes import is_null, string_of

_STARTS_WITH_NUMBER = re.compile(r"\s*[-+]?\.?[0-9]")
_BANNED_COMMANDS = {
    *("aider", "bash", "claude", "copilot", "dash", "env", "exec", "fish", "gemini", "heretic-cli", "nohup"),
    *("opencode", "scp", "sftp", "sh", "sidecar-exec", "ssh", "ssh-add", "ssh-agent", "ssh-exec", "su", "sudo"),
    *("timeout", "zsh"),
}


def check_merged(
    findings: Findings, suppressions: Suppressions, config: MergedView, has_compose_file: bool | None
) -> None:
    """Check the merged profile. `has_compose_file` is None without a project, which could still change the runner."""
    checker = ValueChecker(findings)
    _check_basics(checker, config)
    for volume in config.records("volumes"):
        _check_volume(checker, volume)
    if extra := config.map("extra"):
        _check_ports(checker, extra)
    _check_ssh(checker, config)
    _check_sidecars(checker, suppressions, config)
    for server in config.records("mcp"):
        _check_mcp_server(checker, server)
    runner = config.text("runner") or "docker"
    if has_compose_file is not None:
        _check_compose(checker, config, runner, has_compose_file)
    if runner == "docker":
        _check_resources(checker, config)


def _check_basics(checker: ValueChecker, config: MergedView) -> None:
    checker.check_not_blank(config.write("image"))
    checker.check_not_blank(config.write("git", "token"))
    for name in ("runner", "agent_type", "mcp_file", "claude_settings"):
        if config.text(name) is not None:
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
    if holder is None or not sidecars:
        return
    findings = checker.findings
    runtimes: dict[str, Write] = {}
    for sidecar in sidecars:
        runtime = _checked_runtime(checker, sidecar)
        if runtime is None:
            continue
        first = runtimes.setdefault(runtime.value.label, runtime)
        if first is not runtime:
            cause = f"Another sidecar serves {quoted(runtime.value.label)}"
            findings.add(Code.INVALID_FIELD, runtime.value_span, cause, related=[Related(first.span, "the other one")])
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
