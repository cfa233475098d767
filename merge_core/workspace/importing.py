"""Exposes tailor's import to the command line, which may not import a dialect."""

from merge_core.dialects.tailor.importing.importer import ImportResult, InputFile, InvalidInputError, import_configs
from merge_core.dialects.tailor.importing.targets import ImportOptions

__all__ = ["ImportOptions", "ImportResult", "InputFile", "InvalidInputError", "import_configs"]
