"""The analysis of a plain file. Its content lies under `config`, where an image has it, so keys have the same paths."""

import os

from merge_core.analysis.inputs import index_inputs
from merge_core.base.codes import Code
from merge_core.checking.missing_files import check_missing_files
from merge_core.db.queries import Files
from merge_core.dialects.customizer.analysis import ConfigAnalysis
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.names import device_mentions
from merge_core.dialects.customizer.plain.go_yaml import ConfigFile
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.merge.merger import Contribution, merge_contributions
from merge_core.merge.policy import REPLACE
from merge_core.model.analysis import Outline, Root, Settings
from merge_core.model.secret_fields import find_secrets
from merge_core.model.secret_messages import masked_diagnostics
from merge_core.model.shapes import Field, record
from merge_core.model.tree import Layer
from merge_core.syntax.nodes import Scalar

_SHAPE = record(config=Field(CONFIG, "An Image Customizer configuration."))


def build(files: Files, root: Root, file: ConfigFile, settings: Settings) -> ConfigAnalysis:
    folder, name = os.path.split(root.path)
    plain = ConfigAnalysis(root, os.path.splitext(name)[0], folder, sections={"config": {}}, shape=_SHAPE)
    document = file.written.document
    plain.read(file.written)
    plain.findings.extend(file.faults)
    if not file.is_complete:
        plain.doubts.lose(document)
    elif file.root.start == file.root.end and "---" not in document.text:
        plain.findings.add(Code.INVALID_CONFIG, document.line(0), "Image Customizer refuses an empty file")

    layer = Layer(name, root.path, file.written, plain.space.every)
    plain.layers.append(layer)
    config = plain.tree.child(Scalar(document, 0, 0, "config", "config"))
    merge_contributions(plain.tree, plain.log, [Contribution(layer, "config", file.root, REPLACE)])
    plain.outlines.append(Outline(file.written, CONFIG, config))

    index_inputs(plain, files)
    check_missing_files(plain, files)
    plain.mentions += device_mentions(plain)
    if settings.image_customizer:
        from merge_core.dialects.customizer.check import check_config  # `render` does without the rules

        check_config(plain, files, Invocation())
    plain.secrecy = find_secrets(plain, settings.show_secrets)
    plain.conclude()
    plain.diagnostics = masked_diagnostics(plain.secrecy, plain.diagnostics)
    return plain
