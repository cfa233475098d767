"""Checks Claude's settings. heretic passes the merged file on unchecked, so every finding is a warning."""

import re
from collections.abc import Hashable
from difflib import SequenceMatcher

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import Findings, Related
from merge_core.base.text import Span
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS, HOOK_EVENT, HOOKS
from merge_core.dialects.heretic.format.messages import complaint
from merge_core.dialects.heretic.merged_view import MergedView, effective_write, parent_of
from merge_core.editing import splice
from merge_core.editing.fixes import change_to
from merge_core.model.analysis import Analysis
from merge_core.model.schema import Schema
from merge_core.model.tree import Slot, Write
from merge_core.schema.tree_validator import TreeValidator
from merge_core.schema.validation import subject_of
from merge_core.syntax.nodes import Node, Sequence, at, entry_of, is_null, items_of, string_of

_RULE_LISTS = ("allow", "ask", "deny")
MAX_TYPOS = 2  # This counts letters that were added or left out. A wrong letter counts as both.


def check_settings(analysis: Analysis, settings: MergedView) -> None:
    validator = _SettingsValidator(analysis.variables, analysis.findings, analysis.suppressions)
    validator.walk(settings.slot, CLAUDE_SETTINGS)
    for name in ("ask", "deny"):
        if rules := settings.slot.get("permissions", name):
            _check_lost_rules(analysis, rules)
    if hooks := settings.slot.get("hooks"):
        for event in hooks.keyed():
            _check_lost_hooks(analysis, event)
    _check_overruled(analysis.findings, settings)


class _SettingsValidator(TreeValidator):
    def report_invalid(self, write: Write, schema: Schema) -> None:
        # A null is the only way for a project to take a global key away.
        if is_null(write.value) and write.key:
            return
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        if schema.kind == "list" and schema.under(None).kind == "string" and string_of(write.value) is not None:
            advice = "Put it in brackets."
            fixes = [Fix("Put it in a list", _enclosed(write.value.span, "[", "]"))]
        self.findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, fixes=fixes, severity="warning")

    def report_unknown_key(self, slot: Slot, record_schema: Schema) -> None:
        write = effective_write(slot)
        if write is None or write.key is None:
            return
        name = write.key.label
        if record_schema is CLAUDE_SETTINGS and (name in (*_RULE_LISTS, "defaultMode") or name in HOOKS.fields):
            home = "hooks" if name in HOOKS.fields else "permissions"
            cause = f"Claude does not read {quoted(name)} here"
            self.findings.add(Code.IGNORED_KEY, write.span, cause, f"It belongs under `{home}`.")
        elif meant := _likely_typo_of(name, list(record_schema.fields)):
            fixes = [] if entry_of(parent_of(write), meant) else [change_to(write.key, meant)]
            cause = f"{quoted(name)} is not among the settings that are known for Claude"
            self.findings.add(Code.IGNORED_KEY, write.span, cause, f"Did you mean {quoted(meant)}?", fixes=fixes)
        elif record_schema is HOOKS and write.kind == "list":  # This is probably a newer event.
            self.walk(slot, HOOK_EVENT)


def _enclosed(span: Span, opening: str, closing: str) -> list[Replace]:
    return [splice.insert(span.document, span.start, opening), splice.insert(span.document, span.end, closing)]


def _likely_typo_of(name: str, known: list[str]) -> str | None:
    """Return the known key that was misspelled. The test is strict, since a similar key may just be a newer one."""
    meant = nearest(name, known)
    if meant is None or not name[:1].isalpha():
        return None
    written, wanted = (re.sub(r"[-_ ]", "", word).casefold() for word in (name, meant))
    shared = sum(block.size for block in SequenceMatcher(None, written, wanted).get_matching_blocks())
    return meant if len(written) + len(wanted) - 2 * shared <= MAX_TYPOS else None


def _local_over_global(slot: Slot) -> tuple[Write, list[Node]]:
    """Return the last write that affects a global list, and the global items that it lacks."""
    inherited, local = slot.writes[0], slot.writes[-1]
    if local is inherited and inherited.overridden_by:  # The whole map around it was replaced.
        local = inherited.overridden_by[0][0]
    repeated = {item.identity for item in items_of(local.value)}
    return local, [item for item in items_of(inherited.value) if item.identity not in repeated]


def _check_lost_rules(analysis: Analysis, rules: Slot) -> None:
    local, missing = _local_over_global(rules)
    left_out = [item for item in missing if string_of(item) is not None]
    if not left_out:
        return
    is_united = bool(rules.writes[0].effective_cells)
    who = "Some builds of heretic replace" if is_united else "heretic replaces"
    which = listed((item.label for item in left_out), "and")
    analysis.findings.add(
        Code.PERMISSION_NOT_REPEATED,
        local.span,
        f"{who} the global `{rules.name}` list with this, which leaves out {which}",
        "Repeat the global rules here.",
        related=[Related(item.span, "the global rule") for item in left_out],
        fixes=_repeat_items_fix(analysis, "Repeat the global rules", rules, local, left_out),
    )


def _check_lost_hooks(analysis: Analysis, event: Slot) -> None:
    local, changed = _local_over_global(event)
    kept = {hook for group in items_of(local.value) for hook in _hooks_of(group)}
    left_out = [group for group in changed if not _hooks_of(group) <= kept]
    if not left_out:
        return
    title = "Repeat the global hooks (copies their commands: check them for secrets)"
    analysis.findings.add(
        Code.CONFIG_CONTRADICTION,
        local.span,
        f"heretic replaces the global {quoted(event.name or '')} hooks with this, so they no longer run",
        "Repeat here those that should.",
        related=[Related(item.span.first_line(), "the global hook") for item in left_out],
        fixes=_repeat_items_fix(analysis, title, event, local, left_out),
    )


def _hooks_of(group: Node) -> set[tuple[str, Hashable]]:
    """Return each hook with its matcher, so that a group that gains hooks still counts as the same group."""
    matcher = string_of(at(group, "matcher")) or ""
    return {(matcher, hook.identity) for hook in items_of(at(group, "hooks")) or [group]}


def _repeat_items_fix(analysis: Analysis, title: str, slot: Slot, local: Write, items: list[Node]) -> list[Fix]:
    """Offer to insert global items at the start of the local list, in its layout. A secret is never copied."""
    own = local.value
    if local.slot is not slot or not isinstance(own, Sequence) or any(map(analysis.secrecy.holds_secret, items)):
        return []
    # JSON has no line breaks inside its strings, so this puts an item on one line and changes nothing else.
    texts = [re.sub(r"\s*[\r\n]\s*", " ", item.span.text) for item in items]
    document, inside = own.document, own.start + 1
    if own.items:
        first = own.items[0].start
        separator = "," + (document.text[inside:first].replace(document.newline, "\n") or " ")
        edit = splice.insert(document, first, separator.join(texts) + separator)
    else:
        edit = splice.insert(document, inside, ", ".join(texts))
    return [Fix(title, [edit], Intent([local.span]))]


def _check_overruled(findings: Findings, settings: MergedView) -> None:
    """Report rules without effect. Claude looks at `deny` first, then at `ask`, and only then at `allow`."""
    strictest: dict[str, tuple[str, Write]] = {}
    for name in reversed(_RULE_LISTS):
        for rule in settings.items("permissions", name):
            if string_of(rule.value) is None:
                continue
            winner, stricter = strictest.setdefault(rule.value.label, (name, rule))
            # A stricter local rule is how a project takes back what the global file grants.
            if winner == name or stricter.layer.rank > rule.layer.rank:
                continue
            cause = f"{quoted(rule.value.label)} has no effect in `{name}`, because `{winner}` has it too"
            related = [Related(stricter.value_span, "the rule that wins")]
            findings.add(Code.CONFIG_CONTRADICTION, rule.value_span, cause, "Remove one of them.", related=related)
