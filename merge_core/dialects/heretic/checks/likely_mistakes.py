"""Warns of wrong types, unknown keys, misused `${...}` and contradictory settings, all of which heretic accepts."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from merge_core.base.codes import Code
from merge_core.base.findings import Findings, Related
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.dialects.heretic.checks.merged import ALWAYS_A_STRING
from merge_core.dialects.heretic.format import fields, ports
from merge_core.dialects.heretic.format.fields import PLACEHOLDER, has_variable
from merge_core.dialects.heretic.format.messages import (
    complaint,
    is_intentional_key,
    likely_typo_of,
    unknown_key_advice,
)
from merge_core.dialects.heretic.merged_view import MergedView, duplicates, effective_write, parent_of
from merge_core.dialects.heretic.policy import is_overridable
from merge_core.dialects.heretic.profile import Profile
from merge_core.editing.fixes import replace_text
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.schema.tree_validator import TreeValidator
from merge_core.schema.validation import subject_of
from merge_core.syntax.nodes import Node, at, is_null, items_of, string_of

# These uses of `${...}` work in a shell or in Compose, but not in heretic. Each has a cause and advice.
_MISUSES = (
    (
        re.compile(r"(?<!\$)\$\{\w+:[-=?+][^}$]*+[}$]"),
        "heretic has no `${NAME:-default}`: it reads everything between the braces as the name, and inserts nothing",
        "Write `${NAME}`, or the value itself.",
    ),
    (
        re.compile(r"\$\$\{[^}$]+\}(?!\}|\Z)"),
        "`$${NAME}` works only at the end of a string: here heretic moves the closing brace",
        "Write `$NAME`, which heretic leaves alone.",
    ),
)
_ROOT_USERS = ("root", "0", "root:root", "0:0")


def check_likely_mistakes(profile: Profile, config: MergedView) -> None:
    _TypeValidator(profile.variables, profile.findings, profile.suppressions).walk(config.slot, fields.GLOBAL)
    _check_contradictions(profile.findings, config)
    _check_placeholders(profile.findings, config)


class _TypeValidator(TreeValidator):
    """Reports schema violations as warnings. An error that another check reports at the same span takes precedence."""

    def check_write(self, write: Write, schema: Schema) -> None:
        # heretic treats these as not set.
        if not is_null(write.value) and string_of(write.value) != "":
            super().check_write(write, schema)

    def report_invalid(self, write: Write, schema: Schema) -> None:
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        if schema.kind == "boolean" and string_of(write.value):
            advice = "heretic treats any text, even `no`, as true."
        elif has_variable(write.value):
            if schema.kind not in ("integer", "list"):
                return
            advice = ALWAYS_A_STRING
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes, severity="warning")

    def check_required_keys(self, record: Slot, schema: Schema, cells: int) -> None:
        """A missing key is an error, which the checks of the global and of the merged profile report."""

    def report_unknown_key(self, slot: Slot, record_schema: Schema) -> None:
        write = effective_write(slot)
        if write is None or write.key is None or is_intentional_key(write.key, write.node):
            return
        if write.key.span == write.value.span:  # heretic made the key up, from a value that should have been a map.
            return
        advice, fixes = unknown_key_advice(write.key, record_schema, parent_of(write))
        if write.key.label == "extends":
            advice = "Profiles do not inherit from one another."
        cause = f"heretic does not use {quoted(write.key.label)} here"
        self.findings.add(Code.IGNORED_KEY, write.span, cause, advice, fixes=fixes)


def _check_placeholders(findings: Findings, config: MergedView) -> None:
    secrets = {secret.slot.name or "": secret.value.label for secret in config.values("secrets")}
    for field in config.slot.keyed():
        # Secrets are resolved before anything is substituted.
        if field.name == "secrets" or not is_overridable(field.name or ""):
            continue
        for write in filter(None, map(effective_write, field.walk())):
            for pattern, cause, advice in _MISUSES:
                if pattern.search(string_of(write.value) or ""):
                    findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, severity="warning")
            _check_secret_names(findings, write.value, secrets)


def _check_secret_names(findings: Findings, node: Node, secrets: dict[str, str]) -> None:
    """Report a `${NAME}` that misspells a secret's name. Any other name may be a variable of the environment."""
    for name in PLACEHOLDER.findall(string_of(node) or ""):
        if not name.isidentifier() or name in (
            "HOME",
            "CWD",
            *secrets,
            *(text.strip("${} ") for text in secrets.values()),
        ):
            continue
        meant = likely_typo_of(name, secrets)
        # `KEY_1` and `KEY_2` are two names.
        if meant and re.findall(r"\d+", name) == re.findall(r"\d+", meant):
            cause = f"No secret is named {quoted(name)}, so this is empty unless the environment sets it"
            offset = node.span.text.find(f"${{{name}}}")
            start = node.start + offset + len("${")
            span = Span(node.document, start, start + len(name)) if offset >= 0 else node.span
            fixes = [replace_text(span, meant)] if offset >= 0 else []
            findings.add(
                Code.INVALID_FIELD, span, cause, f"Did you mean {quoted(meant)}?", fixes=fixes, severity="warning"
            )


def _check_contradictions(findings: Findings, config: MergedView) -> None:
    targets = [(posixpath.normpath(text), write) for text, write in _field_of_each(config.records("volumes"), "target")]
    for first, again in duplicates(targets):
        cause = f"Another volume has the target {quoted(again.value.label)}, and only one can be mounted there"
        _report(findings, again, cause, "Remove one, or give it another target.", first, "the other volume")
    for first, again in duplicates(_field_of_each(config.records("mcp"), "name")):
        cause = f"This MCP server replaces an earlier one that is also named {quoted(again.value.label)}"
        _report(findings, again, cause, "Remove one, or give it another name.", first, "the server that is lost")
    if config.text("runner") == "compose":
        _check_agent_service(findings, config)
    if config.text("runner") != "custom":
        _check_workdir_mount(findings, config)
    # The project's own Compose file replaces these options.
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


def _check_workdir_mount(findings: Findings, config: MergedView) -> None:
    """Report a local `volumes` that leaves the working folder without the mount that the global list gave it."""
    workdir, volumes = config.text("workdir"), config.slot.get("volumes")
    if workdir is None or volumes is None or len(volumes.writes) < 2:
        return
    inherited, local = volumes.writes

    def holds_workdir(target: Node | None) -> bool:
        return bool(target and target.label and PurePosixPath(workdir).is_relative_to(target.label))

    kept = [at(volume, "target") for volume in items_of(local.value)]
    # A volume that is malformed, or whose target is not known yet, may be the one.
    if any(target is None or has_variable(target) or holds_workdir(target) for target in kept):
        return
    if lost := [volume for volume in items_of(inherited.value) if holds_workdir(at(volume, "target"))]:
        cause = f"This replaces the global `volumes`, so nothing is mounted at the `workdir` {quoted(workdir)}"
        related = [Related(volume.span.first_line(), "the volume that is lost") for volume in lost]
        findings.add(Code.CONFIG_CONTRADICTION, local.span, cause, "Repeat the global volume here.", related=related)


def _check_ports(findings: Findings, extra: MergedView) -> None:
    """Report specs that clash completely. heretic keeps one host port for each port of the container."""
    specs = [(ports.read_spec(string_of(write.value) or ""), write) for write in extra.items("ports")]
    specs = [(spec, write) for spec, write in specs if not spec.error]
    for first, again in duplicates((spec.published, write) for spec, write in specs):
        if first.value.label != again.value.label:
            cause = f"heretic publishes a port of the container only once, so this undoes {quoted(first.value.label)}"
            _report(findings, again, cause, "Remove one of them.", first, "the mapping that is lost")
    kept = {spec.published: (spec, write) for spec, write in specs}
    for first, again in duplicates((spec.bound, write) for spec, write in kept.values() if spec.bound):
        cause = f"{quoted(first.value.label)} uses the same port of the host, and only one can have it"
        _report(findings, again, cause, "Give one of them another host port.", first, "the other mapping")


def _check_agent_service(findings: Findings, config: MergedView) -> None:
    """Report an `agent` service without an image, which was probably meant to extend the generated one."""
    agent, image = config.map("compose", "services", "agent"), config.write("image")
    if agent is None or image is None or any(agent.write(name) for name in ("image", "build", "extends")):
        return
    write = agent.write()
    assert write is not None
    cause = "A service named `agent` replaces the whole one that heretic generates, with its image and volumes"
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
