"""Rules for settings that Image Customizer accepts, although one undoes the other."""

from collections.abc import Callable, Iterator

from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules.chain import CREATION_KEYS
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    remove_inherited,
    report_conflict,
    report_duplicate,
    rule,
)
from merge_core.dialects.customizer.schema.outputs import ISO, PXE
from merge_core.dialects.customizer.schema.system import OS, PACKAGES, SERVICES
from merge_core.dialects.customizer.view.text_index import TextIndex, TextUse, differing_cells, duplicates
from merge_core.dialects.customizer.view.values import ConfigValue

_CODE = Code.CONFIG_CONTRADICTION


def _in_both(
    one: ConfigValue, other: ConfigValue, normal_form: Callable[[str], str] | None = None
) -> Iterator[tuple[str, TextUse, TextUse, int]]:
    """Yield each name that two lists share, with its item in each list and the cells that have both."""
    if not one.present or not other.present:
        return
    # The lists are long and seldom share a name, which their literal texts show without a look at any cell.
    own, theirs = ({text and (normal_form or str)(text) for _, text in side.plain_texts(None)} for side in (one, other))
    if None not in own | theirs and own.isdisjoint(theirs):
        return
    others = TextIndex(other.items(), normal_form)
    for name, uses in TextIndex(one.items(), normal_form).uses.items():
        for use in uses if name in others.uses else ():
            for other_use, cells in others.first_uses(name, use.cells):
                yield name, use, other_use, cells


def _report_both(one: TextUse, other: TextUse, cells: int, problem: Problem) -> None:
    """Report two items that contradict each other. A later layer most likely meant to remove the inherited one."""
    earlier, later = sorted((one, other), key=lambda use: use.write.order)
    directives = one.field.context.invocation.list_directives
    if directives and earlier.write.layer is not later.write.layer:
        advice = f"To take it out of the inherited list, use `{directives.remove}` under `{earlier.item.name}`."
        fix = remove_inherited(earlier.write, later.write.layer, directives)
        problem = problem._replace(advice=f"{problem.advice} {advice}", fix=fix)
    report_conflict(one.field, other.field, cells, problem)


@rule(PACKAGES)
def removed_packages_are_not_installed(packages: ConfigValue) -> None:
    for name, removal, install, cells in _in_both(packages["remove"], packages["install"]):
        cause = f"{quoted(name)} is under both `install` and `remove`"
        advice = "Removal runs first, so it ends up installed."
        _report_both(removal, install, cells, Problem(cause, advice, code=_CODE, topic="package"))


@rule(SERVICES)
def disabled_services_are_not_enabled(services: ConfigValue) -> None:
    # systemctl adds `.service` to a name that has no suffix.
    shared = _in_both(services["disable"], services["enable"], lambda name: name.removesuffix(".service"))
    for name, disabling, enabling, cells in shared:
        cause = f"{quoted(name)} is under both `enable` and `disable`"
        advice = "Disabling runs last, so it ends up disabled."
        _report_both(disabling, enabling, cells, Problem(cause, advice, code=_CODE, topic="service"))


@rule(OS, ISO, PXE)
def destinations_have_one_content(section: ConfigValue) -> None:
    """Only files are checked, since several folders may be merged into one."""
    for duplicate in duplicates(section["additionalFiles"], "destination"):
        cause = f"{quoted(duplicate.text)} is written twice, differently, and only the last in the list stays"
        cells = differing_cells(duplicate.first.item, duplicate.later.item)
        report_duplicate(duplicate, Problem(cause, code=_CODE, topic="destination"), cells)


@rule(OS)
def users_are_described_once(os: ConfigValue) -> None:
    for duplicate in duplicates(os["users"], "name"):
        cause = f"The user {quoted(duplicate.text)} is given twice, with different settings"
        cells = differing_cells(duplicate.first.item, duplicate.later.item)
        # With one of these keys the build stops, which has a warning of its own.
        cells = without(cells, union(duplicate.later.item[key].given for key in CREATION_KEYS["users"]))
        report_duplicate(duplicate, Problem(cause, code=_CODE, topic="user"), cells)
