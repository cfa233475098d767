"""What is wrong, where, and how to mend it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from merge_core.base.cells import CellSpace, without
from merge_core.base.text import Span

Severity = Literal["error", "warning", "info", "hint"]

_BY_SEVERITY: dict[Severity, str] = {
    "error": """scalar-conflict type-conflict exclusive-directives directive-not-sole misplaced-directive invalid-unset
        directive-value unknown-directive reserved-directive include-not-found include-cycle undefined-variable
        unterminated-variable param-conflict param-cycle unknown-axis unknown-axis-value fragment-path empty-axis
        empty-selection missing-base ambiguous-base arch-mismatch unknown-reference dependency-cycle producer-cell
        profile-not-found extends-mismatch yaml-syntax json-syntax duplicate-key unknown-field invalid-field
        unreadable-file limit-exceeded""",
    "warning": """remove-no-match unset-no-match ignored-key ignored-file unused-fragment merge-key byte-order-mark
        unknown-config-key invalid-config-value permission-not-repeated settings-not-found""",
    "info": "unreleased-syntax duplicate-item file-not-found",
    "hint": "overridden-value redundant-set unused-param",
}
# Every code, with the severity that it has unless a finding says otherwise.
CODES = {code: severity for severity, codes in _BY_SEVERITY.items() for code in codes.split()}
_IGNORE = re.compile(r"#\s*merge-ls:\s*ignore\[([^\]]*)\]")
# Text pasted from a web page or typed with an input method has these where a space should be: in the indentation,
# or after a `-` or a key's `:`.
_FALSE_SPACE = re.compile(r"[ -]*(?:[\w$.-]+:)?([\u00a0\u2000-\u200b\u202f\u3000])")
_MOST_RELATED = 10


class Replace(NamedTuple):
    span: Span
    text: str


class Create(NamedTuple):
    path: str
    text: str


class Move(NamedTuple):
    old: str
    new: str


Edit = Replace | Create | Move


class Fix(NamedTuple):
    title: str
    edits: Sequence[Edit]


class Related(NamedTuple):
    span: Span
    message: str


@dataclass
class Finding:
    code: str
    span: Span
    cause: str
    advice: str = ""
    cells: int | None = None  # None when the fault lies in the text itself, whatever the cell
    related: list[Related] = field(default_factory=list)
    fixes: Sequence[Fix] = ()  # the likeliest first
    severity: Severity | None = None

    @property
    def is_error(self) -> bool:
        return (self.severity or CODES[self.code]) == "error"


@dataclass(frozen=True)
class Diagnostic:
    """A finding as users see it."""

    code: str
    severity: Severity
    span: Span
    cause: str
    advice: str
    cells: str
    related: tuple[Related, ...]
    fixes: Sequence[Fix]
    mask: int  # the cells as a set; 0 if the fault lies in the text itself

    @property
    def message(self) -> str:
        where = f" (in {self.cells})" if self.cells else ""
        return f"{self.cause}{where}. {self.advice}".rstrip()


class Findings:
    """Gathers an analysis's findings, each once however many cells and layers lead to it."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, Span], Finding] = {}
        self.unknown = 0  # cells with a layer that could not be read, of which nothing can be said

    def __len__(self) -> int:
        return len(self._found)

    @property
    def has_errors(self) -> bool:
        return any(finding.is_error for finding in self._found.values())

    def add(
        self,
        code: str,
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
        place = (finding.code, finding.span)
        known = self._found.get(place)
        if known is not None:
            lead = finding if finding.is_error and not known.is_error else known
            cells = None if known.cells is None or finding.cells is None else known.cells | finding.cells
            related = list(dict.fromkeys([*known.related, *finding.related]))[:_MOST_RELATED]
            finding = replace(lead, cells=cells, related=related)
        self._found[place] = finding

    def extend(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.take(finding)

    def listed(self) -> list[Finding]:
        return list(self._found.values())

    def diagnostics(self, space: CellSpace) -> list[Diagnostic]:
        result = []
        for found in self._found.values():
            cells = without(found.cells, self.unknown) if found.cells else 0
            if (found.cells and not cells) or (not found.is_error and _silenced(found)):
                continue
            severity, related = found.severity or CODES[found.code], tuple(found.related[:_MOST_RELATED])
            words = space.describe(cells) if cells else ""
            advice = f"{_false_space(found)} {found.advice}".strip()
            result.append(
                Diagnostic(found.code, severity, found.span, found.cause, advice, words, related, found.fixes, cells)
            )
        return result


def _false_space(finding: Finding) -> str:
    """Names a character that looks like a space, since it leads to faults of all kinds and cannot be seen."""
    document = finding.span.document
    if document.text.isascii():
        return ""
    number = finding.span.line - 1
    # The parser takes such a line for text, and stops only at the next.
    for line in (number, number - 1) if finding.code == "yaml-syntax" and number else (number,):
        if found := _FALSE_SPACE.match(document.line(line).text):
            return f"Line {line + 1} has U+{ord(found[1]):04X}, which only looks like a space. Type a plain one there."
    return ""


def _silenced(finding: Finding) -> bool:
    document = finding.span.document
    number = finding.span.line - 1
    above = document.line(number - 1).text if number else ""
    # A comment that trails the line above is about that line.
    for line in (document.line(number).text, above if above.lstrip().startswith("#") else ""):
        found = _IGNORE.search(line)
        if found and finding.code in re.split(r"[\s,]+", found[1]):
            return True
    return False
