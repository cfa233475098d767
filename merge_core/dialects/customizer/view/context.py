"""The state that all rules share while they check one config."""

from itertools import islice

from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.model.analysis import Analysis
from merge_core.model.suppressions import Subject, Suppressions
from merge_core.model.template_texts import AbstractEvaluator, Abstraction
from merge_core.model.tree import Slot, Write

# Each text of a template costs a mask, so the more cells an image has, the fewer texts are checked.
_MAX_TEXTS = 512
_MIN_TEXTS = 32
_MAX_MASK_BITS = 2**24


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
