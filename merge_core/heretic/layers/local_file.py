"""Which local file, if any, overrides a profile. The file's name decides; `extends` only confirms it."""

import os
from dataclasses import replace

from merge_core.base.findings import Findings, Fix, Move
from merge_core.base.text import Document
from merge_core.base.words import quoted
from merge_core.editing import edits
from merge_core.files.queries import Files
from merge_core.heretic.format import reading
from merge_core.heretic.format.js_yaml import FLAVOUR, Normaliser
from merge_core.heretic.profile import Profile, is_falsy
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import Node, Scalar, Sequence, at, narrowest, string_of
from merge_core.syntax.parse import parse

LEGACY_FILE = "agent.yaml"
COMPOSE_FILE = "compose.yaml"
LEGACY_RULE = "it must parse and name its profile in `extends`"


def peek(files: Files, path: str) -> tuple[Node | None, bool]:
    """As much of a file as can be read, and whether heretic can read it."""
    read = files.read(path)
    if not isinstance(read, Document):
        return None, False
    parsed, faults = parse(read, FLAVOUR), Findings()
    if parsed.fault and parsed.fault.code == "limit-exceeded":
        return None, False
    return Normaliser(faults).node(parsed.root), not (parsed.fault or faults.has_errors)


def legacy_target(files: Files, folder: str) -> str | None:
    """The profile that agent.yaml overrides. heretic skips the file if it doesn't parse."""
    root, parses = peek(files, os.path.join(folder, LEGACY_FILE))
    return (string_of(at(root, "extends")) or None) if parses else None


def find_local(profile: Profile, files: Files) -> Layer | None:
    folder, name = profile.root.path, profile.name
    listing = files.entries(folder)
    own, legacy = os.path.join(folder, f"{name}.yaml"), os.path.join(folder, LEGACY_FILE)
    has_own = f"{name}.yaml" in listing
    if f"{name}.yml" in listing:
        wrong = os.path.join(folder, f"{name}.yml")
        fix = None if has_own else Fix(f"Rename to {quoted(f'{name}.yaml')}", [Move(wrong, own)])
        report_ignored(profile, files, wrong, "it reads only files whose name ends in `.yaml`", fix)
    legacy_root, parses = peek(files, legacy)
    meant = own != legacy and string_of(at(legacy_root, "extends")) == name
    if meant and not parses:
        report_ignored(profile, files, legacy, LEGACY_RULE)
    elif meant and has_own:
        report_ignored(profile, files, legacy, f"{quoted(f'{name}.yaml')} takes its place")
    if has_own:
        root = reading.read_yaml(profile, files, own, profile.findings)
        if root and root.document not in profile.broken:
            _check_own(profile, root)
        return profile.layer(root, own) if root else None
    root = reading.read_yaml(profile, files, legacy, profile.findings) if meant and parses else None
    return profile.layer(root, legacy) if root else None


def _check_own(profile: Profile, root: Node) -> None:
    extends = at(root, "extends")
    if isinstance(root, Scalar):
        cause = "heretic refuses a local override that is empty or holds only comments"
        cause = cause if root.value is None else "A local override must be a map"
        fixes = [Fix("Add `{}`", [edits.insert(root.document, 0, "{}\n")])] if root.blank and root.start == 0 else []
        profile.findings.add(
            "invalid-field", root.document.line_at(root.start), cause, "Set a field, or write `{}`.", fixes=fixes
        )
    elif isinstance(root, Sequence):
        cause = "A local override must be a map: this list changes nothing"
        profile.findings.add("invalid-field", root.span.first_line(), cause, severity="warning")
    elif extends and not is_falsy(extends) and string_of(extends) != profile.name:
        name = quoted(profile.name)
        fixes = [edits.change_to(extends, profile.name)] if isinstance(extends, Scalar) else []
        advice = "The file's name chooses the profile; `extends` only confirms it."
        profile.findings.add(
            "extends-mismatch",
            narrowest(None, extends),
            f"`extends` must be {name}, as this file's name",
            advice,
            fixes=fixes,
        )


def report_ignored(profile: Profile, files: Files, path: str, reason: str, fix: Fix | None = None) -> None:
    faults = Findings()
    reading.read_yaml(profile, files, path, faults)
    document = profile.documents[files.real(path)].document
    profile.broken.discard(document)
    profile.findings.extend(replace(fault, severity="warning") for fault in faults.listed() if fault.is_error)
    profile.findings.add("ignored-file", document.line(0), f"heretic ignores this file, because {reason}", fixes=[fix])
