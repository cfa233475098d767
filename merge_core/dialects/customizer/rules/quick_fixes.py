"""The fixes that rules share. Their edits are worked out only when a user asks for them."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import takewhile

from merge_core.base.edits import Fix, Intent, Replace
from merge_core.base.words import quoted
from merge_core.dialects.customizer.rules.reporting import FixFactory
from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.editing import fixes, insertion, reshaping, snippets, strings
from merge_core.editing.members import entry_of, require_unshared
from merge_core.model.tree import Layer, Write
from merge_core.syntax.nodes import Node


def _write_in(layer: Layer, value: ConfigValue) -> Write | None:
    writes = value.slot.writes if value.slot else []
    return next((write for write in writes if write.layer is layer), None)


def _innermost_map(layer: Layer, config: ConfigValue, keys: Sequence[str]) -> tuple[Node, Sequence[str]]:
    """Return the last map that a layer has on the way to a key, through any include, and the keys that remain."""
    holder, left = layer.node, ("config", *keys)
    value = config
    for position, key in enumerate(keys):
        write = _write_in(layer, value)
        if write is None or write.kind != "map":
            break
        holder, left = write.value, tuple(keys[position:])
        value = value[key]
    return holder, left


def set_key(config: ConfigValue, keys: Sequence[str], text: str) -> FixFactory:
    """Give a key its value in the layer that needs it, and so in all the cells that do."""

    def fix(needing: Write) -> Fix:
        title = f"Set {quoted('.'.join(keys))} to {quoted(text)}"
        intent = Intent(keys=[("config", keys[0])])
        empty = _write_in(needing.layer, reduce(ConfigValue.__getitem__, keys, config))
        if empty and empty.key:
            return fixes.as_follow_up(fixes.set_value(title, empty.key, text, intent))
        holder, left = _innermost_map(needing.layer, config, keys)
        return fixes.as_follow_up(fixes.add_entry(title, holder, left, text, intent))

    return fix


def add_feature(config: ConfigValue, feature: str) -> FixFactory:
    return add_item(config, ("previewFeatures",), feature, f"Add {quoted(feature)} to `previewFeatures`")


def add_item(config: ConfigValue, keys: Sequence[str], text: str, title: str) -> FixFactory:
    """Add an item to a list in the layer that needs it."""

    def fix(needing: Write) -> Fix:
        item = snippets.item_from_text(text)
        listed = _write_in(needing.layer, reduce(ConfigValue.__getitem__, keys, config))
        included = listed.value if listed and listed.value.via else None
        holder, left = (included, ()) if included else _innermost_map(needing.layer, config, keys)
        directives = config.context.invocation.list_directives

        def edits() -> list[Replace]:
            if directives is None or included:
                return insertion.insert_at(holder, left, [item])
            return directives.add_item(holder, left, item)

        return Fix(title, edits, Intent(keys=[("config", *keys)]), is_follow_up=True)

    return fix


def config_around(value: ConfigValue) -> ConfigValue:
    return ConfigValue(value.context, value.context.analysis.tree, value.within)["config"]


def add_key(name: str, text: str) -> FixFactory:
    """Add a key to the list item that the problem is shown on."""

    def fix(item: Write) -> Fix:
        return fixes.add_entry(f"Add `{name}: {text}`", item.value, [name], text, fixes.within(item.slot))

    return fix


def remove_key(value: ConfigValue) -> FixFactory:
    """Remove a key that only one layer writes, wherever the problem is shown."""
    key = value.first_write.key if value.slot and len(value.slot.writes) == 1 else None
    return lambda _: (
        fixes.remove_entry(f"Remove {quoted(value.name)}", key, fixes.within(value.first_write.slot)) if key else None
    )


def add_mount_option(mount: ConfigValue, option: str) -> FixFactory:
    def fix(_: Write) -> Fix | None:
        title = f"Add the option {quoted(option)}"
        point = mount.first_write
        key = point.key
        if key is None:
            return None
        intent = Intent([key.span])
        if point.kind == "scalar":
            return Fix(title, lambda: _as_map_with_options(key, option), intent)
        if mount["options"].slot is None:
            return fixes.add_entry(title, point.value, ["options"], option, intent)
        written = mount["options"].first_write
        if written.key is None or written.kind != "scalar":
            return None
        kept = written.value.label.split(",") if mount["options"].given else []
        # `rw` would contradict it.
        kept = [other for other in kept if other and (option, other) != ("ro", "rw")]
        text = ",".join([*kept, option])
        if not mount["options"].given:
            return fixes.set_value(title, written.key, text, intent)
        return Fix(title, lambda: [strings.retyped(written.value.content, text)], intent)

    return fix


def _as_map_with_options(key: Node, option: str) -> list[Replace]:
    member = entry_of(key)
    require_unshared(member.parent)
    return reshaping.wrap_in_map(member, "path", before=[snippets.entry_from_text("options", option)])


def move_keys(writes: Sequence[Write], home: str, title: str) -> Fix:
    """Move keys of one map to where they belong in their layer. The home is a path such as `os.users[]`."""
    first = writes[0]
    path: list[str | None] = [
        None if step == "[]" else step for step in re.findall(r"\w+|\[\]", home) if step != "config"
    ]
    slot = first.slot.lineage()[0]
    holder, rest = first.layer.node, ["config", *path]
    for position, step in enumerate([*path, ""]):
        own = next((write for write in slot.writes if write.layer is first.layer), None)
        if own is None:
            break
        if own.kind == "map":
            holder, rest = own.value, path[position:]
        # In a list, the keys belong to the layer's last item that starts above them.
        items = [
            item
            for item in slot.items or ()
            if item.writes[0].layer is first.layer and item.writes[0].order < first.order
        ]
        inner = next(reversed(items), None) if step is None else slot.get(step)
        if inner is None:
            break
        slot = inner
    keys = [write.key for write in writes if write.key]
    destination = ("config", *map(str, takewhile(bool, path or [key.label for key in keys[:1]])))
    intent = Intent([key.span for key in keys], keys=[destination, *(("config", key.label) for key in keys)])
    return Fix(title, lambda: reshaping.move_entries(keys, holder, rest), intent, is_follow_up=True)
