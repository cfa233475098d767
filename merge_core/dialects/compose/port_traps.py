"""Warns of a port that stays published beside the one meant to replace it, and of one that is bound twice."""

from itertools import islice
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.words import listed, quoted
from merge_core.dialects.compose import fixes
from merge_core.dialects.compose.documents import OVERRIDE, RESET
from merge_core.dialects.compose.interpolation import depends_on_shell
from merge_core.dialects.compose.project import Project, StackValue, related_to
from merge_core.dialects.compose.short_syntax import ANY_ADDRESS, Port, port_of, port_range
from merge_core.model.tree import Write

_MAX_COMPARED = 64  # Each port is compared with no more of the earlier ones that may overlap it.


class _Binding(NamedTuple):
    """A port that a service publishes."""

    port: Port
    write: Write
    service: StackValue

    @property
    def host_ports(self) -> range:
        """The ports that are certain to be bound. From a range for one target, Docker picks a free one."""
        ports, service = port_range(self.port.published), self.service
        is_stopped = "0" in (service.text("scale"), service.text("deploy", "replicas"))
        is_certain = 0 not in ports and len(ports) == len(port_range(self.port.target))
        return ports if is_certain and not is_stopped and service.text("network_mode") != "host" else range(0)


def check_ports(project: Project, model: StackValue) -> None:
    items = ((item, service) for service in model.members("services") for item in service.members("ports"))
    known = (_Binding(port_of(item.node), item.write, one) for item, one in items if not depends_on_shell(item.node))
    bindings = sorted((binding for binding in known if not binding.port.problem), key=lambda one: one.write.order)
    conflicts = _report_conflicts(project, bindings)
    first_by_target: dict[tuple[str, str, str], list[_Binding]] = {}
    for later in bindings:
        port = later.port
        others = first_by_target.setdefault((later.service.name, port.target, port.protocol), [])
        elsewhere = (
            one for one in others[:_MAX_COMPARED] if one.write.value.document is not later.write.value.document
        )
        stale = [one for one in elsewhere if _host_side(one.port) != _host_side(port)]
        others.append(later)
        if stale and later.write not in conflicts:
            cause = f"This does not replace {listed((str(one.port) for one in stale), 'and')}, which stays published"
            project.findings.add(
                Code.PORT_STILL_PUBLISHED,
                later.write.span,
                cause,
                f"To replace the inherited ports, write `ports: {OVERRIDE}`. To keep both, repeat the other one here.",
                cells=model.cell,
                related=related_to([one.write for one in stale], "This stays published"),
                fixes=_replacing(project, stale, later),
            )


def _host_side(port: Port) -> tuple[str, str]:
    return port.host_ip or ANY_ADDRESS, port.published


def _replacing(project: Project, earlier: list[_Binding], later: _Binding) -> list[Fix]:
    ports = later.service.get("ports")
    return fixes.replace_inherited(project, ports, later.write.span, [one.write for one in earlier]) if ports else []


def _report_conflicts(project: Project, bindings: list[_Binding]) -> set[Write]:
    """Report each item that binds a port of the host a second time, and return their writes."""
    by_port = sorted(((ports, one) for one in bindings if (ports := one.host_ports)), key=lambda pair: pair[0].start)
    reported = set()
    for position, (ports, one) in enumerate(by_port, 1):
        for other_ports, other in islice(by_port, position, position + _MAX_COMPARED):
            if other_ports.start >= ports.stop:
                break
            earlier, later = sorted((one, other), key=lambda binding: binding.write.order)
            if later.write not in reported and _can_clash(earlier, later):
                reported.add(later.write)
                _report_conflict(project, earlier, later, other_ports.start)
    return reported


def _can_clash(one: _Binding, other: _Binding) -> bool:
    """Services with different profiles are mostly alternatives, so they count only if one profile starts both."""
    addresses = {one.port.host_ip, other.port.host_ip}
    is_one_family = len({":" in address for address in addresses}) == 1
    overlap = (
        len(addresses) == 1 or "" in addresses or (is_one_family and not addresses.isdisjoint((ANY_ADDRESS, "::")))
    )
    first, second = ({profile.text() for profile in binding.service.members("profiles")} for binding in (one, other))
    return one.port.protocol == other.port.protocol and overlap and not (first and second and first.isdisjoint(second))


def _report_conflict(project: Project, earlier: _Binding, later: _Binding, number: int) -> None:
    span, service, offered = later.write.span, later.service, []
    cause = f"The host's port {number} is bound by {listed([earlier.service.name, service.name], 'and')}"
    advice = "Only one of them can start."
    if earlier.service == service:
        cause = f"The host's port {number} is bound twice by {quoted(service.name)}"
        advice, offered = f"`ports` add up, unless they have `{OVERRIDE}`.", _replacing(project, [earlier], later)
    elif span == earlier.write.span:
        span, advice = service.writes[0].span, f"Both inherit it. Give one `ports: {OVERRIDE}` or `ports: {RESET} []`."
        span = next((write.span for write in service.writes if write.layer in project.layers), span)
        offered = fixes.drop_inherited_ports(service)
    related = related_to([earlier.write], "This binds it too")
    project.findings.add(Code.PORT_CONFLICT, span, cause, advice, cells=service.cell, related=related, fixes=offered)
