"""Rules for `os`: the host name, packages, services, kernel modules, UKIs, users and groups."""

import re
from datetime import date

from merge_core.base.codes import Code
from merge_core.base.words import joined, quoted
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    report,
    report_conflict,
    report_duplicate,
    require,
    require_text,
)
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.system import GROUP, MODULE, OS, PACKAGES, PASSWORD, SERVICES, USER
from merge_core.dialects.customizer.view.text_index import duplicates
from merge_core.dialects.customizer.view.values import ConfigValue

_LABEL = "[A-Za-z0-9][A-Za-z0-9-]{0,62}"
_DNS_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*\.?")
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IP_ADDRESS = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")
_LETTER = re.compile("[A-Za-z-]")
_LABEL_RUN = re.compile("[A-Za-z0-9][A-Za-z0-9-]*")
_MAX_HOSTNAME_LENGTH = 255  # The dots do not count.

# Go is looser than RFC 3339: it takes a one-digit hour, a comma before the fraction, and offsets up to 24:60.
_CLOCK = r"T(?:[01]?[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.,][0-9]+)?"
_ZONE = r"(?:Z|[+-](?:[01][0-9]|2[0-4]):(?:[0-5][0-9]|60))"
_MOMENT = rf"([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})(?:{_CLOCK}{_ZONE})?"


@rule(OS)
def hostname_is_a_dns_name(os: ConfigValue) -> None:
    require_text(
        os["hostname"],
        _is_hostname,
        "be a DNS name",
        "Each label has up to 63 letters, digits and hyphens, and starts with no hyphen. An IP address is no name.",
        correct=_with_hyphens,
        abstraction=_abstract_hostname,
    )


def _is_hostname(text: str) -> bool:
    fits = len(text) - text.count(".") <= _MAX_HOSTNAME_LENGTH
    return fits and _DNS_NAME.fullmatch(text) is not None and not _IP_ADDRESS.fullmatch(text)


def _with_hyphens(text: str) -> str | None:
    corrected = re.sub("[_ ]", "-", text)
    return corrected if _is_hostname(corrected) else None


def _abstract_hostname(text: str) -> str:
    """Keep only the lengths of a text's labels, once it cannot be an IP address."""
    if len(text) > 2 * _MAX_HOSTNAME_LENGTH:
        return "_"
    if not _LETTER.search(text):
        return text
    return _LABEL_RUN.sub(lambda run: "x" * len(run[0]), text)


@rule(PACKAGES)
def snapshot_time_is_a_moment(packages: ConfigValue) -> None:
    require_text(
        packages["snapshotTime"], _is_moment, "be a date such as 2025-05-20, or a time such as 2025-05-20T15:04:05Z"
    )


def _is_moment(text: str) -> bool:
    found = re.fullmatch(_MOMENT, text)
    if found is None:
        return False
    year, month, day = map(int, found.groups())
    try:
        # Go has a year 0, and the calendar repeats after 400 years.
        date(year or 400, month, day)
    except ValueError:
        return False
    return True


@rule(SERVICES)
def services_have_names(services: ConfigValue) -> None:
    for key in ("enable", "disable"):
        for service in services[key].items_that_may_have(None, [""]):
            require(service)


def _is_one_word(text: str) -> bool:
    return " " not in text and "\n" not in text


@rule(MODULE)
def module_has_a_name(module: ConfigValue) -> None:
    require(module["name"])
    require_text(module["name"], _is_one_word, "have no spaces")


@rule(MODULE)
def module_options_are_single_words(module: ConfigValue) -> None:
    for option in module["options"].keyed():
        if not option.name or not _is_one_word(option.name):
            cause = f"The name of a module's option must be one word, not {quoted(option.name)}"
            report(option, option.within, Problem(cause, code=Code.INVALID_CONFIG_VALUE))
        else:
            require(option)
            require_text(option, _is_one_word, "have no spaces", show_value=False)


@rule(MODULE)
def disabled_module_has_no_options(module: ConfigValue) -> None:
    if module["options"].keyed():
        problem = Problem(
            "The build stops at `options` for a module with `loadMode: disable`",
            "Leave them out, or use `auto` or `always`.",
            code=Code.CONFIG_FAILS_LATER,
        )
        report_conflict(module["options"], module["loadMode"], module["loadMode"].equals("disable"), problem)


@rule(OS)
def modules_are_listed_once(os: ConfigValue) -> None:
    for duplicate in duplicates(os["modules"], "name"):
        report_duplicate(
            duplicate, Problem(f"The module {quoted(duplicate.text)} is listed twice", topic="module twice")
        )


@rule(CONFIG)
def uki_mode_allows_the_changes(config: ConfigValue) -> None:
    os, storage = config["os"], config["storage"]
    mode = os["uki"]["mode"]
    if not mode.present:
        return
    reset, reinitialize = os["bootloader"]["resetType"], storage["reinitializeVerity"]
    new_initramfs = {reset: reset.equals("hard-reset")}
    for value in (storage["verity"], os["overlays"]):
        new_initramfs[value] = value.given
    new_command_line = {reinitialize: reinitialize.equals("all")}
    for value in (os["selinux"]["mode"], os["kernelCommandLine"]["extraCommandLine"]):
        new_command_line[value] = value.given
    _rule_out(mode, "modify", new_initramfs)
    _rule_out(mode, "passthrough", new_initramfs | new_command_line)


def _rule_out(mode: ConfigValue, name: str, changes: dict[ConfigValue, int]) -> None:
    cells = mode.equals(name)
    clashing = [value for value, having in changes.items() if having & cells]
    analysis = mode.context.analysis
    paths = [quoted(analysis.key_path(value.slot).removeprefix("config.")) for value in clashing if value.slot]
    problem = Problem(
        f"The UKI mode `{name}` does not go with {joined(paths, 'or')}", "Such changes need `mode: create`."
    )
    for value in clashing:
        report_conflict(mode, value, changes[value] & cells, problem)


@rule(USER, GROUP)
def has_a_name(account: ConfigValue) -> None:
    require(account["name"])
    require_text(account["name"], str.strip, "not be blank", show_value=False)


@rule(PASSWORD)
def is_locked(password: ConfigValue) -> None:
    """Only development builds take the other types, so what those demand of `value` is not checked."""
    require(password["type"], "Official builds of Image Customizer take only `locked`.")
    problem = Problem(
        "Official builds of Image Customizer take only the password type `locked`",
        "Log in with `sshPublicKeys` instead.",
        code=Code.INVALID_CONFIG_VALUE,
    )
    report(password["type"], password["type"].where(lambda text: text != "locked"), problem)


@rule(PASSWORD)
def has_no_value_when_locked(password: ConfigValue) -> None:
    cells = password["type"].equals("locked") & password["value"].given
    report(password["type"], cells, Problem("A `locked` password takes no `value`"))
