"""Rules for `os.overlays`."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.paths import check_mount_options, check_path
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Problem, report, report_conflict, report_duplicate
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.system import OS, OVERLAY
from merge_core.dialects.customizer.view.devices import cells_with_unknown_mounts, has_option, mount_path, mounts
from merge_core.dialects.customizer.view.text_index import TextIndex, duplicates
from merge_core.dialects.customizer.view.values import ConfigValue

_OWN_FOLDERS = ("mountPoint", "upperDir", "workDir")
_EARLY = "x-initrd.mount"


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
            if own.text == other.text:
                report_conflict(
                    work, upper, own.cells & other.cells, Problem("`workDir` must not be the same as `upperDir`")
                )
            elif _lies_under(own.text, other.text) or _lies_under(other.text, own.text):
                problem = Problem(
                    "Neither of `workDir` and `upperDir` may lie inside the other", "Put them side by side."
                )
                report_conflict(work, upper, own.cells & other.cells, problem)


def _lies_under(path: str, folder: str) -> bool:
    path, folder = path.removesuffix("/") + "/", folder.removesuffix("/") + "/"
    return path != folder and path.startswith(folder)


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
    late = mount["options"].never(lambda options: has_option(options, _EARLY))
    problem = Problem(
        f"The build stops, as an initrd overlay waits for {quoted(path)}, whose mount lacks the option `{_EARLY}`",
        fix=quick_fixes.add_mount_option(mount, _EARLY),
        code=Code.CONFIG_FAILS_LATER,
        topic="mounted late",
    )
    report_conflict(dependency, mount, late, problem)
