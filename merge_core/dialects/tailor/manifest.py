"""tailor.yaml: its own problems, the names that it defines and the images that belong to it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings, Related
from merge_core.base.words import listed, quoted
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.dialects.tailor.checks import field_check
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.format.fields import IMAGE_FILE, MANIFEST_FILE
from merge_core.editing import fixes
from merge_core.model.analysis import Occurrence, Root, Symbol
from merge_core.model.suppressions import Name, Suppressions
from merge_core.syntax.nodes import Node, Scalar, at, entries_of, entry_of, items_of, narrowest, scalar_at, scalars_of

DIALECT = "tailor"
NAMELESS = ""  # stands for an image whose name cannot be read
_CATALOGUES = {
    "toolchain": ("toolchains", "entries"),
    "tools source": ("toolsDirSources",),
    "base image": ("baseImages",),
}
_BACKEND_NEEDS = {"keypair": ("key", "cert"), "azure-key-vault": ("vault", "certificate")}


@dataclass(frozen=True, eq=False)
class Manifest:
    path: str
    root: Node
    findings: list[Finding] = field(default_factory=list)
    occurrences: list[Occurrence] = field(default_factory=list)
    named: dict[str, dict[str, Node]] = field(default_factory=dict)  # by kind of symbol, then by name
    suppressions: Suppressions = field(default_factory=Suppressions)

    @property
    def parses(self) -> bool:
        return self.suppressions.may_report(self.root.document)

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def inline(self) -> list[Node]:
        return items_of(at(self.root, "images", "inline"))

    def symbol(self, kind: str, name: str) -> Symbol:
        return Symbol(kind, name, Root(DIALECT, self.path))

    def folders(self, key: str) -> list[tuple[Scalar, str]]:
        nodes = scalars_of(at(self.root, "images", key))
        return [(node, node.text.removeprefix("./").rstrip("/")) for node in nodes]

    def places(self) -> tuple[list[str], list[str]]:
        """Return the folders that are members, and those whose subfolders are."""
        names = [name for _, name in self.folders("members")] if at(self.root, "images", "members") else ["*"]
        scanned = [name for _, name in self.folders("autoDiscover") if not _escapes(name)]
        if "*" in names:
            scanned.insert(0, "")
        return self._joined([name for name in names if name != "*"]), self._joined(scanned)

    def _joined(self, names: list[str]) -> list[str]:
        return [os.path.normpath(os.path.join(self.folder, name)) for name in names]

    def excludes(self, folder: str) -> bool:
        return any(name == os.path.basename(folder) for _, name in self.folders("exclude"))

    def lists(self, db: Database, folder: str) -> bool:
        named, scanned = self.places()
        return os.path.dirname(folder) in map(db.real, scanned) or folder in map(db.real, named)


def exists(db: Database, path: str) -> bool:
    read = db.read(path)
    return not (isinstance(read, Unreadable) and read.missing)


def path_above(db: Database, folder: str) -> str | None:
    return db.query_as_part(_path_above, folder)


def _path_above(db: Database, folder: str) -> str | None:
    candidates = (os.path.join(above, MANIFEST_FILE) for above in (folder, *map(str, PurePath(folder).parents)))
    return next((path for path in candidates if exists(db, path)), None)


def load(db: Database, path: str) -> Manifest:
    parsed = reading.load(db.real(path), db.read(path))
    manifest = Manifest(path, parsed.root, findings=list(reading.file_problems(parsed)))
    if parsed.problem:
        # What could be read still serves hover and completion, but proves nothing.
        manifest.suppressions.suppress(parsed.root.document)
        _read_names(manifest, Findings(), frozenset())
        return manifest

    findings = Findings()
    checked = field_check.check(parsed.root, fields.MANIFEST, "tailor.yaml")
    findings.extend(checked.findings)
    _read_names(manifest, findings, checked.invalid_fields)
    findings.extend(_folder_problems(manifest, db))
    entry = entry_of(at(manifest.root, "images"), "inline")
    if entry and manifest.inline:
        cause = "`images.inline` works in no release of tailor yet: 1.2 looks for an image.yaml beside tailor.yaml"
        findings.add(Code.UNRELEASED_SYNTAX, entry[0].span, cause)
    # tailor looks these up only for an image that uses them; the image's analysis then makes them errors.
    for problem in (
        default_problem(manifest, "toolchain"),
        default_problem(manifest, "signing profile"),
        *(profile_problem(manifest, name) for name in manifest.named["signing profile"]),
    ):
        if problem:
            problem.severity = "warning"
            findings.take(problem)
    manifest.findings.extend(findings.listed())
    return manifest


def _read_names(manifest: Manifest, findings: Findings, invalid: frozenset[str]) -> None:
    for kind, keys in _CATALOGUES.items():
        named = manifest.named[kind] = {}
        entries = items_of(at(manifest.root, *keys))
        if keys[0] in invalid and not (entries and all(scalar_at(entry, "name") for entry in entries)):
            manifest.suppressions.suppress(Name(kind))
        for entry in entries:
            if name := scalar_at(entry, "name"):
                manifest.occurrences.append(Occurrence(manifest.symbol(kind, name.text), name.content, defines=True))
                if (first := named.setdefault(name.text, entry)) is not entry:
                    related = [Related(first.span.first_line(), "it is first here")]
                    findings.add(
                        Code.DUPLICATE_KEY, name.span, f"Another {kind} is named {quoted(name.text)}", related=related
                    )
    profiles = entries_of(at(manifest.root, "signing", "profiles"))
    manifest.named["signing profile"] = {key.label: value for key, value in profiles}
    if "signing" in invalid and not profiles:
        manifest.suppressions.suppress(Name("signing profile"))
    for key, _ in profiles:
        manifest.occurrences.append(
            Occurrence(manifest.symbol("signing profile", key.label), key.content, defines=True)
        )
    for kind in ("toolchain", "signing profile"):
        if default := default_of(manifest, kind):
            manifest.occurrences.append(Occurrence(manifest.symbol(kind, default.text), default.content))


def default_of(manifest: Manifest, kind: str) -> Scalar | None:
    return scalar_at(manifest.root, "toolchains" if kind == "toolchain" else "signing", "default")


def default_problem(manifest: Manifest, kind: str) -> Finding | None:
    default = default_of(manifest, kind)
    if default is None or default.text in manifest.named[kind] or not manifest.suppressions.may_report(Name(kind)):
        return None
    return unknown_name(default, default.text, kind, list(manifest.named[kind]))


def profile_problem(manifest: Manifest, name: str) -> Finding | None:
    profile = manifest.named["signing profile"].get(name)
    backend = scalar_at(profile, "backend")
    if backend and (missing := [key for key in _BACKEND_NEEDS.get(backend.text, ()) if not at(profile, key)]):
        return Finding(
            Code.INVALID_FIELD, backend.span, f"The backend {quoted(backend.text)} needs {listed(missing, 'and')}"
        )
    return None


def unknown_name(node: Node, name: str, kind: str, known: list[str]) -> Finding:
    otherwise = f"It has {listed(known, 'and')}." if known else ""
    advice, offered = fixes.suggestion(node, known, otherwise) if node.label == name else (otherwise, [])
    if not offered and len(known) == 1 and node.label == name:
        offered = [fixes.change_to(node, known[0])]
    return Finding(
        Code.UNKNOWN_REFERENCE,
        narrowest(None, node),
        f"The workspace has no {kind} named {quoted(name)}",
        advice,
        fixes=offered,
    )


def _escapes(name: str) -> bool:
    return not name.strip() or name.startswith("/") or ".." in name.split("/")


def _folder_problems(manifest: Manifest, db: Database) -> Iterator[Finding]:
    for node, name in manifest.folders("autoDiscover"):
        above, last = os.path.split(os.path.normpath(os.path.join(manifest.folder, name.strip())))
        if _escapes(name):
            yield Finding(
                Code.INVALID_FIELD, node.span, "`autoDiscover` takes only folders inside the workspace, without `..`"
            )
        elif db.entries(above).get(last, "file") == "file":
            yield Finding(Code.INVALID_FIELD, node.span, f"The folder {quoted(name)} does not exist")
    for node, name in manifest.folders("members"):
        folder = os.path.join(manifest.folder, name)
        if name != "*" and IMAGE_FILE not in db.entries(folder):
            cause = f"tailor skips {quoted(name)}, because it has no {IMAGE_FILE}"
            yield Finding(Code.UNKNOWN_REFERENCE, node.span, cause, severity="warning")


def member_roots(db: Database, path: str) -> list[Root]:
    manifest = db.query(load, path)
    folders, scanned = manifest.places()
    for parent in scanned:
        folders += [os.path.join(parent, name) for name, kind in db.entries(parent).items() if kind != "file"]
    kept = (folder for folder in folders if not manifest.excludes(folder) and IMAGE_FILE in db.entries(folder))
    roots = [Root(DIALECT, os.path.join(db.real(folder), IMAGE_FILE)) for folder in kept]
    return [*dict.fromkeys(roots), *inline_roots(manifest)]


def inline_roots(manifest: Manifest) -> list[Root]:
    return [Root(DIALECT, manifest.path, str(index)) for index in range(len(manifest.inline))]


def definition_of(db: Database, root: Root) -> Node | None:
    if not root.name:
        return reading.load(root.path, db.read(root.path)).root
    inline = db.query(load, root.path).inline
    return inline[int(root.name)] if int(root.name) < len(inline) else None


def is_skipped(definition: Node | None) -> bool:
    skip = scalar_at(definition, "skip")
    return skip is not None and skip.value is True


def _name_of(db: Database, root: Root) -> str:
    name = scalar_at(definition_of(db, root), "name")
    return name.text if name else NAMELESS


def members(db: Database, path: str) -> dict[str, Root]:
    """Return the workspace's images by name. Of two with one name, tailor finds the first."""
    found: dict[str, Root] = {}
    for root in db.query(member_roots, path):
        found.setdefault(db.query(_name_of, root), root)
    return found
