"""Checks a file's fields as tailor does when it loads the file, before any merge."""

from typing import NamedTuple

from merge_core.base.codes import Code
from merge_core.base.edits import Edit, Fix, Intent
from merge_core.base.findings import Finding, Findings
from merge_core.base.words import listed, nearest, quoted
from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.tailor.format import fields, reading
from merge_core.dialects.tailor.format.directives import INCLUDE, UNSET, is_directive
from merge_core.editing import fixes, members, reshaping
from merge_core.model.schema import Field, Schema
from merge_core.schema.file_validator import FileValidator, FileValue
from merge_core.schema.messages import complaint
from merge_core.schema.validation import is_valid_value
from merge_core.syntax.nodes import Entry, Mapping, Node, Refused, Scalar, entries_of, entry_of, is_null, string_of
from merge_core.syntax.syntax_errors import repeated

# These are free-form when a file is loaded, and are validated where they are used.
_VALIDATED_ELSEWHERE = (fields.MATCH, fields.IMAGE, fields.FRAGMENT)
_MAX_KEYS = 50


class Checked(NamedTuple):
    findings: list[Finding]
    invalid_fields: frozenset[str]  # The top-level fields that are invalid or misspelt.


def check(node: Node, schema: Schema, subject: str) -> Checked:
    """Validate the root of an image, a fragment or a manifest."""
    return node.document.derive(_check, node, schema, subject)


def _check(node: Node, schema: Schema, subject: str) -> Checked:
    validator, root = _Validator(), FileValue(node, subject)
    if validator.check_value(root, schema, nullable=False):
        validator.walk_contents(root, schema)
    invalid = schema.fields if validator.error_count and node.kind != "map" else validator.invalid_fields
    return Checked(validator.findings.listed(), frozenset(invalid))


class _Validator(FileValidator):
    def __init__(self) -> None:
        super().__init__(Findings())
        self.invalid_fields: set[str] = set()

    def walk(self, value: FileValue, schema: Schema, field: Field | None = None) -> None:
        errors_before = self.error_count
        if field and field.directives:  # Its type is known only after the merge.
            self.findings.extend(reading.value_problems(value.node))
        elif schema is fields.BASE:
            for problem in reading.value_problems(value.node):
                self.report(problem)
            if self.error_count == errors_before and not is_null(value.node):
                self._check_alternatives(value, schema)
        elif value.key and not field:
            self._check_map_entry(value.key, value, schema)
        elif schema not in _VALIDATED_ELSEWHERE:
            super().walk(value, schema, field)
        if self.error_count > errors_before and value.key and value.path == value.key.label:
            self.invalid_fields.add(value.path)

    def check_value(self, value: FileValue, schema: Schema, nullable: bool) -> bool:
        node = value.node
        if nullable and is_null(node):
            return False
        if schema is fields.SOURCE:
            self._check_alternatives(value, schema)
        elif isinstance(node, Scalar) and node.blank and schema.kind in ("list", "map", "record"):
            self.check_required_keys(value, schema)
        elif not is_valid_value(schema, node) or (schema.options and node.tag.startswith("!")):
            self._report_invalid(value, schema)
        else:
            return not isinstance(node, Scalar)
        return False

    def _report_invalid(self, value: FileValue, schema: Schema) -> None:
        node = value.node
        directive = next((key for key, _ in entries_of(node) if is_directive(key)), None)
        if directive or string_of(node) == UNSET:
            self._report_misplaced_directive(directive or node, value.subject)
        elif isinstance(node, Scalar) and isinstance(node.value, Refused):
            self.error(value.span, node.value.reason, "Put it in quotes.", fixes.quoting(node))
        else:
            self.error(value.span, *complaint(value.subject, schema, node))

    def _report_misplaced_directive(self, directive: Node, subject: str) -> None:
        advice = "They work under `config`, and in a fragment's `base` and `outputs`."
        self.error(directive.span.first_line(), f"{subject} takes no directives", advice, code=Code.MISPLACED_DIRECTIVE)

    def _check_map_entry(self, key: Node, value: FileValue, schema: Schema) -> None:
        """Check an entry of a map with free keys, in which tailor takes a directive for ordinary text."""
        if not isinstance(key, Scalar):
            self.error(key.span.first_line(), "A key here must be a single value")
        elif is_directive(key) and not is_valid_value(schema, value.node):
            self._report_misplaced_directive(key, "This field")
        else:
            super().walk(value, schema)
            if is_directive(key):
                self._report_ordinary_text(key)
            if string_of(value.node) == UNSET and is_valid_value(schema, value.node):
                self._report_ordinary_text(value.node)

    def _report_ordinary_text(self, word: Node) -> None:
        cause = f"{quoted(word.label)} is ordinary text here, not a directive"
        self.findings.add(Code.MISPLACED_DIRECTIVE, word.span, cause, severity="warning")

    def loaded_entries(self, node: Mapping, schema: Schema) -> list[Entry]:
        last: dict[str, Entry] = {}
        for key, value in node.written():
            if key.label in last:
                self.report(repeated(key, last[key.label][0], key.label in schema.fields))
            last[key.label] = (key, value)
        # In a map with free keys, tailor reads a value even if its key comes again.
        return node.written() if schema.item else list(last.values())

    def check_keys(self, record: FileValue, schema: Schema, unknown: list[FileValue]) -> None:
        keys = [value.key for value in unknown if value.key]
        misspelt = {name for key in keys if (name := self._report_unknown_key(record, key, schema))}
        if not misspelt and not any(map(is_directive, keys)):
            self.check_required_keys(record, schema)
        # Where tailor only ignores a misspelt key, it really goes without the field.
        if not record.path and not schema.open:
            self.invalid_fields |= misspelt

    def _report_unknown_key(self, record: FileValue, key: Node, schema: Schema) -> str | None:
        """Report the key, and return the field that it is probably a misspelling of."""
        assert isinstance(record.node, Mapping)
        is_whole_file = schema in (fields.IMAGE, fields.FRAGMENT)
        absent = [name for name in schema.fields if not record.node.entry(name)]
        advice, offered = fixes.suggestion(key, absent, f"The fields are {listed(schema.fields, 'and')}.")
        meant = nearest(key.label, absent) if offered else None
        if is_whole_file and (not offered or _is_config_key(key)):
            advice, offered = _advice_for_stray_key(record.node, key, schema, advice)
        if schema.open:
            cause = f"tailor ignores {quoted(key.label)} here"
            self.findings.add(Code.IGNORED_KEY, key.span, cause, advice, fixes=offered)
        elif is_directive(key) and not is_whole_file:
            self._report_misplaced_directive(key, record.subject)
        else:
            self.error(key.span, f"{quoted(key.label)} is not a known field", advice, offered, Code.UNKNOWN_FIELD)
        return meant

    def _check_alternatives(self, value: FileValue, schema: Schema) -> None:
        """Check a base or a base image's source. tailor tries each kind in turn, and takes the first that is valid."""
        node = value.node
        further_keys = fields.BASE_KINDS if schema is fields.BASE else fields.SOURCE_KINDS
        kinds = [kind for kind in further_keys if entry_of(node, kind)]
        if not isinstance(node, Mapping) or (not kinds and any(is_directive(key) for key, _ in node.entries)):
            subject = "image.yaml's `base`" if schema is fields.BASE else value.subject
            self._report_invalid(value._replace(subject=subject), schema)
            return
        if not kinds:
            self._report_no_kind(value, list(further_keys))
            return
        attempts = []
        for kind in kinds:
            own = [entry for entry in node.entries if entry[0].label in (kind, *further_keys[kind])]
            attempt = _Validator()
            attempt.walk_contents(value._replace(node=Mapping(node.document, node.start, node.end, own)), schema)
            if not attempt.error_count:
                # What becomes of the other keys of a base shows only after the merge.
                if schema is fields.SOURCE:
                    self._report_keys_beside(node, kind)
                return
            attempts.append(attempt)
        for finding in attempts[0].findings.listed():
            self.report(finding)

    def _report_no_kind(self, value: FileValue, kinds: list[str]) -> None:
        cause = f"{value.subject} needs one of {listed(kinds)}"
        for key, _ in entries_of(value.node):
            advice, offered = fixes.suggestion(key, kinds)
            if offered:
                self.error(key.span, cause, advice, offered)
                return
        self.error((value.key or value.node).span.first_line(), cause)

    def _report_keys_beside(self, node: Mapping, kind: str) -> None:
        for key, inner in node.entries:
            is_empty = is_null(inner) or (isinstance(inner, Mapping) and not inner.entries)
            if key.label != kind and not is_empty:
                self.findings.add(Code.IGNORED_KEY, key.span, f"tailor ignores {quoted(key.label)} beside `{kind}`")


def _is_config_key(key: Node) -> bool:
    return key.label in CONFIG.fields or key.label in CONFIG.under("os").fields or key.label == INCLUDE


def _advice_for_stray_key(holder: Mapping, key: Node, schema: Schema, otherwise: str) -> tuple[str, list[Fix]]:
    """Advise on a key at the top of a file, which may have been meant to stand under `config:`."""
    if key.label in fields.IMAGE.fields:
        return "It counts only in image.yaml.", []
    if len(holder.entries) > _MAX_KEYS:
        return otherwise, []
    strays = [entry[0] for entry in holder.entries if _is_stray(entry, schema)]
    if key not in strays:
        return otherwise, []
    paths = [("config",) if name.label == INCLUDE else ("config", name.label) for name in strays]
    fix = Fix("Move under `config:`", lambda: _moved(holder, strays), Intent(keys=paths), is_follow_up=True)
    return "Put it under `config:`.", [fix]


def _is_stray(entry: Entry, schema: Schema) -> bool:
    key, value = entry
    if _is_config_key(key):
        return True
    # In image.yaml other unknown keys are more likely old or misplaced fields. An anchored one is there to be shared.
    known = key.label in schema.fields or key.label in fields.IMAGE.fields or nearest(key.label, schema.fields)
    return schema.open and not known and not value.span.text.startswith("&")


def _moved(holder: Mapping, strays: list[Node]) -> list[Edit]:
    if holder.entry("config") is None:
        return [*reshaping.group_under_key([members.entry_of(key) for key in strays], "config")]
    return reshaping.move_entries(strays, holder, ["config"])
