"""The fixes for a layer that appends a second disk, where its author meant to change the inherited one."""

from merge_core.base.cells import without
from merge_core.base.edits import Edit, Fix, Intent, Refusal
from merge_core.base.words import joined, listed, quoted
from merge_core.dialects.customizer.invocation import ListDirectives
from merge_core.dialects.customizer.view import layout
from merge_core.dialects.customizer.view.text_index import duplicates
from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.editing import insertion, snippets
from merge_core.editing.edit_builder import EditBuilder, NodeAddress, address_of, address_of_value
from merge_core.editing.layout import layout_of
from merge_core.editing.members import entry_of
from merge_core.model.projection import literal
from merge_core.model.tree import Write
from merge_core.syntax.nodes import at, entries_of

# Each of these says where a partition ends, and it may have only one of them.
_LIMITS = {"size", "end"}


def repeated_lists(storage: ConfigValue, disk: ConfigValue) -> list[str]:
    """Return the lists of `storage` in which the disk's layer repeats an inherited item."""
    layer = disk.first_write.layer
    return [
        name
        for name, naming_key in (("filesystems", "deviceId"), ("verity", "id"))
        if any(
            duplicate.later.write.layer is layer and duplicate.first.write.layer is not layer
            for duplicate in duplicates(storage[name], naming_key)
        )
    ]


def is_whole_layout(storage: ConfigValue, disk: ConfigValue, inherited: ConfigValue) -> bool:
    """Return whether a disk can stand without the inherited one, as no item that stays needs a partition of that."""
    layer, replaced = disk.first_write.layer, repeated_lists(storage, disk)
    users = [("filesystems", "deviceId"), ("verity", "dataDeviceId"), ("verity", "hashDeviceId")]
    needed = {
        found.text
        for name, key in users
        for item in storage[name].only(disk.within).items()
        if name not in replaced or item.first_write.layer is layer
        for found in item[key].texts()
    }
    lost = set(map(_id_of, inherited["partitions"].items())) - set(map(_id_of, disk["partitions"].items()))
    return bool(disk["partitionTableType"].present and disk["partitions"].present) and needed.isdisjoint(lost)


def replace_disk(storage: ConfigValue, disk: ConfigValue, directives: ListDirectives) -> Fix:
    """Make a layer's `disks` replace the inherited list, and its other lists too if they repeat what is inherited."""
    names = ["disks", *repeated_lists(storage, disk)]
    keys = [write.key for name in names if (write := _own_write(storage[name], disk)) and write.key]
    title = f"Replace the inherited {joined([quoted(name) for name in names])} with `{directives.replace}`"
    intent = Intent(keys=[("config", "storage", name) for name in names])
    return Fix(title, lambda: [edit for key in keys for edit in directives.replace_list(key)], intent)


def extend_disk(
    storage: ConfigValue, disk: ConfigValue, inherited: ConfigValue, directives: ListDirectives
) -> Fix | None:
    """Complete a layer's disk with all that the inherited one has, and make it replace that one."""
    own, listing = disk.first_write, _own_write(storage["disks"], disk)
    # One copy cannot stand for the different disks of several cells.
    if listing is None or listing.key is None or without(own.cells, inherited.within):
        return None
    key = listing.key

    def edits() -> list[Edit]:
        builder = EditBuilder()
        _complete_partitions(builder, disk, inherited)
        _add_missing_keys(builder, address_of_value(own.value), own, inherited.first_write)
        current = builder.member(address_of(entry_of(key)))
        builder.apply(directives.replace_list(current.key or key))
        return builder.edits()

    known = set(map(_id_of, inherited["partitions"].items()))
    new = [name for name in map(_id_of, disk["partitions"].items()) if name and name not in known]
    title = f"Add {listed(new, 'and')} to the inherited disk" if new else "Apply this to the inherited disk"
    return Fix(title, edits, Intent(keys=[("config", "storage", "disks")]), is_follow_up=True)


def _own_write(value: ConfigValue, disk: ConfigValue) -> Write | None:
    writes = value.slot.writes if value.slot else []
    return next((write for write in writes if write.layer is disk.first_write.layer), None)


def _id_of(partition: ConfigValue) -> str:
    node = at(partition.first_write.value, "id")
    return node.label if node else ""


def _complete_partitions(builder: EditBuilder, disk: ConfigValue, inherited: ConfigValue) -> None:
    """Put the inherited partitions around the layer's own. One of the same id only supplies the missing keys."""
    own, others = disk["partitions"].items(), inherited["partitions"].items()
    if not own:
        return
    if any(partition.first_write.value.via != own[0].first_write.value.via for partition in own):
        raise Refusal("The partitions are written in several files.")
    addresses = [address_of_value(partition.first_write.value) for partition in own]
    names = [_id_of(partition) for partition in own]
    style = layout_of(addresses[0].document).style
    gaps: dict[int, list[snippets.Snippet]] = {}  # The key is the index of the layer's partition that they precede.
    position = 0
    for partition in others:
        write = partition.first_write
        if _id_of(partition) in names:
            index = names.index(_id_of(partition))
            _add_missing_keys(builder, addresses[index], own[index].first_write, write)
            position = index + 1
            continue
        # A partition that takes the remaining space must stay the last.
        is_last = partition is others[-1] and layout.open_cells(partition)
        gaps.setdefault(len(own) if is_last else position, []).append(snippets.item(literal(write, write.value), style))
    for index in sorted(gaps, reverse=True):
        insert = insertion.insert_before if index < len(own) else insertion.insert_after
        builder.apply(insert(builder.member(addresses[min(index, len(own) - 1)]), gaps[index]))


def _add_missing_keys(builder: EditBuilder, address: NodeAddress, own: Write, inherited: Write) -> None:
    present = {key.label for key, _ in entries_of(own.value)}
    if present & _LIMITS:
        present |= _LIMITS
    style = layout_of(address.document).style
    missing = [
        snippets.entry(key.label, literal(inherited, value), style)
        for key, value in entries_of(inherited.value)
        if key.label not in present
    ]
    if missing:
        last = builder.members(address)[-1]
        is_before_list = last.value.kind == "list"  # A disk's settings are easier to find above its partitions.
        builder.apply((insertion.insert_before if is_before_list else insertion.insert_after)(last, missing))
