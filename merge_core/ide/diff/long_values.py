"""The very change in a long value: the lines of a script that differ, or that part of one long line."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from merge_core.base.words import printable, shared_start
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.projection import Value
from merge_core.syntax.nodes import Scalar

_CONTEXT_LINES = 3
_CONTEXT_CHARACTERS = 40
_WIDTH = 120  # up to here a value is shown whole


def around_difference(old: str, new: str) -> str:
    """`old → new`. Only what both start or end with is ever left out."""
    if max(len(old), len(new)) <= _WIDTH:
        return f"{old} → {new}"
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    start, end = max(0, start - _CONTEXT_CHARACTERS), max(0, end - _CONTEXT_CHARACTERS)
    lead, tail = "…" if start else "", "…" if end else ""
    return " → ".join(f"{lead}{text[start : len(text) - end]}{tail}" for text in (old, new))


def changed_lines(old: Value, new: Value, analysis: Analysis) -> Iterator[str]:
    """Both are strings. Each run of changes comes with the lines around it, and says where it starts."""
    old_text, new_text = str(old.scalar), str(new.scalar)
    # Only a line feed ends a line, as for a shell.
    before, after = (text.removesuffix("\n").split("\n") for text in (old_text, new_text))
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT_LINES):
        first_change = next(start for verb, _, _, start, _ in hunk if verb != "equal")
        yield f"    ⋮ {_where(new, first_change, analysis)}"
        for verb, old_start, old_end, new_start, new_end in hunk:
            went, came = before[old_start:old_end], after[new_start:new_end]
            if verb == "equal":
                yield from (f"      {_shown(line)}".rstrip() for line in went)
            else:
                yield from _replaced(went, came)
    if old_text.endswith("\n") != new_text.endswith("\n"):
        yield "    ⋮ it now ends with a line break" if new_text.endswith("\n") else "    ⋮ its last line break is gone"
    elif old_text == new_text:
        yield "    ⋮ the masked part differs"


def _replaced(went: list[str], came: list[str]) -> Iterator[str]:
    # Without quotes, a difference in trailing spaces would not be seen.
    unseen = {line.rstrip() for line in went} & {line.rstrip() for line in came}
    for sign, lines in (("-", went), ("+", came)):
        for line in lines:
            yield f"{sign}     {emit.double_quoted(line) if line.rstrip() in unseen else _shown(line)}".rstrip()


def shown_lines(text: str) -> list[str]:
    return [_shown(line) for line in text.removesuffix("\n").split("\n")]


def _shown(line: str) -> str:
    return "\t".join(map(printable, line.split("\t")))


def _where(value: Value, index: int, analysis: Analysis) -> str:
    """Only in a literal block does each line of the value stand on a line of the file."""
    node = value.write.value
    where = f"line {index + 1:,}"
    if isinstance(node, Scalar) and node.style == "|" and node.text.count("\n") == str(value.scalar).count("\n"):
        span = (node.origin or node).span
        where += f"  # {printable(analysis.label(span.path))}:{span.line + 1 + index}"
    return where
