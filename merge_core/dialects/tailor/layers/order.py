"""The order in which tailor merges layers. It can be asked of a fragment that does not exist yet."""

from collections.abc import Sequence

from merge_core.dialects.tailor.format.fields import FEATURE
from merge_core.model.tree import Condition, Rank

PREFIX, SUFFIX = "by-", ".yaml"

DEFINITION_RANK = Rank(0)


def inline_rank(index: int) -> Rank:
    """Return the rank of an item of `fragments` in image.yaml."""
    return Rank(1, positions=(index,))


def fragment_label(condition: Condition) -> str:
    """Return the path of the fragment file for a condition whose axes and values are in the order of the matrix."""
    values = [value for allowed in condition.values() for value in allowed]
    return f"{PREFIX}{'+'.join(condition)}/{'+'.join(values)}{SUFFIX}"


def fragment_rank(condition: Condition, axes: Sequence[str], features: Sequence[str] = ()) -> Rank:
    """Fewer axes come first, then earlier axes, then more values of one axis. Features follow the single axes."""
    values = tuple(value for allowed in condition.values() for value in allowed)
    if list(condition) == [FEATURE] and values[0] in features:
        return Rank(2, 1, (len(axes) + features.index(values[0]),), -1, values)
    if not all(axis in axes for axis in condition):
        return Rank(3, values=values)  # its path is invalid, so it applies to no cell
    return Rank(2, len(condition), tuple(axes.index(axis) for axis in condition), -len(values), values)
