"""Uses of `${...}` that work in a shell or in Compose, and that heretic silently turns into something else."""

import re

from merge_core.base.codes import Code
from merge_core.base.findings import Findings
from merge_core.dialects.heretic.merge.policy import is_overridable
from merge_core.dialects.heretic.merge.view import MergedView, current
from merge_core.syntax.nodes import string_of

# Each with its cause and its advice.
_MISUSES = (
    (
        re.compile(r"(?<!\$)\$\{\w+:[-=?+][^}$]*+[}$]"),
        "heretic has no `${NAME:-default}`: it takes all between the braces as the name, and puts in nothing",
        "Write `${NAME}`, or the value itself.",
    ),
    (
        re.compile(r"\$\$\{[^}$]+\}(?!\}|\Z)"),
        "`$${NAME}` works only at the end of a string: here heretic moves the closing brace",
        "Write `$NAME`, which heretic leaves alone.",
    ),
)


def check_placeholders(findings: Findings, config: MergedView) -> None:
    for field in config.slot.keyed():
        # Secrets are resolved before anything is substituted.
        if field.name == "secrets" or not is_overridable(field.name or ""):
            continue
        for write in filter(None, map(current, field.walk())):
            for pattern, cause, advice in _MISUSES:
                if pattern.search(string_of(write.value) or ""):
                    findings.add(Code.INVALID_FIELD, write.value_span, cause, advice, severity="warning")
