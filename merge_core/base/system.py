"""Identifies the operating system that the user's files are on."""

import sys

# Python as WebAssembly is a platform of its own, so its launcher names the one that it runs on.
host: str | None = None


def platform() -> str:
    """Return the host's platform, as a value of `sys.platform`."""
    return host or sys.platform
