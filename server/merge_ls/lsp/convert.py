"""Converts spans, diagnostics and edits to their LSP types, in the position encoding that the client chose."""

from collections.abc import Sequence

from lsprotocol import types

from merge_core.base.codes import Code
from merge_core.base.edits import Create, Delete, Edit, Move, Replace
from merge_core.base.findings import Diagnostic
from merge_core.base.text import BYTE_ORDER_MARK, Document, Span
from merge_core.editing.splice import Moves
from merge_ls.lsp.client import Client
from merge_ls.lsp.plain_text import plain_text
from merge_ls.lsp.uri_map import UriMap

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error.value,
    "warning": types.DiagnosticSeverity.Warning.value,
    "info": types.DiagnosticSeverity.Information.value,
    "hint": types.DiagnosticSeverity.Hint.value,
}
_UNNECESSARY_CODES = (Code.OVERRIDDEN_VALUE, Code.UNUSED_PARAM)


class Converter:
    def __init__(self, uri_map: UriMap, client: Client) -> None:
        self.uri_map = uri_map
        self._client = client

    def _width(self, text: str) -> int:
        codec, unit = _CODECS[self._client.capabilities.encoding]
        return len(text.encode(codec, "surrogatepass")) // unit

    def _bom_width(self, document: Document, line: int) -> int:
        return self._width(BYTE_ORDER_MARK) if line == 0 and self.uri_map.has_bom(document.path) else 0

    def _position_json(self, document: Document, offset: int) -> dict[str, int]:
        line, column = document.position(offset)
        if not document.text.isascii():
            column = self._width(document.text[offset - column : offset])
        return {"line": line, "character": column if line else column + self._bom_width(document, line)}

    def position(self, document: Document, offset: int) -> types.Position:
        return types.Position(**self._position_json(document, offset))

    def offset(self, document: Document, position: types.Position) -> int:
        """Convert a position, clamping it to the end of its line or text, and to the start of a character."""
        codec, unit = _CODECS[self._client.capabilities.encoding]
        line = document.line(position.line)
        units = max(position.character - self._bom_width(document, position.line), 0)
        # A lone surrogate becomes one replacement character, and a character that is cut short is dropped.
        encoded = line.text.encode(codec, "replace")[: units * unit]
        return line.start + len(encoded.decode(codec, "ignore"))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.document, span.start), self.position(span.document, span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri_map.uri(span.path), self.range(span))

    def markup(self, markdown: str) -> types.MarkupContent:
        """Convert the text of a hover or a tooltip to a format that the client renders."""
        if self._client.capabilities.markdown_hover:
            return types.MarkupContent(types.MarkupKind.Markdown, markdown)
        return types.MarkupContent(types.MarkupKind.PlainText, plain_text(markdown))

    def _range_json(self, span: Span) -> dict[str, object]:
        document, start, end = span
        return {"start": self._position_json(document, start), "end": self._position_json(document, end)}

    def diagnostic_json(self, found: Diagnostic) -> dict[str, object]:
        """Return a diagnostic as plain JSON. On every keystroke, lsprotocol's types would take longer than a merge."""
        converted: dict[str, object] = {
            "range": self._range_json(found.span),
            "message": found.message,
            "severity": _SEVERITIES[found.severity],
            "code": found.code,
            "source": "merge-ls",
        }
        if found.code in _UNNECESSARY_CODES:
            converted["tags"] = [types.DiagnosticTag.Unnecessary.value]
        if found.related:
            converted["relatedInformation"] = [
                {"location": {"uri": self.uri_map.uri(span.path), "range": self._range_json(span)}, "message": message}
                for span, message, _ in found.related
            ]
        return converted

    def can_apply(self, edits: Sequence[Edit]) -> bool:
        if not self._client.capabilities.deletes_files and any(isinstance(edit, Delete) for edit in edits):
            return False
        return self._client.capabilities.file_operations or all(isinstance(edit, Replace) for edit in edits)

    def edit(self, edits: Sequence[Edit], moves_first: bool = False) -> types.WorkspaceEdit | None:
        """Convert edits, or return None if they need a file operation that the client does not support."""
        if not self.can_apply(edits):
            return None
        uri = self.uri_map.uri
        moved = Moves(edits if moves_first else ())
        texts: dict[str, list[types.TextEdit]] = {}
        replacements = [edit for edit in edits if isinstance(edit, Replace)]
        for edit in sorted(replacements, key=lambda edit: (edit.span.path, edit.span.start, edit.span.end)):
            path = moved.forward(edit.span.path)
            texts.setdefault(uri(path), []).append(types.TextEdit(self.range(edit.span), edit.text))
        if not self._client.capabilities.document_changes:
            return types.WorkspaceEdit(changes=texts)
        start = types.Range(types.Position(0, 0), types.Position(0, 0))
        created = {uri(edit.path): [types.TextEdit(start, edit.text)] for edit in edits if isinstance(edit, Create)}
        moves = [
            types.RenameFile(old_uri=uri(edit.old), new_uri=uri(edit.new)) for edit in edits if isinstance(edit, Move)
        ]
        # VS Code undoes each run of one kind as a step, so kinds stay together.
        return types.WorkspaceEdit(
            document_changes=[
                *(moves if moves_first else ()),
                *(types.CreateFile(target) for target in created),
                *(self._text_edit(target, found) for target, found in (texts | created).items()),
                *(() if moves_first else moves),
                *(types.DeleteFile(uri(edit.path)) for edit in edits if isinstance(edit, Delete)),
            ]
        )

    def _text_edit(self, uri: str, edits: list[types.TextEdit]) -> types.TextDocumentEdit:
        return types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=self.uri_map.version(uri)), edits
        )
