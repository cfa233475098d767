"""What the client can do, and what the user has set. Both are read once, and leniently."""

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


def dig(data: Any, path: str) -> Any:
    for name in path.split("."):
        data = data.get(name) if isinstance(data, dict) else None
    return data


@dataclass(frozen=True)
class Abilities:
    encoding: str = "utf-16"
    watches_files: bool = False
    progress: bool = False
    snippets: bool = False
    markdown_help: bool = False
    prepare_rename: bool = False
    document_changes: bool = False
    file_operations: bool = False
    deletes_files: bool = False
    nested_symbols: bool = False
    shows_documents: bool = False
    rereads_files: bool = True  # when it is asked to show one that it has open
    asks: bool = False  # it can put a question to the user
    refreshes_hints: bool = False
    refreshes_lenses: bool = False
    resolves_edits: bool = False  # of code actions

    @staticmethod
    def read(capabilities: Any, client_name: Any) -> "Abilities":
        def has(path: str) -> bool:
            return dig(capabilities, path) is True

        def among(path: str) -> list[Any]:
            found = dig(capabilities, path)
            return found if isinstance(found, list) else []

        operations = among("workspace.workspaceEdit.resourceOperations")
        file_operations = "create" in operations and "rename" in operations
        resolves = among("textDocument.codeAction.resolveSupport.properties")
        return Abilities(
            encoding=next((name for name in among("general.positionEncodings") if name in _ENCODINGS), "utf-16"),
            watches_files=has("workspace.didChangeWatchedFiles.dynamicRegistration"),
            progress=has("window.workDoneProgress"),
            snippets=has("textDocument.completion.completionItem.snippetSupport"),
            markdown_help="markdown" in among("textDocument.completion.completionItem.documentationFormat"),
            prepare_rename=has("textDocument.rename.prepareSupport"),
            document_changes=has("workspace.workspaceEdit.documentChanges") or file_operations,
            file_operations=file_operations,
            deletes_files="delete" in operations,
            nested_symbols=has("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"),
            # Helix does, but does not say so.
            shows_documents=has("window.showDocument.support") or client_name == "helix",
            rereads_files=client_name != "helix",
            asks=dig(capabilities, "window.showMessage") is not None,
            refreshes_hints=has("workspace.inlayHint.refreshSupport"),
            refreshes_lenses=has("workspace.codeLens.refreshSupport"),
            resolves_edits="edit" in resolves and has("textDocument.codeAction.dataSupport"),
        )


def read_settings(given: Any, current: Settings) -> tuple[Settings, list[str]]:
    """The settings with the given ones applied, and a complaint for each that is of the wrong type."""
    values = dig(given, SECTION) or given
    changes, complaints = {}, []
    for name, (attribute, kind, words) in _SETTINGS.items():
        value = dig(values, name)
        # Lua has one kind of table, so Neovim may send an empty list as a map.
        if value == {} or (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            value = tuple(value)
        if value is not None and not isinstance(value, kind):
            complaints.append(f"The setting {SECTION}.{name} must be {words}, so its default is used.")
            value = getattr(Settings(), attribute)
        if value is not None:
            changes[attribute] = value
    return replace(current, **changes), complaints
