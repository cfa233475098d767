"""Checks what each cell is built from and into: the merged `base`, `outputs` and `extraParams`."""

from dataclasses import replace

from merge_core.base.cells import without
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings, Related
from merge_core.base.words import listed, quoted
from merge_core.dialects.tailor.format import fields
from merge_core.dialects.tailor.image import Image
from merge_core.dialects.tailor.merge.conflicts import set_fix
from merge_core.dialects.tailor.merge.targets import cells_that_read, kind_that_reads, stated_architectures
from merge_core.editing import fixes
from merge_core.model.schema import Schema
from merge_core.model.suppressions import Name
from merge_core.model.tree import Slot, Write
from merge_core.schema.tree_validator import TreeValidator
from merge_core.schema.validation import subject_of
from merge_core.syntax.nodes import entries_of, entry_of

_UNCOMPRESSIBLE = ("cosi", "iso", "pxe-dir", "pxe-tar")
_RESERVED_FLAGS = {
    *("--config-file", "--build-dir", "--tools-dir", "--rpm-source", "--image", "--image-file", "--image-cache-dir"),
    *("--output-image-file", "--output-image-format", "--cosi-compression-level"),
    *("--log-level", "--log-format", "--log-color", "--log-file"),
}


def check_targets(image: Image) -> None:
    _check_base(image)
    if "arch" in image.axes:
        _check_architectures(image)
    if outputs := image.tree.get("outputs"):
        field = fields.FRAGMENT.fields["outputs"]
        _TargetValidator(image.variables, image.findings, image.suppressions).walk(outputs, field.schema, field)
        for output in outputs.items or ():
            _check_compression(image, output)
    if flags := image.tree.get("extraParams"):
        for flag in flags.items or ():
            _check_flag(image, flag)


class _TargetValidator(TreeValidator):
    def check_required_keys(self, record: Slot, schema: Schema, cells: int) -> None:
        # A layer's `base` that could not be loaded may be the reason why a key is missing.
        if (
            not record.name
            or not record.parent
            or self.suppressions.may_report(Name("field", record.parent.name or ""))
        ):
            super().check_required_keys(record, schema, cells)


def _check_base(image: Image) -> None:
    base = image.tree.get("base") or Slot()
    kinds = [child for child in base.keyed() if child.name in fields.BASE_KINDS]
    with_a_kind = 0
    with_several = 0
    for child in kinds:
        with_several |= with_a_kind & child.cells
        with_a_kind |= child.cells
    if image.suppressions.may_report(Name("field", "base")):
        _report_missing(image, base, without(image.space.selected, with_a_kind))
    if with_several:
        _report_ambiguous(image, kinds, with_several)

    for child in base.keyed():
        read = cells_that_read(base, child)
        # A base of no kind is reported already.
        _report_unread(image, child, without(with_a_kind, read))
        if read:
            known = fields.BASE.fields[child.name or ""]
            problems = Findings()
            _TargetValidator(image.variables, problems, image.suppressions).walk(child, known.schema, known)
            for problem in problems.listed():
                if cells := (problem.cells or 0) & read:
                    image.findings.take(replace(problem, cells=cells))


def _report_missing(image: Image, base: Slot, cells: int) -> None:
    cells = image.suppressions.reportable(cells, base, deep=True)
    if not cells:
        return
    advice = f"A base is a map with one of {listed(fields.BASE_KINDS)}."
    if bare := without(cells, base.cells):
        entry = entry_of(image.definition, "name")
        span = (entry[0] if entry else image.definition).span.first_line()
        image.findings.add(Code.MISSING_BASE, span, "No layer gives the image a `base`", advice, cells=bare)
    # Each cell's problem goes to the last layer that writes its base.
    for write in reversed(base.writes):
        if own := write.effective_cells & cells:
            cause = "This `base` names no image to start from"
            guesses = (fixes.suggestion(key, fields.BASE_KINDS) for key, _ in entries_of(write.value))
            guess, offered = next((found for found in guesses if found[1]), (advice, []))
            for fix in offered:
                fix.intent = fixes.within(base)
            image.findings.add(Code.MISSING_BASE, write.span, cause, guess, cells=own, fixes=offered)
            cells = without(cells, own)


def _report_ambiguous(image: Image, kinds: list[Slot], cells: int) -> None:
    writes = sorted((write for slot in kinds for write in slot.effective_writes(cells)), key=lambda write: write.order)
    earlier: dict[Slot, list[Write]] = {slot: [] for slot in kinds}
    for write in writes:
        # A write that only adds to a kind that the base had already is not the cause.
        introduced = write.effective_cells if write.verb == "set" else write.effective_cells & write.opens
        for slot in kinds:
            if slot is not write.slot:
                for old in earlier[slot]:
                    _report_second_kind(image, write, old, introduced & old.effective_cells)
        earlier[write.slot].append(write)


def _report_second_kind(image: Image, write: Write, old: Write, cells: int) -> None:
    if cells:
        cause = f"`base` has both {subject_of(old.slot)} and {subject_of(write.slot)}"
        advice = "Keep one of them." if old.layer is write.layer else "Replace the whole base with `$set`."
        related = [Related(old.span, "the other kind of base", cells)]
        bases = write.slot.parent.writes if write.slot.parent and old.layer is not write.layer else []
        offered = [set_fix(base) for base in bases if base.layer is write.layer]
        image.findings.add(Code.AMBIGUOUS_BASE, write.span, cause, advice, cells=cells, related=related, fixes=offered)


def _report_unread(image: Image, child: Slot, unread: int) -> None:
    for write in child.effective_writes(unread):
        # A key that serves other cells, or did before it was overridden there, is no mistake.
        if without(write.effective_cells, unread) or write.overridden_by:
            continue
        kind = kind_that_reads(child.name)
        if kind is None:
            advice, offered = fixes.suggestion(write.key or write.node, fields.BASE.fields)
        else:
            advice, offered = f"It counts only beside {quoted(kind)}.", []
        cause = f"tailor ignores {quoted(child.name or '')} in this base"
        image.findings.add(Code.IGNORED_KEY, write.span, cause, advice, cells=write.effective_cells, fixes=offered)


def _check_architectures(image: Image) -> None:
    for write, stated, cells in stated_architectures(image):
        if stated not in fields.ARCH.choices:
            continue
        other = "arm64" if stated == "amd64" else "amd64"
        if wrong := cells & image.space.where("arch", other):
            image.findings.add(
                Code.ARCH_MISMATCH,
                write.value_span,
                f"This base is for {stated}, but it is used to build {other}",
                "Give each architecture its own base in `by-arch/`.",
                cells=wrong,
                related=image.variables.params_behind(write, wrong),
                # tailor takes a file's own `arch` as the default, but never compares it with the axis.
                severity="warning" if write.slot.name == "arch" else "error",
            )


def _check_compression(image: Image, output: Slot) -> None:
    compression = output.get("compression")
    if compression is None:
        return
    for write, node in compression.scalars():
        for _, name, cells in image.strings(output.get("format")):
            if name in _UNCOMPRESSIBLE and node.value is not None:
                cause = f"The format {quoted(name)} takes no `compression`"
                advice = "Only disk images can be compressed."
                fix = fixes.remove_unneeded(write.key, write.node, fixes.within(output))
                image.findings.add(Code.INVALID_FIELD, write.span, cause, advice, cells=cells, fixes=[fix])


def _check_flag(image: Image, item: Slot) -> None:
    for write, text, cells in image.strings(item.get("param")):
        flag = text.partition("=")[0]
        if flag in _RESERVED_FLAGS:
            cause = f"tailor sets {quoted(flag)} itself, and refuses to build with it here"
            problem = Finding(Code.INVALID_FIELD, write.value_span, cause, cells=cells)
            image.report_when_built(problem)
