"""Merges an image's layers, and works out its params."""

from merge_core.base.cells import without
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.layers.axes import Matrix
from merge_core.dialects.tailor.layers.includes import Includes, report_include_faults
from merge_core.dialects.tailor.layers.layers import ReadLayer
from merge_core.dialects.tailor.merge import params, text_length
from merge_core.dialects.tailor.merge.directives import DirectiveInterpreter
from merge_core.dialects.tailor.merge.policy import contributions_of, section_policies
from merge_core.dialects.tailor.merge.results import Merged
from merge_core.dialects.tailor.notes import Notes
from merge_core.merge.merger import merge_contributions
from merge_core.model.merge_log import MergeLog
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Scalar


def fold(notes: Notes, matrix: Matrix, layers: list[ReadLayer], includes: Includes) -> Merged:
    tree, log, directives = Slot(), MergeLog(), DirectiveInterpreter(notes)
    policies = section_policies(notes, directives)
    every = matrix.space.every
    merge_contributions(
        tree, log, (part for read in layers for part in contributions_of(notes, tree, read, includes, policies, every))
    )
    report_include_faults(notes, includes, directives.placeholders)
    definitions = params.definitions_in(tree)
    variables = params.bind(notes, matrix, definitions)
    variables.too_long = text_length.cells_past_a_limit(notes, matrix, variables, log)
    return Merged(tree, log, definitions, variables, _skipped_cells(tree, layers[0]))


def _skipped_cells(tree: Slot, definition: ReadLayer) -> int:
    """image.yaml's own `skip` is about the whole image, and tailor does not heed that of a feature's fragment."""
    slot = tree.get("skip")
    if slot is None:
        return 0
    cells = slot.cells
    for write in slot.writes:
        is_heeded = write.layer is not definition.layer and fields.FEATURE not in write.layer.condition
        if not (is_heeded and isinstance(write.value, Scalar) and write.value.value is True):
            cells = without(cells, write.survives)
    return cells
