"""What heretic refuses once the layers are merged, and what it lets through though it can't have been meant."""

import ntpath
import os
import re

from merge_core import edits
from merge_core.conform import TreeCheck, complaint, conforms, subject_of
from merge_core.findings import Related, Severity
from merge_core.heretic import fields, ports
from merge_core.heretic.profile import Profile, current, is_falsy, is_variable
from merge_core.nodes import Scalar, is_null, string_of
from merge_core.shapes import STRING, Shape
from merge_core.tree import Slot, Write
from merge_core.words import quoted

_BANNED = {
    *("aider", "bash", "claude", "copilot", "dash", "env", "exec", "fish", "gemini", "heretic-cli", "nohup"),
    *("opencode", "scp", "sftp", "sh", "sidecar-exec", "ssh", "ssh-add", "ssh-agent", "ssh-exec", "su", "sudo"),
    *("timeout", "zsh"),
}


def check_merged(profile: Profile, config: Slot, has_compose_file: bool) -> None:
    rules = _Rules(profile)
    rules.basics(config)
    rules.ports()
    if ssh := _map(config.get("ssh")):
        rules.ssh(ssh)
    rules.sidecars(config)
    for server in _items(config.get("mcp")):
        rules.mcp_server(server)
    rules.launch(has_compose_file)
    _Slips(profile, profile.findings).check(config, fields.GLOBAL)


def _items(slot: Slot | None) -> list[Slot]:
    return [item for item in slot.items or () if item.cells] if slot else []


def _map(slot: Slot | None) -> Slot | None:
    return slot if slot and slot.maps else None


def _values(slot: Slot | None) -> list[Write]:
    return [write for below in (slot.below() if slot else ()) if (write := current(below))]


class _Rules:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    def refuse(self, write: Write, cause: str, advice: str = "", severity: Severity = "error") -> None:
        self.profile.findings.add("invalid-field", write.value_span, cause, advice, severity=severity)

    def demand(self, write: Write | None, shape: Shape) -> bool:
        """Whether there is a value that is known to conform."""
        if write is None or (is_variable(write.value) and shape.kind != "record"):
            return False
        if conforms(shape, write.value):
            return True
        cause, advice, fixes = complaint(subject_of(write.slot), shape, write.value)
        self.profile.findings.add("invalid-field", write.value_span, cause, advice, fixes=fixes)
        return False

    def demand_number(self, write: Write | None, shape: Shape) -> None:
        """JavaScript compares whatever it is given, so only numbers, and null as 0, can be out of range."""
        if write and isinstance(write.value, Scalar) and type(write.value.value) in (int, float, type(None)):
            self.demand(write, shape)

    def filled(self, write: Write | None) -> bool:
        if write is None or not self.demand(write, STRING):
            return False
        if not write.value.label.strip():
            self.refuse(write, f"{subject_of(write.slot)} must not be blank")
        return bool(write.value.label.strip())

    def needed(self, holder: Slot, name: str, advice: str = "") -> Write | None:
        """The key's write, if it holds a known string that is not blank."""
        write, owner = current(holder.get(name)), current(holder)
        if write is None and owner:
            self.profile.findings.add("invalid-field", owner.span, f"{subject_of(holder)} needs {quoted(name)}", advice)
        return write if self.filled(write) else None

    def absolute(self, write: Write | None) -> None:
        text = string_of(write.value) if write else None
        if write and text is not None and not text.startswith("${") and not os.path.isabs(text):
            advice = (
                "heretic does not expand `~` here: write `${HOME}`." if text[:1] == "~" else "Start it with `${CWD}`."
            )
            # A profile may be checked on another system than it is run on.
            severity: Severity = "warning" if ntpath.isabs(text) else "error"
            self.refuse(write, f"{subject_of(write.slot)} must be an absolute path", advice, severity)

    def basics(self, config: Slot) -> None:
        setting = self.profile.setting
        self.filled(setting("image"))
        self.filled(setting("git", "token"))
        for name in ("runner", "agent_type", "mcp_file", "claude_settings"):
            if self.profile.text(name) is not None:
                self.demand(setting(name), fields.GLOBAL.under(name))
        for volume in _items(config.get("volumes")):
            if self.demand(current(volume), fields.VOLUME):
                self.needed(volume, "source")
                self.needed(volume, "target")
                self.absolute(current(volume.get("source")))
        for write in (*_values(_map(config.get("env"))), *_values(_map(config.get("secrets")))):
            self.demand(write, STRING)

    def ports(self) -> None:
        extra = self.profile.tree.get("config", "extra") or Slot()
        shift = current(extra.get("ports_offset"))
        offset = 0 if shift is None or is_variable(shift.value) else ports.offset_of(shift.value)
        if shift and offset is None:
            self.refuse(shift, "`ports_offset` must be a whole number")
        for write in _values(extra.get("port_presets")):
            if self.demand(write, STRING) and (cause := ports.preset_fault(write.value)):
                self.refuse(write, cause)
        for write in _values(extra.get("ports")):
            if not self.demand(write, STRING):
                continue
            cause, on_host = ports.read_spec(write.value.label)
            if cause:
                self.refuse(write, cause)
            elif shift and offset and on_host and not 1 <= on_host[0] + offset <= on_host[-1] + offset <= ports.HIGHEST:
                cause = f"The offset pushes the host port of {quoted(write.value.label)} out of range"
                self.profile.findings.add(
                    "invalid-field", shift.value_span, cause, related=[Related(write.span, "the port")]
                )

    def ssh(self, ssh: Slot) -> None:
        self.needed(ssh, "host")
        self.demand_number(current(ssh.get("port")), fields.PORT)
        for name in ("connect_timeout", "control_persist", "max_sessions"):
            self.demand(current(ssh.get(name)), fields.SSH.under(name))
        for name in ("key_path", "known_hosts"):
            self.demand(current(ssh.get(name)), STRING)
            self.absolute(current(ssh.get(name)))
        for name in ("env_passthrough", "presets", "commands"):
            for write in _values(ssh.get(name)):
                # JavaScript's patterns would turn a number into text.
                known = name == "presets" or string_of(write.value) is not None
                if (
                    known
                    and self.demand(write, fields.SSH.under(name).under(None))
                    and name == "commands"
                    and write.value.label in _BANNED
                ):
                    self.refuse(write, f"heretic does not let {quoted(write.value.label)} run over ssh")

    def sidecars(self, config: Slot) -> None:
        profile, holder = self.profile, self.profile.setting("tool_backends", "sidecars")
        sidecars = _items(config.get("tool_backends", "sidecars"))
        if not sidecars or holder is None:
            return
        runtimes: dict[str, Write] = {}
        for sidecar in sidecars:
            if not self.demand(current(sidecar), fields.SIDECAR):
                continue
            self.needed(sidecar, "image")
            port = current(sidecar.get("port"))
            self.demand_number(port if port and not is_null(port.value) else None, fields.PORT)
            runtime = self.needed(sidecar, "runtime")
            if runtime and self.demand(runtime, fields.SIDECAR.under("runtime")):
                first = runtimes.setdefault(runtime.value.label, runtime)
                if first is not runtime:
                    cause, related = (
                        f"Another sidecar serves {quoted(runtime.value.label)}",
                        [Related(first.span, "the other one")],
                    )
                    profile.findings.add("invalid-field", runtime.value_span, cause, related=related)
        timeout = profile.setting("tool_backends", "ready_timeout")
        self.demand_number(
            timeout if timeout and not is_null(timeout.value) else None,
            fields.GLOBAL.under("tool_backends").under("ready_timeout"),
        )
        target = profile.text("tool_backends", "workspace_target") or "/workspace"
        mounted = [
            write.value.label for volume in _items(config.get("volumes")) if (write := current(volume.get("target")))
        ]
        if target not in mounted and not any("${" in text for text in (target, *mounted)):
            volumes = profile.setting("volumes")
            culprit = (
                volumes if volumes and volumes.order > holder.order and volumes.layer is not holder.layer else holder
            )
            advice = "A local `volumes` replaces the whole global list." if culprit is volumes else ""
            related = [Related(holder.span, "the sidecars")] if culprit is volumes else []
            profile.findings.add(
                "invalid-field",
                culprit.span,
                f"Sidecars need a volume with the target {quoted(target)}",
                advice,
                related=related,
            )
        if profile.text("runner") == "custom":
            profile.findings.add("invalid-field", holder.span, "Sidecars cannot be used with `runner: custom`")
        if _map(config.get("ssh")):
            cause = "Both sidecars and `ssh` offer to run build tools, and heretic warns of that"
            profile.findings.add("invalid-field", holder.span, cause, severity="warning")

    def mcp_server(self, server: Slot) -> None:
        if not self.demand(current(server), fields.MCP_SERVER):
            return
        self.needed(server, "name")
        kind, url = current(server.get("type")), current(server.get("url"))
        if kind and string_of(kind.value) == "http":
            self.needed(server, "url")
        elif not (kind and is_variable(kind.value)):
            self.needed(server, "command", "For a server with a `url`, add `type: http`." if url else "")

    def launch(self, has_compose_file: bool) -> None:
        profile = self.profile
        runner, write = profile.text("runner") or "docker", profile.setting("runner")
        if write and runner == "custom" and not has_compose_file and profile.in_project:
            self.refuse(write, "`runner: custom` needs the file .heretic/cli/compose.yaml")
        compose = profile.setting("compose")
        if compose and not is_falsy(compose.value) and runner in ("docker", "custom") and profile.in_project:
            cause = f"heretic ignores `compose`, because the runner is {quoted(runner)}"
            profile.findings.add("ignored-key", compose.span, cause, "Set `runner: compose`.")
        if runner != "docker":
            return
        for name in ("memory", "shm_size"):
            if profile.text("extra", name) is not None:
                self.demand(profile.setting("extra", name), fields.EXTRA.under(name))
        cpus = profile.setting("extra", "cpus")
        if (
            cpus
            and not is_falsy(cpus.value)
            and not is_variable(cpus.value)
            and not re.match(r"\s*[-+]?\.?[0-9]", cpus.value.label)
        ):
            self.refuse(cpus, "`cpus` must start with a number")


class _Slips(TreeCheck):
    """Whatever else is off gets a warning. Where there is an error too, that is what is shown."""

    def value(self, write: Write, shape: Shape) -> None:
        if not is_null(write.value) and string_of(write.value) != "":
            super().value(write, shape)

    def refuse(self, write: Write, shape: Shape) -> None:
        cause, advice, fixes = complaint(subject_of(write.slot), shape, write.value)
        if shape.kind == "boolean" and string_of(write.value):
            advice = "heretic takes any text, even `no`, as true."
        elif is_variable(write.value) and shape.kind != "integer":
            return
        self.findings.add(self.code, write.value_span, cause, advice, fixes=fixes, severity="warning")

    def unknown_key(self, slot: Slot, holder: Shape) -> None:
        write = current(slot)
        if (
            write is None
            or write.key is None
            or write.key.label.startswith(("$", "x-"))
            or write.node.span.text[:1] == "&"
        ):
            return
        absent = [name for name in holder.fields if not (slot.parent and _written_in(slot.parent.get(name), write))]
        advice, fixes = edits.suggestion(write.key, absent)
        if write.key.label == "extends":
            advice = "Profiles do not inherit from one another."
        self.findings.add(
            "ignored-key", write.span, f"heretic does not use {quoted(write.key.label)} here", advice, fixes=fixes
        )


def _written_in(slot: Slot | None, beside: Write) -> bool:
    return slot is not None and any(write.layer is beside.layer for write in slot.writes)
