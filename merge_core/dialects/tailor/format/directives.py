"""The merge directives, and what makes a map that holds them malformed."""

from merge_core.base.codes import Code
from merge_core.base.edits import Fix
from merge_core.base.findings import Finding
from merge_core.base.words import listed, quoted
from merge_core.editing import fixes, members, reshaping
from merge_core.model.analysis import Directive
from merge_core.syntax.nodes import Entry, Mapping, Node, Scalar, narrowest, type_name

SET, REPLACE, UNSET, INCLUDE = "$set", "$replace", "$unset", "$include"
REMOVE, PREPEND, APPEND = "$remove", "$prepend", "$append"
COMBINABLE = (REMOVE, PREPEND, APPEND)
_RESERVED = {
    "$select": "Put each variant in a `by-<axis>/<value>.yaml` fragment.",
    "$rename": "Use `$unset` on the old key.",
}

DIRECTIVES = (
    Directive(SET, "Overrides whatever earlier layers gave this key. A later `$set` wins again.", overrides=True),
    Directive(
        APPEND,
        "Adds items after the inherited ones, as a plain list does. It can stand beside `$prepend` and `$remove`.",
        on_lists=True,
        combines=True,
    ),
    Directive(
        PREPEND,
        "Adds items before the inherited ones. Those of a later layer land further to the front.",
        on_lists=True,
        combines=True,
    ),
    Directive(
        REMOVE,
        "Drops every inherited item that equals one of these, in type and value, before `${...}` is replaced.",
        on_lists=True,
        combines=True,
        names_inherited=True,
    ),
    Directive(REPLACE, "Drops the whole inherited list and uses this one.", on_lists=True),
    Directive(
        UNSET,
        "Removes the inherited key with all that it holds. A later layer may set it again.",
        as_value=True,
    ),
    Directive(
        INCLUDE,
        "Puts a YAML file's content here; in a list, a list is spliced in. The path starts from the image's folder.",
        includes=True,
    ),
)
_NAMES = [directive.name for directive in DIRECTIVES]
_SOLE_NAMES = set(_NAMES) - {INCLUDE}  # An include that is left by now stands where none is followed.


def is_directive(key: Node) -> bool:
    return type(key) is Scalar and key.text[:1] == "$"


def not_sole(node: Mapping, key: Node) -> Finding:
    others = listed([name.label for name, _ in node.entries[:4] if name is not key][:3], "and")
    advice = "Give the directive a map of its own, and make other changes in a later fragment."
    return Finding(Code.DIRECTIVE_NOT_SOLE, key.span, f"{quoted(key.label)} cannot stand beside {others}", advice)


def malformed(node: Mapping, used: list[Entry]) -> Finding | None:
    """Return the problem in the keys of a map with these directives."""
    first = used[0][0]
    if len(node.entries) == 1 and first.label in _SOLE_NAMES:
        return None
    if len(used) < len(node.entries):
        return not_sole(node, first)
    for key, _ in used:
        if key.label in _RESERVED:
            cause = f"{quoted(key.label)} is reserved, and tailor does not implement it"
            return Finding(Code.RESERVED_DIRECTIVE, key.span, cause, _RESERVED[key.label])
        if key.label not in _NAMES:
            possible = [name for name in (_NAMES if len(used) == 1 else COMBINABLE) if not node.entry(name)]
            advice, offered = fixes.suggestion(key, possible, f"The directives are {listed(_NAMES, 'and')}.")
            return Finding(
                Code.UNKNOWN_DIRECTIVE, key.span, f"{quoted(key.label)} is not a directive", advice, fixes=offered
            )
    if len(used) > 1 and any(key.label not in COMBINABLE for key, _ in used):
        cause = f"{listed((key.label for key, _ in used), 'and')} cannot be combined"
        advice = f"Only {listed(COMBINABLE, 'and')} may share a map."
        return Finding(Code.EXCLUSIVE_DIRECTIVES, used[1][0].span, cause, advice)
    if first.label == INCLUDE:
        return Finding(Code.MISPLACED_DIRECTIVE, first.span, "`$include` works only under `config`")
    return None


def needs_a_list(key: Node, body: Node) -> Finding:
    offered = []
    if isinstance(body, Scalar) and body.text and not body.via:
        offered.append(Fix("Make it a list", lambda: reshaping.wrap_in_list(members.entry_of(key))))
    cause = f"{quoted(key.label)} takes a list, but this is {type_name(body)}"
    return Finding(Code.DIRECTIVE_VALUE, narrowest(key, body), cause, "Write its items as `- item`.", fixes=offered)


def stray_unset(node: Node) -> Finding:
    advice = "Write `key: $unset` to remove a key, or use `$remove` for list items."
    return Finding(
        Code.MISPLACED_DIRECTIVE, node.span.first_line(), "`$unset` works only as the value of a key", advice
    )


def invalid_unset(entry: Entry, body: Node) -> Finding:
    key, node = entry
    offered = []
    if not node.via:
        offered.append(fixes.set_value("Remove the inherited key with `$unset`", key, UNSET))
        offered.append(fixes.remove_entry("Keep the inherited key", key))
    if isinstance(body, Scalar) and body.value is False:
        offered.reverse()
    span = body.span.first_line() if body.end > body.start else node.span.first_line()
    advice = "Write `key: $unset` to remove the key, or leave it out to keep it."
    return Finding(Code.INVALID_UNSET, span, "`$unset` takes only `true`", advice, fixes=offered)
