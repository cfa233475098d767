"""How a later layer's value combines with an earlier one, described as data."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Node

if TYPE_CHECKING:
    from merge_core.merge.merger import Merger

# deep: both maps keep their keys, and the same policy combines the values.
# shallow: both maps keep their keys, and a later value replaces the earlier one whole.
MapStrategy = Literal["deep", "shallow", "replace"]
# union: as append, but once two lists are joined, only the first item of each identity stays.
# merge-by-key, replace-by-key: an item goes to the position of the earlier one with its identity, if there is one.
ListStrategy = Literal["replace", "append", "union", "merge-by-key", "replace-by-key"]
NullStrategy = Literal["value", "delete", "ignore"]

ANY_KEY = "*"


class Conflict(NamedTuple):
    """A write that differs from the earlier ones, under a policy that lets no value be replaced in silence."""

    write: Write
    rivals: list[Write]  # The earlier writes, which stay in effect.
    cells: int
    differs_in_kind: bool  # A map, a list or a scalar meets one of the other two.


@dataclass(frozen=True, eq=False)
class MergePolicy:
    """The rules for one key and, unless `fields` says otherwise, for all that lies below it."""

    maps: MapStrategy = "deep"
    lists: ListStrategy = "replace"
    # What a key with a null value does to the earlier value.
    nulls: NullStrategy = "value"
    # The policies of single keys of the map. `ANY_KEY` stands for all keys that are not listed.
    fields: Mapping[str, MergePolicy] = field(default_factory=dict)
    # The policy of the list's items, if they do not inherit this one.
    items: MergePolicy | None = None
    # What makes two list items, or two scalars, the same. An item whose identity is None equals no other.
    identity: Callable[[Node], Hashable] = attrgetter("identity")
    # Rewrites a value before it is merged, such as a list of `K=V` into a map. It is given the slot of the enclosing
    # map or list, the key and the value. Its nodes keep their positions in the text. If it returns None, the value is
    # left out.
    normalize: Callable[[Slot, Node | None, Node], Node | None] | None = None
    normalizes_new_keys: bool = True  # If not, `normalize` is skipped for a key that no layer has written before.
    # Is called for a value with special syntax, such as a `$` key or a tag. It either carries the directive out through
    # the merger and returns True, or returns False to have the value merged as plain data.
    apply_directives: Callable[[Merger, Write, MergePolicy], bool] | None = None
    # Without this, a later value replaces one that it cannot be combined with. With it, the earlier value stays.
    report_conflict: Callable[[Conflict], None] | None = None
    # A string that contains this text is a template.
    template_marker: str | None = None

    def for_key(self, name: str) -> MergePolicy:
        """Return the policy for the value of one key of the map."""
        if self.fields and (declared := self.fields.get(name) or self.fields.get(ANY_KEY)):
            return declared
        return (self._without_fields if self.fields else self) if self.maps == "deep" else REPLACE

    def at(self, path: Iterable[str]) -> MergePolicy:
        """Return the policy for the value that a path of keys leads to."""
        return reduce(MergePolicy.for_key, path, self)

    @property
    def for_items(self) -> MergePolicy:
        """The policy for the items of the list. A list that is replaced whole is taken as it is written."""
        if self.items or self.maps != "deep" or self.lists == "replace":
            return self.items or REPLACE
        return self._without_fields if self.fields else self

    @cached_property
    def keeps_plain_data(self) -> bool:
        """Whether a value without special syntax that meets no earlier one ends up exactly as it is written."""
        is_keyed = self.lists in ("merge-by-key", "replace-by-key")
        is_rewritten = self.fields or (self.normalize and self.normalizes_new_keys) or is_keyed or self.nulls != "value"
        return not is_rewritten and (self.items is None or self.items.keeps_plain_data)

    @cached_property
    def keeps_plain_entries(self) -> bool:
        """Whether all keys of the map have one policy, and that keeps plain data."""
        return self.fields.keys() <= {ANY_KEY} and self.for_key(ANY_KEY).keeps_plain_data

    @cached_property
    def _without_fields(self) -> MergePolicy:
        # A policy must not store itself here, as that cycle would keep the analysis that its callbacks refer to alive.
        return replace(self, fields={})


REPLACE = MergePolicy(maps="replace")
