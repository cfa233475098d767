"""The next step of a path: a file, a folder, or a part of an included file."""

import os
from collections.abc import Iterator

from merge_core.base.words import printable
from merge_core.ide.completion.offers import Offer, Text
from merge_core.ide.completion.place import CompletionTarget

_INCLUDABLE = (".yaml", ".yml", ".json")


def paths(place: CompletionTarget, is_include: bool) -> Iterator[Offer]:
    word, db = place.word, place.db
    parent, slash, typed = word.before.rpartition("/")
    steps = place.analysis.include_steps(word.before, db) if is_include else None
    if steps is not None:
        for step in steps:
            yield Offer(printable(step), "key", Text(step, typed, word.after))
        return

    folder = os.path.join(place.analysis.folder, os.path.expanduser(parent + slash))
    rest_of_name, next_slash, _ = word.after.partition("/")
    for name, kind in db.entries(folder).items():
        if name.startswith(".") and not typed.startswith("."):
            continue
        if kind != "file":
            text = Text(f"{name}/", typed, rest_of_name + next_slash, unfinished=True)
            yield Offer(printable(text.text), "folder", text, goes_on=True)
        elif not is_include or _may_include(place, os.path.join(folder, name)):
            yield Offer(printable(name), "file", Text(name, typed, word.after))


def _may_include(place: CompletionTarget, path: str) -> bool:
    return path.endswith(_INCLUDABLE) and place.db.real(path) != place.site.path
