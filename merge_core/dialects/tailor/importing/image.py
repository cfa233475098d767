"""Assembles the files of the image that has one cell for each source config."""

from collections.abc import Iterator, Sequence

from merge_core.base import progress
from merge_core.base.words import joined, printable
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.format.fields import IMAGE_FILE
from merge_core.dialects.tailor.importing import comments, includes
from merge_core.dialects.tailor.importing.axes import Coordinates, matrix_of, selectors_for, unused_name
from merge_core.dialects.tailor.importing.drafts import DraftNode, file_text, from_data
from merge_core.dialects.tailor.importing.factoring import Factoring
from merge_core.dialects.tailor.importing.params import Parameterizer
from merge_core.dialects.tailor.importing.payload import Payload
from merge_core.dialects.tailor.importing.search import CandidateLayers
from merge_core.dialects.tailor.importing.targets import PLACEHOLDER_BASE, BuildTarget
from merge_core.dialects.tailor.importing.values import ConfigReader, SourceConfig, node_of, value_of
from merge_core.model.emit import Comment
from merge_core.model.schema import ANY

_TODO = {
    "base": f"# TODO: Set `base`. {PLACEHOLDER_BASE} is only a placeholder for the base image of",
    "format": "# TODO: Set `outputs`. tailor uses its default, because no output format was given for",
}


def image_texts(
    configs: Sequence[SourceConfig],
    targets: Sequence[BuildTarget],
    payload: Payload,
    name: str,
    unordered: bool,
) -> dict[str, str]:
    """Return the text of each file of the image, by its path from the image's folder."""
    cells = [target.cell for target in targets]
    dollar = unused_name("dollar", list(cells[0]))
    values, bases, outputs = {}, {}, {}
    for file, (config, target) in enumerate(progress.counting([*zip(configs, targets, strict=True)], "Preparing file")):
        reader = ConfigReader(payload.db, config.folder, payload.folder, unordered, dollar, payload.new_paths)
        values[file] = reader.read(config.root, CONFIG)
        comments.attach(values[file])
        bases[file] = reader.read(node_of(target.base or {"path": PLACEHOLDER_BASE}), ANY)
        if target.outputs:
            outputs[file] = value_of(target.outputs)

    params = Parameterizer(cells, reserved=[*cells[0], dollar])
    templates = [child.template or "" for root in (*values.values(), *bases.values()) for child in root.walk()]
    if any(f"${{{dollar}}}" in template for template in templates):
        params.values[dollar] = dict.fromkeys(values, value_of("$"))
        explanation = f"# tailor has no escape, so ${{{dollar}}}{{X}} stands for ${{X}}."
        params.values[dollar][0].comments.append(Comment("above", (explanation,)))
    params.unify(bases)
    params.unify(values)

    factoring = Factoring(CandidateLayers(cells))
    factoring.add_field("base", bases)
    if outputs:
        factoring.add_field("outputs", outputs)
    for param, param_values in params.values.items():
        factoring.add_param(param, param_values)
    factoring.add_config(values)
    drafts = factoring.drafts(values)

    cell_of = {child: cells[file] for file, root in values.items() for child in root.walk()}
    drafts |= includes.extract(
        [root.entries["config"] for root in drafts.values() if "config" in root.entries], cell_of
    )
    comments.distribute(drafts.values())
    definition = drafts[IMAGE_FILE]
    definition.entries = _definition_fields(name, cells).entries | definition.entries
    definition.comments += _todo_comments(configs, targets)
    return {path: file_text(draft) for path, draft in drafts.items()}


def _definition_fields(name: str, cells: Sequence[Coordinates]) -> DraftNode:
    fields: dict[str, object] = {"name": name}
    if matrix := matrix_of(cells):
        fields["matrix"] = matrix
    for side, selectors in selectors_for(cells).items():
        short = [{axis: values if values[1:] else values[0] for axis, values in one.items()} for one in selectors]
        fields["selectors"] = {side: short}
    return from_data(fields)


def _todo_comments(configs: Sequence[SourceConfig], targets: Sequence[BuildTarget]) -> Iterator[Comment]:
    """Mark the settings that were assumed, so that they are not forgotten once the report is gone."""
    for setting, todo in _TODO.items():
        names = [config.name for config, target in zip(configs, targets, strict=True) if setting in target.missing]
        if names:
            files = "every cell" if len(names) == len(configs) else printable(joined(names))
            yield Comment("above", (f"{todo} {files}.",))
