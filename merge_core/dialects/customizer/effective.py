"""Merges a config over its base configs and package lists, into what the build ends up doing.

Image Customizer makes no such document: it takes some fields from one file of the chain, and carries out the others
file by file. Here the lists of the second kind are joined in chain order.
"""

import os
import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from merge_core.base.cells import union, without
from merge_core.db.database import Database
from merge_core.dialects.customizer.analysis import ConfigAnalysis
from merge_core.dialects.customizer.chain import PACKAGE_LIST_KEYS, Chain, ChainedConfig, PackageList
from merge_core.dialects.customizer.invocation import Invocation
from merge_core.dialects.customizer.plain import go_yaml
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.system import PACKAGE_LIST, PASSWORD_FILE_TYPES
from merge_core.dialects.customizer.view.values import ConfigValue, RuleContext, slots_at
from merge_core.merge.merger import Contribution, Merger
from merge_core.merge.policy import REPLACE, MergePolicy
from merge_core.model.analysis import Analysis, Inheritance, SchemaRoot, relative_label
from merge_core.model.merge_log import MergeLog
from merge_core.model.tree import Layer, Slot, Write
from merge_core.syntax.nodes import Sequence, as_string, entry_of, is_null, items_of, string_of

AnalysisType = TypeVar("AnalysisType", bound=ConfigAnalysis)


def _joined(**fields: MergePolicy) -> MergePolicy:
    """Return the policy of nearly every key: maps merge, lists are joined, and the last file's scalar wins."""
    return MergePolicy(lists="append", fields=fields)


_LEFT_OUT = MergePolicy(normalize=lambda holder, key, node: None)
POLICY = _joined(
    baseConfigs=_LEFT_OUT,
    input=_joined(image=REPLACE),
    storage=REPLACE,
    os=_joined(uki=REPLACE, packages=_joined(**dict.fromkeys(PACKAGE_LIST_KEYS, _LEFT_OUT))),
)

_NAMING_KEYS = [("baseConfigs",), *(("os", "packages", key) for key in PACKAGE_LIST_KEYS)]
_UPDATE_ALL = ("os", "packages", "updateExistingPackages")
_SETS = ("previewFeatures", "output.artifacts.items")
_HOST_PATHS = (
    *("input.image.path", "output.image.path", "output.artifacts.path", "output.selinuxPolicyPath"),
    *(f"{section}.additionalFiles.[].source" for section in ("os", "iso", "pxe")),
    *("os.additionalDirs.[].source", "os.users.[].sshPublicKeyPaths.[]"),
    *("scripts.postCustomization.[].path", "scripts.finalizeCustomization.[].path"),
)


def effective_config(analysis: AnalysisType, db: Database) -> AnalysisType:
    """Return the analysis with its `config` merged over the files that it builds on, or itself if there are none."""
    naming = (analysis.tree.get("config", *keys) for keys in _NAMING_KEYS)
    cells = union(slot.lists for slot in naming if slot) & analysis.space.selected
    if not cells:
        return analysis
    chain = Chain(analysis, db)
    tree, log = _ChainMerger(chain, cells).merge()
    config = tree.get("config")
    roots = [SchemaRoot(link.layer.node, CONFIG, config) for link in chain.configs if link.layer]
    roots += [SchemaRoot(layer.node, PACKAGE_LIST) for link in chain.configs for _, layer in link.package_lists]
    for document in chain.broken - {root.document for root in analysis.documents.values()}:
        analysis.suppressions.suppress(document)
    return replace(
        analysis,
        tree=tree,
        log=log,
        schema_roots=[*analysis.schema_roots, *roots],
        documents={root.node.document.path: root.node for root in roots} | analysis.documents,
        inheritance=Inheritance(analysis, cells, list(chain.top_spans), chain.unread, _inexact_cells(chain)),
        chain=chain,
    )


def _inexact_cells(chain: Chain) -> int:
    """Return the cells whose files can change the build without changing the effective config."""
    cells = union([*chain.unread.values(), *(problem.cells or 0 for problem in chain.problems)])
    bases = union(config.layer.cells for config in chain.configs if config.layer)
    for alone, layer, _ in chain.configs:
        # A `snapshotTime` holds only for the packages of its own file, which the joined lists do not show.
        if time := alone.tree.get("config", "os", "packages", "snapshotTime"):
            cells |= layer.cells if layer else time.cells & bases
    return cells


class _ChainMerger:
    def __init__(self, chain: Chain, cells: int) -> None:
        self.chain = chain
        self.cells = cells  # The other cells have no chain, and keep their config exactly as it is written.
        self.tree = Slot()
        self.merger = Merger(MergeLog())
        self.positions: dict[Layer, int] = {}  # For each inherited layer, the place of its config in the chain.
        self.updating = 0  # The cells in which a file so far has `updateExistingPackages: true`.

    def merge(self) -> tuple[Slot, MergeLog]:
        for position, config in enumerate(self.chain.configs):
            for package_list in config.package_lists:
                self.positions[package_list.layer] = position
                self._merge_package_list(package_list)
            if config.layer:
                self.positions[config.layer] = position
                self._merge_base(config, config.layer)
        log = self._merge_top(self.chain.configs[-1])
        self._take_back("os.packages", "install", "remove", str)
        # systemctl adds `.service` to a name that has no suffix.
        self._take_back("os.services", "enable", "disable", lambda name: name.removesuffix(".service"))
        for path in _SETS:
            self._drop_repeats(path)
        return self.tree, log

    def _merge_package_list(self, package_list: PackageList) -> None:
        name, layer = package_list
        document = layer.node.document
        entry = entry_of(go_yaml.load(document.path, document, PACKAGE_LIST).root, "packages")
        if entry and entry[1].kind == "list":
            key, packages = entry
            # The config that names the list gives these maps their writes.
            holder = reduce(
                lambda slot, step: slot.child(as_string(key, step)), ("config", "os", "packages"), self.tree
            )
            names = Sequence(*packages.span, [item for item in items_of(packages) if not is_null(item)])
            self.merger.merge_contribution(holder, Contribution(layer, name, names, _joined(), as_string(key, name)))

    def _merge_base(self, base: ChainedConfig, layer: Layer) -> None:
        source = base.alone.tree.get("config")
        if source is None or not source.maps:
            return
        unset = self._unset_cells(base.alone, lambda cells: layer.cells if cells else 0)
        folder = relative_label(os.path.dirname(layer.path), os.path.dirname(self.chain.top.root.path))
        paths = source.derive(_relative_paths) if folder != "." else frozenset()
        log = self.merger.log

        def copy(write: Write, slot: Slot, cells: int) -> Write:
            twin = Write(slot, write.key, write.node, layer, layer.cells, len(log.writes))
            twin.kind, twin.effective_cells = write.kind, without(cells, unset.get(write.slot, 0))
            twin.opens = twin.effective_cells
            if write.slot in paths:
                twin.value = as_string(write.value, posixpath.normpath(f"{folder}/{write.value.label}"))
            log.add(twin)
            return twin

        self.merger.merge_tree(self.tree, source, POLICY, layer.cells, copy)

    def _merge_top(self, top: ChainedConfig) -> MergeLog:
        """Merge the top config with the whole history of its own layers, and return the log of all writes."""
        written, inherited = top.alone, self.merger.log.writes
        source = written.tree.get("config")
        assert source is not None
        # The top config's writes keep their numbers, so that they compare with those of the other sections.
        for write in inherited:
            write.order -= len(inherited)
        unset = self._unset_cells(written, lambda cells: cells & self.cells)
        twins: dict[Write, Write] = {}

        def copy(write: Write, slot: Slot, cells: int) -> Write:
            twin = twins[write] = write.copied_to(slot)
            twin.effective_cells = without(write.effective_cells & cells, unset.get(write.slot, 0))
            return twin

        self.merger.merge_tree(self.tree, source, POLICY, written.space.every, copy)
        for removal in written.item_removals:
            if holder := twins.get(removal.slot.writes[0]):
                twins[removal] = removal.copied_to(holder.slot)
        for twin in twins.values():
            twin.overridden_by = tuple((twins.get(by, by), cells) for by, cells in twin.overridden_by)
        # The other sections, and the writes of the keys that are left out, are shared with the written tree.
        self.tree.children = (written.tree.children or {}) | (self.tree.children or {})
        self.tree.cells, self.tree.maps = written.tree.cells, written.tree.maps
        removals = [found._replace(write=twins.get(found.write, found.write)) for found in written.log.removals]
        log = MergeLog(removals=removals)
        for write in (*inherited, *written.writes):
            log.add(twins.get(write, write))
        return log

    def _unset_cells(self, alone: Analysis, in_chain: Callable[[int], int]) -> dict[Slot, int]:
        """Return the cells in which each value of a config counts as not set, and so overrides nothing."""
        config = ConfigValue(RuleContext(alone, Invocation()), alone.tree, alone.space.selected)["config"]
        unset: dict[Slot, int] = {}
        pending = [(config, POLICY)]
        while pending:
            value, policy = pending.pop()
            assert value.slot is not None
            given = value.given | value.slot.lists
            if value.name in ("storage", "image") and policy is REPLACE:
                given = union(inner.given for inner in value.keyed())
            elif policy is not REPLACE:
                pending += [(inner, policy.for_key(inner.name)) for inner in value.keyed()]
            unset[value.slot] = in_chain(without(value.within, given))
            unset |= {item: in_chain(item.cells) for item in value.slot.items or () if is_null(item.writes[0].value)}
        # Any one file can ask for all packages to be updated.
        update_all = reduce(ConfigValue.__getitem__, _UPDATE_ALL, config)
        if update_all.slot:
            unset[update_all.slot] |= in_chain(without(update_all.present, update_all.is_true)) & self.updating
            self.updating |= in_chain(update_all.is_true)
        return unset

    def _named_items(self, path: str) -> list[tuple[Write, str, int]]:
        """Return each item of a merged list with each of its texts, in the cells that have a chain."""
        writes = (write for item in slots_at(self.tree.get("config"), f"{path}.[]") for write in item.writes)
        return [(write, text, own & self.cells) for write in writes for text, own in self.chain.texts(write).items()]

    def _take_back(self, holder: str, one: str, other: str, normal_form: Callable[[str], str]) -> None:
        """Override each item of two opposite lists that a later file has in the other list."""
        top = len(self.chain.configs) - 1
        if not top:
            return
        ones, others = self._named_items(f"{holder}.{one}"), self._named_items(f"{holder}.{other}")
        for items, opposites in ((ones, others), (others, ones)):
            by_name: dict[str, list[tuple[Write, int]]] = {}
            for write, text, cells in opposites:
                by_name.setdefault(normal_form(text), []).append((write, cells))
            for write, text, cells in items:
                for opposite, own in by_name.get(normal_form(text), ()):
                    if self.positions.get(opposite.layer, top) > self.positions.get(write.layer, top):
                        self.merger.erase(write.slot, opposite, cells & own)

    def _drop_repeats(self, path: str) -> None:
        """Keep the first item of each text. The strategy `union` would not see through a template."""
        seen: dict[str, int] = {}
        for write, text, cells in self._named_items(path):
            self.merger.erase(write.slot, None, cells & seen.get(text, 0))
            seen[text] = seen.get(text, 0) | cells


def _relative_paths(config: Slot) -> frozenset[Slot]:
    """Return the values of a base config that are paths from its own folder."""
    slots = [slot for path in _HOST_PATHS for slot in slots_at(config, path)]
    for password in slots_at(config, "os.users.[].password"):
        kind, value = password.get("type"), password.get("value")
        if kind and value and string_of(kind.writes[0].value) in PASSWORD_FILE_TYPES:
            slots.append(value)
    texts = ((slot, node.text) for slot in slots for _, node in slot.scalars() if not is_null(node))
    return frozenset(slot for slot, text in texts if text and not posixpath.isabs(text) and not os.path.isabs(text))
