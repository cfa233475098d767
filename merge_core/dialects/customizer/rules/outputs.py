"""`output` and `baseConfigs`."""

from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import must, require
from merge_core.dialects.customizer.schema import BASE_CONFIG
from merge_core.dialects.customizer.schema.outputs import ARTIFACTS
from merge_core.dialects.customizer.view.values import Part


@rule(ARTIFACTS)
def artifacts_are_complete(artifacts: Part) -> None:
    require(artifacts["items"])
    # tailor sets the path itself.
    if not artifacts.reading.invocation.through_tailor:
        require(artifacts["path"])


@rule(BASE_CONFIG)
def base_config_has_a_path(base: Part) -> None:
    require(base["path"])
    must(base["path"], str.strip, "not be blank", may_show=False)
