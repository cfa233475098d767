"""The chosen cells on disk, for editors that have no storage to keep them in. The user names the file."""

import json
from pathlib import Path

from merge_core.model.analysis import Root
from merge_core.workspace.session import Choices, choices_from_json, choices_to_json
from merge_ls.output_files import OutputFile, write_file


def read(path: Path) -> Choices:
    """Raises OSError or ValueError if the file holds something else, so that this is never written over."""
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    choices = choices_from_json(json.loads(text)) if text.strip() else {}
    if choices is None:
        raise ValueError("it holds something else, or is from a later release")
    return choices


def update(path: Path, root: Root, cell: dict[str, str] | None) -> None:
    """Servers of other folders share the file, so only this one choice is changed."""
    choices = read(path)
    if cell:
        choices[root] = cell
    else:
        choices.pop(root, None)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(OutputFile(str(path), json.dumps(choices_to_json(choices))))
