"""Starts the merge-ls that the extension carries. Run with -I -S, it sees no other packages."""

import os
import platform
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("merge-ls needs Python 3.11 or newer, and this is " + platform.python_version())


def native_folder() -> str:
    """Where the C parser for this system is. If it isn't there or doesn't load, ruamel.yaml uses its pure one."""
    if sys.platform == "darwin":
        return "macos-" + platform.machine()
    if sys.platform == "linux":
        return "glibc" if platform.libc_ver()[0] == "glibc" else "musl"
    return sys.platform


if __name__ == "__main__":
    sys.path[:0] = [os.path.join(HERE, "libs"), os.path.join(HERE, "native", native_folder())]
    from merge_ls.cli.main import main

    sys.exit(main())
