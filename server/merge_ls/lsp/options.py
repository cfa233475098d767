"""Reads the client's capabilities and the user's settings from raw JSON, tolerating unknown values."""

from dataclasses import dataclass, replace
from typing import Any

from merge_core.model.analysis import Settings

SECTION = "mergeLs"
_ENCODINGS = ("utf-8", "utf-16", "utf-32")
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


@dataclass(frozen=True)
class ClientCapabilities:
    encoding: str = "utf-16"
    watches_files: bool = False
    progress: bool = False
    snippets: bool = False
    markdown_documentation: bool = False
    prepare_rename: bool = False
    document_changes: bool = False
    file_operations: bool = False
    deletes_files: bool = False
    nested_symbols: bool = False
    shows_documents: bool = False
    rereads_files: bool = True  # It reloads an open file when it is asked to show that file.
    shows_prompts: bool = False  # It can ask the user to pick an answer.
    refreshes_inlay_hints: bool = False
    refreshes_code_lenses: bool = False
    resolves_code_action_edits: bool = False

    @staticmethod
    def read(initialize_params: Any) -> "ClientCapabilities":
        capabilities = get_nested(initialize_params, "capabilities")
        client_name = get_nested(initialize_params, "clientInfo.name")

        def has(path: str) -> bool:
            return get_nested(capabilities, path) is True

        def list_at(path: str) -> list[Any]:
            found = get_nested(capabilities, path)
            return found if isinstance(found, list) else []

        operations = list_at("workspace.workspaceEdit.resourceOperations")
        file_operations = "create" in operations and "rename" in operations
        resolves = list_at("textDocument.codeAction.resolveSupport.properties")
        return ClientCapabilities(
            encoding=next((name for name in list_at("general.positionEncodings") if name in _ENCODINGS), "utf-16"),
            watches_files=has("workspace.didChangeWatchedFiles.dynamicRegistration"),
            progress=has("window.workDoneProgress"),
            snippets=has("textDocument.completion.completionItem.snippetSupport"),
            markdown_documentation="markdown" in list_at("textDocument.completion.completionItem.documentationFormat"),
            prepare_rename=has("textDocument.rename.prepareSupport"),
            document_changes=has("workspace.workspaceEdit.documentChanges") or file_operations,
            file_operations=file_operations,
            deletes_files="delete" in operations,
            nested_symbols=has("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"),
            # Helix supports this without announcing it.
            shows_documents=has("window.showDocument.support") or client_name == "helix",
            rereads_files=client_name != "helix",
            shows_prompts=get_nested(capabilities, "window.showMessage") is not None,
            refreshes_inlay_hints=has("workspace.inlayHint.refreshSupport"),
            refreshes_code_lenses=has("workspace.codeLens.refreshSupport"),
            resolves_code_action_edits="edit" in resolves and has("textDocument.codeAction.dataSupport"),
        )


def read_settings(given: Any, current: Settings) -> tuple[Settings, list[str]]:
    """Apply the client's settings to the current ones. Also return a warning for each value of the wrong type."""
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
    return replace(current, **changes), warnings
