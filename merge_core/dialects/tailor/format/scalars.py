"""Scalars as tailor's YAML library (serde_yaml_ng) types and prints them."""

import math
from decimal import Decimal

from merge_core.syntax.nodes import Scalar
from merge_core.syntax.parse import ParserOptions
from merge_core.syntax.scalar_types import typed_value

FLAVOUR = ParserOptions(typed_value)


def param_text(node: Scalar) -> str:
    """A param's value as Rust prints it."""
    value = node.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value < 2**63:
        return str(value)
    if not isinstance(value, int | float):
        return node.text
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else str(value)
    return f"{Decimal(repr(float(value))):f}".removesuffix(".0")
