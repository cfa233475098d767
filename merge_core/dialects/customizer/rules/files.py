"""Additional files and folders, and kernel arguments. `os`, `iso` and `pxe` share most of them."""

from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, exclusive, named, report, require
from merge_core.dialects.customizer.schema.common import ADDITIONAL_FILE, KERNEL_COMMAND_LINE
from merge_core.dialects.customizer.schema.system import DIRECTORY
from merge_core.dialects.customizer.view.values import Part


@rule(ADDITIONAL_FILE, DIRECTORY)
def has_a_destination(item: Part) -> None:
    require(item["destination"])


@rule(ADDITIONAL_FILE)
def has_one_source(file: Part) -> None:
    source, content = file["source"], file["content"]
    # An empty `content` makes an empty file.
    exclusive(source, content, source.given & content.present)
    if cells := source.lacking & content.absent:
        report(file, cells, Fault(f"{named(file)} needs `source` or `content`"))


@rule(DIRECTORY)
def has_a_source(directory: Part) -> None:
    require(directory["source"])


@rule(KERNEL_COMMAND_LINE)
def arguments_are_not_empty(command_line: Part) -> None:
    for argument in command_line["extraCommandLine"].items_that_may_have(None, [""]):
        require(argument)
