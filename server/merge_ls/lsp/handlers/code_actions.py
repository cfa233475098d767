"""Fixes and refactorings, and the command that shows their result."""

from collections.abc import Sequence
from typing import Any

from lsprotocol import types

from merge_core.base.edits import Create, Edit, Refusal, Replace
from merge_core.base.text import Document
from merge_core.ide.actions import Action, actions, proven
from merge_ls.lsp.handlers.menu import menu
from merge_ls.lsp.options import dig
from merge_ls.lsp.server import Server

REVEAL = "merge-ls.reveal"
_QUICK_FIX, _REWRITE, _SOURCE = "quickfix", "refactor.rewrite", "source"


def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    convert, uri = server.convert, params.text_document.uri
    document = server.document(uri)
    if document is None:
        return []
    start, end = convert.offset(document, params.range.start), convert.offset(document, params.range.end)
    offered = []
    for action in actions(server.session, document.path, start, end):
        if not _is_wanted(_kind(action), params):
            continue
        if not action.fix.is_costly and not convert.can_apply(action.fix.edits):
            continue
        listed = _listed(server, action)
        if convert.abilities.resolves_edits:
            listed.data = {"uri": uri, "start": start, "end": end, "fault": _fault(action), "text": _digest(document)}
        else:
            try:
                _complete(server, listed, action, document)
            except Refusal:
                continue
        offered.append(listed)
    # Editors without our extension have no buttons, so they reach the commands from here.
    if not server.views.virtual and _is_wanted(_SOURCE, params):
        offered += [types.CodeAction(command.title, _SOURCE, command=command) for command in menu(server, uri)]
    return offered


def resolve(server: Server, listed: types.CodeAction) -> types.CodeAction:
    """Tries the edit. The server keeps no list of what it offered, but finds the action again from its data."""
    if listed.data is None:
        return listed
    try:
        _complete(server, listed, *_found_again(server, listed))
    except Refusal as refusal:
        listed.disabled = types.CodeActionDisabled(str(refusal))
        # Editors show no reason that comes this late.
        server.window_show_message(
            types.ShowMessageParams(types.MessageType.Warning, f"Nothing was changed. {refusal}")
        )
    return listed


def _found_again(server: Server, listed: types.CodeAction) -> tuple[Action, Document]:
    uri, start, end = (dig(listed.data, name) for name in ("uri", "start", "end"))
    document = server.document(uri) if isinstance(uri, str) else None
    if document and _digest(document) == dig(listed.data, "text") and isinstance(start, int) and isinstance(end, int):
        for action in actions(server.session, document.path, start, end):
            if action.fix.title == listed.title and _fault(action) == dig(listed.data, "fault"):
                return action, document
    raise Refusal("A file has changed since this was offered.")


def _fault(action: Action) -> str:
    """Tells fixes with one title apart."""
    found = action.diagnostic
    return f"{found.code}@{found.span.start}" if found else ""


def _digest(document: Document) -> str:
    return f"{hash(document.text):x}"


def _kind(action: Action) -> str:
    return _QUICK_FIX if action.diagnostic else action.fix.kind or _REWRITE


def _is_wanted(kind: str, params: types.CodeActionParams) -> bool:
    only = [
        wanted.value if isinstance(wanted, types.CodeActionKind) else wanted for wanted in params.context.only or ()
    ]
    return not only or any(f"{kind}.".startswith(f"{wanted}.") for wanted in only)


def _listed(server: Server, action: Action) -> types.CodeAction:
    diagnostics = [server.convert.diagnostic(action.diagnostic)] if action.diagnostic else None
    return types.CodeAction(action.fix.title, _kind(action), diagnostics=diagnostics, is_preferred=action.preferred)


def _complete(server: Server, listed: types.CodeAction, action: Action, document: Document) -> None:
    if not server.convert.can_apply(action.fix.edits):
        raise Refusal("This creates, renames or deletes files, which the editor cannot do for us.")
    edits = proven(server.session, action)
    listed.edit = server.convert.edit(edits)
    # Only for our extension: clients built on lsprotocol lose the edit of an action that also has a command.
    if server.views.virtual:
        listed.command = _reveal_command(server, edits, document)


def _reveal_command(server: Server, edits: Sequence[Edit], current: Document) -> types.Command | None:
    """Shows what an edit has put into another file, unless it also changes the one in view."""
    replacements = [edit for edit in edits if isinstance(edit, Replace)]
    if any(edit.span.path == current.path for edit in replacements):
        return None
    edit = max(
        (edit for edit in edits if isinstance(edit, Create | Replace)), key=lambda edit: len(edit.text), default=None
    )
    if edit is None:
        return None
    path, line = (edit.path, 0) if isinstance(edit, Create) else (edit.span.path, edit.span.line - 1)
    argument = {"uri": server.addresses.uri(path), "line": line + edit.text.rstrip().count("\n")}
    return types.Command("Show it", REVEAL, arguments=[argument])


def reveal(server: Server, given: Any) -> None:
    uri, line = dig(given, "uri"), dig(given, "line")
    if isinstance(uri, str) and server.addresses.path(uri) and isinstance(line, int) and 0 <= line < 2**31:
        end = types.Position(line, 2**20)  # past a line's end means its end
        server.window_show_document(types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(end, end)))


FEATURES = {
    types.TEXT_DOCUMENT_CODE_ACTION: code_actions,
    types.CODE_ACTION_RESOLVE: resolve,
}
_KINDS = [_QUICK_FIX, "refactor", "refactor.move", "refactor.extract", "refactor.inline", _REWRITE, _SOURCE]
OPTIONS = {types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(_KINDS, resolve_provider=True)}
COMMANDS = {REVEAL: reveal}
