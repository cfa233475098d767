"""`merge-ls diff`"""

import json
import os
import sys
from argparse import Namespace

from merge_core.base.words import printable
from merge_core.files.revision import open_revision
from merge_core.ide.diff import Change, changes, folder_of, report
from merge_core.model.projection import plain
from merge_core.workspace.reports import Json, place_json, shown_path
from merge_core.workspace.selection import CellChoice, UsageError, find_roots
from merge_core.workspace.workspace import Workspace
from merge_ls.cli import scope
from merge_ls.cli.terminal import Painter


def run(options: Namespace) -> int:
    new, choice = scope.open_workspace(options), CellChoice.parse(options.select, options.cell)
    path = os.path.realpath(options.path)
    with open_revision(folder_of(path), options.against) as revision:
        old = Workspace(new.settings, revision)
        # What has been deleted since is a change too.
        roots = old.roots_under(path) if options.profile is None else []
        try:
            roots = [*find_roots(new, [options.path], options.profile), *roots]
        except UsageError:
            if not roots:
                raise
        choice.require_match([*new.analyses(roots), *old.analyses(roots)] if choice else [])
        found = list(changes(old, new, roots, choice, options.show_secrets))
    if options.format == "json":
        print(json.dumps([_json(change) for change in found], indent=2))
    elif found:
        paint = Painter(sys.stdout)
        sys.stdout.writelines(f"{paint(style, text)}\n" for style, text in report(found, shown_path))
    else:
        print(f"No merged result differs from {printable(options.against)}.", file=sys.stderr)
    return int(bool(found))


def _json(change: Change) -> Json:
    analysis, found = change.analysis, change.difference
    result: Json = {"name": analysis.name, "path": shown_path(analysis.folder), "kind": change.kind}
    result |= {"cells": change.cells, "cellCount": change.count}
    if found is None:
        return result | {"message": change.message}
    result["key"] = found.key
    result |= {name: plain(value) for name, value in (("old", found.old), ("new", found.new)) if value}
    if found.example:
        result["example"] = {
            name: plain(value) for name, value in zip(("old", "new"), found.example, strict=True) if value
        }
    return result | (place_json(change.source) if change.source else {})
