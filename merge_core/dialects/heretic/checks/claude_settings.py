"""Checks Claude's settings. heretic passes the merged file on unchecked, so every finding is a warning."""

import re
from collections.abc import Hashable, Iterable

from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.findings import Findings, Related
from merge_core.base.text import Span
from merge_core.base.words import listed, quoted
from merge_core.dialects.heretic.checks.claude_rules import Mistake, matcher_mistake, rule_mistake
from merge_core.dialects.heretic.format.claude_fields import (
    CLAUDE_SETTINGS,
    HOOK,
    HOOK_EVENT,
    HOOK_GROUP,
    HOOK_TYPES,
    HOOKS,
    PERMISSIONS,
    RULE,
    TOOL_EVENTS,
)
from merge_core.dialects.heretic.format.messages import complaint, likely_typo_of
from merge_core.dialects.heretic.merged_view import MergedView, effective_write, parent_of
from merge_core.dialects.heretic.policy import path_of
from merge_core.editing import splice
from merge_core.editing.fixes import change_to
from merge_core.model.analysis import Analysis
from merge_core.model.schema import ANY, Schema
from merge_core.model.tree import Slot, Write
from merge_core.schema.tree_validator import TreeValidator
from merge_core.schema.validation import fitting, subject_of
from merge_core.syntax.nodes import Mapping, Node, Sequence, at, entries_of, entry_of, is_null, items_of, string_of

_RULE_LISTS = ("allow", "ask", "deny")
_COMMAND_LINE_OPTIONS = {"allowedTools": "allow", "disallowedTools": "deny"}
# For each record, the neighbouring records whose keys get written into it by mistake.
_MISPLACED_FROM = {
    CLAUDE_SETTINGS: {"under `permissions`": PERMISSIONS, "under `hooks`": HOOKS},
    PERMISSIONS: {"at the top level": CLAUDE_SETTINGS},
    HOOKS: {"at the top level": CLAUDE_SETTINGS},
    HOOK_GROUP: {"in each of the group's `hooks`": HOOK},
    HOOK: {"to the group around this hook": HOOK_GROUP},
}


def check_settings(analysis: Analysis, settings: MergedView) -> None:
    _SettingsValidator(analysis).walk(settings.slot, CLAUDE_SETTINGS)
    _check_lost_rules(
        analysis, [rules for name in ("ask", "deny") if (rules := settings.slot.get("permissions", name))]
    )
    if hooks := settings.slot.get("hooks"):
        _check_lost_hooks(analysis, hooks.keyed())
    _check_overruled(analysis.findings, settings)


class _SettingsValidator(TreeValidator):
    """Checks the types and keys of the settings, the text of their rules, and the structure of their hooks."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis.variables, analysis.findings, analysis.suppressions)
        self.secrecy = analysis.secrecy

    def check_write(self, write: Write, schema: Schema) -> None:
        super().check_write(write, schema)
        text, path = string_of(write.value), path_of(write.slot)
        if text is not None and schema is RULE:
            self._report_mistake(write, rule_mistake(text, is_allowed=path[1] == "allow"))
        elif text is not None and path[0] == "hooks" and path[2:] == ("", "matcher") and path[1] in TOOL_EVENTS:
            self._report_mistake(write, matcher_mistake(text))
        elif schema is HOOK_GROUP and isinstance(write.value, Mapping):
            self._check_group(write.value)
        elif schema is HOOK and write.kind == "map":
            self._check_hook(write.value)

    def _warn(self, span: Span, cause: str, advice: str = "", fixes: Iterable[Fix] = ()) -> None:
        self.findings.add(Code.INVALID_FIELD, span, cause, advice, fixes=fixes, severity="warning")

    def _report_mistake(self, write: Write, mistake: Mistake | None) -> None:
        if mistake:
            can_fix = mistake.corrected and not self.secrecy.holds_secret(write.value)
            fixes = [change_to(write.value, mistake.corrected)] if can_fix else []
            self._warn(write.value_span, mistake.cause, mistake.advice, fixes)

    def _check_group(self, group: Mapping) -> None:
        if at(group, "hooks") or _has_misspelled(group, HOOK_GROUP, "hooks"):
            return
        if not _is_hook(group):
            self._warn(group.span.first_line(), "This group has no `hooks`, so it runs nothing")
            return
        # A leading `matcher` stays with the group, and all that follows it becomes the hook.
        own = group.entries[1:] if group.entries[0][0].label == "matcher" else group.entries
        fixes = []
        if all(key.label not in HOOK_GROUP.fields for key, _ in own):
            inner = Span(group.document, own[0][0].start, own[-1][1].end)
            fixes.append(Fix("Put it under `hooks`", _enclosed(inner, '"hooks": [{', "}]"), Intent([group.span])))
        cause = "This hook never runs, because an event lists groups of hooks and not the hooks themselves"
        self._warn(group.span.first_line(), cause, "Put it in the `hooks` list of a group.", fixes)

    def _check_hook(self, hook: Node) -> None:
        needed = ("type", *HOOK_TYPES.get(string_of(at(hook, "type")) or "", ()))
        missing = [name for name in needed if at(hook, name) is None or string_of(at(hook, name)) == ""]
        missing = [name for name in missing if not _has_misspelled(hook, HOOK, name)]
        if missing:
            fixes = []
            if at(hook, "command") and not entry_of(hook, "type"):
                edit = splice.insert(hook.document, entries_of(hook)[0][0].start, '"type": "command", ')
                fixes.append(Fix("Add the type `command`", [edit], Intent([hook.span])))
            self._warn(hook.span.first_line(), f"This hook never runs without {listed(missing, 'and')}", "", fixes)

    def report_invalid(self, write: Write, schema: Schema) -> None:
        # A null is the only way for a project to take a global key away.
        if is_null(write.value) and write.key:
            return
        cause, advice, fixes = complaint(subject_of(write.slot), schema, write.value)
        if schema.item and schema.kind == "list" and schema.item is not ANY and fitting(schema.item, write.value):
            advice = "Put it in brackets."
            fixes = [Fix("Put it in a list", _enclosed(write.value.span, "[", "]"), Intent([write.value.span]))]
        self._warn(write.value_span, cause, advice, fixes)

    def report_unknown_key(self, slot: Slot, record_schema: Schema) -> None:
        write = effective_write(slot)
        if write is None or write.key is None or (record_schema is HOOK_GROUP and _is_hook(parent_of(write))):
            return
        name = write.key.label
        homes = (home for home, schema in _MISPLACED_FROM.get(record_schema, {}).items() if name in schema.fields)
        if home := next(homes, None):
            cause = f"Claude does not read {quoted(name)} here"
            self.findings.add(Code.IGNORED_KEY, write.span, cause, f"It belongs {home}.")
        elif name in _COMMAND_LINE_OPTIONS and record_schema in (CLAUDE_SETTINGS, PERMISSIONS):
            if items_of(write.value):  # heretic's template has an empty list, which loses nothing.
                cause = f"{quoted(name)} is an option of Claude's command line, and has no effect in its settings"
                advice = f"List the rules under `permissions.{_COMMAND_LINE_OPTIONS[name]}`."
                self.findings.add(Code.IGNORED_KEY, write.span, cause, advice)
        elif meant := likely_typo_of(name, record_schema.fields):
            fixes = [] if entry_of(parent_of(write), meant) else [change_to(write.key, meant)]
            cause = f"{quoted(name)} is not among the settings that are known for Claude"
            self.findings.add(Code.IGNORED_KEY, write.span, cause, f"Did you mean {quoted(meant)}?", fixes=fixes)
        elif record_schema is HOOKS and write.kind == "list":  # This is probably a newer event.
            self.walk(slot, HOOK_EVENT)


def _is_hook(group: Node) -> bool:
    """Return whether a hook stands in the place of a group."""
    return not at(group, "hooks") and any(at(group, name) for name in ("type", "command", "prompt", "url"))


def _has_misspelled(record: Node, schema: Schema, name: str) -> bool:
    """Return whether a missing key is there in another spelling, which has a warning of its own."""
    return any(key.label not in schema.fields and likely_typo_of(key.label, [name]) for key, _ in entries_of(record))


def _enclosed(span: Span, opening: str, closing: str) -> list[Replace]:
    return [splice.insert(span.document, span.start, opening), splice.insert(span.document, span.end, closing)]


def _local_over_global(slot: Slot) -> tuple[Write, list[Node]]:
    """Return the last write that affects a global list, and the global items that it lacks."""
    inherited, local = slot.writes[0], slot.writes[-1]
    if local is inherited and inherited.overridden_by:  # The whole map around it was replaced.
        local = inherited.overridden_by[0][0]
    repeated = {item.identity for item in items_of(local.value)}
    return local, [item for item in items_of(inherited.value) if item.identity not in repeated]


def _check_lost_rules(analysis: Analysis, lists: list[Slot]) -> None:
    lost: dict[Write, dict[Slot, list[Node]]] = {}  # One local value may take the place of several lists.
    for rules in lists:
        local, missing = _local_over_global(rules)
        if left_out := [item for item in missing if string_of(item) is not None]:
            lost.setdefault(local, {})[rules] = left_out
    for local, by_list in lost.items():
        is_united = all(rules.writes[0].effective_cells for rules in by_list)
        who = "Some builds of heretic replace" if is_united else "heretic replaces"
        which = []
        for rules, own in by_list.items():
            subject = "it" if rules is local.slot else f"`{rules.name}`"
            which.append(f"{subject} loses {listed((rule.label for rule in own), 'and')}")
        analysis.findings.add(
            Code.PERMISSION_NOT_REPEATED,
            local.span,
            f"{who} the global `{local.slot.name}` with this, so {', and '.join(which)}",
            "Repeat the global rules here.",
            related=[Related(item.span, "the global rule") for own in by_list.values() for item in own],
            fixes=_repeat_items_fix(analysis, "Repeat the global rules", local, by_list),
        )


def _check_lost_hooks(analysis: Analysis, events: list[Slot]) -> None:
    lost: dict[Write, dict[Slot, list[Node]]] = {}
    for event in events:
        local, changed = _local_over_global(event)
        kept = {hook for group in items_of(local.value) for hook in _hooks_of(group)}
        if left_out := [group for group in changed if not _hooks_of(group) <= kept]:
            lost.setdefault(local, {})[event] = left_out
    for local, by_event in lost.items():
        names = listed((event.name or "" for event in by_event), "and")
        title = "Repeat the global hooks (copies their commands: check them for secrets)"
        analysis.findings.add(
            Code.CONFIG_CONTRADICTION,
            local.span,
            f"heretic replaces the global {names} hooks with this, so they no longer run",
            "Repeat here those that should.",
            related=[Related(item.span.first_line(), "the global hook") for own in by_event.values() for item in own],
            fixes=_repeat_items_fix(analysis, title, local, by_event),
        )


def _hooks_of(group: Node) -> set[tuple[str, Hashable]]:
    """Return each hook with its matcher, so that a group that gains hooks still counts as the same group."""
    matcher = string_of(at(group, "matcher")) or ""
    return {(matcher, hook.identity) for hook in items_of(at(group, "hooks")) or [group]}


def _repeat_items_fix(analysis: Analysis, title: str, local: Write, lost: dict[Slot, list[Node]]) -> list[Fix]:
    """Offer to insert global items at the start of the local list, in its layout. A secret is never copied."""
    own, items = local.value, lost.get(local.slot)
    if not items or not isinstance(own, Sequence) or any(map(analysis.secrecy.holds_secret, items)):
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
