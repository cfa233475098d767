"""Statements of a profile that heretic accepts, although one undoes another."""

import posixpath
from collections.abc import Iterable, Iterator

from merge_core.base.codes import Code
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format import ports
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.tree import Write
from merge_core.syntax.nodes import string_of

_ROOT_USERS = ("root", "0", "root:root", "0:0")


def check_contradictions(findings: Findings, config: MergedView) -> None:
    targets = [(posixpath.normpath(text), write) for text, write in _field_of_each(config.records("volumes"), "target")]
    for first, again in _repeats(targets):
        cause = f"Another volume has the target {quoted(again.value.label)}, and only one can be mounted there"
        _report(findings, again, cause, "Remove one, or give it another target.", first, "the other volume")
    for first, again in _repeats(_field_of_each(config.records("mcp"), "name")):
        cause = f"This MCP server displaces an earlier one that is also named {quoted(again.value.label)}"
        _report(findings, again, cause, "Remove one, or give it another name.", first, "the server that is lost")
    if config.text("runner") == "compose":
        _check_agent_service(findings, config)
    # The project's own Compose file takes the place of these options.
    extra = config.map("extra")
    if extra and config.text("runner") != "custom":
        _check_ports(findings, extra)
        _check_user(findings, extra)


def _report(findings: Findings, write: Write, cause: str, advice: str, other: Write, role: str) -> None:
    findings.add(Code.CONFIG_CONTRADICTION, write.value_span, cause, advice, related=[Related(other.value_span, role)])


def _field_of_each(records: list[MergedView], name: str) -> Iterator[tuple[str, Write]]:
    for record in records:
        write = record.write(name)
        if write and (string_of(write.value) or "").strip():
            yield write.value.label, write


def _repeats(named: Iterable[tuple[str, Write]]) -> Iterator[tuple[Write, Write]]:
    """Each write whose name has come before, after the first write of that name."""
    seen: dict[str, Write] = {}
    for name, write in named:
        first = seen.setdefault(name, write)
        if first is not write:
            yield first, write


def _check_ports(findings: Findings, extra: MergedView) -> None:
    """heretic keeps one host port for each port of the container. Only specs that clash whole are reported."""
    specs = [(ports.read_spec(string_of(write.value) or ""), write) for write in extra.items("ports")]
    specs = [(spec, write) for spec, write in specs if not spec.fault]
    for first, again in _repeats((spec.published, write) for spec, write in specs):
        if first.value.label != again.value.label:
            cause = f"heretic publishes a port of the container only once, so this undoes {quoted(first.value.label)}"
            _report(findings, again, cause, "Remove one of them.", first, "the mapping that is lost")
    kept = {spec.published: (spec, write) for spec, write in specs}
    for first, again in _repeats((spec.bound, write) for spec, write in kept.values() if spec.bound):
        cause = f"{quoted(first.value.label)} takes the same port of the host, and only one can have it"
        _report(findings, again, cause, "Give one of them another host port.", first, "the other mapping")


def _check_agent_service(findings: Findings, config: MergedView) -> None:
    """One that names no image of its own was meant as an addition."""
    agent, image = config.map("compose", "services", "agent"), config.write("image")
    if agent is None or image is None or any(agent.write(name) for name in ("image", "build", "extends")):
        return
    write = agent.write()
    assert write is not None
    cause = "A service named `agent` takes the place of the whole one that heretic makes, with its image and volumes"
    advice = "Use the profile's own fields, or give the service an `image` and all else that it needs."
    related = [Related(image.value_span, "the image that is lost")]
    findings.add(Code.CONFIG_CONTRADICTION, write.span, cause, advice, related=related)


def _check_user(findings: Findings, extra: MergedView) -> None:
    user, as_root = extra.write("user"), extra.write("run_as_root")
    if user is None or as_root is None or extra.text("run_as_root") is None:
        return
    name = extra.text("user")
    # A project that asks for root over a global `user` means just that.
    if name is None or name in _ROOT_USERS or "${" in name or as_root.layer.rank > user.layer.rank:
        return
    cause = f"The container does not run as {quoted(name)}, because `run_as_root` is on"
    _report(findings, user, cause, "Write `run_as_root: false`, or remove `user`.", as_root, "it is switched on here")
