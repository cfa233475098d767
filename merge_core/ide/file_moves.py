"""Keeps includes and other paths pointing at the same files when files or folders move.

Paths start from the image's folder, so a file that two images share can't serve both once they lie at different
depths. It then stays as the image that does not move needs it, and the other gets a copy.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from merge_core.base.cells import Axis, CellSpace, lowest
from merge_core.base.edits import Create, Edit, Move, Replace
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.db.sources import MISSING
from merge_core.editing import splice, strings
from merge_core.editing.allowed_changes import templates_using
from merge_core.editing.edited import Edited
from merge_core.editing.layout import layout_of
from merge_core.ide.cursor import context_of
from merge_core.model.analysis import Analysis, Link, Symbol
from merge_core.model.template_syntax import TemplateSyntax
from merge_core.model.variables import Scope
from merge_core.workspace.session import Session

_POINTER = re.compile(r"#(?=/|$)")


class Plan(NamedTuple):
    edits: list[Edit]
    notes: list[str]  # what the user must be told
    rewrites_paths: bool = False  # of a rename: some text names a file that it moves


def follow_moves(session: Session, moves: Sequence[Move], may_create: bool = True) -> Plan:
    """Return the edits to make before the moves."""
    follower = _Follower(Edited(session.workspace.db.source, moves), may_create)
    # Those that stay come first, and so keep the shared files.
    for analysis in sorted(session.everything(), key=follower.is_moving):
        follower.serve(analysis)
    return Plan([*follower.copies, *_rewritten(follower.agreed)], follower.notes)


class _Follower:
    def __init__(self, moved: Edited, may_create: bool) -> None:
        self.moved = moved
        self.may_create = may_create
        self.agreed: dict[Span, str] = {}  # the path to write at each link
        self.copies: list[Create] = []
        self.notes: list[str] = []

    def is_moving(self, analysis: Analysis) -> bool:
        return os.path.dirname(self.moved.moves.forward(analysis.root.path)) != os.path.dirname(analysis.root.path)

    def serve(self, analysis: Analysis) -> None:
        links = [link for link in analysis.links if link.relative_to]
        needs = {link.span: _path_after(link, self.moved, analysis.variables.syntax) for link in links}
        disputed = self._disputed(links, needs)
        layers = {layer.node.document.path for layer in analysis.layers}
        if disputed and (not self.may_create or not layers.isdisjoint(disputed)):
            shared = quoted(analysis.label(disputed[0]))
            self.notes.append(f"{analysis.name} shares {shared}, whose paths can no longer serve all its readers.")
        elif disputed:
            self._copy(analysis, links, needs, disputed)
        for span, text in needs.items():
            if span.path not in disputed:
                self.agreed.setdefault(span, text)

    def _disputed(self, links: list[Link], needs: dict[Span, str]) -> list[str]:
        """Return the files in which an earlier image needs other paths, and the shared files that include those."""
        found = [span.path for span, text in needs.items() if self.agreed.get(span, text) != text]
        found = list(dict.fromkeys(found))
        for path in found:  # it grows meanwhile
            for link in links:
                if link.path == path and link.span in self.agreed and link.span.path not in found:
                    found.append(link.span.path)
        return found

    def _copy(self, analysis: Analysis, links: list[Link], needs: dict[Span, str], disputed: list[str]) -> None:
        names: dict[str, str] = {}
        for path in disputed:
            names[path] = self._free_name(analysis.folder, os.path.basename(path), list(names.values()))
        for link in links:
            if link.path in names:
                needs[link.span] = names[link.path] + _split(_value_at(link.span), analysis.variables.syntax)[1]
        for path, name in names.items():
            own = _rewritten({span: text for span, text in needs.items() if span.path == path})
            text = splice.applied(next(span for span in needs if span.path == path).document.text, own)
            self.copies.append(Create(os.path.join(analysis.folder, name), text))
            self.notes.append(
                f"{analysis.name} gets {quoted(name)}, its own copy of {quoted(analysis.label(path))}, "
                "as the paths in that file can no longer serve all its readers."
            )

    def _free_name(self, folder: str, name: str, taken: list[str]) -> str:
        while name in taken or self.moved.base.read(os.path.join(folder, name)) is not MISSING:
            name = f"own-{name}"
        return name


def _rewritten(paths: dict[Span, str]) -> list[Replace]:
    return [strings.retyped(span, text) for span, text in paths.items() if text != _value_at(span)]


def _value_at(span: Span) -> str:
    """Return the path at a link, which is its text unless that is written with escapes or over several lines."""
    if span.text[:1] not in "\"'&" and "\n" not in span.text:
        return span.text
    token = layout_of(span.document).scalar_at(span.end)
    return token.value if token else span.text


def _split(written: str, syntax: TemplateSyntax) -> tuple[str, str]:
    """Split a path into what names a file or folder for all cells, and a pointer or steps with variables."""
    name = _POINTER.split(written)[0]
    if syntax.is_template(name):
        name = name[: max(name.rfind("/", 0, name.index(syntax.opening)), 0)]
    name = name.rstrip("/") or name
    return name, written[len(name) :]


def _path_after(link: Link, moved: Edited, syntax: TemplateSyntax) -> str:
    written = _value_at(link.span)
    name, rest = _split(written, syntax)
    forward, real = moved.moves.forward, moved.base.real
    folder, holder = os.path.split(link.relative_to)
    base = os.path.dirname(forward(os.path.join(real(folder), holder)))
    old = os.path.join(folder, name)
    target = forward(real(old))
    if not name or moved.real(os.path.join(base, name)) == target:
        return written
    # A path through a link stays one if it can, and otherwise goes straight to the file.
    entry = os.path.join(real(os.path.dirname(old)), os.path.basename(old))
    ways = [forward(os.path.normpath(old)), forward(os.path.normpath(entry))]
    path = next((way for way in ways if moved.real(way) == target), target)
    if os.path.isabs(name) or os.path.splitdrive(path)[0] != os.path.splitdrive(base)[0]:
        return path + rest
    path = os.path.relpath(path, base).replace(os.sep, "/")
    if name.startswith("./") and not path.startswith(".."):
        path = f"./{path}"
    return path + rest


def payload_moves(analysis: Analysis, value: Symbol, name: str, db: Database) -> Iterator[Move]:
    """Yield the moves that give files and folders a value's new name, where a path such as `files/${tier}` spells it.

    What lies at an absolute path belongs to the machine and not to the image, and stays.
    """
    axes = [
        Axis(axis.name, tuple(name if (axis.name, text) == (value.axis, value.name) else text for text in axis.values))
        for axis in analysis.space.axes
    ]
    renamed = replace(analysis.variables, space=CellSpace(axes))
    linked = {link.span for link in analysis.links}
    cells = analysis.space.where(value.axis, value.name)
    for write in templates_using(analysis, [value.axis]):
        schema = context_of(analysis, write.slot).schema.option("string")
        is_path = write.value.content in linked or (schema is not None and schema.names == "file")
        if not is_path or write.template is None:
            continue
        for old, alike in analysis.variables.expand(write.template, write.effective_cells & cells):
            if not os.path.isabs(old):
                yield from _steps(analysis.folder, old, Scope(renamed, lowest(alike)).expand(write.template), db)


def _steps(folder: str, old: str, new: str, db: Database) -> Iterator[Move]:
    for old_step, new_step in zip(old.split("/"), new.split("/"), strict=True):
        folder = db.real(folder)
        if old_step != new_step and old_step in db.entries(folder):
            yield Move(os.path.join(folder, old_step), os.path.join(folder, new_step))
        folder = os.path.join(folder, old_step)
