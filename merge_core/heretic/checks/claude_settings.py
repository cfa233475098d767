"""Claude's settings: the file that the profile names, with the project's claude-settings.json over it."""

import json
import os
from dataclasses import replace

from merge_core.base.findings import Findings, Fix, Related
from merge_core.base.words import listed, quoted
from merge_core.editing import edits
from merge_core.files.queries import Files
from merge_core.heretic.checks.named_files import exists
from merge_core.heretic.format import fields, reading
from merge_core.heretic.profile import CELL, Profile, current
from merge_core.model.analysis import Outline
from merge_core.model.tree import Eraser, Layer, Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, is_null, string_of

LOCAL_FILE = "claude-settings.json"


def merge_settings(profile: Profile, files: Files) -> None:
    local_path = os.path.join(profile.root.path, LOCAL_FILE)
    overlay = read_settings(profile, files, local_path) if profile.in_project and exists(files, local_path) else None
    local = _layer(profile, overlay, local_path)
    write = profile.setting("claude_settings")
    named = string_of(write.value) if write else None
    if write is None or not named or profile.text("runner") == "custom":
        if local and not profile.broken:
            why = "its runner is `custom`" if named else "it has no `claude_settings` to merge this over"
            cause = f"The profile {quoted(profile.name)} does not use this file, because {why}"
            profile.findings.add("ignored-file", local.node.document.line(0), cause)
        return
    path = reading.locate(profile, named)
    if path and not exists(files, path):
        cause = f"{quoted(named)} does not exist, so heretic writes no Claude settings"
        advice = f"The project's {LOCAL_FILE} goes unused too." if local else ""
        profile.findings.add("settings-not-found", write.value_span, cause, advice)
        return
    base = _layer(profile, read_settings(profile, files, path), path) if path else None
    if overlay and is_null(overlay) and overlay.document not in profile.broken:
        return  # heretic fails on it, and goes on without settings
    for layer in filter(None, [base, local]):
        slot = profile.section("claudeSettings", layer.node)
        profile.layers.append(layer)
        profile.outlines.append(Outline(layer.node, fields.CLAUDE_SETTINGS, slot))
        _merge(profile, slot, (), None, layer.node, layer)


def read_settings(profile: Profile, files: Files, path: str) -> Node | None:
    faults = Findings()
    root = reading.read_json(profile, files, path, faults)
    # heretic goes on without settings that it cannot read.
    profile.findings.extend(
        replace(fault, severity="warning") if fault.code == "unreadable-file" else fault for fault in faults.listed()
    )
    return root


def _layer(profile: Profile, root: Node | None, path: str) -> Layer | None:
    if isinstance(root, Mapping):
        return profile.layer(root, path)
    if root and root.document not in profile.broken:
        cause = "Claude settings must be a JSON object"
        profile.findings.add("invalid-field", root.span.first_line(), cause, severity="warning")
    return None


def _merge(profile: Profile, slot: Slot, path: tuple[str, ...], key: Node | None, node: Node, layer: Layer) -> None:
    old = current(slot)
    if old and old.kind == "map" and isinstance(node, Mapping) and len(path) < 2:
        profile.join(slot, key, node, layer, node)
        for name, value in node.entries:
            _merge(profile, slot.child(name), (*path, name.label), name, value, layer)
    elif old and old.kind == "list" and isinstance(node, Sequence) and (fields.is_united(path)):
        write = profile.join(slot, key, node, layer, node)
        if path == ("permissions", "deny"):
            _check_denials(profile, old, write, node)
        for item in node.items:
            profile.add_item(slot, item, layer)
        seen = set()
        for member in slot.items or ():
            value = member.writes[0].value
            if isinstance(value, Scalar) and value.identity in seen:
                Eraser(CELL).erase(member, None)
            seen.add(value.identity)
    else:
        profile.put(slot, key, node, layer)


def _check_denials(profile: Profile, old: Write, write: Write, local: Sequence) -> None:
    repeated = {item.identity for item in local.items}
    left_out = [item for item in old.value.children() if item.identity not in repeated and string_of(item) is not None]
    if not left_out:
        return
    rules = [item.label for item in left_out]
    lead = local.document.text[local.start + 1 : local.items[0].start] if local.items else ""
    between = "," + (lead.replace(local.document.newline, "\n") or " ")
    added = between.join(json.dumps(rule, ensure_ascii=False) for rule in rules)
    edit = (
        edits.insert(local.document, local.items[0].start, added + between)
        if local.items
        else edits.insert(local.document, local.start + 1, added)
    )
    hidden = any(item.span in profile.credentials for item in left_out)
    which = "some of its rules" if hidden else listed(rules, "and")
    profile.findings.add(
        "permission-not-repeated",
        write.span,
        f"Some builds of heretic replace the global `deny` list with this one, which leaves out {which}",
        "Repeat the global rules here.",
        related=[Related(item.span, "the global rule") for item in left_out],
        fixes=[] if hidden else [Fix("Repeat the global rules", [edit])],
    )
