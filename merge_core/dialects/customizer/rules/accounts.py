"""`os.users` and `os.groups`."""

from merge_core.base.codes import Code
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, must, report, require
from merge_core.dialects.customizer.schema.system import GROUP, PASSWORD, USER
from merge_core.dialects.customizer.view.values import Part


@rule(USER, GROUP)
def has_a_name(account: Part) -> None:
    require(account["name"])
    must(account["name"], str.strip, "not be blank", may_show=False)


@rule(PASSWORD)
def is_locked(password: Part) -> None:
    """Only development builds take the other types, so what those demand of `value` is not checked."""
    require(password["type"], "Official builds of Image Customizer take only `locked`.")
    fault = Fault(
        "Official builds of Image Customizer take only the password type `locked`",
        "Log in with `sshPublicKeys` instead.",
        code=Code.INVALID_CONFIG_VALUE,
    )
    report(password["type"], password["type"].where(lambda text: text != "locked"), fault)


@rule(PASSWORD)
def has_no_value_when_locked(password: Part) -> None:
    cells = password["type"].equals("locked") & password["value"].given
    report(password["type"], cells, Fault("A `locked` password takes no `value`"))
