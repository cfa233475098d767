"""Parts the files into one question for each key, and puts the answers together as the layers' drafts."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from merge_core.base.cells import each, union, without
from merge_core.dialects.tailor.format.directives import APPEND, PREPEND, REMOVE, REPLACE, SET, UNSET
from merge_core.dialects.tailor.importing import drafts
from merge_core.dialects.tailor.importing.content import Content, Kind
from merge_core.dialects.tailor.importing.drafts import Draft
from merge_core.dialects.tailor.importing.layers import Layer, Layers
from merge_core.dialects.tailor.importing.search import Question, Writes, answer_all
from merge_core.dialects.tailor.importing.steps import ListItems, Rules, State, Step, WholeValue

ByFile = Mapping[int, Content]

_PREPENDING = 1.5
# A list of names is mostly sorted, and no one looks for its start in another file.
_PREPENDING_NAMES = 6.0
# Partitions, file systems and verity devices refer to each other, so a disk layout is read as a whole.
_SPLITTING_STORAGE = 8.0


@dataclass
class _Key:
    """A key of the image, with its value in each file that has one."""

    parent: "_Key | None"
    identity: Hashable
    spelt: str
    contents: ByFile

    @property
    def path(self) -> list[Hashable]:
        return [*self.parent.path, self.identity] if self.parent else [self.identity]


@dataclass
class _Topic:
    """The questions about a key in the files where it has one kind of value. Only a free list has several."""

    key: _Key
    contents: ByFile
    questions: list[Question]
    is_list: bool = False


class Factoring:
    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self._topics: list[_Topic] = []
        self._numbers: dict[Hashable, int] = {}
        self._models: list[Content] = []  # by number
        self._sizes: list[int] = []

    def add_config(self, configs: ByFile) -> None:
        maps = {file: config for file, config in configs.items() if config.entries}
        self._add_entries(_Key(None, "config", "config", maps), maps)

    def add_whole(self, name: str, contents: ByFile) -> None:
        """A field that tailor wants whole, and that cannot be unset."""
        self._add_wholes(_Key(None, name, name, contents), contents, _mask(contents), WholeValue(self._sizes))

    def add_param(self, name: str, contents: ByFile) -> None:
        key = _Key(_Key(None, "params", "params", {}), name, name, contents)
        self._add_wholes(key, contents, _mask(contents), WholeValue(self._sizes, may_override=False))

    def _add_entries(self, parent: _Key, maps: ByFile) -> None:
        for identity in drafts.merged_order(content.entries for content in maps.values()):
            contents = {file: own.entries[identity] for file, own in maps.items() if identity in own.entries}
            node = next(iter(contents.values())).key
            assert node is not None
            self._add_key(_Key(parent, identity, drafts.spelt_key(node), contents), _mask(maps))

    def _add_key(self, key: _Key, files: int) -> None:
        """Only layers within the files may write it, or they would bring its parent into being elsewhere."""
        by_kind: dict[Kind, dict[int, Content]] = {}
        for file, content in key.contents.items():
            by_kind.setdefault(content.kind, {})[file] = content
        if len({content.identity for content in key.contents.values()}) == 1:
            self._add_wholes(key, key.contents, files, WholeValue(self._sizes))
            return
        if leaves := by_kind.get("leaf"):
            lacking = without(files, _mask(key.contents))
            self._add_wholes(key, leaves, _mask(leaves) | lacking, WholeValue(self._sizes))
        if lists := by_kind.get("list"):
            self._add_lists(key, lists)
        if maps := by_kind.get("map"):
            self._add_entries(key, maps)

    def _add_wholes(self, key: _Key, contents: ByFile, files: int, rules: Rules) -> None:
        goals = {file: (self._number(contents[file]),) if file in contents else () for file in each(files)}
        self._topics.append(_Topic(key, contents, [self._question(rules, goals)]))

    def _add_lists(self, key: _Key, lists: ByFile) -> None:
        goals = {file: tuple(map(self._number, content.items)) for file, content in lists.items()}
        model = next(iter(lists.values()))
        if model.is_unordered:
            questions = self._questions_about_each_item(goals)
        else:
            prepending = _PREPENDING_NAMES if model.shape.unordered else _PREPENDING
            splitting = _SPLITTING_STORAGE if key.path[:2] == ["config", "storage"] else 0
            questions = [
                self._question(ListItems(self._sizes, prepending, splitting, frozenset(goals.values())), goals)
            ]
        self._topics.append(_Topic(key, lists, questions, is_list=True))

    def _questions_about_each_item(self, goals: Mapping[int, State]) -> list[Question]:
        """Items that the same files have go the same way, and share a question."""
        counts = {file: Counter(goal) for file, goal in goals.items()}
        by_files: dict[tuple[int, ...], list[int]] = {}
        for number in drafts.merged_order(goals.values()):
            by_files.setdefault(tuple(own[number] for own in counts.values()), []).append(number)
        rules = ListItems(self._sizes, _PREPENDING, 0, frozenset(), may_replace=False)
        return [
            self._question(rules, {file: tuple(numbers) * times for file, times in zip(goals, pattern, strict=True)})
            for pattern, numbers in by_files.items()
        ]

    def _question(self, rules: Rules, goals: Mapping[int, State]) -> Question:
        files: dict[State, int] = {}
        for file, goal in goals.items():
            files[goal] = files.get(goal, 0) | 1 << file
        return Question(rules, files, self._sizes)

    def _number(self, content: Content) -> int:
        if content.identity not in self._numbers:
            self._numbers[content.identity] = len(self._models)
            self._models.append(content)
            self._sizes.append(content.size)
        return self._numbers[content.identity]

    def drafts(self) -> dict[Layer, Draft]:
        answers = answer_all([question for topic in self._topics for question in topic.questions], self.layers)
        tops = {self.layers.definition: Draft()}
        for topic in self._topics:
            steps = self._steps(topic, [answers[question] for question in topic.questions])
            sources = self._sources(topic, steps)
            for layer, step in steps.items():
                parent = _holder(tops.setdefault(layer, Draft()), topic.key.parent, layer)
                added = [self._value(number, own) for number, own in zip(_added(step), sources[layer], strict=True)]
                draft = self._list(step, added) if topic.is_list else _whole(step, added)
                if topic.is_list:
                    draft.sources = _within(topic.contents, layer)
                draft.key = topic.key.spelt
                parent.entries[topic.key.identity] = draft
        for top in tops.values():
            _sort_keys(top)
            if config := top.entries.get("config"):
                config.sources = []  # the comments on a whole file go to the top of a layer
        return dict(sorted(tops.items(), key=lambda pair: pair[0].rank))

    def _steps(self, topic: _Topic, answers: Sequence[Writes]) -> dict[Layer, Step]:
        """One for each layer, in merge order."""
        writes = sorted((write for answer in answers for write in answer), key=lambda write: write[0].rank)
        if not topic.is_list or not next(iter(topic.contents.values())).is_unordered:
            return dict(writes)
        order = drafts.merged_order(map(self._number, content.items) for content in topic.contents.values())
        position = {number: index for index, number in enumerate(order)}
        steps: dict[Layer, Step] = {}
        for layer, step in writes:
            known = steps.get(layer, Step())
            steps[layer] = Step(
                add=tuple(sorted(known.add + _added(step), key=position.__getitem__)),
                remove=tuple(sorted(known.remove + step.remove, key=position.__getitem__)),
            )
        return steps

    def _sources(self, topic: _Topic, steps: Mapping[Layer, Step]) -> dict[Layer, list[list[Content]]]:
        """For each value that a layer adds, what it ends up as in each file."""
        sources: dict[Layer, list[list[Content]]] = {layer: [[] for _ in _added(step)] for layer, step in steps.items()}
        for file, content in topic.contents.items():
            result: list[tuple[int, list[Content]]] = []
            for layer, step in steps.items():
                if layer.files >> file & 1:
                    new = list(zip(_added(step), sources[layer], strict=True))
                    kept = [] if step.overrides else [pair for pair in result if pair[0] not in step.remove]
                    result = new[: len(step.prepend)] + kept + new[len(step.prepend) :]
            models = [self._models[number] for number, _ in result]
            values = drafts.in_order_of(models, content.items if topic.is_list else [content])
            for (_, own), value in zip(result, values, strict=True):
                own.append(value)
        return sources

    def _value(self, number: int, sources: Sequence[Content]) -> Draft:
        return drafts.of_content(sources[0] if sources else self._models[number], sources)

    def _list(self, step: Step, added: list[Draft]) -> Draft:
        if step.overrides:
            return Draft().put(REPLACE, Draft(items=added))
        if not step.remove and not step.prepend:
            return Draft(items=added)
        removed = [self._value(number, []) for number in step.remove]
        parts = {REMOVE: removed, PREPEND: added[: len(step.prepend)], APPEND: added[len(step.prepend) :]}
        draft = Draft()
        for directive, items in parts.items():
            if items:
                draft.put(directive, Draft(items=items))
        return draft


def _added(step: Step) -> State:
    return step.prepend + step.add


def _whole(step: Step, added: Sequence[Draft]) -> Draft:
    if not added:
        return Draft(yaml=UNSET)
    return Draft().put(SET, added[0]) if step.overrides else added[0]


def _holder(top: Draft, key: _Key | None, layer: Layer) -> Draft:
    """The layer's map at a key, made if it is not there."""
    if key is None:
        return top
    parent = _holder(top, key.parent, layer)
    if key.identity not in parent.entries:
        parent.entries[key.identity] = Draft(key.spelt, sources=_within(key.contents, layer))
    return parent.entries[key.identity]


def _sort_keys(draft: Draft) -> None:
    """Into the order of the layer's own files."""
    orders = [list(source.entries) for source in draft.sources]
    order = drafts.merged_order([*orders, list(draft.entries)])
    draft.entries = {key: draft.entries[key] for key in order if key in draft.entries}
    for inner in draft.entries.values():
        _sort_keys(inner)


def _within(contents: ByFile, layer: Layer) -> list[Content]:
    return [content for file, content in contents.items() if layer.files >> file & 1]


def _mask(contents: ByFile) -> int:
    return union(1 << file for file in contents)
