"""Checks a file's fields as tailor does when it loads the file, before any merge."""

from merge_core.base.findings import Finding, Findings
from merge_core.base.words import listed, nearest, quoted
from merge_core.editing import edits
from merge_core.model.conform import complaint, conforms, fitting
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
from merge_core.tailor.checks import stray_keys
from merge_core.tailor.format import fields, reading
from merge_core.tailor.format.directives import UNSET, is_directive

# Free-form when the file is loaded, or judged where they are used.
_OWN_RULES = (fields.MATCH, fields.IMAGE)


def check(findings: Findings, node: Node, shape: Shape, subject: str) -> set[str]:
    """Reports the faults of an image, a fragment or a manifest, and returns the fields that are wrong or misspelt."""
    found, faulty = node.document.derive(_check, node, shape, subject)
    findings.extend(found)
    return set(faulty)


def _check(node: Node, shape: Shape, subject: str) -> tuple[list[Finding], set[str]]:
    checker = _Checker(Findings())
    if isinstance(node, Mapping):
        faulty = checker.record(None, node, shape, subject)
    else:
        checker.value(None, node, shape, subject)
        faulty = set(shape.fields) if checker.errors else set()
    return checker.findings.listed(), faulty


class _Checker:
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.errors = 0

    def error(self, code: str, key: Node | None, node: Node, cause: str, advice: str = "") -> None:
        self.errors += 1
        self.findings.add(code, narrowest(key, node), cause, advice)

    def value(self, key: Node | None, node: Node, shape: Shape, subject: str) -> None:
        if isinstance(node, Scalar) and node.blank and shape.kind in ("list", "map", "record"):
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
            self.error("invalid-field", key, node, node.value.reason, "Put it in quotes.")
        else:
            cause, advice, fixes = complaint(subject, shape, node)
            self.errors += 1
            self.findings.add("invalid-field", narrowest(key, node), cause, advice, fixes=fixes)

    def misplaced(self, directive: Node, subject: str) -> None:
        advice = "They work under `config`, and in a fragment's `base` and `outputs`."
        self.error("misplaced-directive", None, directive, f"{subject} takes no directives", advice)

    def free_entry(self, name: Node, node: Node, shape: Shape) -> None:
        if not isinstance(name, Scalar):
            self.error("invalid-field", None, name, "A key here must be a single value")
        elif is_directive(name) and not conforms(shape, node):
            self.misplaced(name, "This field")
        else:
            self.value(name, node, shape, quoted(name.label))
            for word in (name, node):
                if (is_directive(name) if word is name else string_of(node) == UNSET) and conforms(shape, node):
                    cause = f"{quoted(word.label)} is ordinary text here, not a directive"
                    self.findings.add("misplaced-directive", word.span, cause, severity="warning")

    def unique(self, node: Mapping, shape: Shape) -> list[Entry]:
        last: dict[str, Entry] = {}
        for entry in node.written():
            name = entry[0].label
            if name in last:
                refused = name in shape.fields
                self.errors += refused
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
                    self.base(name, inner)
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
        meant = set()
        whole_file = shape in (fields.IMAGE, fields.FRAGMENT)
        absent = [name for name in shape.fields if not node.entry(name)] if strays else []
        for name, _ in strays:
            advice, fixes = edits.suggestion(name, absent, f"The fields are {listed(shape.fields, 'and')}.")
            meant |= {nearest(name.label, absent) or ""} if fixes else set()
            if whole_file and (not fixes or stray_keys.is_config_key(name)):
                advice, fixes = stray_keys.advice(node, name, shape, advice)
            if shape.open:
                self.findings.add(
                    "ignored-key", name.span, f"tailor ignores {quoted(name.label)} here", advice, fixes=fixes
                )
            elif is_directive(name) and not whole_file:
                self.misplaced(name, subject)
            else:
                self.errors += 1
                self.findings.add(
                    "unknown-field", name.span, f"{quoted(name.label)} is not a known field", advice, fixes=fixes
                )
        return meant

    def required(self, key: Node | None, node: Node, shape: Shape, subject: str) -> None:
        present = {name.label for name, _ in entries_of(node)}
        if missing := [name for name, known in shape.fields.items() if known.required and name not in present]:
            self.errors += 1
            span = key.span if key else node.span.first_line()
            self.findings.add("invalid-field", span, f"{subject} needs {listed(missing, 'and')}")

    def base(self, key: Node, node: Node) -> None:
        """image.yaml's own base must be a whole one of some kind. Keys of other kinds don't matter yet."""
        kinds = [kind for kind in fields.BASE_KINDS if entry_of(node, kind)]
        if not isinstance(node, Mapping) or (not kinds and any(is_directive(name) for name, _ in node.entries)):
            self.refuse(key, node, fields.BASE, "image.yaml's `base`")
            return
        if not kinds:
            names = [name for name, _ in node.entries if edits.suggestion(name, fields.BASE_KINDS)[1]]
            advice, fixes = edits.suggestion(names[0], fields.BASE_KINDS) if names else ("", [])
            cause = f"`base` needs one of {listed(fields.BASE_KINDS)}"
            self.errors += 1
            self.findings.add("invalid-field", (names[0] if names else key).span, cause, advice, fixes=fixes)
            return
        trials = [_Checker(Findings()) for _ in kinds]
        for kind, trial in zip(kinds, trials, strict=True):
            own = [entry for entry in node.entries if entry[0].label in (kind, *fields.BASE_KINDS[kind])]
            trial.record(key, Mapping(node.document, node.start, node.end, own), fields.BASE, "`base`")
        if all(trial.errors for trial in trials):
            self.errors += 1
            self.findings.extend(trials[0].findings.listed())
