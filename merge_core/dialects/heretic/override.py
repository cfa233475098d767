"""Gives a key of a global profile a value of its own in this project.

    ~/.heretic/agents/x.yaml:   workdir: /w
    .heretic/cli/x.yaml:        workdir: /w     <- new

No result changes until the user edits the copy. The project's file is shared with others, and the global one is not.
So a secret is never copied, and the title warns of any text that could be one.
"""

from merge_core.base.edits import NO_CHANGE, Create, Edit, Fix, Refusal
from merge_core.base.words import quoted
from merge_core.dialects.heretic.format.reading import LoadedFile
from merge_core.dialects.heretic.location import Location
from merge_core.dialects.heretic.merge.policy import PROFILE, is_overridable, path_of, replacement_unit
from merge_core.dialects.heretic.merge.view import effective_write
from merge_core.editing import insertion, snippets
from merge_core.editing.layout import layout_of
from merge_core.model.analysis import Analysis
from merge_core.model.emit import USUAL_STYLE
from merge_core.model.projection import Projection
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.secrets.names import is_reference
from merge_core.syntax.nodes import Scalar

# Fields that take any text, but whose text says what or where something is.
_DESCRIPTIVE_FIELDS = {
    *("image", "workdir", "source", "target", "workspace_target", "name", "network", "user", "hostname", "cpus"),
    *("ports", "ports_host_ip", "capabilities", "host", "key_path", "known_hosts", "host_cwd", "host_path"),
    *("author_name", "author_email"),
}


def override(analysis: Analysis, location: Location, local: LoadedFile | None, slot: Slot) -> list[Fix]:
    unit = replacement_unit(PROFILE, slot)
    keys = path_of(unit)
    value = Projection(analysis, 0, masked=False).value(unit)
    if value is None or not keys or not is_overridable(keys[0]):
        return []
    writes, secrecy = list(filter(None, map(effective_write, unit.walk()))), analysis.secrecy
    if any(secrecy.holds_secret(write.value) or (write.key and secrecy.is_marked(write.key)) for write in writes):
        return []

    def edits() -> list[Edit]:
        if local is None:
            content = insertion.nest_under(keys[:-1], [snippets.entry(keys[-1], value, USUAL_STYLE)], USUAL_STYLE)
            return [Create(location.local_file(f"{location.name}.yaml"), snippets.file_text(content))]
        if local.root is None or not local.parses:
            raise Refusal("The project's file does not parse.")
        _, missing = insertion.follow_keys(local.root, keys)
        if not missing:
            raise Refusal("The project sets this key already.")
        entry = snippets.entry(keys[-1], value, layout_of(local.document).style)
        return list(insertion.insert_at(local.root, keys[:-1], [entry]))

    title = f"Override {quoted('.'.join(keys))} in this project"
    if not all(_is_harmless(analysis.schema, write) for write in writes):
        title += " (copies its value: check that it holds no secret)"
    return [Fix(title, edits, NO_CHANGE)]


def _is_harmless(schema: Schema, write: Write) -> bool:
    """Return whether a value is known not to be a secret, which is stricter than not looking like one."""
    value = write.value
    if not isinstance(value, Scalar) or isinstance(value.value, bool | None):
        return True
    if not value.text or is_reference(value.text):
        return True
    field = None  # The nearest key, unless it is a name that the user chose.
    for step in write.slot.lineage():
        if step.name is not None:
            field = step.name if step.name in schema.fields else None
        schema = schema.under(step.name)
    has_fixed_form = schema.kind in ("integer", "number") or bool(schema.choices or schema.pattern or schema.names)
    return has_fixed_form or field in _DESCRIPTIVE_FIELDS
