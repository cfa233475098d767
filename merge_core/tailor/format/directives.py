"""The merge directives, and what makes a map that holds them malformed."""

import re

from merge_core.base.findings import Edit, Finding, Fix, Replace
from merge_core.base.text import Span
from merge_core.base.words import listed, quoted
from merge_core.editing import edits
from merge_core.model.analysis import Directive
from merge_core.syntax.nodes import Entry, Mapping, Node, Scalar, narrowest, string_of, type_name

SET, REPLACE, UNSET, INCLUDE = "$set", "$replace", "$unset", "$include"
REMOVE, PREPEND, APPEND = "$remove", "$prepend", "$append"
COMBINABLE = (REMOVE, PREPEND, APPEND)
_RESERVED = {
    "$select": "Put each variant in a `by-<axis>/<value>.yaml` fragment.",
    "$rename": "Use `$unset` on the old key.",
}

DIRECTIVES = (
    Directive(SET, "Overrides whatever earlier layers gave this key. A later `$set` wins again.", "\\$set: $0"),
    Directive(
        APPEND,
        "Adds items after the inherited ones, as a plain list does. It can stand beside `$prepend` and `$remove`.",
        "\\$append:\n  - $0",
        on_lists=True,
        combines=True,
    ),
    Directive(
        PREPEND,
        "Adds items before the inherited ones. Those of a later layer land further to the front.",
        "\\$prepend:\n  - $0",
        on_lists=True,
        combines=True,
    ),
    Directive(
        REMOVE,
        "Drops every inherited item that equals one of these, in type and value, before `${...}` is replaced.",
        "\\$remove:\n  - $0",
        on_lists=True,
        combines=True,
        names_inherited=True,
    ),
    Directive(REPLACE, "Drops the whole inherited list and uses this one.", "\\$replace:\n  - $0", on_lists=True),
    Directive(
        UNSET,
        "Removes the inherited key with all that it holds. A later layer may set it again.",
        "\\$unset",
        as_value=True,
    ),
    Directive(
        INCLUDE,
        "Puts a YAML file's content here; in a list, a list is spliced in. The path starts from the image's folder.",
        "\\$include: $0",
        includes=True,
    ),
)
_NAMES = [directive.name for directive in DIRECTIVES]


def is_directive(key: Node) -> bool:
    return type(key) is Scalar and key.text[:1] == "$"


def not_sole(node: Mapping, key: Node) -> Finding:
    others = listed([name.label for name, _ in node.entries[:4] if name is not key][:3], "and")
    advice = "Give the directive a map of its own, and make other changes in a later fragment."
    return Finding("directive-not-sole", key.span, f"{quoted(key.label)} cannot stand beside {others}", advice)


def malformed(node: Mapping, used: list[Entry]) -> Finding | None:
    """The fault in the keys of a map with these directives."""
    first = used[0][0]
    if len(used) < len(node.entries):
        return not_sole(node, first)
    for key, _ in used:
        if key.label in _RESERVED:
            cause = f"{quoted(key.label)} is reserved, and tailor does not implement it"
            return Finding("reserved-directive", key.span, cause, _RESERVED[key.label])
        if key.label not in _NAMES:
            possible = [name for name in (_NAMES if len(used) == 1 else COMBINABLE) if not node.entry(name)]
            advice, fixes = edits.suggestion(key, possible, f"The directives are {listed(_NAMES, 'and')}.")
            return Finding(
                "unknown-directive", key.span, f"{quoted(key.label)} is not a directive", advice, fixes=fixes
            )
    if len(used) > 1 and any(key.label not in COMBINABLE for key, _ in used):
        cause = f"{listed((key.label for key, _ in used), 'and')} cannot be combined"
        advice = f"Only {listed(COMBINABLE, 'and')} may share a map."
        return Finding("exclusive-directives", used[1][0].span, cause, advice)
    if first.label == INCLUDE:
        return Finding("misplaced-directive", first.span, "`$include` works only under `config`")
    return None


def needs_a_list(key: Node, body: Node) -> Finding:
    fixes = []
    if isinstance(body, Scalar) and body.text and not body.via and body.span.first_line() == body.span:
        text = body.span.text if body.style or not re.search(r"[,\[\]{}]", body.text) else f"'{body.text}'"
        fixes = [Fix("Make it a list", [Replace(body.span, f"[{text}]")])] if "'" not in body.text else []
    cause = f"{quoted(key.label)} takes a list, but this is {type_name(body)}"
    return Finding("directive-value", narrowest(key, body), cause, "Write its items as `- item`.", fixes=fixes)


def stray_unset(node: Node) -> Finding:
    advice = "Write `key: $unset` to remove a key, or use `$remove` for list items."
    return Finding("misplaced-directive", node.span.first_line(), "`$unset` works only as the value of a key", advice)


def unset_body(node: Node) -> Node | None:
    """For `$unset` the word itself, for `{$unset: x}` the x, else None."""
    if string_of(node) == UNSET:
        return node
    sole = isinstance(node, Mapping) and len(node.entries) == 1 and node.entry(UNSET)
    return sole[1] if sole else None


def invalid_unset(holder: Mapping, entry: Entry, body: Node) -> Finding:
    key, node = entry
    fixes = []
    if not node.via and not node.origin and "#" not in node.span.text:
        between = Span(key.document, key.end, node.start)
        edit: Edit = Replace(node.span, UNSET)
        if between.text.strip() == ":":
            edit = Replace(between._replace(end=node.end), f": {UNSET}")
        fixes = [
            Fix("Remove the inherited key with `$unset`", [edit]),
            Fix("Keep the inherited key", edits.dropped(holder, entry)),
        ]
        if isinstance(body, Scalar) and body.value is False:
            fixes.reverse()
    span = body.span.first_line() if body.end > body.start else node.span.first_line()
    advice = "Write `key: $unset` to remove the key, or leave it out to keep it."
    return Finding("invalid-unset", span, "`$unset` takes only `true`", advice, fixes=fixes)
