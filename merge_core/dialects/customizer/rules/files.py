"""Rules for additional files and folders, scripts and kernel arguments, most of which several sections share."""

from merge_core.base.codes import Code
from merge_core.dialects.customizer.rules.paths import cleaned
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Problem, report, report_both_given, require, require_text
from merge_core.dialects.customizer.schema.common import ADDITIONAL_FILE, KERNEL_COMMAND_LINE
from merge_core.dialects.customizer.schema.system import DIRECTORY, SCRIPT
from merge_core.dialects.customizer.view.values import ConfigValue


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
