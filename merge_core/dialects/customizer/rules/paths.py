"""The checks that apply to all paths and mount options in the image."""

import posixpath
import re

from merge_core.dialects.customizer.rules.reporting import require, require_text
from merge_core.dialects.customizer.view.values import ConfigValue

_SEPARATOR = re.compile(r"[ \t\n:,]")
_SPACE = re.compile(r"[ \t\n]")


def cleaned(path: str) -> str:
    """Return the shortest spelling of a path, as Go gives it."""
    return posixpath.normpath(re.sub("^/+", "/", path))


def check_path(path: ConfigValue) -> None:
    require(path)
    require_text(path, lambda text: not _SEPARATOR.search(text), "have no space, colon or comma")
    require_text(
        path, lambda text: text.startswith("/"), "be an absolute path", correct=lambda text: cleaned(f"/{text}")
    )


def check_mount_options(options: ConfigValue) -> None:
    # Options can hold a password, so they are not repeated.
    require_text(
        options,
        lambda text: not _SPACE.search(text),
        "have no spaces",
        "Separate options by commas alone.",
        show_value=False,
    )
