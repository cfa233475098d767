"""What one run of the rules has learnt so far."""

from itertools import islice

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.checking.blurring import Blur, BlurredTexts
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.model.analysis import Analysis
from merge_core.model.tree import Slot, Write

# Each text of a template costs a mask, so the more cells an image has, the fewer texts are checked.
_MOST_TEXTS = 512
_FEWEST_TEXTS = 32
_MOST_MASK_BITS = 2**24


class Reading:
    def __init__(self, analysis: Analysis, invocation: Invocation) -> None:
        self.analysis = analysis
        self.invocation = invocation
        self.findings: list[Finding] = []
        self.reported: list[tuple[Slot, int]] = []  # where the findings are, with their cells
        # What has been reported is not held against anything else, so that one mistake gives one warning.
        self.refused: dict[Slot, int] = {}  # the cells in which a value is at fault
        self.unsure: dict[tuple[Slot, str | None], int] = {}  # those in which a map's key (None: any) is in doubt
        self.misplaced: dict[str, int] = {}  # those in which a key of this name stands in the wrong map
        self.template_reads = 0  # goes up whenever a result rests on a param or an axis
        self._withheld = 0  # goes up whenever a doubt may have kept a fault from being reported
        self._most_texts = max(_FEWEST_TEXTS, min(_MOST_TEXTS, _MOST_MASK_BITS // analysis.space.size))
        self._blurred: dict[Blur, BlurredTexts] = {}
        self._expanded: dict[Write, dict[str, int]] = {}

    @property
    def troubles(self) -> int:
        """What has been checked while this stays the same is sound."""
        return len(self.findings) + self._withheld

    def refuse(self, slot: Slot, cells: int) -> None:
        self.refused[slot] = self.refused.get(slot, 0) | cells
        self._withheld += 1

    def doubt_key(self, holder: Slot, name: str | None, cells: int) -> None:
        self.unsure[holder, name] = self.unsure.get((holder, name), 0) | cells
        self._withheld += 1

    def withhold(self, cells: int, doubtful: int) -> int:
        """The cells that are not doubtful."""
        if not cells & doubtful:
            return cells
        self._withheld += 1
        return without(cells, doubtful)

    def reportable(self, cells: int, slot: Slot | None) -> int:
        """Those of the cells in which no fault of the merge may have changed the slot."""
        left = self.analysis.doubts.reportable(cells, slot)
        if left != cells:
            self._withheld += 1
        return left

    def template_texts(self, write: Write, blur: Blur | None) -> dict[str, int]:
        """Each text of a template with its cells. A text that is unknown until the build is left out."""
        assert write.template is not None
        self.template_reads += 1
        if blur is None:
            if write not in self._expanded:
                self._expanded[write] = self._expand(write, write.template)
            return self._expanded[write]
        if blur not in self._blurred:
            self._blurred[blur] = BlurredTexts(self.analysis.variables, blur, self._most_texts)
        texts = self._blurred[blur].of(write.template, write.survives)
        if not self._blurred[blur].complete:
            self._admit_too_many(write)
        return texts

    def _expand(self, write: Write, template: str) -> dict[str, int]:
        texts: dict[str, int] = {}
        expansions = self.analysis.variables.expand(template, write.survives)
        for text, cells in islice(expansions, self._most_texts):
            # What is left of a `${` is reported as a variable, or is a path that only the build knows.
            if "${" not in text:
                texts[text] = texts.get(text, 0) | cells
        if next(expansions, None):
            self._admit_too_many(write)
        return texts

    def _admit_too_many(self, write: Write) -> None:
        cause = f"This has too many texts: Image Customizer's rules were checked on {self._most_texts} of them"
        self.findings.append(
            Finding(Code.LIMIT_EXCEEDED, write.value_span, cause, cells=write.survives, severity="info")
        )
