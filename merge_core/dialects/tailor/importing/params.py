"""Makes near-duplicates equal, so that they can be shared.

    hostname: web-small    hostname: web-large    ->  hostname: web-${size}

No layer reaches into a list item, so two disk layouts that differ in one size would each be written out. With
`size: ${rootSize}` they are one, and each cell says only its size.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from merge_core.dialects.tailor.importing.axes import ASCII_WORD, Coordinates, unused_name
from merge_core.dialects.tailor.importing.values import SourceValue, ValuesByFile

NamePath = tuple[str, ...]  # keys and the names of items

_MAX_VALUE_LENGTH = 80
# Lists are near-duplicates if they have this many leaves for each leaf that differs.
_MIN_LEAVES_PER_PARAM = 4
_MIN_SAVING = 4


@dataclass
class Parameterizer:
    """Replaces the strings in which near-duplicates differ with axes and params."""

    cells: Sequence[Coordinates]
    reserved: Sequence[str]
    values: dict[str, ValuesByFile] = field(default_factory=dict)
    _names: dict[NamePath, str] = field(default_factory=dict)

    def unify(self, values: ValuesByFile, path: NamePath = (), in_item: bool = False) -> None:
        """Rewrite the strings at and below one location of the files, and collect the params in `values`."""
        by_step: dict[tuple[Hashable, int], ValuesByFile] = {}
        for file, value in values.items():
            for step, child in _keyed_children(value):
                by_step.setdefault(step, {})[file] = child
        has_items = any(value.items for value in values.values())
        for (name, _), children in by_step.items():
            self.unify(children, (*path, name if isinstance(name, str) else ""), in_item or has_items)
        if not in_item:
            self._use_axes(values)
        by_structure: dict[Hashable, ValuesByFile] = {}
        for file, value in values.items():
            if value.items:
                by_structure.setdefault(_structure(value), {})[file] = value
        for lists in by_structure.values():
            self._unify_lists(lists, path)

    def _use_axes(self, strings: ValuesByFile) -> bool:
        """Write `${axis}` into strings that differ only in their axis values, and return whether they do."""
        texts = {file: value.template for file, value in strings.items() if value.template is not None}
        if len(texts) < len(strings) or len(set(texts.values())) < 2 or any("$" in text for text in texts.values()):
            return False
        varying = [axis for axis in self.cells[0] if len({self.cells[file][axis] for file in texts}) > 1]
        for axes in [*([axis] for axis in varying), varying]:
            templates = {
                _with_axes(text, {axis: self.cells[file][axis] for axis in axes}) for file, text in texts.items()
            }
            if len(templates) == 1:
                [template] = templates
                for value in strings.values():
                    value.template = template
                return True
        return False

    def _unify_lists(self, lists: ValuesByFile, path: NamePath) -> None:
        candidates = {file: list(_param_candidates(value, path)) for file, value in lists.items()}
        differing = []
        for column in zip(*candidates.values(), strict=True):
            strings = {file: string for file, (_, string) in zip(candidates, column, strict=True)}
            if len({string.template for string in strings.values()}) > 1 and not self._use_axes(strings):
                differing.append((column[0][0], strings))
        # Paths stay in place, where readers and editors can follow them.
        if any(string.schema.names == "file" for _, strings in differing for string in strings.values()):
            return
        copies = len({tuple(strings[file].template for _, strings in differing) for file in lists})
        size = next(iter(lists.values())).size
        saved = (copies - 1) * size - copies * len(differing)
        if saved < _MIN_SAVING or len(differing) * _MIN_LEAVES_PER_PARAM > size:
            return
        for location, strings in differing:
            name = self._name(location, strings)
            for file, string in strings.items():
                self.values.setdefault(name, {})[file] = SourceValue(
                    string.node, string.schema, template=string.template
                )
                string.template = f"${{{name}}}"

    def _name(self, path: NamePath, strings: ValuesByFile) -> str:
        """Return a param name such as `espSize`. One location keeps its name across lists of different structure."""
        known = self._names.get(path)
        if known is None or not self.values[known].keys().isdisjoint(strings):
            steps = [step for step in path if step][-2:]
            words = ASCII_WORD.findall(" ".join(step.rpartition("/")[2] or step for step in steps)) or ["value"]
            wanted = words[0] + "".join(word[0].upper() + word[1:] for word in words[1:])
            self._names[path] = unused_name(wanted, [*self.reserved, *self.values])
        return self._names[path]


def _keyed_children(value: SourceValue) -> Iterator[tuple[tuple[Hashable, int], SourceValue]]:
    """Yield each entry with its key and each map item with its name. Items of the same name are numbered."""
    for key, inner in value.entries.items():
        yield (key, 0), inner
    counts: dict[str | None, int] = {}
    for item in value.items:
        if item.entries:
            name = item.item_name(value)
            counts[name] = counts.get(name, 0) + 1
            yield (name, counts[name]), item


def _can_be_param(key: Hashable, value: SourceValue, parent_list: SourceValue | None) -> bool:
    """Return whether a param may replace a value. The name of a list item is never replaced."""
    text = value.template
    if text is None or len(text) > _MAX_VALUE_LENGTH or not text.isprintable():
        return False
    return parent_list is None or key not in parent_list.schema.named_by


def _structure(value: SourceValue, parent_list: SourceValue | None = None) -> Hashable:
    """Return a key that is equal for values that differ only in strings that params may replace."""
    if value.items:
        return list, *(_structure(item, value) for item in value.items)
    if value.entries:
        entries = value.entries.items()
        return frozenset(
            (key, str if _can_be_param(key, inner, parent_list) else _structure(inner)) for key, inner in entries
        )
    return value.node.identity if value.template is None else value.template


def _param_candidates(
    value: SourceValue, path: NamePath, parent_list: SourceValue | None = None
) -> Iterator[tuple[NamePath, SourceValue]]:
    """Yield the strings that params may replace, in the same order for all values of one structure."""
    for item in value.items:
        yield from _param_candidates(item, (*path, item.item_name(value) or ""), value)
    for key in sorted(value.entries, key=repr):
        inner = value.entries[key]
        location = (*path, key if isinstance(key, str) else "")
        if _can_be_param(key, inner, parent_list):
            yield location, inner
        else:
            yield from _param_candidates(inner, location)


def _with_axes(text: str, cell: Coordinates) -> str:
    axis_of = {value: axis for axis, value in cell.items()}
    values = "|".join(map(re.escape, sorted(axis_of, key=len, reverse=True)))
    return re.sub(rf"(?<![^\W_])({values})(?![^\W_])", lambda found: f"${{{axis_of[found[0]]}}}", text)
