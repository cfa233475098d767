"""What rules are written with: their registry, and the ways to report a problem on the write that must change."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.dialects.customizer.invocation import ListDirectives
from merge_core.dialects.customizer.view.text_index import Duplicate, duplicates
from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.editing import fixes, snippets
from merge_core.editing.layout import layout_of
from merge_core.model.projection import holds_secret, literal
from merge_core.model.schema import Schema
from merge_core.model.template_texts import Abstraction
from merge_core.model.tree import Layer, Slot, Write
from merge_core.schema.validation import subject_of
from merge_core.syntax.nodes import Scalar

Rule = Callable[[ConfigValue], None]

RULES: dict[Schema, list[Rule]] = {}


# It takes the write that the problem is shown on.
FixFactory = Callable[[Write], Fix | None]

_SEPARATOR = re.compile(r"[ \t\n:,]")
_SPACE = re.compile(r"[ \t\n]")


class Problem(NamedTuple):
    cause: str
    advice: str = ""
    fix: FixFactory | None = None
    code: Code = Code.INVALID_CONFIG
    topic: str = ""  # If the cause can differ from cell to cell, this names what the causes have in common.
    other_fixes: Sequence[FixFactory] = ()  # These are less likely to be meant than `fix`.


def rule(*schemas: Schema) -> Callable[[Rule], Rule]:
    """Register a function to run on every value of these schemas, after the rules above it in its file.

    A pass is remembered, so a rule inside a list item must look at that item alone, and one under `storage` at
    nothing outside that section.
    """

    def register(function: Rule) -> Rule:
        for schema in schemas:
            RULES.setdefault(schema, []).append(function)
        return function

    return register


def _add(
    value: ConfigValue, write: Write, span: Span, cells: int, problem: Problem, related: Sequence[Related] = ()
) -> None:
    context = value.context
    offered = [fix for factory in (problem.fix, *problem.other_fixes) if factory and (fix := factory(write))]
    context.reported.append((value.slot or write.slot, cells))
    context.findings.append(
        Finding(
            problem.code,
            span,
            problem.cause,
            problem.advice,
            cells,
            list(dict.fromkeys([*related, *context.analysis.variables.params_behind(write, cells)])),
            offered,
            topic=problem.topic or problem.cause,
        )
    )


def _span_of(write: Write) -> Span:
    """Return the span of a scalar itself, or else the key or the first line of a map or list."""
    return write.value_span if write.kind == "scalar" else write.span


def report(value: ConfigValue, cells: int, problem: Problem, related: Sequence[Related] = ()) -> None:
    """Report a problem on the value itself."""
    if cells:
        for write, own in value.writes(cells):
            _add(value, write, _span_of(write), own, problem, related)


def require_text(
    value: ConfigValue,
    test: Callable[[str], object],
    requirement: str,
    advice: str = "",
    *,
    correct: Callable[[str], str | None] | None = None,
    abstraction: Abstraction | None = None,
    show_value: bool = True,
    code: Code = Code.INVALID_CONFIG_VALUE,
) -> None:
    """Report each non-empty text of a value that fails a test. `correct` gives the text that was probably meant."""
    failing: dict[Write, int] = {}
    for text, cells, write in value.texts(abstraction):
        if text and not test(text):
            failing[write] = failing.get(write, 0) | cells
    for write, cells in failing.items():
        cause = f"{subject_of(write.slot)} must {requirement}"
        if show_value:
            cause += describe_actual(value, write, cells)
        fix = change_to(correct(write.value.label)) if correct and write.template is None else None
        _add(value, write, write.value_span, cells, Problem(cause, advice, fix, code, requirement))
        if code != Code.CONFIG_FAILS_LATER:
            value.suppress(cells)


def describe_actual(value: ConfigValue, write: Write, cells: int) -> str:
    """Return the end of a sentence that says what a scalar must be, such as ", not `x`"."""
    if write.template is not None:
        text, alike = next(value.context.analysis.variables.expand(write.template, cells))
        return f", but this gives {'' if alike == cells else 'values such as '}{_shown(text)}"
    assert isinstance(write.value, Scalar)
    invocation = value.context.invocation
    text = invocation.text_of(write.value)
    if text != write.value.text:
        return f", but {invocation.generator} writes this as {quoted(text)}"
    return f", not {_shown(text)}"


def _shown(text: str) -> str:
    return quoted(text) if text else "an empty string"


def change_to(text: str | None) -> FixFactory:
    def fix(write: Write) -> Fix | None:
        if not text or write.template is not None or write.kind != "scalar":
            return None
        return fixes.change_to(write.value, text)

    return fix


def require(value: ConfigValue, advice: str = "", fix: FixFactory | None = None) -> None:
    """Report a key or an item in the cells in which it is absent or empty."""
    cells = value.lacking
    if not cells:
        return
    written = cells & value.slot.cells if value.slot else 0
    if value.slot and written:
        cause = f"{subject_of(value.slot)} must not be empty"
        report(value, written, Problem(cause, advice, code=Code.INVALID_CONFIG_VALUE))
    if value.parent and (missing := without(cells, written)):
        report(value.parent, missing, Problem(f"{value.parent.subject} needs {quoted(value.name)}", advice, fix))
    value.suppress(cells)


def report_conflict(
    value: ConfigValue, other: ConfigValue, cells: int, problem: Problem, causes: Sequence[Related] = ()
) -> None:
    """Report two values that exclude each other, on the first one unless a later layer writes the other."""
    if not cells:
        return
    for slot in (value.slot, other.slot):
        cells = value.context.reportable(cells, slot, merge_errors_only=True)
    for write, own in value.writes(cells):
        for other_write, shared in other.writes(own):
            shown, opposite = (other_write, write) if _is_later(other_write, write) else (write, other_write)
            related = [*_other_side(value, opposite, shared), *causes]
            # The fix is for the first value, wherever the problem is shown.
            _add(value, shown, _span_of(shown), shared, _with_fix_for(problem, write), related)


def report_appended_item(item: ConfigValue, inherited: ConfigValue, cells: int, problem: Problem) -> None:
    """Report an item that a layer has appended to a list that it should have replaced, on the list's key."""
    assert item.parent is not None and item.parent.slot is not None
    write = item.first_write
    at_key = next(own for own in item.parent.slot.writes if own.layer is write.layer)
    cells = item.context.reportable(cells, item.slot, merge_errors_only=True)
    if not cells:
        return
    span = at_key.span
    related = [Related(_span_of(inherited.first_write), "the inherited one")]
    if at_key.key and at_key.key.document is not write.layer.node.document and at_key.via:
        include = at_key.via[0].span.first_line()
        # Where both layers include one file, the mistake is not in that file.
        if _span_of(write) == related[0].span:
            span, problem = include, problem._replace(advice="An earlier layer includes this file already.", fix=None)
        else:
            related.append(Related(include, "it is included here"))
    _add(item, write, span, cells, problem, related)


def _is_later(write: Write, than: Write) -> bool:
    return write.layer is not than.layer and write.order > than.order


def _with_fix_for(problem: Problem, write: Write) -> Problem:
    fix = problem.fix
    return problem._replace(fix=lambda _: fix(write)) if fix else problem


def _other_side(value: ConfigValue, write: Write, cells: int) -> list[Related]:
    subject = subject_of(write.slot).replace("An item", "an item", 1)
    return [
        Related(_span_of(write), f"the other side: {subject}"),
        *value.context.analysis.variables.params_behind(write, cells),
    ]


def _outermost_list(write: Write) -> Slot | None:
    return next((step.parent for step in write.slot.lineage() if step.name is None), None)


def remove_inherited(item: Write, layer: Layer, directives: ListDirectives, name: str = "") -> FixFactory:
    """Make a later layer remove an inherited item from its list."""

    def fix(_: Write) -> Fix:
        keys = tuple(step.name or "" for step in item.slot.lineage()[:-1])
        value = literal(item, item.value)

        def edits() -> list[Replace]:
            return directives.remove_item(layer.node, keys, snippets.item(value, layout_of(layer.node.document).style))

        shown = quoted(name or item.value.label)
        title = f"Take {shown} out of the inherited {quoted(keys[-1])} with `{directives.remove}`"
        return Fix(title, edits, Intent(keys=[keys]))

    return fix


def report_duplicate(duplicate: Duplicate, problem: Problem, cells: int | None = None) -> None:
    """Report a text that an earlier item has too, in all the cells that have both or only in the given ones."""
    first, later = duplicate.first, duplicate.later
    cells = duplicate.cells if cells is None else duplicate.cells & cells
    if not cells:
        return
    directives = later.field.context.invocation.list_directives
    is_inherited = first.write.layer is not later.write.layer
    if directives and is_inherited and _outermost_list(first.write) is _outermost_list(later.write):
        remove = directives.remove
        appends = f"Lists append, so this item does not take the inherited one's place: `{remove}` that one first."
        problem = problem._replace(advice=f"{problem.advice} {appends}".strip())
        item = first.item.first_write
        # The removal repeats the item, which must not bring a credential into another file.
        if item.slot.parent is _outermost_list(item) and not holds_secret(later.field.context.analysis, item):
            removal = remove_inherited(item, later.write.layer, directives, first.write.value.label)
            problem = problem._replace(other_fixes=[removal])
    related = [Related(first.write.value_span, "it is first here")]
    related += later.field.context.analysis.variables.params_behind(first.write, cells)
    _add(later.field, later.write, later.write.value_span, cells, problem, related)


def report_repeated_items(items: ConfigValue, key: str, noun: str) -> list[Duplicate]:
    """Report and return the items of a list that have the same name at a key as an earlier one."""
    found = list(duplicates(items, key))
    for duplicate in found:
        report_duplicate(
            duplicate, Problem(f"The {noun} {quoted(duplicate.text)} is listed twice", topic=f"{noun} twice")
        )
    return found


def report_missing(
    value: ConfigValue, cells: int, problem: Problem, lost: Iterable[Write], related: Sequence[Related] = ()
) -> None:
    """Report a value that needs something which is not there. `lost` are the writes that would have given it.

    If a layer after the value's own removed such a write, the problem is shown at the removal.
    """
    if not cells:
        return
    cells = value.context.reportable(cells, value.slot, merge_errors_only=True)
    removals = [(overrider, taken) for write in lost for overrider, taken in write.overridden_by]
    removals.sort(key=lambda removal: -removal[0].order)
    for write, own in value.writes(cells):
        for overrider, taken in removals:
            if not taken & own:
                continue
            if _is_later(overrider, write):
                _report_removal(value, write, overrider, taken & own, problem)
            else:
                removal = Related(overrider.span, "what it needs is removed here")
                _add(value, write, _span_of(write), taken & own, problem, [removal, *related])
            own = without(own, taken)
        if own:
            _add(value, write, _span_of(write), own, problem, related)


def _report_removal(value: ConfigValue, write: Write, overrider: Write, cells: int, problem: Problem) -> None:
    place = value.context.analysis.place(write.span)
    advice = f"This removes what {place} needs."
    # To add again what a layer removes on purpose would be no fix.
    fix = problem.fix if overrider.verb in ("set", "replace") and not problem.topic else None
    related = [Related(_span_of(write), "it is needed here")]
    _add(value, overrider, overrider.span, cells, problem._replace(advice=advice, fix=fix, other_fixes=()), related)


def report_both_given(first: ConfigValue, second: ConfigValue, cells: int) -> None:
    """Report two keys of one map that exclude each other and are both given in some cells."""
    if cells and first.parent:
        cause = f"{first.parent.subject} has both {quoted(first.name)} and {quoted(second.name)}"
        report_conflict(second, first, cells, Problem(cause, "Keep one of them."))


def cleaned(path: str) -> str:
    """Return the shortest spelling of a path, as Go gives it."""
    return posixpath.normpath(re.sub("^/+", "/", path))


def check_path(path: ConfigValue) -> None:
    require(path)
    require_text(path, lambda text: not _SEPARATOR.search(text), "have no space, colon or comma")
    require_text(
        path, lambda text: text.startswith("/"), "be an absolute path", correct=lambda text: cleaned(f"/{text}")
    )


def check_mount_options(options: ConfigValue) -> None:
    # Options can hold a password, so they are not repeated.
    require_text(
        options,
        lambda text: not _SPACE.search(text),
        "have no spaces",
        "Separate options by commas alone.",
        show_value=False,
    )
