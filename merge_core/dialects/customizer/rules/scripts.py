"""`scripts`."""

from merge_core.base.codes import Code
from merge_core.dialects.customizer.rules.paths import cleaned
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, exclusive, must, named, report
from merge_core.dialects.customizer.schema.system import SCRIPT
from merge_core.dialects.customizer.view.values import Part


@rule(SCRIPT)
def has_one_source(script: Part) -> None:
    path, content = script["path"], script["content"]
    exclusive(path, content, path.given & content.given)
    if cells := path.lacking & content.lacking:
        report(script, cells, Fault(f"{named(script)} needs `path` or `content`"))


@rule(SCRIPT)
def lies_in_the_configs_folder(script: Part) -> None:
    must(
        script["path"],
        lambda text: cleaned(text).partition("/")[0] not in ("", ".."),
        "be relative and stay inside the config's folder",
        "The build sees only that folder. Move the script there, or give it as `content`.",
        code=Code.CONFIG_FAILS_LATER,
    )
