"""Checks the merged `config` against what Image Customizer knows. tailor itself never looks inside it."""

from collections.abc import Iterator
from functools import cache, lru_cache

from merge_core.base.findings import Findings, Severity
from merge_core.base.words import nearest, quoted
from merge_core.editing import edits
from merge_core.model import emit
from merge_core.model.conform import TreeCheck, complaint, subject_of, takes_text, texts
from merge_core.model.shapes import Shape
from merge_core.model.tree import Slot, Write
from merge_core.syntax.nodes import Scalar
from merge_core.tailor.checks.payload import Payload
from merge_core.tailor.customizer.schema import CONFIG, VERSION
from merge_core.tailor.image import Image

_RELEASE = VERSION.partition("+")[0]
# Go's YAML library takes these strings for a boolean field.
_BOOLEAN_WORDS = {form for word in ("y", "yes", "on", "n", "no", "off") for form in (word, word.title(), word.upper())}
# Gone from the described release, but a workspace may pin an older 1.x, so they are only infos.
_RETIRED = {
    "os.uki.kernels": "1.1",
    "output.artifacts.items[]=systemd-boot": "1.2",
    "previewFeatures[]=fedora-42": "1.4",
    "previewFeatures[]=ubuntu-22.04": "1.4",
    "previewFeatures[]=ubuntu-24.04": "1.4",
    "previewFeatures[]=azure-container-linux-3": "1.4",
}


class ConfigCheck(TreeCheck):
    code = "invalid-config-value"
    takes_null_items = True

    def __init__(self, image: Image, payload: Payload, report: bool) -> None:
        # With the checks off, the walk still finds the paths to link.
        super().__init__(image, image.findings if report else Findings())
        self.payload = payload

    def _path(self, slot: Slot) -> str:
        return self.analysis.key_path(slot).removeprefix("config").removeprefix(".")

    def value(self, write: Write, shape: Shape) -> None:
        node = write.value
        if node.tag:  # Go ignores tags that it doesn't know, so nothing is certain
            return
        if type(node) is Scalar:
            if shape.names == "file":
                self.payload.link(write)
            if shape.kind == "text" and not shape.choices and not shape.pattern:
                return
            if self._go_takes(write, node, shape):
                return
        elif node.kind == ("map" if shape.kind == "record" else shape.kind):
            return
        super().value(write, shape)

    def _go_takes(self, write: Write, node: Scalar, shape: Shape) -> bool:
        if shape.kind == "boolean" and isinstance(node.value, str):
            return all(text in _BOOLEAN_WORDS for text, _ in texts(self.analysis, write, write.survives))
        if shape.kind == "integer":
            return isinstance(node.value, float)
        # tailor writes the config out again, and a number then has its usual spelling.
        option = shape.option("text")
        return option is not None and not isinstance(node.value, str) and takes_text(option, emit.scalar(node.value))

    def refuse(self, write: Write, shape: Shape) -> None:
        path = self._path(write.slot)
        cause, advice, fixes = complaint(subject_of(write.slot), shape, write.value)
        severity: Severity = "warning"
        if last := _RETIRED.get(f"{path}={write.value.label}"):
            cause, advice, fixes, severity = (
                f"Image Customizer takes {quoted(write.value.label)} only up to version {last}",
                "",
                [],
                "info",
            )
        elif path == "previewFeatures[]" and not fixes and write.kind == "scalar":
            cause, advice, severity = (
                f"Image Customizer {_RELEASE} has no such preview feature",
                "It may be newer.",
                "info",
            )
        elif write.template is not None:
            advice = "`${...}` always gives a string: set the value in a fragment instead."
        self.findings.add(
            self.code, write.value_span, cause, advice, cells=write.survives, fixes=fixes, severity=severity
        )

    def unknown_key(self, slot: Slot, holder: Shape) -> None:
        name = slot.name or ""
        if name == "<<" or name.startswith("$") or slot.parent is None:  # these have warnings of their own
            return
        path, meant = self._path(slot), _likely(name, holder)
        homes = sorted(_homes().get(name, ()), key=lambda home: -len(set(home.split(".")) & set(path.split("."))))
        severity: Severity = "warning"
        if last := _RETIRED.get(path):
            advice, meant, severity = f"It was there up to version {last}.", None, "info"
        elif homes and not (meant and meant.casefold() == name.casefold()):
            advice, meant = f"It belongs under {quoted(homes[0])}.", None
        elif meant:
            advice = f"Did you mean {quoted(meant)}?"
        else:
            advice, severity = "It may be newer than that.", "info"
        cause = (
            f"Image Customizer {_RELEASE} has no key {quoted(name)} under {quoted(self._path(slot.parent) or 'config')}"
        )
        rival = slot.parent.get(meant or "")
        for write in slot.survivors(slot.cells):
            fixes = []
            if meant and write.key and not (rival and any(other.layer is write.layer for other in rival.writes)):
                fixes = [edits.change_to(write.key, meant)]
            self.findings.add(
                "unknown-config-key", write.span, cause, advice, cells=write.survives, fixes=fixes, severity=severity
            )


@lru_cache(maxsize=1024)
def _likely(name: str, holder: Shape) -> str | None:
    return nearest(name, holder.fields)


@cache
def _homes() -> dict[str, list[str]]:
    """For each key, the paths that it can stand under."""

    def places(shape: Shape, path: str) -> Iterator[tuple[str, str]]:
        for option in shape.options or (shape,):
            if option.kind == "list" and option.item:
                yield from places(option.item, f"{path}[]")
            for name, known in option.fields.items():
                yield name, path or "config"
                yield from places(known.shape, f"{path}.{name}".removeprefix("."))

    homes: dict[str, list[str]] = {}
    for name, path in places(CONFIG, ""):
        homes.setdefault(name, []).append(path)
    return homes
