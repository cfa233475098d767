"""The table of the rules that run on each schema."""

from collections.abc import Callable

from merge_core.dialects.customizer.view.values import ConfigValue
from merge_core.model.schema import Schema

Rule = Callable[[ConfigValue], None]

RULES: dict[Schema, list[Rule]] = {}


def rule(*schemas: Schema) -> Callable[[Rule], Rule]:
    """Register a function to run on every value of these schemas, after the rules above it in its file.

    A pass is remembered, so a rule inside a list item must look at that item alone, and one under `storage` at
    nothing outside that section.
    """

    def register(function: Rule) -> Rule:
        for schema in schemas:
            RULES.setdefault(schema, []).append(function)
        return function

    return register
