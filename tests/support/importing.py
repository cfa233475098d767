"""What the tests of `merge-ls import` share. Paths start from the working directory."""

import json
from pathlib import Path

from merge_core import api


def texts(folder="out"):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


def imported(run, *arguments, into="out"):
    """The rendered config of each file's cell."""
    result = run("import", *arguments, "--into", into, "--format", "json")
    assert result.status == 0, result.err
    cells = {
        json.dumps(cell["axes"]): cell["config"] for cell in api.render(Path(into, "image.yaml"), show_secrets=True)
    }
    entries = json.loads(result.out)
    assert len(cells) == len(entries)
    return [cells[json.dumps(entry["axes"])] for entry in entries]


def disk(*sizes):
    partitions = [{"id": f"p{size}", "size": f"{size}G"} for size in sizes]
    return {"disks": [{"partitionTableType": "gpt", "partitions": partitions}]}
