"""Requests that propose edits: completion, fixes, renames and moves."""

import os
import re

from lsprotocol import types

from merge_core.base.findings import Move
from merge_core.base.text import Span
from merge_core.ide import rename as renaming
from merge_core.ide.actions import actions
from merge_core.ide.completion import Item, complete
from merge_ls.lsp.handlers import commands
from merge_ls.lsp.handlers.reading import place
from merge_ls.lsp.server import Server

_KINDS = {
    "directive": types.CompletionItemKind.Keyword,
    "key": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Value,
    "variable": types.CompletionItemKind.Variable,
    "file": types.CompletionItemKind.File,
    "folder": types.CompletionItemKind.Folder,
}


def completion(server: Server, params: types.CompletionParams) -> types.CompletionList:
    at = place(server, params.text_document.uri, params.position)
    found = at and complete(server.session, *at)
    if not found:
        return types.CompletionList(False, [])
    items = [_item(server, found.word, item, rank) for rank, item in enumerate(found.items)]
    return types.CompletionList(found.cut_short, items)


def _item(server: Server, word: Span, item: Item, rank: int) -> types.CompletionItem:
    text, is_snippet = item.text, item.snippet and server.abilities.snippets
    if item.snippet and not is_snippet:
        margin = re.match(r"\s*", word.document.line_at(word.start).text)
        text = text.replace("$0", "").replace("\\$", "$").replace("\n", f"\n{margin[0] if margin else ''}")
    markup = types.MarkupKind.Markdown if server.abilities.markdown_help else types.MarkupKind.PlainText
    return types.CompletionItem(
        label=item.label,
        kind=_KINDS[item.kind],
        detail=item.detail or None,
        documentation=types.MarkupContent(markup, item.help) if item.help else None,
        sort_text=f"{rank:04}",
        insert_text_format=types.InsertTextFormat.Snippet if is_snippet else types.InsertTextFormat.PlainText,
        text_edit=types.TextEdit(server.convert.range(word._replace(start=word.start + item.skip)), text),
    )


def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    convert, uri = server.convert, params.text_document.uri
    document = server.document(uri)
    if document is None:
        return []
    start, end = convert.offset(document, params.range.start), convert.offset(document, params.range.end)
    offered = [
        types.CodeAction(
            action.fix.title,
            types.CodeActionKind.QuickFix if action.diagnostic else types.CodeActionKind.RefactorRewrite,
            diagnostics=[convert.diagnostic(action.diagnostic)] if action.diagnostic else None,
            is_preferred=action.preferred,
            edit=edit,
            command=None if action.diagnostic else commands.reveal_command(server, action.fix),
        )
        for action in actions(server.session, document.path, start, end)
        if (edit := convert.edit(action.fix.edits))
    ]
    # Editors without our extension have no buttons, so they reach the commands from here.
    for command in commands.menu(server, uri) if not server.views.virtual else ():
        offered.append(types.CodeAction(command.title, types.CodeActionKind.Source, command=command))
    only = params.context.only
    return [a for a in offered if not only or any(f"{_text(a.kind)}.".startswith(f"{_text(kind)}.") for kind in only)]


def _text(kind: types.CodeActionKind | str | None) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind or ""


def prepare_rename(server: Server, params: types.PrepareRenameParams) -> types.Range | None:
    at = place(server, params.text_document.uri, params.position)
    mention = at and renaming.renamable(server.session, *at)
    return server.convert.range(mention.span) if mention else None


def rename(server: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    at = place(server, params.text_document.uri, params.position)
    if at is None:
        return None
    try:
        edit = server.convert.edit(renaming.rename(server.session, *at, params.new_name))
        if edit is None:
            raise renaming.Refusal("This renames files too, which the editor cannot do for us.")
    except renaming.Refusal as refusal:
        raise commands.failure(str(refusal)) from None
    return edit


def will_rename_files(server: Server, params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    def entry(path: str) -> str:
        """Moving a link does not move what it points to."""
        return os.path.join(server.addresses.real(os.path.dirname(path)), os.path.basename(path))

    pairs = ((server.addresses.path(file.old_uri), server.addresses.path(file.new_uri)) for file in params.files)
    edits = renaming.follow_moves(server.session, [Move(entry(old), entry(new)) for old, new in pairs if old and new])
    return server.convert.edit(edits) if edits else None
