"""The ways in which a rule reports a fault. Each finds the write that the author must change."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.checking.blurring import Blur
from merge_core.dialects.customizer.view.text_index import Repeat
from merge_core.dialects.customizer.view.values import Part
from merge_core.editing import fixes
from merge_core.model.conform import params_behind, subject_of
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Scalar

# Gets the write that the fault is shown on.
FixMaker = Callable[[Write], Fix | None]


class Fault(NamedTuple):
    cause: str
    advice: str = ""
    fix: FixMaker | None = None
    code: Code = Code.INVALID_CONFIG
    topic: str = ""  # if the cause can differ from cell to cell, what the causes have in common


def _add(part: Part, write: Write, span: Span, cells: int, fault: Fault, related: Sequence[Related] = ()) -> None:
    reading = part.reading
    fix = fault.fix(write) if fault.fix else None
    reading.reported.append((part.slot or write.slot, cells))
    reading.findings.append(
        Finding(
            fault.code,
            span,
            fault.cause,
            fault.advice,
            cells,
            list(dict.fromkeys([*related, *params_behind(reading.analysis, write, cells)])),
            [fix] if fix else [],
            topic=fault.topic or fault.cause,
        )
    )


def _place(write: Write) -> Span:
    """A scalar itself, or else the key or the first line of what holds more."""
    return write.value_span if write.kind == "scalar" else write.span


def report(part: Part, cells: int, fault: Fault) -> None:
    """A fault of the part alone."""
    if cells:
        for write, own in part.writes(cells):
            _add(part, write, _place(write), own, fault)


def discount(part: Part, cells: int) -> None:
    """Keeps later rules from judging by a part that is at fault, or from missing it again."""
    if not cells:
        return
    if part.slot:
        part.reading.refuse(part.slot, cells)
    elif part.parent and part.parent.slot:
        part.reading.doubt_key(part.parent.slot, part.name, cells)


def must(
    part: Part,
    test: Callable[[str], object],
    requirement: str,
    advice: str = "",
    *,
    mend: Callable[[str], str | None] | None = None,
    blur: Blur | None = None,
    may_show: bool = True,
    code: Code = Code.INVALID_CONFIG_VALUE,
) -> None:
    """A rule on one value, which an empty text passes. `mend` gives the text that was likely meant."""
    failing: dict[Write, int] = {}
    for text, cells, write in part.texts(blur):
        if text and not test(text):
            failing[write] = failing.get(write, 0) | cells
    for write, cells in failing.items():
        cause = f"{subject_of(write.slot)} must {requirement}"
        if may_show:
            cause += instead(part, write, cells)
        fix = change_to(mend(write.value.label)) if mend and write.template is None else None
        _add(part, write, write.value_span, cells, Fault(cause, advice, fix, code, requirement))
        if code != Code.CONFIG_FAILS_LATER:
            discount(part, cells)


def instead(part: Part, write: Write, cells: int) -> str:
    """The end of a sentence that says what a scalar must be."""
    if write.template is not None:
        text, alike = next(part.reading.analysis.variables.expand(write.template, cells))
        return f", but this gives {'' if alike == cells else 'texts such as '}{_shown(text)}"
    assert isinstance(write.value, Scalar)
    invocation = part.reading.invocation
    text = invocation.text_of(write.value)
    if text != write.value.text:
        return f", but {invocation.generator} writes this as {quoted(text)}"
    return f", not {_shown(text)}"


def _shown(text: str) -> str:
    return quoted(text) if text else "an empty text"


def change_to(text: str | None) -> FixMaker:
    def fix(write: Write) -> Fix | None:
        if not text or write.template is not None or write.kind != "scalar":
            return None
        return fixes.change_to(write.value, text)

    return fix


def require(part: Part, advice: str = "", fix: FixMaker | None = None) -> None:
    """A key or an item that must be there, and not be empty."""
    cells = part.lacking
    if not cells:
        return
    written = cells & part.slot.cells if part.slot else 0
    if part.slot and written:
        cause = f"{subject_of(part.slot)} must not be empty"
        report(part, written, Fault(cause, advice, code=Code.INVALID_CONFIG_VALUE))
    if part.parent and (missing := without(cells, written)):
        report(part.parent, missing, Fault(f"{named(part.parent)} needs {quoted(part.name)}", advice, fix))
    discount(part, cells)


def named(part: Part) -> str:
    """A key or a list item as the subject of a sentence."""
    assert part.slot is not None
    return subject_of(part.slot).replace("An item", "This item", 1)


def clash(part: Part, other: Part, cells: int, fault: Fault, causes: Sequence[Related] = ()) -> None:
    """Two parts that don't go together. It is shown on the first, unless a later layer writes the other."""
    if not cells:
        return
    reading = part.reading
    cells = reading.reportable(reading.reportable(cells, part.slot), other.slot)
    for write, own in part.writes(cells):
        for rival, shared in other.writes(own):
            if _is_later(rival, write):
                # The fix is for the first part, wherever the fault is shown.
                related = [*_other_side(part, write, shared), *causes]
                _add(part, rival, _place(rival), shared, _fixing(fault, write), related)
            else:
                _add(part, write, _place(write), shared, fault, [*_other_side(part, rival, shared), *causes])


def appended(item: Part, inherited: Part, cells: int, fault: Fault) -> None:
    """An item that a layer has added to a list that it should have replaced. That is done at the list's key."""
    assert item.parent is not None and item.parent.slot is not None
    write = item.first_write
    at_key = next(own for own in item.parent.slot.writes if own.layer is write.layer)
    cells = item.reading.reportable(cells, item.slot)
    if not cells:
        return
    span = at_key.span
    related = [Related(_place(inherited.first_write), "the inherited one")]
    if at_key.key and at_key.key.document is not write.layer.node.document and at_key.via:
        include = at_key.via[0].span.first_line()
        # Where both layers include one file, nothing in that file is at fault.
        if _place(write) == related[0].span:
            span, fault = include, fault._replace(advice="An earlier layer includes this file already.", fix=None)
        else:
            related.append(Related(include, "it is included here"))
    _add(item, write, span, cells, fault, related)


def _is_later(write: Write, than: Write) -> bool:
    return write.layer is not than.layer and write.order > than.order


def _fixing(fault: Fault, write: Write) -> Fault:
    fix = fault.fix
    return fault._replace(fix=lambda _: fix(write)) if fix else fault


def _other_side(part: Part, write: Write, cells: int) -> list[Related]:
    subject = subject_of(write.slot).replace("An item", "an item", 1)
    return [Related(_place(write), f"the other side: {subject}"), *params_behind(part.reading.analysis, write, cells)]


def _outermost_list(write: Write) -> Slot | None:
    return next((step.parent for step in write.slot.lineage() if step.name is None), None)


def repeated(repeat: Repeat, fault: Fault, cells: int | None = None) -> None:
    """A text that an earlier item has too, in all the cells that have both or in some."""
    first, later = repeat.first, repeat.later
    cells = repeat.cells if cells is None else repeat.cells & cells
    if not cells:
        return
    directives = later.field.reading.invocation.list_directives
    is_inherited = first.write.layer is not later.write.layer
    if directives and is_inherited and _outermost_list(first.write) is _outermost_list(later.write):
        remove = directives.remove
        appends = f"Lists append, so this item does not take the inherited one's place: `{remove}` that one first."
        fault = fault._replace(advice=f"{fault.advice} {appends}".strip())
    related = [Related(first.write.value_span, "it is first here")]
    related += params_behind(later.field.reading.analysis, first.write, cells)
    _add(later.field, later.write, later.write.value_span, cells, fault, related)


def needs(part: Part, cells: int, fault: Fault, lost: Iterable[Write]) -> None:
    """A part that needs something which is not there. `lost` are the writes that would have given it.

    If a layer after the part's own took such a write away, the fault is shown where it did.
    """
    if not cells:
        return
    cells = part.reading.reportable(cells, part.slot)
    takings = [(culprit, taken) for write in lost for culprit, taken in write.fates]
    takings.sort(key=lambda taking: -taking[0].order)
    for write, own in part.writes(cells):
        for culprit, taken in takings:
            if not taken & own:
                continue
            if _is_later(culprit, write):
                _report_taking(part, write, culprit, taken & own, fault)
            else:
                related = [Related(culprit.span, "what it needs is taken away here")]
                _add(part, write, _place(write), taken & own, fault, related)
            own = without(own, taken)
        if own:
            _add(part, write, _place(write), own, fault)


def _report_taking(part: Part, write: Write, culprit: Write, cells: int, fault: Fault) -> None:
    place = part.reading.analysis.place(write.span)
    advice = f"This takes away what {place} needs."
    # To add again what a layer removes on purpose would be no fix.
    fix = fault.fix if culprit.verb in ("set", "replace") and not fault.topic else None
    related = [Related(_place(write), "it is needed here")]
    _add(part, culprit, culprit.span, cells, fault._replace(advice=advice, fix=fix), related)


def needs_key(part: Part, key: Part, cells: int, fault: Fault) -> None:
    """A part that, in some cells, needs another key to be given."""
    if cells:
        needs(part, cells & key.lacking, fault, key.slot.writes if key.slot else ())


def exclusive(first: Part, second: Part, cells: int) -> None:
    """Two keys of one map that are both given in some cells."""
    if cells and first.parent:
        cause = f"{named(first.parent)} has both {quoted(first.name)} and {quoted(second.name)}"
        clash(second, first, cells, Fault(cause, "Keep one of them."))
