"""Analyses one image as far as it can be without looking at other images: each step gets what those before it gave."""

from merge_core.db.queries import Files
from merge_core.dialects.tailor.checks.lints import lint
from merge_core.dialects.tailor.checks.param_cycles import check_param_cycles
from merge_core.dialects.tailor.checks.targets import check_targets
from merge_core.dialects.tailor.checks.variables import check_variables
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import DIRECTIVES
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers import fragment_paths
from merge_core.dialects.tailor.layers.layers import read_head
from merge_core.dialects.tailor.layers.stack import read_stack
from merge_core.dialects.tailor.merge.fold import fold
from merge_core.dialects.tailor.merge.targets import settle_targets
from merge_core.dialects.tailor.notes import Notes
from merge_core.model.analysis import Outline, Root

_SECTIONS: dict[str, object] = {
    "config": {},
    "base": {},
    "outputs": [],
    "rpmSources": [],
    "extraParams": [],
    "skip": False,
}


def build(files: Files, root: Root) -> Image:
    """The image's own analysis and those of the images that need it share the result, so none may change it."""
    head = files.ask_as_part(read_head, root)
    definition, matrix = head.definition, head.matrix
    notes = Notes.of(root)
    notes.take(head.notes)
    layers, includes = read_stack(notes, files, head)
    merged = fold(notes, matrix, layers, includes)

    fragment_paths.report_ignored(notes, files, matrix)
    check_param_cycles(notes.findings, merged.variables)
    check_variables(notes, definition, matrix, merged)
    lint(notes, layers, merged)
    check_targets(notes, definition, matrix, merged)
    targets = settle_targets(notes, definition, matrix, merged)

    outlines = [Outline(definition.node, fields.IMAGE, merged.tree)]
    outlines += [Outline(read.layer.node, fields.FRAGMENT, merged.tree) for read in layers[1:]]
    return Image(
        root=root,
        name=definition.name,
        folder=notes.folder,
        space=matrix.space,
        layers=[read.layer for read in layers],
        tree=merged.tree,
        log=merged.log,
        variables=merged.variables,
        sections=_SECTIONS,
        shape=fields.MERGED,
        outlines=outlines,
        directives=DIRECTIVES,
        noted_mentions=notes.mentions,
        path_mentions=notes.path_mentions,
        links=notes.links,
        documents=notes.documents,
        findings=notes.findings,
        doubts=notes.doubts,
        manifest=definition.manifest,
        axes=matrix.axes,
        features=matrix.features,
        architectures=targets.architectures,
        formats=targets.formats,
        skipped=merged.skipped,
        loading_faults=definition.faults,
    )
