"""Reads the client's capabilities and the user's settings from raw JSON, tolerating unknown values."""

from typing import Any

from merge_core.model.analysis import Settings

SECTION = "mergeLs"
_ENCODINGS = ("utf-8", "utf-16", "utf-32")
_BASIC_KINDS = range(1, 19)  # Every client knows these kinds of symbols and of completion items.
_SETTINGS = {
    "hereticHome": ("heretic_home", str, "a folder's path"),
    "configChecks": ("image_customizer", bool, "true or false"),
    "plainConfigs": ("plain_configs", tuple, "a list of globs"),
}


def get_nested(data: Any, path: str) -> Any:
    """Return the value at a dotted path in JSON data, or None if it is absent."""
    for name in path.split("."):
        data = data.get(name) if isinstance(data, dict) else None
    return data


class ClientCapabilities:
    def __init__(self, initialize_params: Any = None) -> None:
        capabilities = get_nested(initialize_params, "capabilities")
        is_helix = get_nested(initialize_params, "clientInfo.name") == "helix"

        def has(path: str) -> bool:
            return get_nested(capabilities, path) is True

        def has_object(path: str) -> bool:
            return get_nested(capabilities, path) is not None

        def list_at(path: str) -> list[Any]:
            found = get_nested(capabilities, path)
            return found if isinstance(found, list) else []

        operations = list_at("workspace.workspaceEdit.resourceOperations")
        resolves = list_at("textDocument.codeAction.resolveSupport.properties")
        self.encoding = next((name for name in list_at("general.positionEncodings") if name in _ENCODINGS), "utf-16")
        self.watches_files = has("workspace.didChangeWatchedFiles.dynamicRegistration")
        self.progress = has("window.workDoneProgress")
        self.snippets = has("textDocument.completion.completionItem.snippetSupport")
        self.markdown_completion = "markdown" in list_at("textDocument.completion.completionItem.documentationFormat")
        self.markdown_hover = "markdown" in list_at("textDocument.hover.contentFormat")
        self.completion_kinds = list_at("textDocument.completion.completionItemKind.valueSet") or _BASIC_KINDS
        self.document_symbol_kinds = list_at("textDocument.documentSymbol.symbolKind.valueSet") or _BASIC_KINDS
        self.workspace_symbol_kinds = list_at("workspace.symbol.symbolKind.valueSet") or _BASIC_KINDS
        self.code_action_literals = has_object("textDocument.codeAction.codeActionLiteralSupport")
        self.applies_edits = has("workspace.applyEdit")
        self.has_folder_settings = has("workspace.configuration")
        self.prepare_rename = has("textDocument.rename.prepareSupport")
        self.file_operations = "create" in operations and "rename" in operations
        self.document_changes = has("workspace.workspaceEdit.documentChanges") or self.file_operations
        self.deletes_files = "delete" in operations
        self.nested_symbols = has("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport")
        self.shows_documents = has("window.showDocument.support") or is_helix  # Helix does not announce it.
        self.rereads_files = not is_helix  # It reloads an open file when it is asked to show that file.
        self.shows_prompts = has_object("window.showMessage")
        self.refreshes_inlay_hints = has("workspace.inlayHint.refreshSupport")
        self.refreshes_code_lenses = has("workspace.codeLens.refreshSupport")
        self.resolves_code_action_edits = "edit" in resolves and has("textDocument.codeAction.dataSupport")


def read_settings(given: Any) -> tuple[dict[str, Any], list[str]]:
    """Return the fields of `Settings` that the client has given, and a warning for each value of the wrong type."""
    values = get_nested(given, SECTION) or given
    changes, warnings = {}, []
    for name, (attribute, kind, expected) in _SETTINGS.items():
        value = get_nested(values, name)
        # Lua has one kind of table, so Neovim may send an empty list as a map.
        if value == {} or (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            value = tuple(value)
        if value is not None and not isinstance(value, kind):
            warnings.append(f"The setting {SECTION}.{name} must be {expected}, so its default is used.")
            value = getattr(Settings(), attribute)
        if value is not None:
            changes[attribute] = value
    return changes, warnings
