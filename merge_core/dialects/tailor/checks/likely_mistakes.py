"""Names the slip behind a finding, such as a missing `$` or dash, and gives the finding the fix for it.

The merge and Image Customizer's rules each see only a symptom, and their general advice would do harm here: `$set` on
a value of the wrong type drops everything that is inherited.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Edit, Fix, Refusal
from merge_core.base.findings import Finding
from merge_core.base.text import Span
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.checks.misplaced_keys import misplaced_key_fix, param_outside_params
from merge_core.dialects.tailor.format.directives import APPEND, COMBINABLE, DIRECTIVES, INCLUDE, REMOVE, REPLACE, UNSET
from merge_core.dialects.tailor.image import Image
from merge_core.editing import fixes, insertion, removal, reshaping, snippets, splice
from merge_core.editing.contents import copy_value, replace_value
from merge_core.editing.edit_builder import EditBuilder, address_of
from merge_core.editing.members import Member, entry_of, member_with_value
from merge_core.model.schema import Schema
from merge_core.model.tree import Write
from merge_core.schema.validation import expected, fitting, subject_of
from merge_core.syntax.nodes import Node, Scalar, at, entries_of, items_of, scalars_of, string_of

_SYMPTOMS = {
    Code.TYPE_CONFLICT,
    Code.SCALAR_CONFLICT,
    Code.MISPLACED_DIRECTIVE,
    Code.DIRECTIVE_NOT_SOLE,
    Code.DIRECTIVE_VALUE,
    Code.INVALID_UNSET,
    Code.INVALID_FIELD,
    Code.MISSING_BASE,
    Code.IGNORED_KEY,
    Code.UNKNOWN_FIELD,
    Code.UNSET_NO_MATCH,
    Code.UNKNOWN_CONFIG_KEY,
    Code.INVALID_CONFIG_VALUE,
}
_UNKNOWN_KEYS = (Code.UNKNOWN_CONFIG_KEY, Code.UNKNOWN_FIELD, Code.IGNORED_KEY)
_DIRECTIVE_NAMES = {directive.name for directive in DIRECTIVES}
_BRACED_NAME = re.compile(r"(?<!\$)\{([\w.-]+)\}")
_MAX_EXPLAINED = 20  # This runs on every keystroke. Once these are fixed, the next ones get their turn.


class _Remedy(NamedTuple):
    advice: str
    fixes: list[Fix]


_Rule = Callable[[Image, Write, Schema], _Remedy | None]


def explain_likely_mistakes(image: Image) -> None:
    symptoms = [found for found in image.findings.listed() if found.code in _SYMPTOMS]
    symptoms = sorted(symptoms, key=lambda found: (not found.is_error, found.severity == "info"))[:_MAX_EXPLAINED]
    writes = _writes_near(image, symptoms) if symptoms else []
    for found in symptoms:
        if remedy := next(_remedies(image, found, writes), None):
            # A key that is a known slip is not one of a newer Image Customizer.
            severity = "warning" if found.code == Code.UNKNOWN_CONFIG_KEY else found.severity
            image.findings.revise(replace(found, advice=remedy.advice, fixes=remedy.fixes, severity=severity))


def _remedies(image: Image, found: Finding, writes: list[Write]) -> Iterator[_Remedy]:
    """Yield the explanations of a finding, the most specific first."""
    yield from _by_rules(image, found, writes, _SPECIFIC_RULES)
    has_move = found.code in _UNKNOWN_KEYS and any(fix.is_follow_up for fix in found.fixes)
    if misplaced := param_outside_params(image, found) or (None if has_move else misplaced_key_fix(image, found)):
        yield _Remedy(misplaced[0], [misplaced[1]])
    yield from _by_rules(image, found, writes, [_value_of_another_shape])


def _by_rules(image: Image, found: Finding, writes: list[Write], rules: Sequence[_Rule]) -> Iterator[_Remedy]:
    # In a conflict the mistake may as well be in the earlier layer.
    rivals = [other.span for other in found.related[:1] if found.code in (Code.TYPE_CONFLICT, Code.MISPLACED_DIRECTIVE)]
    for span in (found.span, *rivals):
        where = "" if span is found.span else f"The mistake is at {image.place(span)}. "
        for write in _writes_at(writes, span):
            remedies = (rule(image, write, image.schema_at(write.slot)) for rule in rules)
            yield from (remedy._replace(advice=where + remedy.advice) for remedy in remedies if remedy)


def _writes_near(image: Image, findings: list[Finding]) -> list[Write]:
    """Return the few writes that the findings can be about, by offsets alone, since spans are costly to make."""
    starts = {found.span.start for found in findings}
    starts |= {other.span.start for found in findings for other in found.related[:1]}
    near, first, last = [], min(starts), max(starts)
    for write in image.writes:
        node = write.node
        if (write.key or node).start in starts or write.value.start in starts:
            near += [write, *(write.slot.parent.writes if write.slot.parent else ())]
        elif node.special_syntax and node.start <= last and first <= node.end:
            near += [write for entry in entries_of(node) for part in entry if part.start in starts]
    return [write for write in dict.fromkeys(near) if write.verb not in ("remove", "default")]


def _writes_at(writes: list[Write], span: Span) -> Iterator[Write]:
    """Yield the writes whose key or value is at a span, and then those of the map that has a key there."""
    writes = [write for write in writes if span.document in ((write.key or write.node).document, write.value.document)]
    yield from (write for write in writes if span in (write.span, write.value_span))
    for write in writes:
        if span.is_within(write.node.span):
            own = (node for key, value in entries_of(write.node) for node in (key, value)[: 1 + _has_dollar(key)])
            if any(node.span.first_line() == span for node in own):
                yield write


def _has_dollar(key: Node) -> bool:
    return key.label.startswith("$")


def _fix(title: str, write: Write, edits: Callable[[], Sequence[Edit]]) -> Fix:
    return Fix(title, edits, fixes.within(write.slot))


def _holder(value: Node) -> Member:
    member = member_with_value(value)
    if member is None:
        raise Refusal("This value is the whole content of its file.")
    return member


def _directive_without_dollar(image: Image, write: Write, schema: Schema) -> _Remedy | None:
    """Recognize `hostname: {set: x}` and `selinux: unset`."""
    keys = [key for key, _ in entries_of(write.value)]
    known = (schema.option("record") or schema).fields
    bare = [key for key in keys if f"${key.label}" in _DIRECTIVE_NAMES and key.label not in known]
    if any(key not in bare and not _has_dollar(key) for key in keys):
        return None
    if write.key and write.verb == "write" and string_of(write.value) == UNSET[1:]:
        bare = [write.value]
    if not bare:
        return None
    names = listed([f"${key.label}" for key in bare], "and")
    edits = [splice.insert(key.content.document, key.content.start, "$") for key in bare]
    return _Remedy(f"A directive starts with `$`: write {names}.", [_fix(f"Change to {names}", write, lambda: edits)])


def _variable_without_dollar(image: Image, write: Write, schema: Schema) -> _Remedy | None:
    """Recognize `{arch}`, which is text inside a string and a map by itself."""
    span = write.value.span
    if write.slot.section not in ("config", "base") or span.first_line() != span:
        return None
    for found in _BRACED_NAME.finditer(span.text):
        if found[1] in image.axes or found[1] in image.variables.params:
            edits, name = [splice.insert(span.document, span.start + found.start(), "$")], quoted(f"${found[0]}")
            fix = _fix(f"Change to {name}", write, edits.copy)
            return _Remedy(f"A variable starts with `$`: write {name}.", [fix])
    return None


def _empty_include(image: Image, write: Write, schema: Schema) -> _Remedy | None:
    value = write.value
    if not (
        value.via and isinstance(value, Scalar) and value.blank and image.documents[value.span.path].span == value.span
    ):
        return None
    name, document = quoted(image.label(value.document.path)), value.document
    offered = []
    if collection := schema.option("list", "map", "record"):
        empty = "[]" if collection.kind == "list" else "{}"
        lead = "\n" if document.position(len(document.text))[1] else ""
        edits = [splice.insert(document, len(document.text), f"{lead}{empty}\n")]
        offered.append(_fix(f"Write `{empty}` into {name}", write, lambda: edits))
    return _Remedy(f"{name} is empty, which counts as null. Fill it in, or remove the include.", offered)


def _keys_to_unset(image: Image, write: Write, schema: Schema) -> _Remedy | None:
    """Recognize `os: {$unset: selinux}` and `os: {$remove: [selinux]}`."""
    for key, body in entries_of(write.node):
        names = [node.label for node in scalars_of(body)]
        if key.label in (UNSET, REMOVE) and names and all(write.slot.get(name) for name in names):

            def edits(key: Node = key, names: list[str] = names) -> list[Edit]:
                builder, member = EditBuilder(), entry_of(key)
                builder.apply(insertion.insert_after(member, [snippets.entry_from_text(name, UNSET) for name in names]))
                builder.remove(address_of(member))
                return builder.edits()

            meant = listed([f"{name}: {UNSET}" for name in names], "and")
            return _Remedy(f"To remove a key, write {meant}.", [_fix(f"Change to {meant}", write, edits)])
    return None


def _items_outside_their_list(image: Image, write: Write, schema: Schema) -> _Remedy | None:
    """Recognize `packages: [vim]` and `packages: {$remove: [vim]}`, which lack the key `install`."""
    node = write.value if write.verb == "set" and write.kind != "list" else write.node
    directives = [key for key, _ in entries_of(node) if key.label in (*COMBINABLE, REPLACE)]
    items = items_of(at(node, directives[0].label) if directives else node)
    if not items or schema.kind != "record" or write.key is None:
        return None

    def unlikeliness(name: str) -> tuple[bool, bool, bool]:
        slot = write.slot.get(name)
        present = {item.writes[0].value.identity for item in slot.items or ()} if slot else set()
        return items[0].identity not in present, not present, schema.under(name).under(None).may_name_a_file

    lists = [name for name in schema.fields if (own := schema.under(name)).kind == "list" and _takes(own, items[0])]
    if not lists:
        return None
    names = sorted(lists, key=unlikeliness)[:2]
    what = quoted(directives[0].label) if directives else "the items"
    offered = [_fix(f"Move {what} under {quoted(name)}", write, _nesting(node, directives, name)) for name in names]
    return _Remedy(f"{subject_of(write.slot)} is a map: put {what} under a list in it, such as `{names[0]}`.", offered)


def _takes(list_schema: Schema, item: Node) -> bool:
    """Return whether a list takes an item's type, and knows its keys if it is a map."""
    option = fitting(list_schema.under(None), item)
    return option is not None and all(key.label in option.fields for key, _ in entries_of(item))


def _nesting(node: Node, directives: list[Node], name: str) -> Callable[[], list[Edit]]:
    def edits() -> list[Edit]:
        if not directives:
            return [*reshaping.wrap_in_map(_holder(node), name)]
        moving = [entry_of(key) for key in directives]
        present, missing = insertion.follow_keys(node, [name])
        if present is None or missing:
            return [*reshaping.group_under_key(moving, name)]
        builder, copies = EditBuilder(), [snippets.copy_member(member) for member in moving]
        is_list = present.value.kind == "list"
        builder.apply(
            reshaping.wrap_in_map(present, APPEND, copies) if is_list else insertion.append_to(present, copies)
        )
        builder.apply(removal.remove_members([builder.member(address_of(old)) for old in moving], with_comments=True))
        return builder.edits()

    return edits


def _value_of_another_shape(image: Image, write: Write, schema: Schema) -> _Remedy | None:
    """Recognize a dash that is missing or too many, and a value that lacks the key above it."""
    value, items = write.value, items_of(write.value)
    if write.kind is None or fitting(schema, value) or (isinstance(value, Scalar) and value.value is None):
        return None
    if (string_of(value) or "").endswith((".yaml", ".yml")) and not schema.under(None).may_name_a_file:
        fix = _fix("Include the file", write, lambda: reshaping.wrap_in_map(_holder(value), INCLUDE))
        return _Remedy(f"To read it from a file, write `{INCLUDE}:` before the path.", [fix])
    if schema.kind == "list" and _takes(schema, value):
        fix = _fix("Make it a list", write, lambda: reshaping.wrap_in_list(_holder(value)))
        return _Remedy(f"{subject_of(write.slot)} is a list: start the item with `- `.", [fix])
    if len(items) == 1 and fitting(schema, items[0]):
        fix = _fix("Remove the list around it", write, lambda: replace_value(_holder(value), copy_value(items[0])))
        return _Remedy(f"{subject_of(write.slot)} is no list.", [fix])
    homes = [name for name, field in schema.fields.items() if value.label in field.schema.choices]
    if len(homes) == 1:
        fix = _fix(f"Put it under `{homes[0]}`", write, lambda: reshaping.wrap_in_map(_holder(value), homes[0]))
        return _Remedy(f"It is a value of `{homes[0]}`.", [fix])
    is_conflict = write.cells != write.effective_cells and not write.overridden_by
    return _Remedy(f"It must be {expected(schema)}.", []) if is_conflict else None


_SPECIFIC_RULES = (
    _directive_without_dollar,
    _variable_without_dollar,
    _empty_include,
    _keys_to_unset,
    _items_outside_their_list,
)
