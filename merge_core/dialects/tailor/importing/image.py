"""The files of the image that gives each plain config as one cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from merge_core.base.text import Document
from merge_core.db.queries import Files
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.format.fields import OUTPUTS
from merge_core.dialects.tailor.importing import comments, includes
from merge_core.dialects.tailor.importing.axes import Coordinates, matrix_of, unused_name
from merge_core.dialects.tailor.importing.drafts import DraftNode, from_data
from merge_core.dialects.tailor.importing.factoring import Factoring
from merge_core.dialects.tailor.importing.layers import CandidateLayer, CandidateLayers
from merge_core.dialects.tailor.importing.params import Parameterizer
from merge_core.dialects.tailor.importing.selectors import selectors_for
from merge_core.dialects.tailor.importing.values import Comment, ConfigReader, ConfigValue, path_from
from merge_core.dialects.tailor.importing.writing import file_text
from merge_core.editing import strings
from merge_core.model.shapes import ANY
from merge_core.syntax.nodes import Node, Scalar

PLACEHOLDER_BASE = "base.vhdx"

_NO_FILE = Document("", "")


class SourceConfig(NamedTuple):
    root: Node
    folder: str  # where its paths start
    cell: Coordinates


@dataclass(frozen=True)
class Wishes:
    folder: str  # its real path
    name: str
    base: str | None = None  # the absolute path of the image to start from
    unordered: bool = False


class NewImage(NamedTuple):
    texts: dict[str, str]  # by the path from the image's folder
    lacks_base: bool  # some cell has the placeholder


def new_image(files: Files, configs: Sequence[SourceConfig], wishes: Wishes) -> NewImage:
    cells = [config.cell for config in configs]
    dollar = unused_name("dollar", list(cells[0]))
    readers = [ConfigReader(files, config.folder, wishes.folder, wishes.unordered, dollar) for config in configs]
    contents = {file: readers[file].read(config.root, CONFIG) for file, config in enumerate(configs)}
    for content in contents.values():
        comments.attach(content)
    given_base = {"path": readers[0].escaped(path_from(wishes.folder, wishes.base))} if wishes.base else None
    bases = {file: given_base or _base(content) for file, content in contents.items()}
    formats = {file: _string(content, "output", "image", "format") for file, content in contents.items()}

    factoring = Factoring(CandidateLayers(cells))
    factoring.add_field("base", {file: _made(base or {"path": PLACEHOLDER_BASE}) for file, base in bases.items()})
    # tailor names the format on the command line, where it wins over the config's.
    known = OUTPUTS.under(None).under("format").choices
    if outputs := {file: _made([{"format": text}]) for file, text in formats.items() if text in known}:
        factoring.add_field("outputs", outputs)
    templates = [part.template or "" for content in contents.values() for part in content.walk()]
    if any(f"${{{dollar}}}" in text for text in [*templates, *(given_base or {}).values()]):
        value = _made("$")
        value.comments.append(Comment("above", (f"# tailor has no escape, so ${{{dollar}}}{{X}} stands for ${{X}}.",)))
        factoring.add_param(dollar, dict.fromkeys(contents, value))
    params = Parameterizer(cells, reserved=[*cells[0], dollar])
    params.unify(contents)
    for name, values in params.values.items():
        factoring.add_param(name, values)
    factoring.add_config(contents)

    drafts = _with_includes(factoring.drafts(), list(contents.values()), cells)
    comments.distribute(drafts.values())
    definition = drafts[factoring.layers.definition.label]
    definition.entries = _head(wishes.name, cells).entries | definition.entries
    return NewImage({path: file_text(draft) for path, draft in drafts.items()}, not all(bases.values()))


def _with_includes(
    layers: dict[CandidateLayer, DraftNode], contents: Sequence[ConfigValue], cells: Sequence[Coordinates]
) -> dict[str, DraftNode]:
    for layer, draft in layers.items():
        draft.is_layer = True
        draft.sources = [content for file, content in enumerate(contents) if layer.files >> file & 1]
    cell_of = {part: cell for content, cell in zip(contents, cells, strict=True) for part in content.walk()}
    shared = includes.extract(
        [draft.entries["config"] for draft in layers.values() if "config" in draft.entries], cell_of
    )
    return {layer.label: draft for layer, draft in layers.items()} | shared


def _head(name: str, cells: Sequence[Coordinates]) -> DraftNode:
    head = from_data({"name": name})
    if matrix := matrix_of(cells):
        head.put("matrix", from_data(matrix))
    for side, selectors in selectors_for(cells).items():
        short = [{axis: values if values[1:] else values[0] for axis, values in one.items()} for one in selectors]
        head.put("selectors", from_data({side: short}))
    return head


def _string(content: ConfigValue, *keys: str) -> str | None:
    for key in keys:
        if key not in content.entries:
            return None
        content = content.entries[key]
    if content.template is None and isinstance(content.node, Scalar) and content.node.value is not None:
        return content.node.text  # such as the version 3.0
    return content.template


def _base(config: ConfigValue) -> object:
    """The config's own `input.image`, as tailor spells it."""

    def field(*keys: str) -> str | None:
        return _string(config, "input", "image", *keys)

    if field("path"):
        return {"path": field("path")}
    if uri := field("oci") or field("oci", "uri"):
        parts = field("oci", "platform", "os") or "linux", field("oci", "platform", "architecture")
        platform = f"{parts[0]}/{parts[1]}" if parts[1] else field("oci", "platform") or ""
        return {"oci": {"uri": uri, "platform": platform} if "/" in platform else {"uri": uri}}
    if field("azureLinux", "version") and field("azureLinux", "variant"):
        return {"azureLinux": {key: field("azureLinux", key) for key in ("version", "variant")}}
    return None


def _made(data: object, key: str | None = None) -> ConfigValue:
    """Content that comes from no file."""
    content = ConfigValue(_word(data if isinstance(data, str) else ""), ANY, None if key is None else _word(key))
    if isinstance(data, dict):
        content.entries = {name: _made(inner, name) for name, inner in data.items()}
    elif isinstance(data, list):
        content.items = [_made(item) for item in data]
    else:
        content.template = str(data)
    return content


def _word(text: str) -> Scalar:
    return Scalar(_NO_FILE, 0, 0, text, text, "" if strings.spelt(text) == text else '"')
