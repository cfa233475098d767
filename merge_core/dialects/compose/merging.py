"""Merges the files of all stacks into one tree. Stacks that start with the same files share the writes of those."""

from collections.abc import Iterable
from functools import cache

from merge_core.dialects.compose.consistency import check_included_resource
from merge_core.dialects.compose.documents import RESET, Tag, sequence_at
from merge_core.dialects.compose.env_files import value_of_bare_key
from merge_core.dialects.compose.interpolation import escaped
from merge_core.dialects.compose.merge_rules import PROJECT_RULE, policy_for
from merge_core.dialects.compose.merge_state import HeldAsList, Implied, MergeState, Rule, effective_leaves
from merge_core.dialects.compose.plan import Checkpoint, Definition, FilePlan, Overlay, Resource, Source, Step
from merge_core.dialects.compose.project import Project, SourceLayer, Stack, StackValue, Survival
from merge_core.dialects.compose.schema import PROJECT
from merge_core.dialects.compose.validation import ModelValidator
from merge_core.merge.merger import Contribution, Merger
from merge_core.merge.policy import MergePolicy
from merge_core.model.analysis import relative_label
from merge_core.model.merge_log import MergeLog
from merge_core.model.schema import Schema
from merge_core.model.tree import Rank, Slot, Write
from merge_core.syntax.nodes import Entry, Mapping, Node, as_string, is_null


def _delete(merger: Merger, write: Write, policy: MergePolicy) -> bool:
    merger.delete(write)
    return True


_DELETE = MergePolicy(apply_directives=_delete)
_END_OF_DOCUMENT = Checkpoint()


def merge_stacks(project: Project) -> None:
    if not project.sources:
        return
    merger = _ProjectMerger(project)
    pending = [(project.stacks, 0)]
    while pending:
        stacks, depth = pending.pop()
        branches: dict[FilePlan, list[Stack]] = {}
        for stack in stacks:
            if depth < len(stack.files):
                branches.setdefault(stack.files[depth], []).append(stack)
        for file, branch in branches.items():
            merger.merge_file(file, project.cells_of(branch), branch[0].folder)
        pending += [(branch, depth + 1) for branch in reversed(branches.values())]
    merger.validator.report_late_conversions()


class _ProjectMerger:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.validator = ModelValidator(project)
        self._merger = Merger(project.log)
        self._cells = 0
        self._folder = project.folder
        self._layers: dict[Source, SourceLayer] = {}
        self._state = MergeState(project, self._layer_of(project.sources[0]))
        self._policies: dict[Rule, MergePolicy] = {}

    def merge_file(self, file: FilePlan, cells: int, folder: str) -> None:
        self._cells, self._folder, self._layers = cells, folder, {}
        if not file.sources:
            return
        source, tree = file.sources[0], self.project.tree
        self.project.layers.append(self._layer_of(source))
        for header, tags, resources in file.documents:
            key = as_string(header, "config")
            self._start(source)
            self._apply_tags(tree.child(key), PROJECT_RULE, [tag for tag in tags if tag.path])
            self._run([Definition(key, header, source), _END_OF_DOCUMENT], tree, key, "")
            holders = {section: tree.child(key).child(as_string(key, section)) for section in dict(resources.keys())}
            for (section, _), resource in resources.items():
                self._start(source)
                steps = resource.steps if len(resource.steps) < 2 else [Overlay([], resource.steps, source)]
                self._run([*steps, _END_OF_DOCUMENT], holders[section], resource.key, section)
        for section, resource in file.unused:
            self._merged_apart(resource, section)

    def _layer_of(self, source: Source) -> SourceLayer:
        if source not in self._layers:
            label, node, rank = self.project.label(source.path), source.file.parsed.root, Rank(len(self.project.layers))
            self._layers[source] = SourceLayer(label, source.path, node, self._cells, rank, source=source)
        return self._layers[source]

    def _start(self, source: Source) -> None:
        self._state.layer, self._state.checkpoint = self._layer_of(source), len(self._merger.log.writes)

    def _run(self, steps: Iterable[Step], holder: Slot, key: Node, section: str) -> None:
        """Carry out the steps of one service or resource, or those of a header if there is no section."""
        slot, state = holder.child(key), self._state
        rule = PROJECT_RULE.under(section).under(key.label) if section else PROJECT_RULE
        for step in steps:
            if isinstance(step, Definition):
                # A base's definition is merged under the name of the service that extends it.
                self._merge(holder, step.key if step.key.label == key.label else key, step.node, rule, step.source)
                if section and slot.writes and slot.writes[-1].node is step.node:
                    self.validator.note_definition(slot.writes[-1], step.source)
            elif isinstance(step, Overlay):
                state.layer = self._layer_of(step.source)
                self._apply_tags(slot, rule, step.tags)
                if len(step.steps) < 2 or not slot.cells & self._cells:
                    self._run(step.steps, holder, key, section)
                elif node := self._merged_apart(Resource(key, step.steps, 0), section):
                    self._merge(holder, key, node, rule, step.source)
            elif slot.cells & self._cells:
                if state.layer.source.file.is_complete:  # Nothing is reported for a file that does not parse.
                    self.validator.validate(slot, _schema_of(section), self._cells, state.checkpoint)
                if step.completes:
                    self._complete_include(StackValue(slot, self._cells), section, rule, step.completes)
                state.checkpoint = len(self._merger.log.writes)

    def _merge(self, holder: Slot, key: Node, node: Node, rule: Rule, source: Source) -> None:
        layer = self._state.layer = self._layer_of(source)
        policy = policy_for(rule, self._state, self._policies)
        self._merger.merge_contribution(holder, Contribution(layer, key.label, node, policy, key))

    def _merged_apart(self, resource: Resource, section: str) -> Node | None:
        """Merge steps onto nothing, and return the result. Merging them one by one over a value could give another."""
        state, tree = self._state, Slot()
        outer = self._merger, state.checkpoint, state.is_scratch
        self._merger, state.checkpoint, state.is_scratch = Merger(MergeLog()), 0, True
        self.project.scratch_trees.append(tree)
        holder = (
            tree.child(as_string(resource.key, "config")).child(as_string(resource.key, section)) if section else tree
        )
        self._run(resource.steps, holder, resource.key, section)
        slot, rule = holder.child(resource.key), PROJECT_RULE.under(section).under(resource.key.label)
        node = self._as_node(slot, rule) if slot.cells else None
        self._merger, state.checkpoint, state.is_scratch = outer
        return node

    def _as_node(self, slot: Slot, rule: Rule) -> Node:
        value = StackValue(slot, self._cells)
        if value.write.kind == "list":
            return sequence_at(value.node, [item.node for item in value.members()])
        if value.write.kind != "map":
            return value.node
        entries: list[Entry] = []
        for member in value.members():
            key = member.write.key or member.node
            # Compose still has the replaced items, and the next merge may skip the winner.
            if rule.merges_as == "pairs":
                entries += [(key, item.node) for item in self._state.listed_items(member.slot)[:-1]]
            entries.append((key, self._as_node(member.slot, rule.under(member.name))))
        return (Mapping if self._state.holds_map(slot, rule) else HeldAsList)(*value.node.span, entries)

    def _apply_tags(self, start: Slot, start_rule: Rule, tags: list[Tag]) -> None:
        for tag in tags:
            slot, rule, is_reachable = start, start_rule, not tag.obstacle
            for name in tag.path:
                is_reachable = is_reachable and self._state.holds_map(slot, rule)
                slot, rule = slot.get(name) or Slot(), rule.under(name)
            if not slot.cells & self._cells:
                continue
            self.project.used_tags.add((tag.node.origin or tag.node).span)
            if not is_reachable:
                earlier = self._aimed_at(tag, slot, rule)
                self.project.missed_tags.append((tag, Survival(tag.key, tag.node, earlier, self._cells, slot)))
            elif tag.node.tag == RESET and slot.parent and tag.key.label == slot.name:
                deletion = Contribution(self._state.layer, tag.key.label, tag.node, _DELETE, tag.key)
                self._merger.merge_contribution(slot.parent, deletion)
            else:
                self._state.erase(slot, tag.key, tag.node, "unset" if tag.node.tag == RESET else "replace")

    def _aimed_at(self, tag: Tag, slot: Slot, rule: Rule) -> list[Write]:
        if tag.obstacle != "item":
            return effective_leaves(slot, self._cells)
        if not slot.items:
            named = slot.get(tag.node.label.partition("=")[0])
            return named.effective_writes(self._cells) if named else []
        key_of = rule.item_key or (lambda node: node.label)
        items = StackValue(slot, self._cells).members()
        return [item.write for item in items if key_of(item.node) == key_of(tag.node)]

    def _complete_include(self, value: StackValue, section: str, rule: Rule, source: Source) -> None:
        """Do what Compose does to an included project before it joins the including one."""
        check_included_resource(self.project, value, section, source.environment)
        environment, build = value.get("environment") if section == "services" else None, value.get("build")
        if environment and not self._state.holds_map(environment.slot, rule.under("environment")):
            for entry in environment.members():
                if is_null(entry.node) and (variable := source.environment.variables.get(entry.name)):
                    entry.write.value = value_of_bare_key(entry.write.key or entry.node, variable)
        if build and build.write.kind == "map" and not build.get("context") and source.folder != self._folder:
            key, folder = build.write.key or build.node, escaped(relative_label(source.folder, self._folder))
            context = Implied(*key.span, folder, folder)
            self._merge(build.slot, as_string(key, "context"), context, rule.under("build").under("context"), source)


@cache
def _schema_of(section: str) -> Schema:
    return PROJECT.under(section).under("") if section else PROJECT
