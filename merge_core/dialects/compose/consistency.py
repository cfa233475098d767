"""The errors that Compose finds in a stack's finished model, which any file of the stack can still fix."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from merge_core.base.cells import union
from merge_core.base.codes import Code
from merge_core.base.edits import Intent
from merge_core.base.findings import Related
from merge_core.base.graphs import describe_cycle
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.compose.env_files import Environment
from merge_core.dialects.compose.interpolation import is_unknown
from merge_core.dialects.compose.merge_state import ListKey
from merge_core.dialects.compose.names import REFERENCES, span_of_name
from merge_core.dialects.compose.project import Project, Stack, StackValue
from merge_core.dialects.compose.schema import SECTIONS
from merge_core.dialects.compose.short_syntax import (
    clean_path,
    command_line_problem,
    flag_in,
    is_ip_address,
    mount_of,
    number_in,
    size_in_bytes,
)
from merge_core.editing.fixes import add_entry, replace_text
from merge_core.syntax.nodes import Node, is_null, string_of

_BASE_ALONE = (
    "If this file is never used alone, list its stacks under `[compose.stacks]` in `merge-ls.toml`,"
    " and set `default-stack = false` under `[compose]`."
)
# A field, its twin's block and name under `deploy.resources`, and how to read both.
_TWINS = (
    ("cpus", "limits", "cpus", number_in),
    ("mem_limit", "limits", "memory", size_in_bytes),
    ("pids_limit", "limits", "pids", number_in),
    ("mem_reservation", "reservations", "memory", size_in_bytes),
)


class Reference(NamedTuple):
    """A service's use of another service or of a resource."""

    section: str
    name: str
    value: StackValue
    node: Node


def references_of(service: StackValue) -> Iterator[Reference]:
    """Yield a service's references, except those whose name only the shell knows."""
    fields = service.slot.children or {}
    for path, (section, name_in) in REFERENCES.items():
        field = service.get(*path) if path[0] in fields else None
        for value in (field.members() if field.write.kind != "scalar" else [field]) if field else ():
            write = value.write
            node = write.key if value is not field and write.key else write.value
            name = name_in(node)
            if name and "${" not in name and not (isinstance(node, ListKey) and node.is_symbolic):
                yield Reference(section, name, value, node)


def check_consistency(project: Project) -> None:
    for stack, model in project.models():
        _StackChecker(project, stack, model).check()
    refused = union(finding.cells or 0 for finding in project.findings.listed() if finding.is_error)
    for position, stack in enumerate(project.stacks):
        keys = StackValue(project.tree, 1 << position).members("config")
        if all(key.name == "version" for key in keys) and not (stack.is_broken or refused >> position & 1):
            span, cause = stack.files[0].sources[0].document.line(0), "This stack defines nothing"
            project.findings.add(Code.INVALID_MODEL, span, cause, "Add `services`.", cells=1 << position)


def check_included_resource(project: Project, value: StackValue, section: str, environment: Environment) -> None:
    """Compose makes some checks on each included project by itself, before any file can add to it."""
    _Checker(project).check_resource(value, section)
    variable = value.get("environment") if section == "configs" else None
    if variable and variable.text() in environment.variables:
        _Checker(project).error("An included config cannot take its content from a variable that is set", variable)


class _Checker:
    def __init__(self, project: Project) -> None:
        self.project = project

    def error(self, cause: str, *values: StackValue | None, advice: str = "") -> None:
        """Report a problem at the last written of the values that make it, unless the shell may yet change one."""
        present = sorted(filter(None, values), key=lambda value: value.write.order)
        *others, last = present
        is_reportable = all(self.project.suppressions.reportable(one.cell, one.slot) for one in present)
        if is_reportable and not any(is_unknown(value.node) for value in present):
            related = [Related(other.write.span, "This is the other value") for other in others]
            span = last.write.value_span if last.write.kind == "scalar" else last.write.span
            self.project.findings.add(Code.INVALID_MODEL, span, cause, advice, cells=last.cell, related=related)

    def check_resource(self, value: StackValue, section: str, is_complete: bool = True) -> None:
        if section == "services":
            self._check_hardware_and_paths(value)
        elif section == "volumes" and (external := value.get("external")) and flag_in(external.node):
            for other in value.members():
                if other.name not in ("name", "external") and not other.name.startswith("x-"):
                    self.error(f"An external volume cannot have {quoted(other.name)}", external, other)
        elif section in ("secrets", "configs"):
            names = ("file", "environment", "content")[: 2 if section == "secrets" else 3]
            given = [found for found in map(value.get, names) if found]
            if len(given) > 1:
                advice = "To drop an earlier layer's, give it the value `!reset null`."
                self.error(f"A {SECTIONS[section]} takes only one of {listed(names, 'and')}", *given, advice=advice)
            elif is_complete and not (given or value.get("external") or value.get("driver")) and self.is_sound(value):
                self.error(f"{quoted(value.name)} needs {listed(names)}", value)

    def is_sound(self, value: StackValue) -> bool:
        """Return whether a value has no error in it, such as a misspelling of a key that seems to be missing."""
        return bool(self.project.suppressions.reportable(value.cell, value.slot, deep=True))

    def _check_hardware_and_paths(self, service: StackValue) -> None:
        for port in service.members("ports"):
            if (address := port.get("host_ip")) and not is_ip_address(address.text()):
                self.error("`host_ip` must be an IP address", address)
        for request in [*service.members("gpus"), *service.members("deploy", "resources", "reservations", "devices")]:
            if request.get("count") and request.get("device_ids"):
                self.error(
                    "`count` and `device_ids` exclude each other", request.get("count"), request.get("device_ids")
                )
        for watch in service.members("develop", "watch"):
            if watch.get("path") and not watch.text("path"):
                self.error("`path` must not be empty", watch.get("path"))
        for mount in service.members("volumes"):
            if mount.text("type") == "bind" and not mount.get("source"):
                self.error("A bind mount needs `source`", mount)


class _StackChecker(_Checker):
    def __init__(self, project: Project, stack: Stack, model: StackValue) -> None:
        super().__init__(project)
        self.model = model
        self.is_complete = not stack.is_partial
        is_alone = stack.name == "default" and len(stack.files) == 1
        self.advice_if_missing = _BASE_ALONE if is_alone else ""

    def check(self) -> None:
        for section in ("services", "volumes", "secrets", "configs"):
            for value in self.model.members(section):
                self.check_resource(value, section, self.is_complete)
        for secret in self.model.members("secrets"):
            external = secret.get("external")
            is_external = external and (flag_in(external.node) or is_unknown(external.node))
            has_source = is_external or secret.text("file") or secret.text("environment")
            if self.is_complete and not has_source and self.is_sound(secret):
                self.error(f"{quoted(secret.name)} needs `file` or `environment`", secret)
        dependencies: dict[str, dict[str, StackValue]] = {}
        container_names: dict[str, StackValue] = {}
        for service in self.model.members("services"):
            if service.write.kind != "map":
                continue
            references = list(references_of(service))
            dependencies[service.name] = {one.name: one.value for one in references if one.section == "services"}
            self._check_strings(service)
            self._check_exclusions(service)
            self._check_amounts(service)
            if self.is_complete:
                self._check_image(service)
                for reference in references:
                    self._check_reference(reference)
            if (name := service.get("container_name")) and container_names.setdefault(name.text(), name) is not name:
                cause = f"Two services have the container name {quoted(name.text())}"
                self.error(cause, container_names[name.text()], name)
        self._check_cycles(dependencies)

    def _check_image(self, service: StackValue) -> None:
        if service.text("image") or service.get("build") or service.get("provider") or not self.is_sound(service):
            return
        others = (other.name for other in self.model.members("services") if other.text("image") or other.get("build"))
        cause, key = f"{quoted(service.name)} has neither `image` nor `build`", service.write.key or service.node
        meant = nearest(service.name, others)
        advice = f"Did you mean the service {quoted(meant)}?" if meant else self.advice_if_missing
        fixes = [replace_text(key.content, meant)] if meant else []
        self.project.findings.add(Code.INVALID_MODEL, key.span, cause, advice, cells=service.cell, fixes=fixes)

    def _check_reference(self, reference: Reference) -> None:
        section, name, value, node = reference
        if self.model.get(section, name) or (section, name) == ("networks", "default"):
            return
        if not self.project.suppressions.reportable(value.cell, value.slot):
            return
        span, known = span_of_name(node, name), self.model.slot.get(section, name)
        cause = f"The {SECTIONS[section]} {quoted(name)} is not defined"
        removals = [
            by for write in (known.writes if known else ()) for by, cells in write.overridden_by if cells & value.cell
        ]
        related = [Related(by.span, "It is removed here") for by in removals[-1:]]
        meant = nearest(name, (defined.name for defined in self.model.members(section)))
        advice = f"Did you mean {quoted(meant)}?" if meant else self.advice_if_missing
        fixes = [replace_text(span, meant)] if meant and span else []
        layer_root = self.project.documents[node.document.path]
        # A name that a variable gives may be a secret, which a fix must not copy.
        if span and section in ("networks", "volumes") and value.write.layer in self.project.layers:
            intent = Intent(keys=[("config", section)])
            fixes.append(
                add_entry(f"Define the {SECTIONS[section]} {quoted(name)}", layer_root, (section, name), "{}", intent)
            )
        place = span or node.span.first_line()
        self.project.findings.add(
            Code.UNKNOWN_REFERENCE, place, cause, advice, cells=value.cell, related=related, fixes=fixes
        )

    def _check_cycles(self, dependencies: dict[str, dict[str, StackValue]]) -> None:
        try:
            TopologicalSorter(dependencies).prepare()
        except CycleError as error:
            names = error.args[1][:0:-1]
            edges = [dependencies[one][other].write for one, other in zip(names, [*names[1:], names[0]], strict=True)]
            *others, last = sorted(edges, key=lambda write: write.order)
            cause = f"These services depend on each other: {describe_cycle(names)}"
            related = [Related(other.span, "This is part of the cycle") for other in others]
            self.project.findings.add(Code.DEPENDENCY_CYCLE, last.span, cause, cells=self.model.cell, related=related)

    def _check_strings(self, service: StackValue) -> None:
        hooks = [hook for name in ("pre_start", "post_start", "pre_stop") for hook in service.members(name)]
        for command in filter(None, [service.get("entrypoint"), *(one.get("command") for one in (service, *hooks))]):
            if string_of(command.node) and (problem := command_line_problem(command.text())):
                self.error(f"Compose cannot split this command into words: {problem}", command)
        for host in [*service.members("extra_hosts"), *service.members("build", "extra_hosts")]:
            name, separator, _ = host.text().partition("=" if "=" in host.text() else ":")
            if not (separator and name) or ":" in name:
                self.error("An item of `extra_hosts` must be `HOST=ADDRESS`", host)
        variables = [*service.entries("environment"), *service.entries("build", "args")]
        for entry in service.among([slot for slot in variables if slot.name and slot.name[-1].isspace()]):
            holder = StackValue(entry.slot.parent or entry.slot, entry.cell)
            if isinstance(entry.write.key, ListKey) or len(holder.writes) > 1:
                self.error("A variable's name must not end in a space", entry, advice="Remove the space before `=`.")
        for entry in [*service.members("build", "additional_contexts"), *service.members("build", "ssh")]:
            key = entry.write.key
            if isinstance(key, ListKey) and is_null(entry.node) and entry.name != "default" and not key.is_symbolic:
                self.error("This must be `NAME=VALUE`", entry)
        for word in service.members("healthcheck", "test")[:1]:
            if word.text() not in ("CMD", "CMD-SHELL", "NONE"):
                self.error("A `test` that is a list must start with `CMD`, `CMD-SHELL` or `NONE`", word)
        for file in service.members("env_file"):
            if file.text("format") not in ("", "raw"):
                self.error("The only `format` is `raw`", file.get("format"))

    def _check_exclusions(self, service: StackValue) -> None:
        reset = "To drop the earlier one, give it the value `!reset null`."
        if build := service.get("build"):
            if build.text("dockerfile") and build.text("dockerfile_inline"):
                cause = "`dockerfile` and `dockerfile_inline` exclude each other"
                self.error(cause, build.get("dockerfile"), build.get("dockerfile_inline"), advice=reset)
            platforms = build.members("platforms")
            if platforms and service.text("platform") not in ("", *(platform.text() for platform in platforms)):
                self.error("`platform` must be one of `build.platforms`", service.get("platform"), *platforms)
            for context in build.members("additional_contexts") if self.is_complete else ():
                name = context.text().removeprefix("service:")
                if name != context.text() and not self.model.get("services", name, "build"):
                    self.error(f"There is no service {quoted(name)} that has `build`", context)
        if service.text("network_mode") and service.members("networks"):
            cause = "`network_mode` and `networks` exclude each other"
            self.error(cause, service.get("network_mode"), service.get("networks"), advice=reset)
        for watch in service.members("develop", "watch"):
            if watch.text("action").startswith("sync") and not watch.text("target"):
                self.error("A watch that syncs needs `target`", watch.get("action"))
        mounts = [(mount.text().partition(":")[0], mount) for mount in service.members("tmpfs")]
        mounts += [(clean_path(mount_of(mount.node).target), mount) for mount in service.members("volumes")]
        first: dict[str, StackValue] = {}
        for target, mount in mounts:
            if first.setdefault(target, mount) is not mount:
                self.error(f"{quoted(target)} is mounted twice", first[target], mount)

    def _check_amounts(self, service: StackValue) -> None:
        amounts = [value for value in (service.get("scale"), service.get("deploy", "replicas")) if value]
        counts = [number_in(value.node) or 0 for value in amounts]
        if len(set(counts)) > 1:
            self.error("`scale` and `deploy.replicas` differ", *amounts)
        elif counts and counts[0] < 0:
            self.error("The number of containers cannot be negative", *amounts)
        elif counts and counts[0] > 1 and service.text("container_name"):
            self.error(
                "A service with `container_name` can have only one container", service.get("container_name"), *amounts
            )
        for name, block_name, twin_name, read in _TWINS if service.get("deploy", "resources") else ():
            own, block = service.get(name), service.get("deploy", "resources", block_name)
            if own and block and read(own.node):
                twin = block.get(twin_name)
                if read(own.node) != read(twin.node if twin else None) and (twin or self.is_complete):
                    cause = f"{quoted(name)} must equal `deploy.resources.{block_name}.{twin_name}`"
                    advice = "" if twin else f"Once {quoted(block_name)} exists, it needs both."
                    self.error(cause, own, twin or block, advice=advice)
