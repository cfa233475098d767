"""`os.overlays`."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules import quick_fixes
from merge_core.dialects.customizer.rules.paths import check_mount_options, check_path
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, repeated, report
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.system import OS, OVERLAY
from merge_core.dialects.customizer.view.devices import has_option, mount_doubt, mount_path, mounts
from merge_core.dialects.customizer.view.text_index import Index, repeats
from merge_core.dialects.customizer.view.values import Part

_OWN_FOLDERS = ("mountPoint", "upperDir", "workDir")
_EARLY = "x-initrd.mount"


@rule(OVERLAY)
def paths_are_valid(overlay: Part) -> None:
    for key in _OWN_FOLDERS:
        check_path(overlay[key])
    for path in (*overlay["lowerDirs"].items(), *overlay["mountDependencies"].items()):
        check_path(path)
    check_mount_options(overlay["mountOptions"])


@rule(OVERLAY)
def upper_and_work_lie_apart(overlay: Part) -> None:
    upper, work = overlay["upperDir"], overlay["workDir"]
    for own in upper.texts():
        for other in work.texts():
            if own.text == other.text:
                clash(work, upper, own.cells & other.cells, Fault("`workDir` must not be the same as `upperDir`"))
            elif _lies_under(own.text, other.text) or _lies_under(other.text, own.text):
                fault = Fault("Neither of `workDir` and `upperDir` may lie inside the other", "Put them side by side.")
                clash(work, upper, own.cells & other.cells, fault)


def _lies_under(path: str, folder: str) -> bool:
    path, folder = path.removesuffix("/") + "/", folder.removesuffix("/") + "/"
    return path != folder and path.startswith(folder)


@rule(OS)
def overlays_share_no_folder(os: Part) -> None:
    overlays = os["overlays"]
    if not overlays.present:
        return
    reported: dict[object, int] = {}  # for each overlay, the cells; one that is given twice is one fault
    for key in _OWN_FOLDERS:
        for repeat in repeats(overlays, key):
            overlay = repeat.later.item.slot
            fault = Fault(f"Two overlays have the {quoted(key)} {quoted(repeat.text)}", topic="overlay twice")
            repeated(repeat, fault, without(repeat.cells, reported.get(overlay, 0)))
            reported[overlay] = reported.get(overlay, 0) | repeat.cells


@rule(CONFIG)
def initrd_dependencies_are_mounted_early(config: Part) -> None:
    """Without `disks` the mounts are the base image's, which cannot be seen."""
    dependencies = []
    for overlay in config["os"]["overlays"].items():
        cells = overlay["isInitrdOverlay"].is_true & config["storage"]["disks"].given
        dependencies += overlay.only(cells)["mountDependencies"].items()
    if not dependencies:
        return
    filesystems = config["storage"]["filesystems"]
    doubt = filesystems.doubt
    for filesystem in filesystems.items():
        doubt |= mount_doubt(filesystem)
    points = {mount_path(mount): mount for filesystem in filesystems.items() for mount in mounts(filesystem)}
    paths = Index(points)
    for dependency in dependencies:
        for text, cells, _ in dependency.texts():
            cause = f"The build stops, as this initrd overlay waits for {quoted(text)}, where no file system is mounted"
            unmounted = without(cells, paths.cells.get(text, 0) | doubt)
            report(dependency, unmounted, Fault(cause, code=Code.CONFIG_FAILS_LATER, topic="unmounted"))
            for use, shared in paths.first_uses(text, cells):
                _check_mounted_early(dependency, points[use.field].only(shared), text)


def _check_mounted_early(dependency: Part, mount: Part, path: str) -> None:
    late = mount["options"].never(lambda options: has_option(options, _EARLY))
    fault = Fault(
        f"The build stops, as an initrd overlay waits for {quoted(path)}, whose mount lacks the option `{_EARLY}`",
        fix=quick_fixes.add_mount_option(mount, _EARLY),
        code=Code.CONFIG_FAILS_LATER,
        topic="mounted late",
    )
    clash(dependency, mount, late, fault)
