"""How tailor merges each field of a layer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent
from merge_core.base.findings import Finding
from merge_core.base.words import quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.format.directives import INCLUDE, UNSET, is_directive
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.layers.includes import Hole, Includes
from merge_core.dialects.tailor.layers.layers import ReadLayer
from merge_core.dialects.tailor.merge.conflicts import report_conflict
from merge_core.dialects.tailor.merge.directives import DirectiveInterpreter
from merge_core.dialects.tailor.merge.params import params_policy
from merge_core.editing import reshaping
from merge_core.editing.members import entry_of
from merge_core.merge.merger import Contribution
from merge_core.merge.policy import ANY_KEY, REPLACE, MergePolicy
from merge_core.model.suppressions import Name
from merge_core.model.template_syntax import DOLLAR_BRACES
from merge_core.model.tree import Layer, Slot
from merge_core.syntax.nodes import (
    Mapping,
    Node,
    Scalar,
    as_string,
    at,
    entries_of,
    is_null,
    narrowest,
    string_of,
    type_name,
)


def _as_text(holder: Slot, key: Node | None, node: Node) -> Node | None:
    if key and is_null(node):
        return None
    return as_string(node) if isinstance(node, Scalar) and not (key and key.label == "cosiCompressionLevel") else node


# In the fields that tailor reads by type, lists are joined, nothing is a directive, and scalars are text.
TYPED_FIELD = MergePolicy(lists="append", normalize=_as_text)


def section_policies(image: Image, directives: DirectiveInterpreter) -> dict[str, MergePolicy]:
    """Return the policy of each top-level field that is merged."""
    literal = MergePolicy(lists="append", apply_directives=directives, report_conflict=partial(report_conflict, image))
    interpolated = replace(literal, template_marker=DOLLAR_BRACES.opening)
    return {
        # Directly under `config`, a key that starts with `$` is no directive.
        "config": MergePolicy(fields={ANY_KEY: interpolated}),
        "base": interpolated,
        "outputs": literal,
        "params": params_policy(image),
        "skip": REPLACE,
        "rpmSources": TYPED_FIELD,
        "extraParams": TYPED_FIELD,
    }


def contributions_of(
    image: Image, read: ReadLayer, includes: Includes, policies: dict[str, MergePolicy]
) -> Iterator[Contribution]:
    """Yield the fields of a layer that can be merged, and suppress the follow-on errors of the others."""
    layer = read.layer
    if read.is_misplaced:
        for key, _ in entries_of(at(layer.node, "params")):
            image.suppressions.suppress(Name("param", key.label))
    for key, node in entries_of(layer.node):
        name = key.label
        if name not in fields.MERGED.fields or is_null(node):
            continue
        if read.is_misplaced:
            image.suppressions.suppress(image.tree.child(key), image.space.every)
        # Beside an invalid param, the others still count.
        if name in read.invalid_fields and name != "params":
            image.suppressions.suppress(Name("field", name))
        elif name != "config":
            yield Contribution(layer, name, node, policies[name], key)
        elif config := includes.config_of(layer):
            if _check_config_root(image, layer, key, config):
                yield Contribution(layer, name, config, policies[name], key)
            else:
                image.suppressions.suppress(image.tree.child(key), layer.cells)


def _check_config_root(image: Image, layer: Layer, key: Node, node: Node) -> bool:
    """Report what is wrong at the top of a layer's `config`, and return whether it can be merged."""
    if isinstance(node, Hole):
        return False
    if not isinstance(node, Mapping) or node.tag.startswith("!"):
        span = node.via[0].span.first_line() if node.via else narrowest(key, node)
        advice = "To read it from a file, write `$include: <path>` under it." if string_of(node) else ""
        code = Code.MISPLACED_DIRECTIVE if string_of(node) == UNSET else Code.INVALID_FIELD
        offered = [
            Fix("Include the file", lambda: reshaping.wrap_in_map(entry_of(key), INCLUDE), Intent(keys=[("config",)]))
        ]
        cause = f"`config` must be a map, but it is {type_name(node)}"
        image.report_in(
            layer, Finding(code, span, cause, advice, fixes=offered if advice and code == Code.INVALID_FIELD else [])
        )
        return False
    for name, _ in node.entries:
        if is_directive(name):
            cause = f"Directly under `config`, {quoted(name.label)} is no directive: it ends up in the result as a key"
            advice = "Use it on the keys below."
            image.report_in(layer, Finding(Code.MISPLACED_DIRECTIVE, name.span, cause, advice, severity="warning"))
    return True
