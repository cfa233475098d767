"""Every diagnostic code, with the severity that it has unless a finding says otherwise."""

from __future__ import annotations

from enum import StrEnum
from typing import Literal

Severity = Literal["error", "warning", "info", "hint"]


class Code(StrEnum):
    """The strings are public: users name them in flags and comments. docs/diagnostics.md explains each."""

    severity: Severity

    def __new__(cls, text: str, severity: Severity) -> Code:
        code = str.__new__(cls, text)
        code._value_ = text
        code.severity = severity
        return code

    # The real tool refuses the input.
    SCALAR_CONFLICT = "scalar-conflict", "error"
    TYPE_CONFLICT = "type-conflict", "error"
    EXCLUSIVE_DIRECTIVES = "exclusive-directives", "error"
    DIRECTIVE_NOT_SOLE = "directive-not-sole", "error"
    MISPLACED_DIRECTIVE = "misplaced-directive", "error"
    INVALID_UNSET = "invalid-unset", "error"
    DIRECTIVE_VALUE = "directive-value", "error"
    UNKNOWN_DIRECTIVE = "unknown-directive", "error"
    RESERVED_DIRECTIVE = "reserved-directive", "error"
    INCLUDE_NOT_FOUND = "include-not-found", "error"
    INCLUDE_CYCLE = "include-cycle", "error"
    UNDEFINED_VARIABLE = "undefined-variable", "error"
    UNTERMINATED_VARIABLE = "unterminated-variable", "error"
    PARAM_CONFLICT = "param-conflict", "error"
    PARAM_CYCLE = "param-cycle", "error"
    UNKNOWN_AXIS = "unknown-axis", "error"
    UNKNOWN_AXIS_VALUE = "unknown-axis-value", "error"
    FRAGMENT_PATH = "fragment-path", "error"
    EMPTY_AXIS = "empty-axis", "error"
    EMPTY_SELECTION = "empty-selection", "error"
    MISSING_BASE = "missing-base", "error"
    AMBIGUOUS_BASE = "ambiguous-base", "error"
    ARCH_MISMATCH = "arch-mismatch", "error"
    UNKNOWN_REFERENCE = "unknown-reference", "error"
    DEPENDENCY_CYCLE = "dependency-cycle", "error"
    PRODUCER_CELL = "producer-cell", "error"
    PROFILE_NOT_FOUND = "profile-not-found", "error"
    EXTENDS_MISMATCH = "extends-mismatch", "error"
    YAML_SYNTAX = "yaml-syntax", "error"
    JSON_SYNTAX = "json-syntax", "error"
    TOML_SYNTAX = "toml-syntax", "error"
    ENV_SYNTAX = "env-syntax", "error"
    INVALID_INTERPOLATION = "invalid-interpolation", "error"
    INVALID_MODEL = "invalid-model", "error"
    DUPLICATE_KEY = "duplicate-key", "error"
    UNKNOWN_FIELD = "unknown-field", "error"
    INVALID_FIELD = "invalid-field", "error"
    UNREADABLE_FILE = "unreadable-file", "error"
    LIMIT_EXCEEDED = "limit-exceeded", "error"

    # The tool goes on, but not as the author meant, or a later step fails.
    REMOVE_NO_MATCH = "remove-no-match", "warning"
    UNSET_NO_MATCH = "unset-no-match", "warning"
    IGNORED_KEY = "ignored-key", "warning"
    IGNORED_FILE = "ignored-file", "warning"
    UNUSED_FRAGMENT = "unused-fragment", "warning"
    MERGE_KEY = "merge-key", "warning"
    BYTE_ORDER_MARK = "byte-order-mark", "warning"
    UNKNOWN_CONFIG_KEY = "unknown-config-key", "warning"
    INVALID_CONFIG_VALUE = "invalid-config-value", "warning"
    PERMISSION_NOT_REPEATED = "permission-not-repeated", "warning"
    SETTINGS_NOT_FOUND = "settings-not-found", "warning"
    INVALID_CONFIG = "invalid-config", "warning"
    CONFIG_FAILS_LATER = "config-fails-later", "warning"
    CONFIG_CONTRADICTION = "config-contradiction", "warning"
    PORT_STILL_PUBLISHED = "port-still-published", "warning"
    PORT_CONFLICT = "port-conflict", "warning"
    CLEARS_NOTHING = "clears-nothing", "warning"
    DEPENDENCY_RESET = "dependency-reset", "warning"
    LEFT_DEFAULT_NETWORK = "left-default-network", "warning"
    MISPLACED_PATH = "misplaced-path", "warning"
    VALUE_LOSES = "value-loses", "warning"
    HOST_VARIABLE = "host-variable", "warning"

    # Worth knowing, and often intended.
    UNRELEASED_SYNTAX = "unreleased-syntax", "info"
    DUPLICATE_ITEM = "duplicate-item", "info"
    FILE_NOT_FOUND = "file-not-found", "info"
    OVERRIDE_NOT_INHERITED = "override-not-inherited", "info"
    VALUE_WIPED = "value-wiped", "info"
    NOT_READ = "not-read", "info"

    # Could be said more simply.
    OVERRIDDEN_VALUE = "overridden-value", "hint"
    REDUNDANT_SET = "redundant-set", "hint"
    UNUSED_PARAM = "unused-param", "hint"
    REPEATED_VALUE = "repeated-value", "hint"
    UNUSED_FILE = "unused-file", "hint"
    GUESSED_STACK = "guessed-stack", "hint"


def is_deferred(code: Code, severity: Severity) -> bool:
    """Return whether an editor gets such a diagnostic only once typing pauses. Looking for missing files is slow."""
    return severity in ("info", "hint") or code is Code.FILE_NOT_FOUND
