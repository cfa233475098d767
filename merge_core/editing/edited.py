"""Presents the files as they would be after some edits, without writing anything."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from merge_core.base.edits import Create, Delete, Edit, Replace
from merge_core.base.text import Document, Span
from merge_core.db.sources import FOLDER, MISSING, Listing, Source, Unreadable
from merge_core.editing.splice import Moves, OffsetMap, applied


class Edited:
    """A Source with edits applied. Unchanged files keep their Document, so they are not parsed again."""

    def __init__(self, base: Source, edits: Sequence[Edit]) -> None:
        self.base = base
        self.moves = Moves(edits)
        by_path: dict[str, list[Replace]] = {}
        for edit in edits:
            if isinstance(edit, Replace):
                by_path.setdefault(edit.span.path, []).append(edit)
        # These are keyed by the paths from before the moves.
        self.replaced = {path: OffsetMap(own) for path, own in by_path.items()}
        self.created = {edit.path: edit.text for edit in edits if isinstance(edit, Create)}
        self.deleted = {edit.path for edit in edits if isinstance(edit, Delete)}
        self._documents: dict[str, Document | Unreadable] = {}
        self._real: dict[str, str] = {}
        self._new_entries: dict[str, Listing] = {}  # what is new in each folder
        for path in self.created:
            self._add_entries(self.moves.forward(path), {os.path.basename(path): "file"})
        for old in self.moves.new_of:
            new = self.moves.forward(old)
            kind = base.entries(os.path.dirname(old)).get(os.path.basename(old), "file")
            self._add_entries(new, {os.path.basename(new): kind})

    def _add_entries(self, path: str, listing: Listing) -> None:
        folder = os.path.dirname(path)
        known = folder in self._new_entries
        self._new_entries.setdefault(folder, {}).update(listing)
        if not known and self.base.read(self.moves.backward(folder) or folder) is MISSING:
            self._add_entries(folder, {os.path.basename(folder): "folder"})

    def real(self, path: str) -> str:
        if not self.moves.new_of and not self.deleted:
            return self.base.real(path)
        if path not in self._real:
            folder, name = os.path.split(path)
            is_top = folder == path
            self._real[path] = path if is_top else self._resolve_entry(os.path.join(self.real(folder), name))
        return self._real[path]

    def _resolve_entry(self, entry: str) -> str:
        """Resolve an entry of a real folder. A symbolic link still points to the old location of a moved file."""
        entry = os.path.normpath(entry)
        origin = self.moves.backward(entry)
        if origin is None or origin in self.deleted:
            return entry
        target = self.base.real(origin)
        if target == origin:
            return entry
        # The entry is a symbolic link. It is assumed to be relative, as those in repositories are.
        if (
            os.path.dirname(entry) == os.path.dirname(origin)
            or os.path.splitdrive(target)[0] != os.path.splitdrive(origin)[0]
        ):
            return target
        way = os.path.relpath(target, os.path.dirname(origin))
        return os.path.normpath(os.path.join(os.path.dirname(entry), way))

    def read(self, path: str) -> Document | Unreadable:
        if path not in self._documents:
            self._documents[path] = self._read(path)
        return self._documents[path]

    def _read(self, path: str) -> Document | Unreadable:
        origin = self.moves.backward(path)
        if path in self._new_entries:
            return FOLDER
        if origin is None or origin in self.deleted:
            return MISSING
        if origin in self.created:
            return Document(path, self.created[origin])
        saved = self.base.read(origin)
        if not isinstance(saved, Document) or (origin == path and origin not in self.replaced):
            return saved
        edits = self.replaced[origin].edits if origin in self.replaced else []
        return replace(saved, path=path, text=applied(saved.text, edits), _derived={})

    def entries(self, folder: str) -> Listing:
        origin = self.moves.backward(folder)
        listing: Listing = {}
        if origin is not None:
            for name, kind in self.base.entries(origin).items():
                entry = os.path.join(origin, name)
                if entry not in self.moves.new_of and entry not in self.deleted:
                    listing[name] = kind
        return dict(sorted((listing | self._new_entries.get(folder, {})).items()))

    def span(self, before: Span) -> Span:
        """Return the span that the same text has after the edits."""
        document = self.read(self.moves.forward(before.path))
        offsets = self.replaced.get(before.path)
        if not isinstance(document, Document):
            return before
        if offsets is None:
            return before._replace(document=document)
        start = offsets.start(before.start)
        return Span(document, start, max(start, offsets.end(before.end)))

    def touched(self) -> Iterator[str]:
        """Yield the files and folders whose content or listing the edits change."""
        yield from self.replaced
        yield from self.created
        yield from self._new_entries
        for path in self.deleted:
            yield from (os.path.dirname(path), self.base.real(path))
        for old, new in self.moves.new_of.items():
            yield from (os.path.dirname(old), new)
            yield from self._everything_at(old)

    def _everything_at(self, path: str) -> Iterator[str]:
        yield self.base.real(path)
        for name, kind in self.base.entries(path).items():
            inner = os.path.join(path, name)
            yield from self._everything_at(inner) if kind == "folder" else [inner]
