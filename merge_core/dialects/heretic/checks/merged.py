"""What heretic refuses once the layers are merged, or when it starts the container."""

import re

from merge_core.base.codes import Code
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.dialects.heretic.checks.demands import Demands
from merge_core.dialects.heretic.checks.sidecars import check_sidecars
from merge_core.dialects.heretic.checks.ssh import check_ssh
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.javascript import is_falsy
from merge_core.dialects.heretic.format.variables import has_variable
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.doubts import Doubts
from merge_core.model.shapes import STRING
from merge_core.syntax.nodes import is_null, string_of

_STARTS_WITH_NUMBER = re.compile(r"\s*[-+]?\.?[0-9]")


def check_merged(findings: Findings, doubts: Doubts, config: MergedView, has_compose_file: bool | None) -> None:
    """`has_compose_file` is None for a global profile by itself, which a project may yet give another runner."""
    demands = Demands(findings)
    _check_basics(demands, config)
    for volume in config.records("volumes"):
        _check_volume(demands, volume)
    if extra := config.map("extra"):
        _check_ports(demands, extra)
    check_ssh(demands, config)
    check_sidecars(demands, doubts, config)
    for server in config.records("mcp"):
        _check_mcp_server(demands, server)
    runner = config.text("runner") or "docker"
    if has_compose_file is not None:
        _check_compose(demands, config, runner, has_compose_file)
    if runner == "docker":
        _check_resources(demands, config)


def _check_basics(demands: Demands, config: MergedView) -> None:
    demands.not_blank(config.write("image"))
    demands.not_blank(config.write("git", "token"))
    for name in ("runner", "agent_type", "mcp_file", "claude_settings"):
        if config.text(name) is not None:
            demands.conforming(config.write(name), fields.GLOBAL.under(name))
    for name in ("tty", "interactive"):
        switch = config.write(name)
        if switch and is_null(switch.value):
            cause = f"An empty {quoted(name)} hides the global value, and does not get the default"
            demands.refuse(switch, cause, "Write `true` or `false`, or remove the key.", "warning")
    for write in (*config.values("env"), *config.values("secrets")):
        demands.conforming(write, STRING)


def _check_volume(demands: Demands, volume: MergedView) -> None:
    if demands.conforming(volume.write(), fields.VOLUME):
        demands.required(volume, "source")
        demands.required(volume, "target")
        demands.absolute(volume.write("source"))


def _check_ports(demands: Demands, extra: MergedView) -> None:
    published = [(write, ports.read_presets) for write in extra.items("port_presets")]
    published += [(write, ports.read_spec) for write in extra.items("ports")]
    shift = extra.write("ports_offset")
    offset = 0 if shift is None or has_variable(shift.value) else ports.offset_of(shift.value)
    if shift and offset is None:
        # With no port to publish, heretic never looks at it.
        demands.refuse(shift, "`ports_offset` must be a whole number", severity="error" if published else "warning")
    address = extra.write("ports_host_ip")
    if published and address and not is_null(address.value):
        demands.conforming(address, STRING)
    for write, read in published:
        if not demands.conforming(write, STRING):
            continue
        found = read(write.value.label)
        if found.fault:
            demands.refuse(write, found.fault)
        elif shift and offset and not found.can_shift_by(offset):
            cause = f"The offset pushes a host port of {quoted(write.value.label)} out of range"
            demands.findings.add(Code.INVALID_FIELD, shift.value_span, cause, related=[Related(write.span, "the port")])


def _check_mcp_server(demands: Demands, server: MergedView) -> None:
    if not demands.conforming(server.write(), fields.MCP_SERVER):
        return
    demands.required(server, "name")
    kind = server.write("type")
    if kind and has_variable(kind.value):
        return
    if kind and string_of(kind.value) == "http":
        demands.required(server, "url")
    else:
        advice = "For a server with a `url`, add `type: http`." if server.write("url") else ""
        demands.required(server, "command", advice)


def _check_compose(demands: Demands, config: MergedView, runner: str, has_compose_file: bool) -> None:
    chosen, compose = config.write("runner"), config.write("compose")
    if chosen and runner == "custom" and not has_compose_file:
        demands.refuse(chosen, "`runner: custom` needs the file .heretic/cli/compose.yaml")
    if compose and not is_falsy(compose.value) and runner in ("docker", "custom"):
        cause = f"heretic ignores `compose`, because the runner is {quoted(runner)}"
        demands.findings.add(Code.IGNORED_KEY, compose.span, cause, "Set `runner: compose`.")


def _check_resources(demands: Demands, config: MergedView) -> None:
    for name in ("memory", "shm_size"):
        if config.text("extra", name) is not None:
            demands.conforming(config.write("extra", name), fields.EXTRA.under(name))
    cpus = config.write("extra", "cpus")
    if cpus is None or is_falsy(cpus.value) or has_variable(cpus.value):
        return
    if not _STARTS_WITH_NUMBER.match(cpus.value.label):
        demands.refuse(cpus, "`cpus` must start with a number")
