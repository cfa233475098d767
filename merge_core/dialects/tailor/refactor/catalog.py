"""The refactorings of an image, in the order in which they are offered. To add one, write its file and list it here."""

from collections.abc import Callable, Iterable

from merge_core.base.edits import Fix
from merge_core.dialects.tailor.refactor import (
    copy_value,
    extract,
    inline,
    move_down,
    move_up,
    override,
    remove,
    remove_value,
)
from merge_core.model.analysis import Analysis, Caret

# Each runs whenever the cursor moves, so it must decide cheaply and leave the edits to the Fix's function.
REFACTORINGS: tuple[Callable[[Analysis, Caret], Iterable[Fix]], ...] = (
    override.offers,
    remove.offers,
    move_up.offers,
    move_down.offers,
    extract.offers,
    inline.offers,
    copy_value.offers,
    remove_value.offers,
)
