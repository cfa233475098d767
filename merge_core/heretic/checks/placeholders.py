"""Uses of `${...}` that work in a shell or in Compose, and that heretic silently turns into something else."""

import re

from merge_core.heretic.format.fields import STRATEGIES
from merge_core.heretic.profile import Profile, current
from merge_core.model.tree import Slot
from merge_core.syntax.nodes import string_of

_SLIPS = (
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


def check_placeholders(profile: Profile, config: Slot) -> None:
    for section in config.keyed():
        # Secrets are resolved before anything is substituted.
        if (section.name,) not in STRATEGIES or section.name == "secrets":
            continue
        for write in filter(None, map(current, section.walk())):
            for pattern, cause, advice in _SLIPS:
                if pattern.search(string_of(write.value) or ""):
                    profile.findings.add("invalid-field", write.value_span, cause, advice, severity="warning")
