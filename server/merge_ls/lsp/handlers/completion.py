"""Handles completion requests."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from lsprotocol import types

from merge_ls.lsp.handlers.requests import resolve_position
from merge_ls.lsp.plain_text import plain_text
from merge_ls.lsp.server import Server, feature

if TYPE_CHECKING:
    from merge_core.ide.completion.offers import CompletionItem, Insertion

_KINDS = {
    "directive": types.CompletionItemKind.Keyword,
    "key": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Value,
    "variable": types.CompletionItemKind.Variable,
    "file": types.CompletionItemKind.File,
    "folder": types.CompletionItemKind.Folder,
}
# LSP has no command that reopens the completion list, but other clients have adopted that of VS Code.
_OPEN_NEXT_LIST = types.Command("Suggest", "editor.action.triggerSuggest")


@feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["$", "{", "/"]))
def completion(server: Server, params: types.CompletionParams) -> types.CompletionList:
    from merge_core.ide.completion import complete

    cursor = resolve_position(server, params.text_document.uri, params.position)
    found = cursor and complete(server.session, *cursor)
    if not found:
        return types.CompletionList(False, [])
    items = [_item(server, item, rank) for rank, item in enumerate(found.items)]
    return types.CompletionList(found.cut_short, items)


def _item(server: Server, item: CompletionItem, rank: int) -> types.CompletionItem:
    offer, insertion, other_edits = item
    is_snippet = server.client.capabilities.snippets and bool(insertion.tail or "\n" in insertion.head)
    documentation: types.MarkupContent | str | None = plain_text(offer.help) or None  # All clients take a plain string.
    if offer.help and server.client.capabilities.markdown_completion:
        documentation = types.MarkupContent(types.MarkupKind.Markdown, offer.help)
    text = _snippet(insertion) if is_snippet else _plain_text(insertion)
    kind = _KINDS[offer.kind]
    return types.CompletionItem(
        label=offer.label,
        kind=kind if kind in server.client.capabilities.completion_kinds else types.CompletionItemKind.File,
        detail=offer.detail or None,
        documentation=documentation,
        sort_text=f"{rank:04}",
        filter_text=insertion.match if insertion.match != offer.label else None,
        insert_text_format=types.InsertTextFormat.Snippet if is_snippet else types.InsertTextFormat.PlainText,
        insert_text_mode=types.InsertTextMode.AdjustIndentation if is_snippet else types.InsertTextMode.AsIs,
        text_edit=types.TextEdit(server.convert.range(insertion.span), text),
        additional_text_edits=[types.TextEdit(server.convert.range(span), new) for span, new in other_edits] or None,
        command=_OPEN_NEXT_LIST if offer.goes_on else None,
    )


def _plain_text(insertion: Insertion) -> str:
    return (insertion.head + insertion.tail).replace("\n", insertion.span.document.newline)


def _snippet(insertion: Insertion) -> str:
    """Format a snippet. The editor adds the first line's indentation and the file's line ending to each new line."""
    line = insertion.span.document.line_at(insertion.span.start).text
    margin = " " * (len(line) - len(line.lstrip(" ")))
    head = insertion.head.replace(f"\n{margin}", "\n")
    # Without braces, `$0` would run into a digit after it.
    stop = "${0}" if insertion.tail[:1].isdigit() else "$0"
    return _escaped(head) + stop + _escaped(insertion.tail)


def _escaped(text: str) -> str:
    return re.sub(r"[\\$]", r"\\\g<0>", text)
