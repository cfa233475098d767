"""`os`: the host name, packages, services, kernel modules and UKIs."""

import re
from datetime import date

from merge_core.base.codes import Code
from merge_core.base.words import joined, quoted
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, must, repeated, report, require
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.system import MODULE, OS, PACKAGES, SERVICES
from merge_core.dialects.customizer.view.text_index import repeats
from merge_core.dialects.customizer.view.values import Part

_LABEL = "[A-Za-z0-9][A-Za-z0-9-]{0,62}"
_DNS_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*\.?")
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IP_ADDRESS = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")
_LETTER = re.compile("[A-Za-z-]")
_LABEL_RUN = re.compile("[A-Za-z0-9][A-Za-z0-9-]*")
_LONGEST_HOSTNAME = 255  # without its dots

# Go is looser than RFC 3339: it takes a one-digit hour, a comma before the fraction, and offsets up to 24:60.
_CLOCK = r"T(?:[01]?[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.,][0-9]+)?"
_ZONE = r"(?:Z|[+-](?:[01][0-9]|2[0-4]):(?:[0-5][0-9]|60))"
_MOMENT = rf"([0-9]{{4}})-([0-9]{{2}})-([0-9]{{2}})(?:{_CLOCK}{_ZONE})?"


@rule(OS)
def hostname_is_a_dns_name(os: Part) -> None:
    must(
        os["hostname"],
        _is_hostname,
        "be a DNS name",
        "Each label has up to 63 letters, digits and hyphens, and starts with no hyphen. An IP address is no name.",
        mend=_with_hyphens,
        blur=_blur_hostname,
    )


def _is_hostname(text: str) -> bool:
    fits = len(text) - text.count(".") <= _LONGEST_HOSTNAME
    return fits and _DNS_NAME.fullmatch(text) is not None and not _IP_ADDRESS.fullmatch(text)


def _with_hyphens(text: str) -> str | None:
    mended = re.sub("[_ ]", "-", text)
    return mended if _is_hostname(mended) else None


def _blur_hostname(text: str) -> str:
    """Once a text can be no IP address, only the lengths of its labels matter."""
    if len(text) > 2 * _LONGEST_HOSTNAME:
        return "_"
    if not _LETTER.search(text):
        return text
    return _LABEL_RUN.sub(lambda run: "x" * len(run[0]), text)


@rule(PACKAGES)
def snapshot_time_is_a_moment(packages: Part) -> None:
    must(packages["snapshotTime"], _is_moment, "be a date such as 2025-05-20, or a time such as 2025-05-20T15:04:05Z")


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
def services_have_names(services: Part) -> None:
    for key in ("enable", "disable"):
        for service in services[key].items_that_may_have(None, [""]):
            require(service)


def _is_one_word(text: str) -> bool:
    return " " not in text and "\n" not in text


@rule(MODULE)
def module_has_a_name(module: Part) -> None:
    require(module["name"])
    must(module["name"], _is_one_word, "have no spaces")


@rule(MODULE)
def module_options_are_single_words(module: Part) -> None:
    for option in module["options"].keyed():
        if not option.name or not _is_one_word(option.name):
            cause = f"The name of a module's option must be one word, not {quoted(option.name)}"
            report(option, option.within, Fault(cause, code=Code.INVALID_CONFIG_VALUE))
        else:
            require(option)
            must(option, _is_one_word, "have no spaces", may_show=False)


@rule(MODULE)
def disabled_module_has_no_options(module: Part) -> None:
    if module["options"].keyed():
        fault = Fault(
            "The build stops at `options` for a module with `loadMode: disable`",
            "Leave them out, or use `auto` or `always`.",
            code=Code.CONFIG_FAILS_LATER,
        )
        clash(module["options"], module["loadMode"], module["loadMode"].equals("disable"), fault)


@rule(OS)
def modules_are_listed_once(os: Part) -> None:
    for repeat in repeats(os["modules"], "name"):
        repeated(repeat, Fault(f"The module {quoted(repeat.text)} is listed twice", topic="module twice"))


@rule(CONFIG)
def uki_mode_allows_the_changes(config: Part) -> None:
    os, storage = config["os"], config["storage"]
    mode = os["uki"]["mode"]
    if not mode.present:
        return
    reset, reinitialize = os["bootloader"]["resetType"], storage["reinitializeVerity"]
    new_initramfs = {reset: reset.equals("hard-reset")}
    for part in (storage["verity"], os["overlays"]):
        new_initramfs[part] = part.given
    new_command_line = {reinitialize: reinitialize.equals("all")}
    for part in (os["selinux"]["mode"], os["kernelCommandLine"]["extraCommandLine"]):
        new_command_line[part] = part.given
    _rule_out(mode, "modify", new_initramfs)
    _rule_out(mode, "passthrough", new_initramfs | new_command_line)


def _rule_out(mode: Part, name: str, changes: dict[Part, int]) -> None:
    cells = mode.equals(name)
    clashing = [part for part, having in changes.items() if having & cells]
    analysis = mode.reading.analysis
    paths = [quoted(analysis.key_path(part.slot).removeprefix("config.")) for part in clashing if part.slot]
    fault = Fault(f"The UKI mode `{name}` does not go with {joined(paths, 'or')}", "Such changes need `mode: create`.")
    for part in clashing:
        clash(mode, part, changes[part] & cells, fault)
