"""Findings and diagnostics: what is wrong, where it is, and how to fix it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from merge_core.base.cells import CellSpace, union
from merge_core.base.codes import Code, Severity
from merge_core.base.edits import Fix
from merge_core.base.text import Document, Span

_IGNORE = re.compile(r"#[ \t]*merge-ls:[ \t]*ignore\[([^\]\r\n]*)\]")
# Text pasted from a web page or typed with an input method has these where a space should be: in the indentation,
# or after a `-` or a key's `:`.
_LOOKALIKE_SPACE = re.compile(r"[ -]*(?:[\w$.-]+:)?([\u00a0\u2000-\u200b\u202f\u3000]+)")
MAX_RELATED = 10


class Related(NamedTuple):
    """Another location that helps to explain a finding."""

    span: Span
    message: str
    cells: int = 0  # The finding's cells to which this location applies, or 0 if they are unknown.


@dataclass
class Finding:
    """A problem as a check reports it, before it is combined with others and formatted."""

    code: Code
    span: Span
    cause: str
    advice: str = ""
    cells: int | None = None  # This is None if the problem is in the text itself, whatever the cell.
    related: list[Related] = field(default_factory=list)
    fixes: Sequence[Fix] = ()  # The likeliest fix comes first.
    severity: Severity | None = None
    topic: str = ""  # It distinguishes independent problems that have the same code and span.

    @property
    def is_error(self) -> bool:
        return (self.severity or self.code.severity) == "error"


@dataclass(frozen=True)
class Diagnostic:
    """A finding as users see it."""

    code: Code
    severity: Severity
    span: Span
    cause: str
    advice: str
    cells: str
    related: tuple[Related, ...]
    fixes: Sequence[Fix]
    mask: int  # The affected cells, or 0 if the problem is in the text itself.
    topic: str = ""
    fails_check: bool = False  # The user wants its code to fail `check`, whatever its severity.
    is_ignored: bool = False  # The user does not want to see this error, but the tool still refuses the input.

    @property
    def message(self) -> str:
        where = f" (in {self.cells})" if self.cells else ""
        return f"{self.cause}{where}. {self.advice}".rstrip()

    def moved_to(self, span: Span) -> Diagnostic:
        """Return the same diagnostic at another place. This runs on each keystroke, where `replace` is too slow."""
        twin = object.__new__(Diagnostic)
        vars(twin).update(vars(self), span=span)
        return twin


class Findings:
    """Collects an analysis's findings, each once however many cells and layers lead to it."""

    def __init__(self) -> None:
        self._found: dict[tuple[Code, Span, str], Finding] = {}

    def __len__(self) -> int:
        return len(self._found)

    @property
    def has_errors(self) -> bool:
        return any(finding.is_error for finding in self._found.values())

    def add(
        self,
        code: Code,
        span: Span,
        cause: str,
        advice: str = "",
        *,
        cells: int | None = None,
        related: Iterable[Related] = (),
        fixes: Iterable[Fix | None] = (),
        severity: Severity | None = None,
    ) -> None:
        self.take(Finding(code, span, cause, advice, cells, list(related), [fix for fix in fixes if fix], severity))

    def take(self, finding: Finding) -> None:
        key = (finding.code, finding.span, finding.topic)
        known = self._found.get(key)
        if known is not None:
            lead = finding if finding.is_error and not known.is_error else known
            cells = None if known.cells is None or finding.cells is None else known.cells | finding.cells
            related = _deduplicate([*known.related, *finding.related])[:MAX_RELATED]
            finding = replace(lead, cells=cells, related=related)
        self._found[key] = finding

    def revise(self, finding: Finding) -> None:
        """Put a finding in the place of the one that has the same code, span and topic."""
        self._found[finding.code, finding.span, finding.topic] = finding

    def extend(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.take(finding)

    def copy(self) -> Findings:
        duplicate = Findings()
        duplicate._found = dict(self._found)
        return duplicate

    def listed(self) -> list[Finding]:
        return list(self._found.values())


def _deduplicate(related: list[Related]) -> list[Related]:
    cells: dict[tuple[Span, str], int] = {}
    for other in related:
        cells[other.span, other.message] = cells.get((other.span, other.message), 0) | other.cells
    return [Related(span, message, own) for (span, message), own in cells.items()]


def one_for_each_place(findings: Iterable[Finding], space: CellSpace) -> list[Finding]:
    """Combine independent problems that have the same code and span into one message, as they share an underline."""
    groups: dict[tuple[Code, Span, Severity | None], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.span, finding.severity), []).append(finding)
    return [group[0] if len(group) == 1 else _combine(group, space) for group in groups.values()]


def _combine(group: list[Finding], space: CellSpace) -> Finding:
    in_text = any(finding.cells is None for finding in group)
    cells = None if in_text else union(finding.cells or 0 for finding in group)
    # A message names its cells after its first cause, so that must be one that holds in all of them.
    lead = next((finding for finding in group if finding.cells == cells), None)
    sentences = [lead.advice] if lead else []
    for finding in group:
        if finding is not lead:
            where = f" (in {space.describe(finding.cells)})" if finding.cells and finding.cells != cells else ""
            sentences += [f"{finding.cause}{where}.", finding.advice]
    return replace(
        group[0],
        cause=lead.cause if lead else "Several things are wrong here",
        advice=" ".join(filter(None, sentences)),
        cells=cells,
        related=_deduplicate([other for finding in group for other in finding.related]),
        fixes=[fix for finding in group for fix in finding.fixes],
        topic="\n".join(finding.topic for finding in group),
    )


def _annotate_with_cells(related: Related, finding: Finding, space: CellSpace) -> Related:
    """Name the cells of a related location that applies to only some of the finding's cells."""
    if not related.cells:
        return related
    cells = related.cells & (finding.cells or 0)
    if not cells or cells == finding.cells:
        return Related(related.span, related.message)
    return Related(related.span, f"{related.message} (in {space.describe(cells)})")


def diagnostic_of(finding: Finding, space: CellSpace) -> Diagnostic:
    return Diagnostic(
        code=finding.code,
        severity=finding.severity or finding.code.severity,
        span=finding.span,
        cause=finding.cause,
        advice=f"{_lookalike_space_advice(finding)} {finding.advice}".strip(),
        cells=space.describe(finding.cells) if finding.cells else "",
        related=tuple(_annotate_with_cells(other, finding, space) for other in finding.related[:MAX_RELATED]),
        fixes=finding.fixes,
        mask=finding.cells or 0,
        topic=finding.topic,
    )


def _lookalike_space_advice(finding: Finding) -> str:
    found = lookalike_spaces(finding.code, finding.span)
    if found is None:
        return ""
    return f"Line {found.line} has U+{ord(found.text[0]):04X}, which only looks like a space. Type a plain one there."


def lookalike_spaces(code: Code, problem: Span) -> Span | None:
    """Find characters near a problem that look like spaces, since they cause all kinds of errors and cannot be seen."""
    document = problem.document
    if document.text.isascii():
        return None
    lines = [document.line(problem.line - 1)]
    if code == Code.YAML_SYNTAX:
        # The parser reads such a line as text, and stops only at the next that is not blank.
        lines.append(document.line_at(len(document.text[: lines[0].start].rstrip())))
    for line in lines:
        if found := _LOOKALIKE_SPACE.match(document.text, line.start, line.end):
            return Span(document, *found.span(1))
    return None


def is_silenced(finding: Finding) -> bool:
    return not finding.is_error and is_silenced_at(finding.span, finding.code)


def is_silenced_at(span: Span, code: Code) -> bool:
    """Return whether a `# merge-ls: ignore[code]` comment is on the span's line or above it."""
    silenced = span.document.derive(_silenced_codes, span.document)
    return bool(silenced) and (span.line - 1, code) in silenced


def _silenced_codes(document: Document) -> set[tuple[int, str]]:
    """Return the zero-based line number and the code of everything that a comment silences."""
    silenced = set()
    for found in _IGNORE.finditer(document.text):
        number, _ = document.position(found.start())
        # A comment that trails a line is about that line only.
        stands_alone = document.line(number).text.lstrip().startswith("#")
        for code in re.split(r"[\s,]+", found[1]):
            silenced.add((number, code))
            if stands_alone:
                silenced.add((number + 1, code))
    return silenced
