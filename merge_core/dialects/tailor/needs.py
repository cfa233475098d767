"""What an image takes from other images: through `dependsOn`, `inputs` and `base.image`."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from merge_core.base.cells import without
from merge_core.dialects.tailor.image import Image
from merge_core.model.suppressions import Name
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import Node, at, entries_of, items_of, scalar_at, scalars_of, string_of


class Choice(NamedTuple):
    node: Node
    text: str  # after interpolation


@dataclass(frozen=True)
class Need:
    """What some cells of an image take from another."""

    image: Choice
    cells: int
    paired: bool = True  # not for `dependsOn`, which only orders the builds, or for what is malformed
    output: Choice | None = None
    pins: dict[str, tuple[Node, Choice]] = field(default_factory=dict)  # by axis: its key, and the value


def needs_of(image: Image) -> list[Need]:
    every = image.space.selected
    names = scalars_of(at(image.definition, "dependsOn"))
    needs = [Need(Choice(name, name.text), every, paired=False) for name in names]
    for item in items_of(at(image.definition, "inputs")):
        name, output = scalar_at(item, "image"), scalar_at(item, "output")
        if name:
            need = Need(
                image=Choice(name, name.text),
                cells=every,
                paired=image.suppressions.may_report(Name("field", "inputs")),
                output=Choice(output, output.text) if output else None,
                pins={key.label: (key, Choice(value, value.label)) for key, value in entries_of(at(item, "cell"))},
            )
            needs.append(need)
    return needs + _base_needs(image)


def _base_needs(image: Image) -> list[Need]:
    """One for each distinct combination of image, output and pins."""
    names = image.strings(image.tree.get("base", "image"))
    needs = [Need(Choice(write.value, text), cells) for write, text, cells in names]
    if output := image.tree.get("base", "output"):
        needs = _split(image, needs, output, is_pin=False)
    pins = image.tree.get("base", "cell")
    if pins is None:
        return needs
    malformed = without(pins.cells, pins.maps)  # the cells in which `cell` is no map of strings
    for pin in pins.keyed():
        needs = _split(image, needs, pin, is_pin=True)
        for write in pin.writes:
            if string_of(write.value) is None:
                malformed |= write.effective_cells
    return [replace(need, paired=False) if need.cells & malformed else need for need in needs]


def _split(image: Image, needs: list[Need], slot: Slot, is_pin: bool) -> list[Need]:
    """Parts the needs by the text that their cells have at `output`, or at one pin."""
    texts = list(image.strings(slot))
    parts = []
    for need in needs:
        rest = need.cells
        for write, text, cells in texts:
            shared = cells & rest
            if not shared:
                continue
            rest = without(rest, shared)
            choice = Choice(write.value, text)
            if is_pin:
                pins = need.pins | {slot.name or "": (write.key or write.node, choice)}
                parts.append(replace(need, cells=shared, pins=pins))
            else:
                parts.append(replace(need, cells=shared, output=choice))
        if rest:
            parts.append(replace(need, cells=rest))
    return parts
