"""The edits that fix Compose's traps, and the one that declares a guessed stack."""

import json
import os
import re

from merge_core.analysis.team_config import FILE_NAME, TeamConfig
from merge_core.base.cells import each, union
from merge_core.base.edits import Create, Edit, Fix, Intent, Refusal, Replace
from merge_core.base.text import Span
from merge_core.base.words import quoted
from merge_core.dialects.compose.documents import OVERRIDE, RESET
from merge_core.dialects.compose.merge_state import ListKey
from merge_core.dialects.compose.project import Project, Stack, StackValue
from merge_core.editing import insertion, snippets, splice
from merge_core.editing.fixes import add_entry, remove_entry, remove_item
from merge_core.editing.members import entry_of, properties, require_unshared
from merge_core.editing.removal import remove_members
from merge_core.model import emit
from merge_core.model.analysis import relative_label
from merge_core.model.projection import holds_secret, literal
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Node, at, entries_of, items_of


def intent_for(value: StackValue) -> Intent:
    """Allow an edit to change a field in any service, since others may extend this one or share its anchor."""
    path = [step.name or "" for step in value.slot.lineage()]
    section = value.slot.lineage()[1]
    return Intent(keys=[(*path[:2], other.name or "", *path[3:]) for other in section.keyed()])


def span_of_tag(node: Node) -> Span:
    source = node.origin or node
    start = source.document.text.find(node.tag, source.start)
    return Span(source.document, start, start + len(node.tag)) if start >= 0 else source.span.first_line()


def replace_inherited(
    project: Project, field: StackValue, place: Span, unwanted: list[Write], drops_place: bool = False
) -> list[Fix]:
    """Put `!override` on the list or map around a place, and copy into it the inherited members that are to stay."""
    own = next((write for write in field.writes if place.is_within(write.node.span)), None)
    if own is None or own.key is None or any(write.value.span.is_within(own.node.span) for write in unwanted):
        return []
    key, is_list = own.key, own.node.kind == "list"

    def inherited(cell: int) -> list[StackValue]:
        order = next(write.order for write in field.slot.writes if write.span == own.span and write.cells & cell)
        return [member for member in StackValue(field.slot, cell).members() if member.write.order < order]

    # In a stack that inherits something else, the copies would be wrong.
    stacks = each(union(write.cells for write in field.slot.writes if write.span == own.span))
    if len({tuple(member.node.span for member in inherited(1 << cell)) for cell in stacks}) > 1:
        return []
    kept = [member for member in inherited(field.cell) if member.write not in unwanted]
    # A merged map has no one text to copy, and a secret must not spread to another file.
    if any(len(member.writes) > 1 or holds_secret(project, member.write) for member in kept):
        return []
    if is_list and any(member.name and not isinstance(member.write.key, ListKey) for member in kept):
        return []

    def snippet(member: StackValue) -> snippets.Snippet:
        node = member.write.key.item if is_list and isinstance(member.write.key, ListKey) else member.node
        text = emit.inline(literal(member.write, node), flow=True)
        return snippets.item_from_text(text) if is_list else snippets.entry_from_text(member.name, text)

    def edits() -> list[Replace]:
        holder = entry_of(key)
        require_unshared(holder)
        if holder.value.origin or properties(holder.value):
            raise Refusal("The value has an anchor or a tag.")
        colon, members, copies = holder.require_colon(), holder.members(), [snippet(member) for member in kept]
        tagged = [member for member in members if drops_place and place.is_within(member.value.span)]
        if tagged and not copies and len(members) == 1:
            return [splice.replace(key.document, colon.end, holder.end, f" {RESET} {'[]' if is_list else '{}'}")]
        changes = [splice.insert(key.document, colon.end, f" {OVERRIDE}")]
        if tagged and copies:  # The first copy takes the place of the tagged member.
            first, member = copies.pop(0), tagged[0]
            text = first.flow if member.flow else first.block[0]
            changes.append(splice.replace(key.document, member.start, member.end, text))
        elif tagged:
            changes += remove_members(tagged)
        return changes + (insertion.insert_after(members[-1], copies) if copies else [])

    title = f"Replace the inherited {quoted(field.name)} with `{OVERRIDE}`"
    return [Fix(title + (", and keep the others" if kept else ""), edits, intent_for(field))]


def remove_member(title: str, value: StackValue) -> Fix:
    """Remove an entry in either spelling. The last one takes its field along, as `[]` would seem to clear that."""
    key, holder = value.write.key or value.node, StackValue(value.slot.parent or value.slot, value.cell)
    own = next((write for write in holder.writes if key.span.is_within(write.node.span)), None)
    if own and own.key and len(entries_of(own.node) or items_of(own.node)) == 1:
        return remove_entry(title, own.key, intent_for(holder))
    remove, member = (remove_item, key.item) if isinstance(key, ListKey) else (remove_entry, key)
    return remove(title, member, intent_for(value))


def drop_inherited_ports(service: StackValue) -> list[Fix]:
    node = service.write.node
    if at(node, "ports") and any(key.span.is_within(node.span) for key, _ in entries_of(node) if key.label == "ports"):
        return []
    intent = intent_for(service.get("ports") or service)
    return [add_entry(f"Publish no ports of {quoted(service.name)}", node, ["ports"], f"{RESET} []", intent)]


def join_default_network(networks: Write) -> list[Fix]:
    is_list, key = networks.node.kind == "list", networks.key
    snippet = snippets.item_from_text("default") if is_list else snippets.entry_from_text("default", "{}")
    intent = Intent([networks.span])
    return [Fix("Join `default` too", lambda: insertion.append_to(entry_of(key), [snippet]), intent)] if key else []


def repeat_for(project: Project, write: Write, service: str) -> list[Fix]:
    """Copy a field that a layer gives one service to another service."""
    key = write.key
    if key is None or holds_secret(project, write):
        return []

    def edits() -> list[Replace]:
        root = project.documents[key.document.path]
        return insertion.insert_at(root, ["services", service], [snippets.copy_member(entry_of(key))])

    return [Fix(f"Set it for {quoted(service)} too", edits, Intent(keys=[("config", "services")]))]


def declare_stack(project: Project, stack: Stack, config: TeamConfig) -> Fix:
    """Add a guessed stack to the `merge-ls.toml` in the project's folder, and create that file if there is none."""
    name = stack.name if re.fullmatch(r"[\w-]+", stack.name, re.ASCII) else _toml_string(stack.name)
    files = ", ".join(_toml_string(relative_label(file.path, project.folder)) for file in stack.files)
    line = f"{name} = [{files}]\n"

    def edits() -> list[Edit]:
        if config.folder != project.folder:
            text = f"{_inherited_settings(config, project.folder)}[compose.stacks]\n{line}"
            return [Create(os.path.join(project.folder, FILE_NAME), text)]
        if config.root is None:
            raise Refusal(f"`{FILE_NAME}` cannot be parsed. Fix its syntax error first.")
        document = config.root.document
        header = re.search(r"^[ \t]*\[[ \t]*compose[ \t]*\.[ \t]*stacks[ \t]*\].*\n?", document.text, re.MULTILINE)
        end = header.end() if header else len(document.text)
        lead = "" if end == 0 or document.text[end - 1] == "\n" else "\n"
        opening = "" if header else "\n[compose.stacks]\n" if end else "[compose.stacks]\n"
        return [splice.insert(document, end, lead + opening + line)]

    return Fix(f"Declare the stack {quoted(stack.name)} in {FILE_NAME}", edits, Intent(files=[project.layers[0].path]))


def _inherited_settings(outer: TeamConfig, folder: str) -> str:
    """Return the settings of a file further up, which a new one would otherwise switch off for its folder."""
    up = relative_label(outer.folder, folder) if outer.path else ""
    globs = {"exclude": outer.exclude, "generated": outer.generated}
    settings = {
        name: [glob if glob.startswith("**/") else f"{up}/{glob}" for glob in own] for name, own in globs.items()
    }
    settings |= {"ignore": list(outer.ignore), "fail-on": list(outer.fail_on)}
    lines = [f"{name} = [{', '.join(map(_toml_string, values))}]\n" for name, values in settings.items() if values]
    return "".join(lines) + ("\n" if lines else "")


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
