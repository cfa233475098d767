"""Stores the chosen cells in a file that the user names, for editors that have no storage of their own."""

import json
from pathlib import Path

from merge_core.model.analysis import Root
from merge_core.workspace.session import Choices, choices_from_json, choices_to_json
from merge_ls.output_files import OutputFile, write_file


def read(path: Path) -> Choices:
    """Read the stored choices. Other content raises OSError or ValueError, so that it is never overwritten."""
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    choices = choices_from_json(json.loads(text)) if text.strip() else {}
    if choices is None:
        raise ValueError("it holds something else, or is from a later release")
    return choices


def update(path: Path, root: Root, cell: dict[str, str] | None) -> None:
    """Change one choice and keep the rest, because the servers of other folders share the file."""
    choices = read(path)
    if cell:
        choices[root] = cell
    else:
        choices.pop(root, None)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(OutputFile(str(path), json.dumps(choices_to_json(choices))))
