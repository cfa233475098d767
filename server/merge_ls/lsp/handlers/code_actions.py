"""Handles quick fixes and refactorings, and the command that reveals their result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from merge_core.base.edits import Create, Edit, Refusal, Replace
from merge_core.base.text import Document
from merge_core.base.words import quoted
from merge_ls.lsp.handlers.menu import menu
from merge_ls.lsp.handlers.requests import Json
from merge_ls.lsp.options import get_nested
from merge_ls.lsp.server import Server, command, feature

if TYPE_CHECKING:
    from merge_core.ide.actions import Action

REVEAL = "merge-ls.reveal"
APPLY_ACTION = "merge-ls.applyAction"
_QUICK_FIX, _REWRITE, _SOURCE = "quickfix", "refactor.rewrite", "source"
_KINDS = [_QUICK_FIX, "refactor", "refactor.move", "refactor.extract", "refactor.inline", _REWRITE, _SOURCE]


@feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(_KINDS, resolve_provider=True))
def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    from merge_core.ide.actions import actions

    uri = params.text_document.uri
    document = server.document(uri)
    if document is None:
        return []
    start, end = (server.convert.offset(document, position) for position in (params.range.start, params.range.end))
    offered: list[types.CodeAction | types.Command] = []
    for action in actions(server.session, document.path, start, end):
        if _is_wanted(_kind(action), params) and (action.fix.is_costly or server.convert.can_apply(action.fix.edits)):
            data = {"uri": uri, "start": start, "end": end, "id": _identity(action, document)}
            offered += _offer(server, action, document, data)
    # Editors without the VS Code extension have no buttons, so they reach the commands from here.
    if not server.previews.virtual and _is_wanted(_SOURCE, params):
        for entry in menu(server, uri, is_beside_edits=bool(offered)):
            is_literal = server.client.capabilities.code_action_literals
            offered.append(types.CodeAction(entry.title, _SOURCE, command=entry) if is_literal else entry)
    return offered


def _offer(server: Server, action: Action, document: Document, data: Json) -> list[types.CodeAction | types.Command]:
    """Return an action in the form that the client supports, or nothing if it cannot be carried out."""
    capabilities = server.client.capabilities
    if not capabilities.code_action_literals:
        return [types.Command(action.fix.title, APPLY_ACTION, arguments=[data])] if capabilities.applies_edits else []
    code_action = _code_action(server, action)
    if capabilities.resolves_code_action_edits:
        code_action.data = data
        return [code_action]
    try:
        _attach_edit(server, code_action, action, document)
    except Refusal as refusal:
        server.client.log(f"Left out the action {quoted(action.fix.title)}. {refusal}")
        return []
    return [code_action]


@command(APPLY_ACTION)
def apply_action(server: Server, data: Any) -> None:
    """Carry out an action for a client whose code actions can only be commands."""
    edit = resolve(server, types.CodeAction("", data=data or {})).edit
    if edit:
        server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit))


@feature(types.CODE_ACTION_RESOLVE)
def resolve(server: Server, code_action: types.CodeAction) -> types.CodeAction:
    """Verify an action's edit. The server keeps no list of offered actions, so it finds this one from its data."""
    if code_action.data is None:
        return code_action
    try:
        _attach_edit(server, code_action, *_find_action(server, code_action))
    except Refusal as refusal:
        code_action.disabled = types.CodeActionDisabled(str(refusal))
        # Editors do not display a reason that arrives only with the resolve response.
        server.client.show_warning(f"Nothing was changed. {refusal}")
    return code_action


def _find_action(server: Server, code_action: types.CodeAction) -> tuple[Action, Document]:
    from merge_core.ide.actions import actions

    uri, start, end = (get_nested(code_action.data, name) for name in ("uri", "start", "end"))
    document = server.document(uri) if isinstance(uri, str) else None
    if document and isinstance(start, int) and isinstance(end, int) and 0 <= start <= end <= len(document.text):
        for action in actions(server.session, document.path, start, end):
            if _identity(action, document) == get_nested(code_action.data, "id"):
                return action, document
    raise Refusal("A file has changed since this action was offered.")


def _identity(action: Action, document: Document) -> str:
    """Identify an action in one version of a text. Its diagnostic distinguishes fixes that have the same title."""
    found = action.diagnostic
    return f"{hash((document.text, action.fix.title, found and (found.code, found.span.start))):x}"


def _kind(action: Action) -> str:
    return _QUICK_FIX if action.diagnostic else action.fix.kind or _REWRITE


def _is_wanted(kind: str, params: types.CodeActionParams) -> bool:
    only = [
        wanted.value if isinstance(wanted, types.CodeActionKind) else wanted for wanted in params.context.only or ()
    ]
    return not only or any(f"{kind}.".startswith(f"{wanted}.") for wanted in only)


def _code_action(server: Server, action: Action) -> types.CodeAction:
    found = action.diagnostic
    diagnostics = [server.protocol.decoded_diagnostic(server.convert.diagnostic_json(found))] if found else None
    return types.CodeAction(action.fix.title, _kind(action), diagnostics=diagnostics, is_preferred=action.preferred)


def _attach_edit(server: Server, code_action: types.CodeAction, action: Action, document: Document) -> None:
    from merge_core.ide.actions import verified_edits

    if not server.convert.can_apply(action.fix.edits):
        raise Refusal("This action creates, renames or deletes files, which this editor does not support.")
    edits = verified_edits(server.session, action)
    code_action.edit = server.convert.edit(edits)
    # This is only for VS Code: clients built on lsprotocol lose the edit of an action that also has a command.
    if server.previews.virtual:
        code_action.command = _reveal_command(server, edits, document)


def _reveal_command(server: Server, edits: Sequence[Edit], current: Document) -> types.Command | None:
    """Return a command that shows what an edit put into another file, unless it also changes the current file."""
    replacements = [edit for edit in edits if isinstance(edit, Replace)]
    if any(edit.span.path == current.path for edit in replacements):
        return None
    edit = max(
        (edit for edit in edits if isinstance(edit, Create | Replace)), key=lambda edit: len(edit.text), default=None
    )
    if edit is None:
        return None
    path, line = (edit.path, 0) if isinstance(edit, Create) else (edit.span.path, edit.span.line - 1)
    argument = {"uri": server.uri_map.uri(path), "line": line + edit.text.rstrip().count("\n")}
    return types.Command("Show it", REVEAL, arguments=[argument])


@command(REVEAL)
def reveal(server: Server, argument: Any) -> None:
    uri, line = get_nested(argument, "uri"), get_nested(argument, "line")
    if isinstance(uri, str) and server.uri_map.path(uri) and isinstance(line, int) and 0 <= line < 2**31:
        end = types.Position(line, 2**20)  # The client clamps this to the end of the line.
        server.window_show_document(types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(end, end)))
