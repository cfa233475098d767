"""Warns where Compose accepts a stack, but its services are not what their files suggest."""

import os
from collections.abc import Iterator

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Span
from merge_core.base.words import listed, quoted
from merge_core.db.database import Database
from merge_core.dialects.compose import fixes
from merge_core.dialects.compose.consistency import references_of
from merge_core.dialects.compose.interpolation import SYNTAX, Template, depends_on_shell, substitutions, text_of
from merge_core.dialects.compose.loader import path_from
from merge_core.dialects.compose.merge_state import Implied, ListKey, is_from_library
from merge_core.dialects.compose.plan import Definition, FilePlan, Overlay, Step
from merge_core.dialects.compose.port_traps import check_ports
from merge_core.dialects.compose.project import Project, Stack, StackValue, related_to
from merge_core.dialects.compose.short_syntax import flag_in
from merge_core.editing.fixes import replace_text
from merge_core.model.analysis import relative_label
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node, at, is_null


def check_traps(project: Project, db: Database) -> None:
    for stack, model in project.models():
        check_ports(project, model)
        for finding in _StackTraps(project, stack, model, db).findings():
            finding.cells = model.cell
            project.findings.take(finding)


class _StackTraps:
    def __init__(self, project: Project, stack: Stack, model: StackValue, db: Database) -> None:
        self.project = project
        self.stack = stack
        self.model = model
        self.db = db
        self.services = {one.name: one for one in model.members("services") if one.write.kind == "map"}

    def findings(self) -> Iterator[Finding]:
        for service in self.services.values():
            yield from self._undone_conditions(service)
            yield from self._lost_default_network(service)
            yield from self._lost_variables(service)
            yield from self._variables_of_the_host(service)
        for file in self.stack.files:
            yield from self._misplaced_paths(file)
            for name, earlier, later in file.clashes:
                slots = (tree.get("config", *name) for tree in (self.project.tree, *self.project.scratch_trees))
                for value in (StackValue(slot, self.model.cell) for slot in slots if slot):
                    yield from self._losers_among_includes(value, set(_paths_in(earlier)), set(_paths_in(later)))
            for resource in (resource for document in file.documents for resource in document.resources.values()):
                for base in resource.bases:
                    yield from self._changes_that_miss_a_copy(resource.key, base)

    def _undone_conditions(self, service: StackValue) -> Iterator[Finding]:
        for dependency in service.members("depends_on"):
            if not isinstance(key := dependency.write.key, ListKey):
                continue
            settings = (value for value in dependency.members() if isinstance(value.node, Implied))
            replaced = (write for value in settings for write in value.replaced_writes[-1:])
            if lost := [one for one in replaced if text_of(one.value) != "service_started" and not flag_in(one.value)]:
                written = listed([f"{write.slot.name}: {text_of(write.value)}" for write in lost], "and")
                cause = f"Listing {quoted(dependency.name)} again undoes its {written}"
                advice = "The dependency is inherited, so it need not be listed."
                fix = fixes.remove_member("Remove it, and keep the inherited settings", dependency)
                related = related_to(lost, "This is lost")
                yield Finding(Code.DEPENDENCY_RESET, key.span, cause, advice, related=related, fixes=[fix])

    def _lost_default_network(self, service: StackValue) -> Iterator[Finding]:
        networks = service.get("networks")
        if networks is None or self.stack.is_partial or "default" in (own := _networks_of(service)):
            return
        first = next(write for write in networks.slot.writes if write.cells & service.cell)
        earlier = (write for write in service.writes if write.order < first.order and write.layer is not first.layer)
        if all(map(is_from_library, earlier)):
            return
        dependents = [other.name for other in self.services.values() if service.name in _services_needed_by(other)]
        partners = filter(None, map(self.services.get, dict.fromkeys(_services_needed_by(service) + dependents)))
        on_default = (partner for partner in partners if "default" in _networks_of(partner))
        if cut_off := [partner.name for partner in on_default if own.isdisjoint(_networks_of(partner))]:
            cause = f"This takes {quoted(service.name)} off the `default` network, away from {listed(cut_off, 'and')}"
            advice = "A service joins `default` by itself only while it has no `networks`."
            yield Finding(Code.LEFT_DEFAULT_NETWORK, first.span, cause, advice, fixes=fixes.join_default_network(first))

    def _lost_variables(self, service: StackValue) -> Iterator[Finding]:
        for entry in service.among([slot for slot in service.entries("environment") if len(slot.writes) > 1]):
            lost = entry.replaced_writes
            if lost and is_null(entry.node) and (values := [write for write in lost if text_of(write.value)]):
                cause = f"{quoted(entry.name)} has no value here and no env file sets it, so its earlier value is lost"
                advice, title = "The container gets it only if the shell sets it.", "Remove it, and keep that value"
                related, fix = related_to(values, "This is lost"), fixes.remove_member(title, entry)
                yield Finding(Code.VALUE_WIPED, entry.write.span, cause, advice, related=related, fixes=[fix])
            elif lost and not self._is_in_env_file(entry.write):
                # Env files are merged from the last to the first.
                for write in list(filter(self._is_in_env_file, lost))[:1]:
                    yield from self._beaten_env_file(service, entry, write)

    def _is_in_env_file(self, write: Write) -> bool:
        return write.span.path in self.project.other_formats

    def _beaten_env_file(self, service: StackValue, winner: StackValue, loser: Write) -> Iterator[Finding]:
        """An `environment` beats every env file, even one that a later layer adds."""
        for item in service.members("env_file") if text_of(loser.value) != winner.text() else ():
            path = path_from(self.stack.folder, text_of(at(item.node, "path") or item.node))
            first = next(write for write in item.slot.writes if write.cells & service.cell)
            is_later = first.order > winner.write.order and first.span.path != winner.write.span.path
            if is_later and self.db.real(path) == loser.span.path:
                cause = f"This file's {quoted(winner.name)} loses to the inherited `environment`"
                related = [*related_to([winner.write], "This wins"), *related_to([loser], "This loses")]
                advice = "Set it under `environment` here."
                yield Finding(Code.VALUE_LOSES, first.span, cause, advice, related=related, topic=winner.name)

    def _variables_of_the_host(self, service: StackValue) -> Iterator[Finding]:
        fields = filter(None, (service.get("command"), service.get("entrypoint"), service.get("healthcheck", "test")))
        for word in (value.node for field in fields for value in field.members() or [field]):
            if not (isinstance(word, Template) and word.is_unknown):
                continue
            uses = (use for use in substitutions(word.text) if use.operator in ("", "?", ":?"))
            unset = {use.name for use in uses if word.variables.get(use.name) is None}
            for name, span, _, _ in SYNTAX.references(word):
                own = service.get("environment", name) if name in unset else None
                # A value that itself comes from the shell shows that the shell is expected to have the variable.
                if own and own.text() and not depends_on_shell(own.node):
                    cause = f"Compose fills in {quoted(name)} on the host, where no env file sets it"
                    advice = f"To use the container's value, write {quoted('$' + span.text)}."
                    fix = Fix("Escape the `$`", [Replace(span._replace(end=span.start), "$")], Intent([span]))
                    related = related_to([own.write], "This is the container's value")
                    yield Finding(Code.HOST_VARIABLE, span, cause, advice, related=related, fixes=[fix])

    def _misplaced_paths(self, file: FilePlan) -> Iterator[Finding]:
        def exists(path: str) -> bool:
            return self.db.entry_kind(path) is not None

        folders = os.path.dirname(file.path), self.stack.folder
        for node, text in file.sources[0].file.paths if len(set(folders)) > 1 else ():
            meant, actual = (path_from(folder, text) for folder in folders)
            if exists(meant) and not exists(actual):
                path = relative_label(meant, self.stack.folder)
                path = path if path.startswith("..") else f"./{path}"
                cause = f"{quoted(text)} starts at the folder of the stack's first file, where it does not exist"
                start = node.document.text.find(text, node.start, node.end)
                offered = [replace_text(Span(node.document, start, start + len(text)), path)] if start >= 0 else []
                yield Finding(Code.MISPLACED_PATH, node.span, cause, f"Did you mean {quoted(path)}?", fixes=offered)

    def _losers_among_includes(self, value: StackValue, earlier: set[str], later: set[str]) -> Iterator[Finding]:
        scalars = (StackValue(slot, value.cell) for slot in value.slot.walk() if slot.holding("scalar") & value.cell)
        for inner in scalars:
            for loser in inner.replaced_writes if inner.node.document.path in earlier else ():
                if loser.value.document.path in later - earlier and text_of(loser.value) != inner.text():
                    cause = f"This has no effect, because an earlier `include` defines {quoted(value.name)} too"
                    advice = "Swap the two includes, or set the value in the including file."
                    related = related_to([inner.write], "This wins")
                    yield Finding(Code.VALUE_LOSES, loser.value_span, cause, advice, related=related)

    def _changes_that_miss_a_copy(self, copy_key: Node, base_key: Node) -> Iterator[Finding]:
        """A service that extends another has copied it before any later layer changes it."""
        copy, base = self.services.get(copy_key.label), self.services.get(base_key.label)
        copied = next((write.layer for write in base.writes if write.span == base_key.span), None) if base else None
        if copy is None or base is None or copied is None:
            return
        later = {layer for layer in self.project.layers if layer.rank > copied.rank and layer.cells & copy.cell}
        later -= {write.layer for write in copy.slot.writes}
        for field in base.slot.keyed():
            inherited = copy.get(field.name or "")
            spans = {write.span for write in field.writes if write.layer is copied}
            if inherited is None or spans.isdisjoint(write.span for write in inherited.writes):
                continue
            for write in (write for write in field.writes if write.layer in later):
                cause = f"This does not reach {quoted(copy.name)}, which extends {quoted(base.name)} as it was before"
                related = [Related(copy_key.span, "This is the copy")]
                finding = Finding(Code.OVERRIDE_NOT_INHERITED, write.span, cause, related=related, topic=copy.name)
                finding.fixes = fixes.repeat_for(self.project, write, copy.name)
                yield finding


def _paths_in(steps: list[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Definition):
            yield step.node.document.path
        elif isinstance(step, Overlay):
            yield from _paths_in(step.steps)


def _networks_of(service: StackValue) -> set[str]:
    if service.get("network_mode") or service.get("provider"):
        return set()
    return {network.name or network.text() for network in service.members("networks")} or {"default"}


def _services_needed_by(service: StackValue) -> list[str]:
    return [reference.name for reference in references_of(service) if reference.section == "services"]
