"""Makes near-copies equal, so that they can be shared.

    hostname: web-small    hostname: web-large    ->  hostname: web-${size}

No layer reaches into a list item, so two disk layouts that differ in one size would each be written out. With
`size: ${rootSize}` they are one, and each cell says only its size.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from merge_core.dialects.tailor.importing.axes import Cell, unused_name
from merge_core.dialects.tailor.importing.content import Content

ByFile = dict[int, Content]
Path = tuple[str, ...]  # keys and the names of items

_LONGEST_VALUE = 80
# A list is a near-copy if it has this many leaves for each that differs.
_LEAVES_PER_PARAM = 4
_LEAST_SAVED = 4
_WORD = re.compile(r"[A-Za-z0-9]+")


@dataclass
class Params:
    cells: Sequence[Cell]
    reserved: Sequence[str]
    values: dict[str, ByFile] = field(default_factory=dict)
    _names: dict[Path, str] = field(default_factory=dict)

    def unify(self, contents: ByFile, path: Path = (), in_item: bool = False) -> None:
        """Changes the strings at and below a place."""
        by_step: dict[tuple[Hashable, int], ByFile] = {}
        for file, content in contents.items():
            for step, part in _steps(content):
                by_step.setdefault(step, {})[file] = part
        has_items = any(content.items for content in contents.values())
        for (name, _), parts in by_step.items():
            self.unify(parts, (*path, name if isinstance(name, str) else ""), in_item or has_items)
        if not in_item:
            self._use_axes(contents)
        alike: dict[Hashable, ByFile] = {}
        for file, content in contents.items():
            if content.items:
                alike.setdefault(_skeleton(content), {})[file] = content
        for lists in alike.values():
            self._unify_lists(lists, path)

    def _use_axes(self, strings: ByFile) -> bool:
        """Writes `${axis}` into strings that differ in nothing but their axis values."""
        texts = {file: content.template for file, content in strings.items() if content.template is not None}
        if len(texts) < len(strings) or len(set(texts.values())) < 2 or any("$" in text for text in texts.values()):
            return False
        varying = [axis for axis in self.cells[0] if len({self.cells[file][axis] for file in texts}) > 1]
        for axes in [*([axis] for axis in varying), varying]:
            templates = {
                _with_axes(text, {axis: self.cells[file][axis] for axis in axes}) for file, text in texts.items()
            }
            if len(templates) == 1:
                [template] = templates
                for content in strings.values():
                    content.template = template
                return True
        return False

    def _unify_lists(self, lists: ByFile, path: Path) -> None:
        free = {file: list(_free_strings(content, path)) for file, content in lists.items()}
        differing = []
        for column in zip(*free.values(), strict=True):
            strings = {file: string for file, (_, string) in zip(free, column, strict=True)}
            if len({string.template for string in strings.values()}) > 1 and not self._use_axes(strings):
                differing.append((column[0][0], strings))
        # A path is read and followed where it stands.
        if any(string.shape.names == "file" for _, strings in differing for string in strings.values()):
            return
        copies = len({tuple(strings[file].template for _, strings in differing) for file in lists})
        size = next(iter(lists.values())).size
        saved = (copies - 1) * size - copies * len(differing)
        if saved < _LEAST_SAVED or len(differing) * _LEAVES_PER_PARAM > size:
            return
        for place, strings in differing:
            name = self._name(place, strings)
            for file, string in strings.items():
                self.values.setdefault(name, {})[file] = Content(string.node, string.shape, template=string.template)
                string.template = f"${{{name}}}"

    def _name(self, path: Path, strings: ByFile) -> str:
        """Such as `espSize`. One place keeps its name in lists that are otherwise unlike."""
        known = self._names.get(path)
        if known is None or not self.values[known].keys().isdisjoint(strings):
            steps = [step for step in path if step][-2:]
            words = _WORD.findall(" ".join(step.rpartition("/")[2] or step for step in steps)) or ["value"]
            wanted = words[0] + "".join(word[0].upper() + word[1:] for word in words[1:])
            self._names[path] = unused_name(wanted, [*self.reserved, *self.values])
        return self._names[path]


def _steps(content: Content) -> Iterator[tuple[tuple[Hashable, int], Content]]:
    """Each entry by its key, and each item that is a map by its name. Namesakes are counted."""
    for key, inner in content.entries.items():
        yield (key, 0), inner
    counts: dict[str | None, int] = {}
    for item in content.items:
        if item.entries:
            name = item.name_in(content)
            counts[name] = counts.get(name, 0) + 1
            yield (name, counts[name]), item


def _is_free(key: Hashable, value: Content, holder: Content | None) -> bool:
    """Whether a param may stand for it. An item's name stays as it is."""
    text = value.template
    if text is None or len(text) > _LONGEST_VALUE or not text.isprintable():
        return False
    return holder is None or key not in holder.shape.named_by


def _skeleton(content: Content, holder: Content | None = None) -> Hashable:
    """Equal for values that differ only in their free strings."""
    if content.items:
        return list, *(_skeleton(item, content) for item in content.items)
    if content.entries:
        entries = content.entries.items()
        return frozenset((key, str if _is_free(key, inner, holder) else _skeleton(inner)) for key, inner in entries)
    return content.node.identity if content.template is None else content.template


def _free_strings(content: Content, path: Path, holder: Content | None = None) -> Iterator[tuple[Path, Content]]:
    """In an order that is the same for all values of one skeleton."""
    for item in content.items:
        yield from _free_strings(item, (*path, item.name_in(content) or ""), content)
    for key in sorted(content.entries, key=repr):
        inner = content.entries[key]
        place = (*path, key if isinstance(key, str) else "")
        if _is_free(key, inner, holder):
            yield place, inner
        else:
            yield from _free_strings(inner, place)


def _with_axes(text: str, cell: Cell) -> str:
    axis_of = {value: axis for axis, value in cell.items()}
    values = "|".join(map(re.escape, sorted(axis_of, key=len, reverse=True)))
    return re.sub(rf"(?<![^\W_])({values})(?![^\W_])", lambda found: f"${{{axis_of[found[0]]}}}", text)
