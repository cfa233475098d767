"""Rules for `os` and `scripts`, and for the files and kernel arguments that `iso` and `pxe` take too."""

import re
from datetime import date
from functools import lru_cache

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import joined, quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    check_mount_options,
    check_path,
    cleaned,
    report,
    report_both_given,
    report_conflict,
    report_duplicate,
    report_repeated_items,
    require,
    require_text,
    rule,
)
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.common import ADDITIONAL_FILE, KERNEL_COMMAND_LINE
from merge_core.dialects.customizer.schema.system import (
    DIRECTORY,
    GROUP,
    MODULE,
    OS,
    OVERLAY,
    PACKAGES,
    PASSWORD,
    SCRIPT,
    SERVICES,
    USER,
)
from merge_core.dialects.customizer.view.devices import (
    cells_with_unknown_mounts,
    cells_without_option,
    mount_path,
    mounts,
)
from merge_core.dialects.customizer.view.text_index import TextIndex, duplicates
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

_OWN_FOLDERS = ("mountPoint", "upperDir", "workDir")
_EARLY = "x-initrd.mount"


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


@lru_cache(maxsize=1024)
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
    report_repeated_items(os["modules"], "name", "module")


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
    require(
        password["type"],
        "Official builds of Image Customizer take only `locked`.",
        quick_fixes.add_key("type", "locked"),
    )
    problem = Problem(
        "Official builds of Image Customizer take only the password type `locked`",
        "Log in with `sshPublicKeys` instead.",
        code=Code.INVALID_CONFIG_VALUE,
    )
    report(password["type"], password["type"].where(lambda text: text != "locked"), problem)


@rule(PASSWORD)
def has_no_value_when_locked(password: ConfigValue) -> None:
    cells = password["type"].equals("locked") & password["value"].given
    report(
        password["type"],
        cells,
        Problem("A `locked` password takes no `value`", fix=quick_fixes.remove_key(password["value"])),
    )


@rule(ADDITIONAL_FILE, DIRECTORY)
def has_a_destination(item: ConfigValue) -> None:
    require(item["destination"])


@rule(ADDITIONAL_FILE)
def file_has_one_source(file: ConfigValue) -> None:
    source, content = file["source"], file["content"]
    # An empty `content` makes an empty file.
    report_both_given(source, content, source.given & content.present)
    if cells := source.lacking & content.absent:
        report(file, cells, Problem(f"{file.subject} needs `source` or `content`"))


@rule(DIRECTORY)
def has_a_source(directory: ConfigValue) -> None:
    require(directory["source"])


@rule(KERNEL_COMMAND_LINE)
def arguments_are_not_empty(command_line: ConfigValue) -> None:
    for argument in command_line["extraCommandLine"].items_that_may_have(None, [""]):
        require(argument)


@rule(SCRIPT)
def script_has_one_source(script: ConfigValue) -> None:
    path, content = script["path"], script["content"]
    report_both_given(path, content, path.given & content.given)
    if cells := path.lacking & content.lacking:
        report(script, cells, Problem(f"{script.subject} needs `path` or `content`"))


@rule(SCRIPT)
def script_lies_in_the_configs_folder(script: ConfigValue) -> None:
    require_text(
        script["path"],
        lambda text: cleaned(text).partition("/")[0] not in ("", ".."),
        "be relative and stay inside the config's folder",
        "The build sees only that folder. Move the script there, or give it as `content`.",
        code=Code.CONFIG_FAILS_LATER,
    )


@rule(OVERLAY)
def paths_are_valid(overlay: ConfigValue) -> None:
    for key in _OWN_FOLDERS:
        check_path(overlay[key])
    for path in (*overlay["lowerDirs"].items(), *overlay["mountDependencies"].items()):
        check_path(path)
    check_mount_options(overlay["mountOptions"])


@rule(OVERLAY)
def upper_and_work_lie_apart(overlay: ConfigValue) -> None:
    upper, work = overlay["upperDir"], overlay["workDir"]
    for own in upper.texts():
        for other in work.texts():
            first, second = (path.removesuffix("/") + "/" for path in (own.text, other.text))
            if own.text == other.text:
                problem = Problem("`workDir` must not be the same as `upperDir`")
            elif first != second and (first.startswith(second) or second.startswith(first)):
                problem = Problem(
                    "Neither of `workDir` and `upperDir` may lie inside the other", "Put them side by side."
                )
            else:
                continue
            report_conflict(work, upper, own.cells & other.cells, problem)


@rule(OS)
def overlays_share_no_folder(os: ConfigValue) -> None:
    overlays = os["overlays"]
    if not overlays.present:
        return
    reported: dict[object, int] = {}  # An overlay that is given twice gets one warning in each cell.
    for key in _OWN_FOLDERS:
        for duplicate in duplicates(overlays, key):
            overlay = duplicate.later.item.slot
            problem = Problem(f"Two overlays have the {quoted(key)} {quoted(duplicate.text)}", topic="overlay twice")
            report_duplicate(duplicate, problem, without(duplicate.cells, reported.get(overlay, 0)))
            reported[overlay] = reported.get(overlay, 0) | duplicate.cells


@rule(CONFIG)
def initrd_dependencies_are_mounted_early(config: ConfigValue) -> None:
    """Without `disks` the mounts are the base image's, which cannot be seen."""
    dependencies = []
    for overlay in config["os"]["overlays"].items():
        cells = overlay["isInitrdOverlay"].is_true & config["storage"]["disks"].given
        dependencies += overlay.only(cells)["mountDependencies"].items()
    if not dependencies:
        return
    filesystems = config["storage"]["filesystems"]
    suppressed = filesystems.suppressed
    for filesystem in filesystems.items():
        suppressed |= cells_with_unknown_mounts(filesystem)
    points = {mount_path(mount): mount for filesystem in filesystems.items() for mount in mounts(filesystem)}
    paths = TextIndex(points)
    for dependency in dependencies:
        for text, cells, _ in dependency.texts():
            cause = f"The build stops, as this initrd overlay waits for {quoted(text)}, where no file system is mounted"
            unmounted = without(cells, paths.cells.get(text, 0) | suppressed)
            report(dependency, unmounted, Problem(cause, code=Code.CONFIG_FAILS_LATER, topic="unmounted"))
            for use, shared in paths.first_uses(text, cells):
                _check_mounted_early(dependency, points[use.field].only(shared), text)


def _check_mounted_early(dependency: ConfigValue, mount: ConfigValue, path: str) -> None:
    problem = Problem(
        f"The build stops, as an initrd overlay waits for {quoted(path)}, whose mount lacks the option `{_EARLY}`",
        fix=quick_fixes.add_mount_option(mount, _EARLY),
        code=Code.CONFIG_FAILS_LATER,
        topic="mounted late",
    )
    report_conflict(dependency, mount, cells_without_option(mount, _EARLY), problem)
