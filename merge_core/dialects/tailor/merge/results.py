"""What the merge gives to the steps after it."""

from dataclasses import dataclass

from merge_core.model.merge_log import MergeLog
from merge_core.model.tree import Slot, Write
from merge_core.model.variables import Variables


@dataclass(frozen=True)
class Merged:
    tree: Slot
    log: MergeLog
    params: list[Write]  # every definition of a param
    variables: Variables
    skipped: int  # the cells that tailor merges, but then leaves out unless they are asked for
