"""What each cell is built from and into: the merged `base` and `outputs`, and the architecture."""

from collections.abc import Iterator

from merge_core.base.cells import without
from merge_core.base.findings import Related, Severity
from merge_core.base.words import listed, quoted
from merge_core.editing import edits
from merge_core.model.conform import TreeCheck, params_behind, subject_of, texts
from merge_core.model.shapes import Shape
from merge_core.model.tree import Eraser, Layer, Slot, Write
from merge_core.syntax.nodes import Mapping, Node, Sequence, as_string, at, entry_of, is_null, nothing, scalar_at
from merge_core.tailor.format import fields
from merge_core.tailor.image import Image
from merge_core.tailor.merge.fold import as_text
from merge_core.tailor.merge.merge import Effects, Merger

_UNCOMPRESSIBLE = ("cosi", "iso", "pxe-dir", "pxe-tar")
_RESERVED_FLAGS = {
    f"--{name}"
    for name in """config-file build-dir tools-dir rpm-source image image-file image-cache-dir output-image-file
        output-image-format cosi-compression-level log-level log-format log-color log-file""".split()  # noqa: SIM905
}


class _Check(TreeCheck):
    def __init__(self, image: Image) -> None:
        super().__init__(image, image.findings)
        self.image = image

    def keys(self, slot: Slot, shape: Shape) -> None:
        super().keys(slot, shape)
        # Where another fault may be the reason, a missing field is not reported as well.
        whole = 0 if slot.name and slot.parent and slot.parent.name in self.image.vague_fields else slot.maps
        for child in slot.keyed():
            whole = whole if child.name in shape.fields else without(whole, child.cells)
        for name, known in shape.fields.items():
            child = slot.get(name) or Slot(slot)
            if known.required and (cells := without(whole, child.cells | self.image.doubtful(child))):
                cause = f"{subject_of(slot)} needs {quoted(name)}"
                self.findings.add("invalid-field", slot.survivors(cells)[-1].span, cause, cells=cells)

    def unknown_key(self, slot: Slot, holder: Shape) -> None:
        for write in slot.survivors(slot.cells):
            advice, fixes = edits.suggestion(
                write.key or write.node, holder.fields, f"The fields are {listed(holder.fields, 'and')}."
            )
            cause = f"{quoted(slot.name or '')} is not a known field"
            self.findings.add("unknown-field", write.span, cause, advice, cells=write.survives, fixes=fixes)


def strings(image: Image, slot: Slot | None) -> Iterator[tuple[Write, str, int]]:
    """Each text that a slot ends up with, its write and its cells."""
    for write, node in slot.scalars() if slot else ():
        if isinstance(node.value, str):
            yield from ((write, text, cells) for text, cells in texts(image, write, write.survives) if "${" not in text)


def check_base(image: Image) -> None:
    """Leaves in the tree only what tailor reads of a base."""
    slot = image.tree.get("base") or Slot()
    kinds = {kind: child for kind in fields.BASE_KINDS if (child := slot.get(kind)) and child.cells}
    seen = doubled = 0
    for child in kinds.values():
        doubled, seen = doubled | seen & child.cells, seen | child.cells
    if "base" not in image.vague_fields:
        _report_missing(image, slot, without(image.space.selected, seen))
    _report_ambiguous(image, list(kinds.values()), doubled)
    for child in slot.keyed():
        owner = next((kind for kind, more in fields.BASE_KINDS.items() if child.name in (kind, *more)), "")
        unread = without(child.cells, kinds[owner].cells if owner in kinds else 0)
        for write in child.survivors(unread):
            # A key that serves other cells is no mistake, and a base of no kind is reported already.
            if write.survives == write.survives & unread & seen and not write.fates:
                advice, fixes = edits.suggestion(write.key or write.node, () if owner else fields.BASE.fields)
                advice = f"It counts only beside {quoted(owner)}." if owner else advice
                image.findings.add(
                    "ignored-key",
                    write.span,
                    f"tailor ignores {quoted(child.name or '')} in this base",
                    advice,
                    cells=write.survives,
                    fixes=fixes,
                )
        Eraser(unread).erase(child, None)
    _Check(image).keys(slot, fields.BASE)
    _drop_nulls(slot)
    _find_architectures(image, slot)


def _report_missing(image: Image, slot: Slot, cells: int) -> None:
    advice = f"A base is a map with one of {listed(fields.BASE_KINDS)}."
    damaged = 0
    for part in slot.walk():
        damaged |= image.damaged.get(part, 0)
    if bare := without(cells, slot.cells | damaged):
        entry = entry_of(image.definition, "name")
        span = (entry[0] if entry else image.definition).span.first_line()
        image.findings.add("missing-base", span, "No layer gives the image a `base`", advice, cells=bare)
    cells = without(cells & slot.cells, damaged)
    for write in reversed(slot.writes):
        if write.survives & cells:
            image.findings.add(
                "missing-base",
                write.span,
                "This `base` names no image to start from",
                advice,
                cells=write.survives & cells,
            )
            cells = without(cells, write.survives)


def _report_ambiguous(image: Image, kinds: list[Slot], doubled: int) -> None:
    writes = sorted((write for slot in kinds for write in slot.survivors(doubled)), key=lambda write: write.order)
    for index, write in enumerate(writes):
        for old in writes[:index]:
            if old.slot is not write.slot and (cells := without(old.survives & write.survives, _held_before(write))):
                cause = f"`base` has both {subject_of(old.slot)} and {subject_of(write.slot)}"
                advice = "Replace the whole base with `$set`." if old.layer is not write.layer else "Keep one of them."
                related = [Related(old.span, "the other kind of base")]
                image.findings.add("ambiguous-base", write.span, cause, advice, cells=cells, related=related)


def _held_before(write: Write) -> int:
    return without(write.cells, write.opens) if write.verb != "set" else 0


def _drop_nulls(top: Slot) -> None:
    for slot in top.walk():
        for write, node in slot.scalars() if slot is not top else ():
            if node.value is None:
                Eraser(write.survives).erase(slot, None)


def _find_architectures(image: Image, base: Slot) -> None:
    claims: list[tuple[Write, str, int, Severity]] = []
    # tailor takes a file's own `arch` as the default, but never compares it with the axis.
    claims += [(write, text, cells, "warning") for write, text, cells in strings(image, base.get("arch"))]
    for write, text, cells in strings(image, base.get("oci", "platform")):
        claims.append((write, [*text.split("/"), ""][1], cells, "error"))
    for write, text, cells in strings(image, base.get("ref")) if image.manifest else ():
        assert image.manifest is not None
        stated = scalar_at(image.manifest.named["base image"].get(text), "arch")
        claims.append((write, stated.text if stated else "", cells, "error"))
    arm = 0
    for write, arch, cells, severity in claims:
        arm |= cells if arch == "arm64" else 0
        other = [name for name in fields.ARCH.choices if name != arch]
        if "arch" in image.axes and len(other) == 1 and (wrong := cells & image.space.where("arch", *other)):
            cause = f"This base is for {arch}, but it is used to build {other[0]}"
            advice = "Give each architecture its own base in `by-arch/`."
            related = params_behind(image, write, wrong)
            image.findings.add(
                "arch-mismatch", write.value_span, cause, advice, cells=wrong, related=related, severity=severity
            )
    if "arch" in image.axes:
        arm = image.space.where("arch", "arm64") & image.space.selected
    image.architectures = {"amd64": without(image.space.selected, arm), "arm64": arm}


def check_outputs(image: Image) -> None:
    """Gives the cells that have no outputs the default ones."""
    slot = image.tree.child(_word(image, "outputs"))
    _Check(image).check(slot, fields.OUTPUTS, nullable=True)
    _drop_nulls(slot)
    served = 0
    for item in slot.items or ():
        served |= item.cells
        _check_compression(image, item)
    if bare := without(image.space.selected, served):
        Eraser(bare).erase(slot, None)
        defaults = at(image.manifest.root, "defaults", "outputs") if image.manifest else None
        if not isinstance(defaults, Sequence):
            cosi = Mapping(image.definition.document, 0, 0, [(_word(image, "format"), _word(image, "cosi"))])
            defaults = Sequence(image.definition.document, 0, 0, [cosi])
        merger = Merger(image, Layer("the default", defaults.document.path, defaults, bare), Effects())
        as_text(merger, merger.write(slot, None, defaults, bare, None, "default"), defaults, bare, "default")
    image.formats = [
        (text, cells) for item in slot.items or () for _, text, cells in strings(image, item.get("format"))
    ]


def _word(image: Image, text: str) -> Node:
    return as_string(nothing(image.definition.document), text)


def _check_compression(image: Image, output: Slot) -> None:
    compression = output.get("compression")
    for write, node in compression.scalars() if compression else ():
        for _, name, cells in strings(image, output.get("format")):
            if name in _UNCOMPRESSIBLE and not is_null(node):
                cause = f"The format {quoted(name)} takes no `compression`"
                image.findings.add(
                    "invalid-field", write.span, cause, "Only disk images can be compressed.", cells=cells
                )


def check_flags(image: Image) -> None:
    flags = image.tree.get("extraParams")
    for item in (flags.items if flags else None) or ():
        for write, flag, cells in strings(image, item.get("param")):
            if flag.partition("=")[0] in _RESERVED_FLAGS:
                cause = f"tailor sets {quoted(flag.partition('=')[0])} itself, and refuses to build with it here"
                image.findings.add("invalid-field", write.value_span, cause, cells=cells)
