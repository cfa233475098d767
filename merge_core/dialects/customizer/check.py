"""Checks the merged `config` as Image Customizer would, in all cells at once."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache

from merge_core.base import pause
from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.db.queries import Files
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.rules import RULES
from merge_core.dialects.customizer.rules.registry import Rule
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.validation import releases
from merge_core.dialects.customizer.validation.decoding import decode
from merge_core.dialects.customizer.validation.memory import Memory, content_of, content_of_variables, memory_of
from merge_core.dialects.customizer.validation.unknown_keys import report_unknown_key
from merge_core.dialects.customizer.view.context import Reading
from merge_core.dialects.customizer.view.values import Part
from merge_core.model.analysis import Analysis
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot


def check_config(analysis: Analysis, files: Files, invocation: Invocation, *extra_rules: Rule) -> None:
    """Add the config's problems to the analysis's findings. The extra rules run last, on the whole config."""
    reading = Reading(analysis, invocation)
    config = analysis.tree.get("config")
    if config:
        _Walk(reading, config, memory_of(files, analysis.root, invocation)).run()
    whole = Part(reading, analysis.tree, analysis.space.selected)["config"]
    for rule in (*RULES[CONFIG], *extra_rules):
        rule(whole)
    for finding in reading.findings:
        if invocation.is_before(releases.FIRST_STABLE):
            finding = _softened(finding)
        analysis.findings.take(finding)


def _softened(finding: Finding) -> Finding:
    if finding.code in (Code.CONFIG_CONTRADICTION, Code.LIMIT_EXCEEDED):
        return finding
    advice = f"{finding.advice} The pinned release is older than 1.0, and may differ.".strip()
    return replace(finding, advice=advice, severity="info")


def _apply_rules(part: Part, shape: Shape) -> None:
    for rule in RULES.get(shape, ()):
        rule(part)


class _Walk:
    """Decodes each value, and then runs the rules of its shape: those of a map after those of all that it holds."""

    def __init__(self, reading: Reading, config: Slot, memory: Memory) -> None:
        self.reading = reading
        self.config = config
        self.memory = memory
        self.unread = [config.get(*path.split(".")) for path in reading.invocation.generated_keys]
        # Rules outside list items wait for the end of the walk, as a key that they miss may turn up misplaced.
        self.waiting: list[tuple[Slot, Shape]] = []
        self.in_item = False
        # Items of the section at hand.
        self.passed_before: set[Hashable] = set()
        self.passed_now: set[Hashable] = set()

    def run(self) -> None:
        decode(self.reading, self.config, CONFIG)
        storage = self.config.get("storage")
        for section in self.config.keyed():
            if section is not storage:
                self._section(section)
        others, self.waiting = self.waiting, []
        if storage:
            self._storage_unless_passed(storage)
        for slot, shape in others:
            self._rules(slot, shape)

    def _section(self, section: Slot) -> None:
        name = section.name or ""
        self.passed_before, self.passed_now = self.memory.items.get(name, set()), set()
        self._key(section, CONFIG)
        if self.passed_now:
            self.memory.items[name] = self.passed_now

    def _storage_unless_passed(self, storage: Slot) -> None:
        """Its rules cost the most, and look at nothing outside it."""
        reading, memory = self.reading, self.memory
        variables = reading.analysis.variables
        content = storage.derive(content_of)
        if content == memory.storage and (not memory.variables or memory.variables == content_of_variables(variables)):
            return
        troubles, template_reads = reading.troubles, reading.template_reads
        self._section(storage)
        for slot, shape in self.waiting:
            self._rules(slot, shape)
        if troubles == reading.troubles:
            memory.storage = content
            memory.variables = None if template_reads == reading.template_reads else content_of_variables(variables)

    def _key(self, slot: Slot, holder: Shape) -> None:
        if not slot.cells or slot in self.unread:
            return
        known = holder.fields.get(slot.name or "")
        shape = known.shape if known else holder.item
        if shape is None:
            report_unknown_key(self.reading, slot, holder)
        elif not (_takes_any_scalar(shape) and _is_bare_scalar(slot)):
            self._visit(slot, shape)

    def _visit(self, slot: Slot, shape: Shape) -> None:
        pause.point()
        decode(self.reading, slot, shape)
        if slot.lists and shape.kind == "list" and shape.item:
            self._items(slot, shape.item)
        if slot.maps and (holder := shape.option("record", "map")):
            for child in slot.keyed():
                self._key(child, holder)
        if shape not in RULES:
            return
        if self.in_item:
            self._rules(slot, shape)
        else:
            self.waiting.append((slot, shape))

    def _rules(self, slot: Slot, shape: Shape) -> None:
        part = Part(self.reading, slot, slot.cells, name=slot.name or "")
        cells = without(part.present, self.reading.refused.get(slot, 0))
        if cells:
            _apply_rules(part.only(cells), shape)

    def _items(self, slot: Slot, shape: Shape) -> None:
        items = slot.items or []
        if _takes_any_scalar(shape):
            items = slot.derive(_items_but_bare_scalars)
        elif not self.in_item and (keys := slot.derive(_keys_of_items, shape)) and keys <= self.passed_before:
            self.passed_now |= keys
            return
        was_in_item, self.in_item = self.in_item, True
        for item in items:
            if item.maps and not was_in_item:
                self._visit_unless_passed(item, shape)
            elif item.cells:
                self._visit(item, shape)
        self.in_item = was_in_item

    def _visit_unless_passed(self, item: Slot, shape: Shape) -> None:
        """No layer reaches into a list item, so one that has passed on its own text passes wherever it stands."""
        key = _key_of(item, shape)
        if key not in self.passed_before and key not in self.passed_now:
            before = (self.reading.troubles, self.reading.template_reads)
            self._visit(item, shape)
            if before != (self.reading.troubles, self.reading.template_reads):
                return
        self.passed_now.add(key)


def _key_of(item: Slot, shape: Shape) -> Hashable:
    return shape, item.writes[0].value.identity


def _keys_of_items(slot: Slot, shape: Shape) -> set[Hashable]:
    return {_key_of(item, shape) for item in slot.items or () if item.cells}


def _items_but_bare_scalars(slot: Slot) -> list[Slot]:
    return [item for item in slot.items or () if not _is_bare_scalar(item)]


@cache
def _takes_any_scalar(shape: Shape) -> bool:
    return shape.kind == "text" and not shape.choices and not shape.pattern and shape not in RULES


def _is_bare_scalar(slot: Slot) -> bool:
    return not slot.maps and not slot.lists and len(slot.writes) == 1 and not slot.writes[0].value.tag
