"""When garbage is collected. An analysis is full of cycles, and each edit leaves one behind."""

import gc

_MOST_SEARCHED = 100_000


def set_up() -> None:
    """Imports make many objects that live for good. Collections need not search them."""
    gc.freeze()
    gc.set_threshold(_MOST_SEARCHED, 3, 3)
    gc.enable()


def tidy() -> None:
    """For the pause after an edit's diagnostics are out."""
    gc.collect()
    if len(gc.get_objects()) > _MOST_SEARCHED:
        # In a large workspace, set aside what is alive. What has died since the last time goes first.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
