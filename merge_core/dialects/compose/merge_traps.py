"""Warns of what is written to displace an earlier value, and does not: an empty value, a tag or a list item."""

from merge_core.base.cells import lowest
from merge_core.base.codes import Code
from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.words import nearest, quoted
from merge_core.dialects.compose import fixes
from merge_core.dialects.compose.documents import OVERRIDE, RESET, Tag
from merge_core.dialects.compose.project import Project, StackValue, Survival, related_to
from merge_core.editing.fixes import set_value
from merge_core.syntax.nodes import is_null, narrowest


def check_merge_traps(project: Project) -> None:
    readable = project.cells_of(stack for stack, _ in project.models())
    errors = {finding.span for finding in project.findings.listed() if finding.is_error}
    for survival in project.empties:
        if (cells := survival.surviving_cells & readable) and narrowest(survival.key, survival.node) not in errors:
            _report_empty_value(project, survival, cells)
    for tag, survival in project.missed_tags:
        # An `!override` on an item adds that item, and a tag inside `!override` has nothing left to do.
        is_harmless = tag.obstacle == "nested" or (tag.obstacle, tag.node.tag) == ("item", OVERRIDE)
        if (cells := survival.surviving_cells & readable) and not is_harmless:
            _report_missed_tag(project, tag, survival, cells)
    for winner, survival in project.skipped:
        writes = [write for slot in survival.slot.below() for write in slot.writes if write.value is winner]
        if cells := survival._replace(earlier=writes).surviving_cells & readable:
            cause = "Compose skips this because it repeats an earlier value, and so the one in between wins"
            advice = f"Write the whole of {quoted(survival.key.label)} under `{OVERRIDE}`."
            span, related = narrowest(None, survival.node), related_to(writes, "This wins")
            project.findings.add(Code.VALUE_LOSES, span, cause, advice, cells=cells, related=related)
    _report_idle_resets(project)


def _report_empty_value(project: Project, survival: Survival, cells: int) -> None:
    key, node, earlier, _, slot = survival
    names = [step.name or "" for step in slot.lineage()]
    # A service, a resource or a network that a service joins is often only named again.
    if len(names) < 4 or names[-2] in ("networks", "models") or any(name.startswith("x-") for name in names):
        return
    written = "null" if is_null(node) else "[]" if node.kind == "list" else "{}"
    cause = f"{'An empty value' if is_null(node) else quoted(written)} does not clear {quoted(key.label)}"
    advice, related = f"To clear it, write `{RESET} {written}`.", related_to(earlier, "This stays")
    span, fix = narrowest(key, node), set_value(f"Clear it with `{RESET}`", key, f"{RESET} {written}")
    project.findings.add(Code.CLEARS_NOTHING, span, cause, advice, cells=cells, related=related, fixes=[fix])


def _report_missed_tag(project: Project, tag: Tag, survival: Survival, cells: int) -> None:
    name, span, offered = tag.node.tag, fixes.span_of_tag(tag.node), []
    if tag.obstacle == "spelling":
        meant = nearest(name, (RESET, OVERRIDE)) or RESET
        cause, advice = f"Compose ignores the tag {quoted(name)}, so the earlier value stays", f"Write `{meant}`."
        offered = [Fix(f"Change to `{meant}`", [Replace(span, meant)], Intent([tag.key.span]))]
    elif tag.obstacle == "merge list":
        cause = f"`{name}` has no effect through `<<: [...]`, so the earlier {quoted(tag.key.label)} stays"
        advice = "Write it in the service itself, or merge a single anchor with `<<: *name`."
    else:
        holder = StackValue(
            survival.slot if tag.obstacle else survival.slot.parent or survival.slot, 1 << lowest(cells)
        )
        cause = f"`{name}` finds no key here, because Compose holds {quoted(holder.name)} as a list by now"
        cause = f"`{name}` cannot remove one item of a list" if tag.obstacle else cause
        advice = f"Write all that {quoted(holder.name)} should keep under `{OVERRIDE}`."
        offered = fixes.replace_inherited(project, holder, span, survival.earlier, drops_place=name == RESET)
    related = related_to(survival.earlier, "This stays")
    project.findings.add(Code.UNSET_NO_MATCH, span, cause, advice, cells=cells, related=related, fixes=offered)


def _report_idle_resets(project: Project) -> None:
    unsure = {path for stack in project.stacks if stack.is_broken or stack.is_partial for path in stack.paths}
    documents = (document for source in project.sources if source.role == "layer" for document in source.file.documents)
    for tag in (tag for document in documents for tag in document.tags if tag.path[:1] == ("services",)):
        span = fixes.span_of_tag(tag.node)
        is_idle = (tag.node.origin or tag.node).span not in project.used_tags and span.path not in unsure
        if is_idle and tag.node.tag == RESET and not tag.obstacle:
            cause = f"No earlier file sets {quoted(tag.key.label)}, so there is nothing to reset"
            project.findings.add(Code.UNSET_NO_MATCH, span, cause, severity="hint")
