"""Reads a profile's files as heretic does, and notes the credentials in them."""

import os
from dataclasses import replace

from merge_core.base.findings import Findings
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.files.queries import Files
from merge_core.files.sources import Unreadable
from merge_core.heretic.format import fields, secrets
from merge_core.heretic.format.js_yaml import FLAVOUR, Normaliser
from merge_core.heretic.format.strict_json import parse_json
from merge_core.heretic.profile import Profile
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import Mapping, Node, entries_of, entry_of, is_null, nothing, string_of
from merge_core.syntax.parse import Parsed, parse, unread
from merge_core.syntax.syntax_faults import not_utf8, repeated

_TAILOR_DIRECTIVES = {"$set", "$replace", "$remove", "$prepend", "$append", "$unset", "$include", "$select"}


def read_yaml(profile: Profile, files: Files, path: str, findings: Findings) -> Node | None:
    """None if the file can't be read at all."""
    read = files.read(path)
    parsed = unread(files.real(path), read) if isinstance(read, Unreadable) else parse(read, FLAVOUR)
    written = _take(profile, parsed, fields.GLOBAL, findings)
    if written is None:
        return None
    faults = Findings()

    def shown(key: Node, name: str) -> str:
        return secrets.masked_key(name) if key.span in profile.credentials and not profile.reveal else name

    root = Normaliser(faults, shown).node(written)
    profile.read(root)
    if not parsed.fault:
        findings.extend(faults.listed())
        _report_directives(written, findings)
    if any(fault.code == "yaml-syntax" for fault in faults.listed()):
        profile.broken.add(root.document)
    return root


def _report_directives(root: Node, findings: Findings) -> None:
    pending = [root]
    while pending:
        node = pending.pop()
        pending += (child for child in node.children() if child.marked and not child.origin)
        for key, value in entries_of(node):
            # Any other `$word` among the values is a shell's variable.
            word = value if string_of(value) == "$unset" else key
            if word.label in _TAILOR_DIRECTIVES:
                cause = f"{quoted(word.label)} is a directive of tailor, and means nothing to heretic"
                advice = "Write the plain value: each field is merged by a fixed strategy."
                findings.add("misplaced-directive", word.span, cause, advice, severity="warning")


def read_json(profile: Profile, files: Files, path: str, findings: Findings) -> Node | None:
    read = files.read(path)
    parsed = unread(files.real(path), read) if isinstance(read, Unreadable) else parse_json(read)
    root = _take(profile, parsed, fields.CLAUDE_SETTINGS, findings)
    pending = [root] if root and not parsed.fault else []
    while pending:
        node = pending.pop()
        pending += (child for child in node.children() if child.marked)
        for key, _ in node.shadowed if isinstance(node, Mapping) else ():
            last = entry_of(node, key.label)
            findings.take(repeated(last[0] if last else key, key, refused=False))
    return root


def _take(profile: Profile, parsed: Parsed, shape: Shape, findings: Findings) -> Node | None:
    document, fault = parsed.root.document, parsed.fault
    if document.undecodable:
        # Node replaces bytes that it can't decode, and goes on.
        fault = not_utf8(document, "heretic") if fault else None
        findings.take(replace(not_utf8(document, "heretic"), severity="warning"))
    usable = not (fault and fault.code in ("limit-exceeded", "unreadable-file"))
    profile.read(parsed.root if usable else nothing(document))
    if fault:
        findings.take(fault)
        profile.broken.add(document)
        profile.secrets.append(Span(document, 0, len(document.text)))
    if usable:
        found = list(secrets.find(parsed.root, shape, fault is not None))
        spans = [node.span for node in found]
        profile.credentials.update(node.span for node in found if not is_null(node))
        profile.secrets += [*spans, *secrets.comments(document, spans)]
    return parsed.root if usable else None


def locate(profile: Profile, text: str) -> str | None:
    """The file that a path names; None if that depends on the environment, which is never read."""
    home = os.path.expanduser("~")
    text = text.replace("${HOME}", "~", 1) if text.startswith(("${HOME}/", "${HOME}\\")) else text
    text = text.replace("${CWD}", ".", 1) if text.startswith(("${CWD}/", "${CWD}\\")) else text
    if "${" in text:
        return None
    if text.startswith("~/.heretic/"):
        return os.path.join(profile.home, text.removeprefix("~/.heretic/"))
    if text.startswith("~"):
        return os.path.join(home, text[1:].lstrip("/\\"))
    return os.path.join(profile.folder, text) if profile.in_project or os.path.isabs(text) else None
