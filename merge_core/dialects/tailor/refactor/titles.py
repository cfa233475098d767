"""What a list item is called in the title of an action, and in a hint."""

from merge_core.base.words import quoted
from merge_core.model import emit
from merge_core.model.analysis import Analysis
from merge_core.model.items import naming_write
from merge_core.model.paths import Item
from merge_core.model.places import naming_fields
from merge_core.model.projection import literal
from merge_core.model.tree import Write


def item_title(image: Analysis, item: Write) -> str:
    """`[id=esp]`, or the value of an item that has no name. The item must hold no credential."""
    listed = item.slot.parent
    label, write = naming_write(item.slot, naming_fields(image.shape_at(listed)) if listed else ())
    if label and write:
        return quoted(str(Item(label, write.value.label).brief()))
    return quoted(emit.inline(literal(item, item.value)))
