"""Statements that Image Customizer carries out, although one undoes the other."""

from collections.abc import Callable, Iterator

from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, repeated
from merge_core.dialects.customizer.schema.outputs import ISO, PXE
from merge_core.dialects.customizer.schema.system import OS, PACKAGES, SERVICES
from merge_core.dialects.customizer.view.text_index import Index, Use, differing_cells, repeats
from merge_core.dialects.customizer.view.values import Part

_CODE = Code.CONFIG_CONTRADICTION


def _in_both(
    one: Part, other: Part, normal_form: Callable[[str], str] | None = None
) -> Iterator[tuple[str, Use, Use, int]]:
    """Each name that two lists share, with its item in each and the cells."""
    if not one.present or not other.present:
        return
    others = Index(other.items(), normal_form)
    for name, uses in Index(one.items(), normal_form).uses.items():
        if name not in others.uses:
            continue
        for use in uses:
            for rival, cells in others.first_uses(name, use.cells):
                yield name, use, rival, cells


def _report_both(one: Use, other: Use, cells: int, fault: Fault) -> None:
    """Across layers, the later one most likely meant to take the inherited item away."""
    earlier, later = sorted((one, other), key=lambda use: use.write.order)
    directives = one.field.reading.invocation.list_directives
    if directives and earlier.write.layer is not later.write.layer:
        advice = f"To take it out of the inherited list, use `{directives.remove}` under `{earlier.item.name}`."
        fix = quick_fixes.remove_inherited(earlier.write, later.write.layer, directives)
        fault = fault._replace(advice=f"{fault.advice} {advice}", fix=fix)
    clash(one.field, other.field, cells, fault)


@rule(PACKAGES)
def removed_packages_are_not_installed(packages: Part) -> None:
    for name, removal, install, cells in _in_both(packages["remove"], packages["install"]):
        cause = f"{quoted(name)} is under both `install` and `remove`"
        advice = "Removal runs first, so it ends up installed."
        _report_both(removal, install, cells, Fault(cause, advice, code=_CODE, topic="package"))


@rule(SERVICES)
def disabled_services_are_not_enabled(services: Part) -> None:
    # systemctl adds `.service` to a name that has no suffix.
    shared = _in_both(services["disable"], services["enable"], lambda name: name.removesuffix(".service"))
    for name, disabling, enabling, cells in shared:
        cause = f"{quoted(name)} is under both `enable` and `disable`"
        advice = "Disabling runs last, so it ends up disabled."
        _report_both(disabling, enabling, cells, Fault(cause, advice, code=_CODE, topic="service"))


@rule(OS, ISO, PXE)
def destinations_have_one_content(section: Part) -> None:
    """Folders are left alone: several may be merged into one."""
    for repeat in repeats(section["additionalFiles"], "destination"):
        cause = f"{quoted(repeat.text)} is written twice, differently, and only the last in the list stays"
        cells = differing_cells(repeat.first.item, repeat.later.item)
        repeated(repeat, Fault(cause, code=_CODE, topic="destination"), cells)


@rule(OS)
def users_are_described_once(os: Part) -> None:
    for repeat in repeats(os["users"], "name"):
        cause = f"The user {quoted(repeat.text)} is given twice, with different settings"
        cells = differing_cells(repeat.first.item, repeat.later.item)
        repeated(repeat, Fault(cause, code=_CODE, topic="user"), cells)
