"""Checks a file's fields as tailor does when it loads the file, before any merge."""

from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.findings import Finding, Findings
from merge_core.base.words import listed, nearest, quoted
from merge_core.checking.tree_check import complaint
from merge_core.dialects.tailor.checks import stray_keys
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.format.directives import UNSET, is_directive
from merge_core.editing import fixes
from merge_core.model.conform import conforms, fitting
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import (
    Entry,
    Mapping,
    Node,
    Refused,
    Scalar,
    Sequence,
    entries_of,
    entry_of,
    is_null,
    narrowest,
    string_of,
)
from merge_core.syntax.syntax_faults import repeated

# Free-form when the file is loaded, or judged where they are used.
_OWN_RULES = (fields.MATCH, fields.IMAGE)


class Checked(NamedTuple):
    findings: list[Finding]
    faulty_fields: frozenset[str]  # of the wrong type, or misspelt


def check(node: Node, shape: Shape, subject: str) -> Checked:
    """Of an image, a fragment or a manifest."""
    return node.document.derive(_check, node, shape, subject)


def _check(node: Node, shape: Shape, subject: str) -> Checked:
    checker = _Checker()
    if isinstance(node, Mapping):
        faulty = checker.record(None, node, shape, subject)
    else:
        checker.value(None, node, shape, subject)
        faulty = set(shape.fields) if checker.errors else set()
    return Checked(checker.findings.listed(), frozenset(faulty))


class _Checker:
    def __init__(self) -> None:
        self.findings = Findings()
        self.errors = 0  # how many were met so far, which tells whether a part had any

    def error(self, code: Code, key: Node | None, node: Node, cause: str, advice: str = "") -> None:
        self.errors += 1
        self.findings.add(code, narrowest(key, node), cause, advice)

    def value(self, key: Node | None, node: Node, shape: Shape, subject: str) -> None:
        if shape is fields.SOURCE:
            self.one_of(key, node, shape, subject)
        elif isinstance(node, Scalar) and node.blank and shape.kind in ("list", "map", "record"):
            self.required(key, node, shape, subject)
        elif not conforms(shape, node) or (shape.options and node.tag.startswith("!")):
            self.refuse(key, node, shape, subject)
        elif isinstance(node, Scalar) or (option := fitting(shape, node)) is None:
            return
        elif isinstance(node, Sequence) and option.item:
            for item in node.items:
                if option.item not in (fields.FRAGMENT, *_OWN_RULES):
                    self.value(None, item, option.item, f"An item of {subject}")
        elif isinstance(node, Mapping) and option.item:
            self.unique(node, option)
            for name, inner in node.written():  # tailor reads a value even if its key comes again
                self.free_entry(name, inner, option.item)
        elif isinstance(node, Mapping):
            self.record(key, node, option, subject)

    def refuse(self, key: Node | None, node: Node, shape: Shape, subject: str) -> None:
        directive = next((name for name, _ in entries_of(node) if is_directive(name)), None)
        if directive or string_of(node) == UNSET:
            self.misplaced(directive or node, subject)
        elif isinstance(node, Scalar) and isinstance(node.value, Refused):
            self.error(Code.INVALID_FIELD, key, node, node.value.reason, "Put it in quotes.")
        else:
            cause, advice, offered = complaint(subject, shape, node)
            self.errors += 1
            self.findings.add(Code.INVALID_FIELD, narrowest(key, node), cause, advice, fixes=offered)

    def misplaced(self, directive: Node, subject: str) -> None:
        advice = "They work under `config`, and in a fragment's `base` and `outputs`."
        self.error(Code.MISPLACED_DIRECTIVE, None, directive, f"{subject} takes no directives", advice)

    def free_entry(self, name: Node, node: Node, shape: Shape) -> None:
        if not isinstance(name, Scalar):
            self.error(Code.INVALID_FIELD, None, name, "A key here must be a single value")
        elif is_directive(name) and not conforms(shape, node):
            self.misplaced(name, "This field")
        else:
            self.value(name, node, shape, quoted(name.label))
            if is_directive(name):
                self.ordinary_text(name)
            if string_of(node) == UNSET and conforms(shape, node):
                self.ordinary_text(node)

    def ordinary_text(self, word: Node) -> None:
        cause = f"{quoted(word.label)} is ordinary text here, not a directive"
        self.findings.add(Code.MISPLACED_DIRECTIVE, word.span, cause, severity="warning")

    def unique(self, node: Mapping, shape: Shape) -> list[Entry]:
        last: dict[str, Entry] = {}
        for entry in node.written():
            name = entry[0].label
            if name in last:
                refused = name in shape.fields
                if refused:
                    self.errors += 1
                self.findings.take(repeated(entry[0], last[name][0], refused))
            last[name] = entry
        return list(last.values())

    def record(self, key: Node | None, node: Mapping, shape: Shape, subject: str) -> set[str]:
        faulty = set()
        strays = []
        for name, inner in self.unique(node, shape):
            before = self.errors
            known = shape.fields.get(name.label)
            if known is None:
                strays.append((name, inner))
            elif known.directives or known.shape is fields.BASE:
                faults = list(reading.value_faults(inner))
                self.findings.extend(faults)
                if not known.directives and any(fault.is_error for fault in faults):
                    self.errors += 1
                elif not known.directives and not is_null(inner):
                    self.one_of(name, inner, fields.BASE, "`base`")
            elif known.shape not in _OWN_RULES and not (is_null(inner) and known.nullable and not known.required):
                self.value(name, inner, known.shape, quoted(name.label))
            if self.errors > before:
                faulty.add(name.label)
        meant = self.strays(node, strays, shape, subject)
        if not meant and not any(is_directive(name) for name, _ in strays):
            self.required(key, node, shape, subject)
        # Where tailor only ignores a misspelt key, it really goes without the field.
        return faulty if shape.open else faulty | meant

    def strays(self, node: Mapping, strays: list[Entry], shape: Shape, subject: str) -> set[str]:
        """Reports unknown keys, and returns the fields that they are likely meant to be."""
        meant: set[str] = set()
        if not strays:
            return meant
        whole_file = shape in (fields.IMAGE, fields.FRAGMENT)
        absent = [name for name in shape.fields if not node.entry(name)]
        for name, _ in strays:
            advice, offered = fixes.suggestion(name, absent, f"The fields are {listed(shape.fields, 'and')}.")
            if offered:
                meant.add(nearest(name.label, absent) or "")
            if whole_file and (not offered or stray_keys.is_config_key(name)):
                advice, offered = stray_keys.advice(node, name, shape, advice)
            if shape.open:
                self.findings.add(
                    Code.IGNORED_KEY, name.span, f"tailor ignores {quoted(name.label)} here", advice, fixes=offered
                )
            elif is_directive(name) and not whole_file:
                self.misplaced(name, subject)
            else:
                self.errors += 1
                self.findings.add(
                    Code.UNKNOWN_FIELD, name.span, f"{quoted(name.label)} is not a known field", advice, fixes=offered
                )
        return meant

    def required(self, key: Node | None, node: Node, shape: Shape, subject: str) -> None:
        present = {name.label for name, _ in entries_of(node)}
        if missing := [name for name, known in shape.fields.items() if known.required and name not in present]:
            self.errors += 1
            span = key.span if key else node.span.first_line()
            self.findings.add(Code.INVALID_FIELD, span, f"{subject} needs {listed(missing, 'and')}")

    def one_of(self, key: Node | None, node: Node, shape: Shape, subject: str) -> None:
        """A base, or a base image's source. tailor tries each kind in turn, and takes the first that fits."""
        further_keys = fields.BASE_KINDS if shape is fields.BASE else fields.SOURCE_KINDS
        kinds = [kind for kind in further_keys if entry_of(node, kind)]
        if not isinstance(node, Mapping) or (not kinds and any(is_directive(name) for name, _ in node.entries)):
            self.refuse(key, node, shape, "image.yaml's `base`" if shape is fields.BASE else subject)
            return
        if not kinds:
            self.no_kind(key or node, node, list(further_keys), subject)
            return
        trials = []
        for kind in kinds:
            own = [entry for entry in node.entries if entry[0].label in (kind, *further_keys[kind])]
            trial = _Checker()
            trial.record(key, Mapping(node.document, node.start, node.end, own), shape, subject)
            if not trial.errors:
                # What becomes of the other keys of a base shows only after the merge.
                if shape is fields.SOURCE:
                    self.unread_beside(node, kind)
                return
            trials.append(trial)
        self.errors += 1
        self.findings.extend(trials[0].findings.listed())

    def no_kind(self, key: Node, node: Mapping, kinds: list[str], subject: str) -> None:
        self.errors += 1
        cause = f"{subject} needs one of {listed(kinds)}"
        for name, _ in node.entries:
            advice, offered = fixes.suggestion(name, kinds)
            if offered:
                self.findings.add(Code.INVALID_FIELD, name.span, cause, advice, fixes=offered)
                return
        self.findings.add(Code.INVALID_FIELD, key.span.first_line(), cause)

    def unread_beside(self, node: Mapping, kind: str) -> None:
        for name, inner in node.entries:
            is_empty = is_null(inner) or (isinstance(inner, Mapping) and not inner.entries)
            if name.label != kind and not is_empty:
                self.findings.add(Code.IGNORED_KEY, name.span, f"tailor ignores {quoted(name.label)} beside `{kind}`")
