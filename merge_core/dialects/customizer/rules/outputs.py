"""`output` and `baseConfigs`."""

from merge_core.base.codes import Code
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, must, report, require
from merge_core.dialects.customizer.schema import BASE_CONFIG, CONFIG
from merge_core.dialects.customizer.schema.outputs import ARTIFACTS
from merge_core.dialects.customizer.view.values import Part

_FORMATS_THAT_NEED_PACKAGE_DATA = ("iso", "pxe-dir", "pxe-tar", "cosi", "baremetal-image")


@rule(ARTIFACTS)
def artifacts_are_complete(artifacts: Part) -> None:
    require(artifacts["items"])
    if "output.artifacts.path" not in artifacts.reading.invocation.generated_keys:
        require(artifacts["path"])


@rule(BASE_CONFIG)
def base_config_has_a_path(base: Part) -> None:
    require(base["path"])
    must(base["path"], str.strip, "not be blank", may_show=False)


@rule(CONFIG)
def package_manager_stays_for_some_formats(config: Part) -> None:
    if not config.reading.invocation.generator:
        check_format_keeps_package_manager(config, config["output"]["image"]["format"])


def check_format_keeps_package_manager(config: Part, output_format: Part, advice_for_default: str = "") -> None:
    """Report `removePackageManager` in the cells whose output format needs the package database."""
    removal = config["os"]["packages"]["removePackageManager"]
    for text, cells, write in output_format.only(removal.is_true).texts():
        if text not in _FORMATS_THAT_NEED_PACKAGE_DATA:
            continue
        cause = f"The build stops, as `removePackageManager` does not work with the format {quoted(text)}"
        fault = Fault(cause, code=Code.CONFIG_FAILS_LATER, topic="format")
        if write.verb == "default":
            report(removal, cells, fault._replace(advice=advice_for_default))
        else:
            clash(removal, output_format, cells, fault)
