"""What heretic refuses once the layers are merged, and what it lets through though it can't have been meant."""

import math
import ntpath
import os
import re

from merge_core.base.findings import Related, Severity
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.heretic.format import fields, ports
from merge_core.heretic.format.js_yaml import to_number
from merge_core.heretic.profile import Profile, current, is_aside, is_falsy, is_variable
from merge_core.model.conform import TreeCheck, complaint, conforms, subject_of
from merge_core.model.shapes import STRING, Shape
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import is_null, narrowest, string_of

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
    return [write for below in (slot.keyed() if slot else ()) if (write := current(below))]


def _members(slot: Slot | None) -> list[Write]:
    return [write for item in _items(slot) if (write := current(item))]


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
        """JavaScript converts whatever it compares: null is 0, and what is no number is never out of range."""
        value = to_number(write.value) if write else math.nan
        if value < (shape.minimum or 0) or value > (shape.maximum or math.inf):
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
            # What is no map at all is reported on its value too, and the two become one.
            span = owner.span if owner.node.kind == "map" else narrowest(owner.key, owner.node)
            self.profile.findings.add("invalid-field", span, f"{subject_of(holder)} needs {quoted(name)}", advice)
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
        for name in ("tty", "interactive"):
            if (switch := setting(name)) and is_null(switch.value):
                cause = f"An empty {quoted(name)} hides the global value, and does not get the default"
                self.refuse(switch, cause, "Write `true` or `false`, or remove the key.", "warning")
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
        published = [(write, ports.read_presets) for write in _members(extra.get("port_presets"))]
        published += [(write, ports.read_spec) for write in _members(extra.get("ports"))]
        if shift and offset is None:
            # With no port to publish, heretic never looks at it.
            self.refuse(shift, "`ports_offset` must be a whole number", severity="error" if published else "warning")
        if published and (address := current(extra.get("ports_host_ip"))) and not is_null(address.value):
            self.demand(address, STRING)
        for write, read in published:
            if not self.demand(write, STRING):
                continue
            cause, shifted = read(write.value.label)
            if cause:
                self.refuse(write, cause)
            elif shift and offset and shifted and not 1 <= shifted[0] + offset <= shifted[-1] + offset <= ports.HIGHEST:
                cause = f"The offset pushes a host port of {quoted(write.value.label)} out of range"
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
            for write in _members(ssh.get(name)):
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
            self.demand_number(current(sidecar.get("port")), fields.PORT)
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
        self.demand_number(timeout, fields.GLOBAL.under("tool_backends").under("ready_timeout"))
        self.workspace_volume(config, holder)
        if profile.text("runner") == "custom":
            profile.findings.add("invalid-field", holder.span, "Sidecars cannot be used with `runner: custom`")
        if _map(config.get("ssh")):
            cause = "Both sidecars and `ssh` offer to run build tools, and heretic warns of that"
            profile.findings.add("invalid-field", holder.span, cause, severity="warning")

    def workspace_volume(self, config: Slot, sidecars: Write) -> None:
        profile, volumes = self.profile, self.profile.setting("volumes")
        target = profile.text("tool_backends", "workspace_target") or "/workspace"
        writes = [current(volume.get("target")) for volume in _items(config.get("volumes"))]
        mounted = [write.value.label for write in writes if write]
        # A volume that is refused for its form may be the very one.
        if ("volumes",) in profile.unknown or len(mounted) < len(writes) or (volumes and not volumes.slot.lists):
            return
        if target in mounted or any("${" in text for text in (target, *mounted)):
            return
        cause = f"Sidecars need a volume with the target {quoted(target)}"
        if volumes and volumes.order > sidecars.order and volumes.layer is not sidecars.layer:
            advice, related = "A local `volumes` replaces the whole global list.", [Related(sidecars.span, "sidecars")]
            profile.findings.add("invalid-field", volumes.span, cause, advice, related=related)
        else:
            profile.findings.add("invalid-field", sidecars.span, cause)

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
        elif is_variable(write.value):
            advice = "`${...}` always gives a string."
        self.findings.add(self.code, write.value_span, cause, advice, fixes=fixes, severity="warning")

    def unknown_key(self, slot: Slot, holder: Shape) -> None:
        write = current(slot)
        if write is None or write.key is None or is_aside(write.key, write.node):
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
