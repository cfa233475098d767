"""Checks the merged `config` as Image Customizer would, in all cells at once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cache

from merge_core.analysis.pipeline import load_and_merge
from merge_core.base import cancellation
from merge_core.base.cells import union, without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Related
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import ConfigAnalysis, load_plain_file
from merge_core.dialects.customizer.chain import Chain, as_warning
from merge_core.dialects.customizer.decoding import decode, report_unknown_key
from merge_core.dialects.customizer.invocation import Invocation, Version
from merge_core.dialects.customizer.rules.chain import check_chain, check_effective_config
from merge_core.dialects.customizer.rules.reporting import RULES
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.view.values import ConfigValue, RuleContext
from merge_core.model.analysis import Analysis, Root
from merge_core.model.schema import Field, Schema
from merge_core.model.tree import Slot
from merge_core.model.variables import Variables
from merge_core.schema.tree_validator import TreeValidator

# Before this release the config changed from one release to the next.
_FIRST_STABLE_RELEASE = (1, 0)

Content = list[object]
# A rule of a tool that generates configs. It takes the config as that tool writes it, and the effective config.
WholeRule = Callable[[ConfigValue, ConfigValue], None]


@dataclass
class _PassCache:
    """Remembers what passed the rules in the last analysis, so that an edit elsewhere does not check it again.

    Only passes are kept, and by content, so nothing here can go stale or point into an old text.
    """

    items: dict[str, set[Hashable]] = field(default_factory=dict)  # The list items of each section.
    storage: Content | None = None
    variables: Content | None = None  # The variables with which `storage` passed, if it uses any.


def _pass_cache(db: Database, root: Root, version: object) -> _PassCache:
    """This query reads nothing, so the database keeps its one result for as long as it keeps the analysis."""
    return _PassCache()


def check_config(analysis: ConfigAnalysis, db: Database, invocation: Invocation, *extra_rules: WholeRule) -> None:
    """Add the problems of each file by itself, and then those of the effective config, to the analysis's findings."""
    written = effective = _check_alone(analysis.as_written, db, invocation)
    findings, chain = written.context.findings, analysis.chain
    if chain:
        known = without(analysis.space.selected, union(chain.unread.values()))
        effective = ConfigValue(RuleContext(analysis, invocation), analysis.tree, known)["config"]
        check_chain(effective, chain)
    check_effective_config(effective)
    for rule in extra_rules:
        rule(written, effective)
    if chain:
        findings += [*chain.problems, *(_shown_in_top(chain, finding) for finding in effective.context.findings)]
        for base, layer, _ in chain.configs:
            if layer:
                findings += [
                    as_warning(own, layer.cells) for own in db.query(_base_problems, base.root, invocation.version)
                ]
    for finding in findings:
        analysis.findings.take(_softened(finding) if invocation.is_before(_FIRST_STABLE_RELEASE) else finding)


def _check_alone(analysis: Analysis, db: Database, invocation: Invocation) -> ConfigValue:
    """Validate a config without the files that it names. The findings are in the context of the value returned."""
    context = RuleContext(analysis, invocation)
    if config := analysis.tree.get("config"):
        _ConfigValidator(context, config, db.query(_pass_cache, analysis.root, invocation.version)).run()
    whole = ConfigValue(context, analysis.tree, analysis.space.selected)["config"]
    for rule in RULES[CONFIG]:
        rule(whole)
    return whole


def _base_problems(db: Database, root: Root, version: Version | None) -> list[Finding]:
    """Validate a base config once for all that build on it. It is a plain file, whatever generates those."""
    base = db.query(load_and_merge, load_plain_file, root)
    assert base is not None
    return [*base.findings.listed(), *_check_alone(base, db, Invocation(version=version)).context.findings]


def _shown_in_top(chain: Chain, finding: Finding) -> Finding:
    """Move a clash between two base configs to the path that brings them together, as each is valid by itself."""
    if any(other.span.document is not finding.span.document for other in finding.related):
        for layer, span in chain.top_spans.items():
            if layer.node.document is finding.span.document and layer.cells & (finding.cells or 0):
                related = [*finding.related, Related(finding.span, "this clashes with it")]
                return replace(
                    finding, span=span, related=related, fixes=[], topic=f"{finding.topic} {finding.span.start}"
                )
    return finding


def _softened(finding: Finding) -> Finding:
    if finding.code in (Code.CONFIG_CONTRADICTION, Code.LIMIT_EXCEEDED):
        return finding
    advice = f"{finding.advice} The pinned release is older than 1.0, and may differ.".strip()
    return replace(finding, advice=advice, severity="info")


class _ConfigValidator(TreeValidator):
    """Decodes each value, and then runs the rules of its schema: those of a map after those of all that it holds."""

    def __init__(self, context: RuleContext, config: Slot, passes: _PassCache) -> None:
        super().__init__(context.analysis.variables, context.analysis.findings, context.analysis.suppressions)
        self.context = context
        self.config = config
        self.passes = passes
        self.generated = [config.get(*path.split(".")) for path in context.invocation.generated_keys]
        # Rules outside list items wait for the end of the walk, as a key that they miss may turn up misplaced.
        self.deferred: list[tuple[Slot, Schema]] = []
        self.in_item = False
        # The list items of the current section that passed in the last analysis, and in this one.
        self.passed_before: set[Hashable] = set()
        self.passed_now: set[Hashable] = set()

    def run(self) -> None:
        decode(self.context, self.config, CONFIG)
        sections = dict(self.entries(self.config, CONFIG) or ())
        self.check_keys(self.config, CONFIG, [slot for name, slot in sections.items() if name not in CONFIG.fields])
        for name, section in sections.items():
            if name in CONFIG.fields and name != "storage":
                self._walk_section(name, section)
        others, self.deferred = self.deferred, []
        if "storage" in sections:
            self._walk_storage_unless_passed(sections["storage"])
        for slot, schema in others:
            self._apply_rules(slot, schema)

    def _walk_section(self, name: str, section: Slot) -> None:
        self.passed_before, self.passed_now = self.passes.items.get(name, set()), set()
        self.walk(section, CONFIG.under(name))
        if self.passed_now:
            self.passes.items[name] = self.passed_now

    def _walk_storage_unless_passed(self, storage: Slot) -> None:
        """The rules of `storage` cost the most and look at nothing outside it, so its pass is remembered whole."""
        context, passes = self.context, self.passes
        variables = context.analysis.variables
        content = storage.derive(_content_of)
        if content == passes.storage and (not passes.variables or passes.variables == _content_of_variables(variables)):
            return
        problem_count, template_reads = context.problem_count, context.template_reads
        self._walk_section("storage", storage)
        for slot, schema in self.deferred:
            self._apply_rules(slot, schema)
        if problem_count == context.problem_count:
            passes.storage = content
            passes.variables = None if template_reads == context.template_reads else _content_of_variables(variables)

    def walk(self, value: Slot, schema: Schema, field: Field | None = None) -> None:
        if not value.cells or value in self.generated or (_takes_any_scalar(schema) and _is_bare_scalar(value)):
            return
        cancellation.checkpoint()
        super().walk(value, schema, field)
        if schema in RULES and self.in_item:
            self._apply_rules(value, schema)
        elif schema in RULES:
            self.deferred.append((value, schema))

    def check_value(self, value: Slot, schema: Schema, nullable: bool) -> bool:
        decode(self.context, value, schema)
        return True

    def check_keys(self, record: Slot, schema: Schema, unknown: list[Slot]) -> None:
        for slot in unknown:
            report_unknown_key(self.context, slot, schema)

    def _apply_rules(self, slot: Slot, schema: Schema) -> None:
        config_value = ConfigValue(self.context, slot, slot.cells, name=slot.name or "")
        if cells := without(config_value.present, self.context.suppressions.suppressed_cells(slot)):
            config_value = config_value.only(cells)
            for rule in RULES[schema]:
                rule(config_value)

    def walk_items(self, value: Slot, item_schema: Schema) -> None:
        items = self.items(value)
        if _takes_any_scalar(item_schema):
            items = value.derive(_items_but_bare_scalars)
        elif not self.in_item and (keys := value.derive(_keys_of_items, item_schema)) and keys <= self.passed_before:
            self.passed_now |= keys
            return
        was_in_item, self.in_item = self.in_item, True
        for item in items:
            if item.maps and not was_in_item:
                self._walk_item_unless_passed(item, item_schema)
            else:
                self.walk(item, item_schema)
        self.in_item = was_in_item

    def _walk_item_unless_passed(self, item: Slot, schema: Schema) -> None:
        """No layer reaches into a list item, so one that has passed on its own text passes wherever it stands."""
        key = _key_of(item, schema)
        if key not in self.passed_before and key not in self.passed_now:
            before = (self.context.problem_count, self.context.template_reads)
            self.walk(item, schema)
            if before != (self.context.problem_count, self.context.template_reads):
                return
        self.passed_now.add(key)


def _key_of(item: Slot, schema: Schema) -> Hashable:
    return schema, item.writes[0].value.identity


def _keys_of_items(slot: Slot, schema: Schema) -> set[Hashable]:
    return {_key_of(item, schema) for item in slot.items or () if item.cells}


def _items_but_bare_scalars(slot: Slot) -> list[Slot]:
    """Return the items for which `_is_bare_scalar` is false. A list of packages is too long for a call on each."""
    items = slot.items or ()
    return [item for item in items if item.maps or item.lists or len(item.writes) != 1 or item.writes[0].value.tag]


@cache
def _takes_any_scalar(schema: Schema) -> bool:
    return schema.kind == "text" and not schema.choices and not schema.pattern and schema not in RULES


def _is_bare_scalar(slot: Slot) -> bool:
    return not slot.maps and not slot.lists and len(slot.writes) == 1 and not slot.writes[0].value.tag


def _content_of(slot: Slot) -> Content:
    """Return a key that is equal for slots with the same value in every cell. A list item counts as a whole."""
    content: Content = [slot.name]
    for write in slot.writes:
        value = write.value.identity if write.kind == "scalar" else write.kind
        content.append((value, write.template, write.effective_cells))
    content += [(item.writes[0].value.identity, item.cells) for item in slot.items or ()]
    content += [_content_of(child) for child in slot.keyed()]
    return content


def _content_of_variables(variables: Variables) -> Content:
    content: Content = [variables.space.axes, list(variables.axes)]
    for name, bindings in variables.params.items():
        content += [(name, binding.text, binding.cells) for binding in bindings]
    return content
