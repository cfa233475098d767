"""Finds where services, resources and variables are defined and used."""

from collections.abc import Callable, Iterator

from merge_core.base.text import Span
from merge_core.dialects.compose.interpolation import SYNTAX, Template, text_of
from merge_core.dialects.compose.plan import Source
from merge_core.dialects.compose.schema import SECTIONS
from merge_core.dialects.compose.short_syntax import mount_of
from merge_core.model.analysis import Analysis, Occurrence, Symbol
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, at, entries_of


def _after_service_prefix(node: Node) -> str:
    return text_of(node).removeprefix("service:") if text_of(node).startswith("service:") else ""


def _before_colon(node: Node) -> str:
    return "" if text_of(node).startswith("container:") else text_of(node).partition(":")[0]


def _source(node: Node) -> str:
    return text_of(at(node, "source") or node)


def _named_volume(node: Node) -> str:
    return mount_of(node).source if mount_of(node).type == "volume" else ""


# For each field of a service that refers to something: the section that defines it, and how to read the name from
# the field's value, or from one of its items or keys. An empty name is no reference.
REFERENCES: dict[tuple[str, ...], tuple[str, Callable[[Node], str]]] = {
    ("depends_on",): ("services", text_of),
    ("links",): ("services", _before_colon),
    ("volumes_from",): ("services", _before_colon),
    **{(name,): ("services", _after_service_prefix) for name in ("network_mode", "ipc", "pid", "uts")},
    ("networks",): ("networks", text_of),
    ("models",): ("models", text_of),
    ("volumes",): ("volumes", _named_volume),
    ("secrets",): ("secrets", _source),
    ("build", "secrets"): ("secrets", _source),
    ("configs",): ("configs", _source),
}


def span_of_name(node: Node, name: str) -> Span | None:
    """Return where a reference spells a name, or None if a variable gives it."""
    content = (at(node, "source") or node).content
    offset = len("service:") if content.text.startswith("service:") else 0
    start = content.start + offset
    return Span(content.document, start, start + len(name)) if content.text.startswith(name, offset) else None


def find_occurrences(project: Analysis, sources: list[Source]) -> list[Occurrence]:
    # The services of a file that is only extended from are no services of the project.
    merged = {source.document.path for source in sources if source.role != "library"}
    extended_files = {link.span: link.path for link in project.links}

    def service_kind(path: str) -> str:
        return "service" if path in merged else f"service of {project.label(path)}"

    found: dict[Occurrence, None] = {}
    for file in dict.fromkeys(source.file for source in sources):
        own_kind = service_kind(file.parsed.root.document.path)
        for root, _ in file.documents:
            for section, kind in SECTIONS.items():
                for key, definition in entries_of(at(root, section)):
                    symbol = Symbol(own_kind if kind == "service" else kind, key.label, project.root)
                    found[Occurrence(symbol, key.content, defines=True)] = None
                    uses = list(_uses_in(definition, section))
                    if base := at(definition, "extends", "service") or at(definition, "extends"):
                        other = at(definition, "extends", "file")
                        base_kind = service_kind(extended_files.get(other.content, "")) if other else own_kind
                        uses += (
                            [] if other and other.content not in extended_files else [(base_kind, base, text_of(base))]
                        )
                    for used_kind, node, name in uses:
                        if name and (span := span_of_name(node, name)):
                            found[Occurrence(Symbol(used_kind, name, project.root), span)] = None
    for write in project.writes:
        if write.slot.section == "variables" and write.key and write.key.end:
            found[Occurrence(Symbol("variable", write.key.label, project.root), write.key.span, defines=True)] = None
    templates = [template for source in sources for template in source.file.templates]
    for template in [*templates, *(write.value for write in project.writes if isinstance(write.value, Template))]:
        if template.text == f"${{{template.span.text}}}":  # A bare key takes the variable of its name.
            found[Occurrence(Symbol("variable", template.span.text, project.root), template.span)] = None
        for reference in SYNTAX.references(template):
            found[Occurrence(Symbol("variable", reference.name, project.root), reference.name_span)] = None
    return list(found)


def _uses_in(definition: Node, section: str) -> Iterator[tuple[str, Node, str]]:
    """Yield the kind, the node and the name of each reference in a service or resource."""
    if section != "services":
        if isinstance(variable := at(definition, "environment"), Scalar):
            yield "variable", variable, text_of(variable)
        return
    for path, (target, name_in) in REFERENCES.items():
        value = at(definition, *path)
        keys = [key for key, _ in value.entries] if isinstance(value, Mapping) else [value] if value else []
        for member in value.items if isinstance(value, Sequence) else keys:
            yield SECTIONS[target], member, name_in(member)
