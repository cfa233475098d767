"""The view that rules have of a config: in all cells at once, and as Go's YAML library decodes it.

Every answer is a set of cells. A rule combines those, so it costs the same for two cells as for a million.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from itertools import islice
from typing import NamedTuple

from merge_core.base.cells import common, union, without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.dialects.customizer.go_scalars import boolean_of
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.model.analysis import Analysis
from merge_core.model.suppressions import MapKey, Name, Subject, Suppressions
from merge_core.model.template_texts import AbstractEvaluator, Abstraction
from merge_core.model.tree import Slot, Write
from merge_core.schema.validation import subject_of
from merge_core.syntax.nodes import Scalar, is_null

# Each text of a template costs a mask, so the more cells an image has, the fewer texts are checked.
_MAX_TEXTS = 512
_MIN_TEXTS = 32
_MAX_MASK_BITS = 2**24

# The kind of name that is suppressed when a key stands in the wrong map, so that it is not missed in the right one.
MISPLACED_KEY = "misplaced key"


class RuleContext:
    """The findings of one run of the rules, and the state that keeps one mistake from giving several of them."""

    def __init__(self, analysis: Analysis, invocation: Invocation) -> None:
        self.analysis = analysis
        self.invocation = invocation
        self.findings: list[Finding] = []
        self.reported: list[tuple[Slot, int]] = []  # The slot and the cells of each finding.
        # These are apart from the analysis's own, since a value that a rule refuses was still merged correctly.
        self.suppressions = Suppressions()
        self.template_reads = 0  # It goes up whenever a result depends on a param or an axis.
        self._suppression_count = 0
        self._max_texts = max(_MIN_TEXTS, min(_MAX_TEXTS, _MAX_MASK_BITS // analysis.space.size))
        self._evaluators: dict[Abstraction, AbstractEvaluator] = {}
        self._expanded: dict[Write, dict[str, int]] = {}

    @property
    def problem_count(self) -> int:
        """The number of problems that were reported or may have been suppressed. While it stays, all is valid."""
        return len(self.findings) + self._suppression_count

    def suppress(self, subject: Subject, cells: int) -> None:
        """Keep later rules from relying on a value or a key that has a problem."""
        self.suppressions.suppress(subject, cells)
        self._suppression_count += 1

    def reportable(self, cells: int, about: Subject | None, *, merge_errors_only: bool = False) -> int:
        """Return those of the cells in which neither a merge error nor an earlier rule has made the subject unknown."""
        remaining = self.analysis.suppressions.reportable(cells, about)
        if not merge_errors_only:
            remaining = self.suppressions.reportable(remaining, about)
        self._suppression_count += remaining != cells
        return remaining

    def template_texts(self, write: Write, abstraction: Abstraction | None) -> dict[str, int]:
        """Return each text of a template with its cells. A text that is unknown until the build is left out."""
        assert write.template is not None
        self.template_reads += 1
        if abstraction is None:
            if write not in self._expanded:
                self._expanded[write] = self._expand(write, write.template)
            return self._expanded[write]
        if abstraction not in self._evaluators:
            variables, cells = self.analysis.variables, self.analysis.space.selected
            evaluator = AbstractEvaluator(variables, cells, abstraction, self._max_texts, defined_only=True)
            self._evaluators[abstraction] = evaluator
        texts = self._evaluators[abstraction].texts(write.template, write.effective_cells)
        if self._evaluators[abstraction].hit_a_limit:
            self._report_limit(write)
        return texts

    def _expand(self, write: Write, template: str) -> dict[str, int]:
        texts: dict[str, int] = {}
        variables = self.analysis.variables
        expansions = variables.expand(template, write.effective_cells)
        for text, cells in islice(expansions, self._max_texts):
            # A reference that is left over is reported as undefined, or is a path that only the build knows.
            if not variables.syntax.is_template(text):
                texts[text] = texts.get(text, 0) | cells
        if next(expansions, None):
            self._report_limit(write)
        return texts

    def _report_limit(self, write: Write) -> None:
        cause = f"This template expands to too many values, so only {self._max_texts} of them were validated"
        self.findings.append(
            Finding(Code.LIMIT_EXCEEDED, write.value_span, cause, cells=write.effective_cells, severity="info")
        )


class CellText(NamedTuple):
    text: str
    cells: int
    write: Write


class ConfigValue:
    """The value of a key or a list item in a set of cells, whether any layer writes it or not."""

    __slots__ = ("context", "name", "parent", "slot", "within")

    def __init__(
        self, context: RuleContext, slot: Slot | None, within: int, parent: ConfigValue | None = None, name: str = ""
    ) -> None:
        self.context = context
        self.slot = slot
        self.within = within  # The cells that are asked about. Every answer lies in them.
        self.parent = parent
        self.name = name

    def __getitem__(self, name: str) -> ConfigValue:
        slot = self.slot
        child = slot.children.get(name) if slot and slot.children else None
        return ConfigValue(self.context, child, self.within, self, name)

    def only(self, cells: int) -> ConfigValue:
        return ConfigValue(self.context, self.slot, common(self.within, cells), self.parent, self.name)

    def items(self) -> list[ConfigValue]:
        """Return a list's items, each restricted to the cells that have it."""
        return self._items_among(self.slot.items) if self.slot and self.slot.items else []

    def items_that_may_have(self, key: str | None, texts: Container[str]) -> list[ConfigValue]:
        """Return a list's items, cheaply leaving out those that plainly have none of the texts at a key."""
        return self._items_among([slot for slot, text in self.plain_texts(key) if text is None or text in texts])

    def _items_among(self, slots: list[Slot]) -> list[ConfigValue]:
        kept = (slot for slot in slots if not is_null(slot.writes[0].value))  # Go drops null items.
        return [
            ConfigValue(self.context, slot, cells, self) for slot in kept if (cells := common(slot.cells, self.within))
        ]

    def plain_texts(self, key: str | None) -> list[tuple[Slot, str | None]]:
        """Return each item that has the key, with the key's text (or else its own) if that is a literal string."""
        return self.slot.derive(_plain_texts, key) if self.slot else []

    def keyed(self) -> list[ConfigValue]:
        """Return the values of a map with free keys, each restricted to the cells that have it."""
        children = self.slot.keyed() if self.slot else []
        return [ConfigValue(self.context, slot, slot.cells & self.within, self, slot.name or "") for slot in children]

    @property
    def first_write(self) -> Write:
        """The first write of a value that some layer writes. Inside a list item it is the only one."""
        assert self.slot is not None
        return self.slot.writes[0]

    @property
    def maps(self) -> int:
        return common(self.slot.maps, self.within) if self.slot else 0

    @property
    def present(self) -> int:
        """The cells in which the value exists and is not null."""
        if self.slot is None:
            return 0
        cells = common(self.slot.cells, self.within)
        for write in self.slot.writes:
            if is_null(write.value):
                cells = without(cells, write.effective_cells)
        return cells

    @property
    def given(self) -> int:
        """The cells in which the value is present, and neither an empty string nor an empty list."""
        if self.slot is None:
            return 0
        cells = without(self.present, self.slot.lists)
        for write in self.slot.writes:
            if write.template is None:
                if type(write.value) is Scalar and not write.value.text:
                    cells = without(cells, write.effective_cells)
            elif write.effective_cells and not self.context.analysis.variables.syntax.literal_text(write.template):
                cells = without(cells, self.context.template_texts(write, _empty_or_not).get("", 0))
        if self.slot.items:
            filled = {id(item.cells): item.cells for item in self.slot.items if not is_null(item.writes[0].value)}
            cells |= union(filled.values()) & self.within
        return cells

    @property
    def lacking(self) -> int:
        """The cells in which the value is not given, and no other problem can be the reason."""
        return self.reportable(without(self.within, self.given))

    @property
    def absent(self) -> int:
        """The cells in which the value is not present, and no other problem can be the reason."""
        return self.reportable(without(self.within, self.present))

    def texts(self, abstraction: Abstraction | None = None) -> list[CellText]:
        """Return a scalar's texts with their cells, except those that are invalid or unknown until the build."""
        if self.slot is None:
            return []
        context = self.context
        valid = without(self.within, context.suppressions.suppressed_cells(self.slot))
        found = []
        for write in self.slot.writes:
            cells = common(write.effective_cells, valid)
            node = write.value
            if not cells or type(node) is not Scalar or node.value is None:
                continue
            if write.template is None:
                found.append(CellText(context.invocation.text_of(node), cells, write))
                continue
            for text, having in context.template_texts(write, abstraction).items():
                if having & cells:
                    found.append(CellText(text, having & cells, write))
        return found

    def where(self, test: Callable[[str], object]) -> int:
        """Return the cells in which the value has a text that passes the test."""
        return union(found.cells for found in self.texts() if test(found.text))

    def equals(self, *texts: str) -> int:
        return self.where(texts.__contains__)

    @property
    def is_true(self) -> int:
        """The cells in which a boolean field is true."""
        return self.where(lambda text: text.lower() == "true" or boolean_of(text))

    def differs(self, *texts: str) -> int:
        """Return the cells in which the value certainly has none of the texts. An absent value has none."""
        return self.never(texts.__contains__)

    def never(self, test: Callable[[str], object]) -> int:
        """Return the cells in which the value certainly has no text that passes the test."""
        cells = without(self.within, self.where(test))
        return without(cells, self.unknown) if cells else 0

    @property
    def unknown(self) -> int:
        """The cells in which it is unknown which text the value has, or whether it has one."""
        known = self.absent | union(found.cells for found in self.texts())
        return without(self.within, self.reportable(known))

    def reportable(self, cells: int) -> int:
        """Return those of the cells in which no problem, here or above, may have changed or hidden this value."""
        if not cells:
            return 0
        if self.slot:
            cells = self.context.reportable(cells, self.slot)
        elif self.parent:
            cells = self.parent.reportable(cells)
            if self.parent.slot:
                cells = self.context.reportable(cells, MapKey(self.parent.slot, self.name))
        misplaced = Name(MISPLACED_KEY, self.name)
        if not self.context.suppressions.suppressed_cells(misplaced):
            return cells
        written = cells & self.slot.cells if self.slot else 0
        return written | self.context.reportable(without(cells, written), misplaced)

    @property
    def suppressed(self) -> int:
        return without(self.within, self.reportable(self.within))

    def suppress(self, cells: int) -> None:
        """Keep later rules from relying on this value, or from reporting its absence again."""
        if cells and self.slot:
            self.context.suppress(self.slot, cells)
        elif cells and self.parent and self.parent.slot:
            self.context.suppress(MapKey(self.parent.slot, self.name), cells)

    @property
    def subject(self) -> str:
        """The key or the list item as the subject of a sentence."""
        assert self.slot is not None
        return subject_of(self.slot).replace("An item", "This item", 1)

    def writes(self, cells: int) -> Iterator[tuple[Write, int]]:
        """Yield the first effective write in each of the cells, with its cells. Lists that add no item come last."""
        writes = self.slot.effective_writes(cells) if self.slot else []
        adding = {item.first_write.layer for item in self.only(cells).items()}
        for write in sorted(writes, key=lambda write: write.layer not in adding):
            if own := write.effective_cells & cells:
                yield write, own
                cells = without(cells, own)


def _plain_texts(holder: Slot, key: str | None) -> list[tuple[Slot, str | None]]:
    found = []
    for item in holder.items or ():
        slot = item if key is None else item.children and item.children.get(key)
        if slot:
            write = slot.writes[0]
            is_plain = write.template is None and type(write.value) is Scalar and type(write.value.value) is str
            found.append((item, write.value.label if is_plain else None))
    return found


def _empty_or_not(text: str) -> str:
    return "x" if text else ""


def slots_at(slot: Slot | None, path: str) -> list[Slot]:
    """Return the slots at a path such as `disks.[].id`, even those that later layers have removed from every cell."""
    slots = [slot] if slot else []
    for step in path.split("."):
        if step == "[]":
            slots = [item for holder in slots for item in holder.items or ()]
        else:
            slots = [holder.children[step] for holder in slots if holder.children and step in holder.children]
    return slots


def writes_of_text(slot: Slot | None, path: str, text: str) -> list[Write]:
    """Return the writes at a path that spell out a text, whether they are effective or not."""
    writes = (write for found in slots_at(slot, path) for write in found.writes)
    return [write for write in writes if write.kind == "scalar" and write.value.label == text]
