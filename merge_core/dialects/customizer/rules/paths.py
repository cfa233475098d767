"""What all paths and mount options in the image must be."""

import posixpath
import re

from merge_core.dialects.customizer.rules.reporting import must, require
from merge_core.dialects.customizer.view.values import Part

_SEPARATOR = re.compile(r"[ \t\n:,]")
_SPACE = re.compile(r"[ \t\n]")


def cleaned(path: str) -> str:
    """The shortest spelling of a path, as Go gives it."""
    return posixpath.normpath(re.sub("^/+", "/", path))


def check_path(path: Part) -> None:
    require(path)
    must(path, lambda text: not _SEPARATOR.search(text), "have no space, colon or comma")
    must(path, lambda text: text.startswith("/"), "be an absolute path", mend=lambda text: cleaned(f"/{text}"))


def check_mount_options(options: Part) -> None:
    # Options can hold a password, so they are not repeated.
    must(
        options,
        lambda text: not _SPACE.search(text),
        "have no spaces",
        "Separate options by commas alone.",
        may_show=False,
    )
