"""Rules for the effective config, whose values may come from different files of a chain of base configs."""

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Related
from merge_core.base.words import quoted
from merge_core.dialects.customizer.chain import Chain
from merge_core.dialects.customizer.rules.previews import cells_without_feature, report_missing_feature
from merge_core.dialects.customizer.rules.reporting import Problem, report, report_conflict
from merge_core.dialects.customizer.view.text_index import duplicates
from merge_core.dialects.customizer.view.values import ConfigValue

_LATER = Code.CONFIG_FAILS_LATER
_LIVE_FORMATS = ("iso", "pxe-dir", "pxe-tar")
_FORMATS_THAT_NEED_PACKAGE_DATA = (*_LIVE_FORMATS, "cosi", "baremetal-image")
# The keys that only the item which creates an account can have.
CREATION_KEYS = {"users": ("uid", "homeDirectory"), "groups": ("gid",)}


def check_effective_config(config: ConfigValue) -> None:
    _accounts_are_created_once(config["os"])
    if not config.context.invocation.generator:  # A generator passes the input and the format as flags.
        check_format_keeps_package_manager(config, config["output"]["image"]["format"])
        check_distro_has_its_feature(config, config["input"]["image"]["azureLinux"]["version"])
        _iso_stays_a_live_image(config)


def check_chain(config: ConfigValue, chain: Chain) -> None:
    """Report what two files of the chain may not both have."""
    _storage_is_in_one_file(config, chain)
    base_url, file_url = config["pxe"]["bootstrapBaseUrl"], config["pxe"]["bootstrapFileUrl"]
    problem = Problem(
        "A PXE build stops, as the chain of configs sets both `bootstrapBaseUrl` and `bootstrapFileUrl`",
        "A later file cannot unset either, so use the same key in both files.",
        code=_LATER,
    )
    for write, cells in base_url.writes(base_url.given & file_url.given):
        for other, shared in file_url.writes(cells):
            # Within one file, its own validation refuses them.
            if write.layer is not other.layer and not chain.top_spans.keys().isdisjoint([write.layer, other.layer]):
                report_conflict(file_url, base_url, shared, problem)


def _storage_is_in_one_file(config: ConfigValue, chain: Chain) -> None:
    storage, context = config["storage"].slot, config.context
    for write in storage.writes if storage else ():
        if write.layer not in chain.top_spans:
            continue
        for later, cells in write.overridden_by:
            cause = f"Only one file of a chain may have `storage`, and {quoted(write.layer.label)} has it already"
            related = [Related(write.span, "it is first here")]
            advice = "Image Customizer does not merge layouts."
            context.findings.append(Finding(Code.INVALID_CONFIG, later.span, cause, advice, cells, related))
        if write.effective_cells and context.invocation.is_before((1, 6)):
            cause = "Before version 1.6, Image Customizer refuses `storage` in a base config"
            span, related = chain.top_spans[write.layer], [Related(write.span, "it is here")]
            context.findings.append(Finding(Code.INVALID_CONFIG, span, cause, "", write.effective_cells, related))


def _accounts_are_created_once(os: ConfigValue) -> None:
    for name, keys in CREATION_KEYS.items():
        for duplicate in duplicates(os[name], "name"):
            order = [item.slot for item in os[name].items()]
            first, repeat = sorted((duplicate.first, duplicate.later), key=lambda use: order.index(use.item.slot))
            account = f"the {name.removesuffix('s')} {quoted(duplicate.text)}"
            for key in keys:
                cause = f"The build stops, as {account} exists by then and takes no `{key}`"
                problem = Problem(cause, f"Only the first item of a name may have `{key}`.", code=_LATER, topic=key)
                report_conflict(repeat.item[key], first.field, repeat.item[key].given & duplicate.cells, problem)


def check_format_keeps_package_manager(
    config: ConfigValue, output_format: ConfigValue, advice_for_default: str = ""
) -> None:
    """Report `removePackageManager` in the cells whose output format needs the package database."""
    removal = config["os"]["packages"]["removePackageManager"]
    for text, cells, write in output_format.only(removal.is_true).texts():
        if text not in _FORMATS_THAT_NEED_PACKAGE_DATA:
            continue
        cause = f"The build stops, as `removePackageManager` does not work with the format {quoted(text)}"
        problem = Problem(cause, code=_LATER, topic="format")
        if write.verb == "default":
            report(removal, cells, problem._replace(advice=advice_for_default))
        else:
            report_conflict(removal, output_format, cells, problem)


def check_distro_has_its_feature(config: ConfigValue, version: ConfigValue) -> None:
    """Report a version of Azure Linux that is still a preview. The feature for that came with release 1.5."""
    cells = version.where(lambda text: text.split(".")[:2] == ["4", "0"])
    if cells and not config.context.invocation.is_before((1, 5)):
        cells &= cells_without_feature(config, "preview-distro-version")
        problem = Problem("The build stops, as Azure Linux 4.0 needs", code=_LATER)
        report_missing_feature(config, version, cells, "preview-distro-version", problem)


def _iso_stays_a_live_image(config: ConfigValue) -> None:
    path, output_format = config["input"]["image"]["path"], config["output"]["image"]["format"]
    if cells := path.where(lambda text: text.endswith(".iso")):
        problem = Problem("The build stops, as an ISO can only become an ISO or PXE files", code=_LATER)
        to_disk = without(cells & output_format.where(bool), output_format.equals(*_LIVE_FORMATS))
        report_conflict(output_format, path, to_disk, problem)
        problem = Problem("The build stops, as an ISO as input cannot get new `disks`", code=_LATER)
        report_conflict(config["storage"]["disks"], path, cells & config["storage"]["disks"].given, problem)
