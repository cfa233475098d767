"""Fills `bundled/` with the server, its libraries, and ruamel.yaml's C parser for every system that has one."""

import shutil
import struct
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

EXTENSION = Path(__file__).resolve().parent.parent
BUNDLED = EXTENSION / "bundled"
WHEELS = EXTENSION / "node_modules" / ".cache" / "wheels"
C_PARSER = "ruamel.yaml.clib==0.2.15"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # those that it has wheels for
# Each wheel's platform, with the launcher's folder for it. A module's name tells Python versions and CPUs apart.
PLATFORMS = {
    "manylinux2014_x86_64": "glibc",
    "manylinux2014_aarch64": "glibc",
    "musllinux_1_2_x86_64": "musl",
    "musllinux_1_2_aarch64": "musl",
    "macosx_11_0_x86_64": "macos-x86_64",
    "macosx_11_0_arm64": "macos-arm64",
    "win_amd64": "win32",
    "win32": "win32",
}


def pip(*arguments: str | Path) -> None:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *options], check=True)


def download(target: tuple[str, str]) -> Path:
    platform, python = target
    folder = WHEELS / C_PARSER.partition("==")[2] / f"{platform}-{python}"
    if not any(folder.glob("*.whl")):
        pip("download", C_PARSER, "--dest", folder, "--platform", platform, "--python-version", python)
    return next(folder.glob("*.whl"))


def stripped(library: bytes) -> bytes:
    """A 64-bit ELF file without its debug information, which is nine tenths of it.

    `strip` knows only its own machine's CPU. A loader reads nothing but the segments, so the file is cut after the last
    of them, and its header says that it has no sections.
    """
    (table,) = struct.unpack_from("<Q", library, 0x20)
    entry_size, entries = struct.unpack_from("<HH", library, 0x36)
    segments = [struct.unpack_from("<8xQ16xQ", library, table + number * entry_size) for number in range(entries)]
    kept = bytearray(library[: max(offset + size for offset, size in segments)])
    struct.pack_into("<Q", kept, 0x28, 0)  # where the table of sections is
    struct.pack_into("<HH", kept, 0x3C, 0, 0)  # how many there are, and which holds their names
    return bytes(kept)


def main() -> None:
    shutil.rmtree(BUNDLED, ignore_errors=True)
    libs = BUNDLED / "libs"
    portable = ["--platform", "any", "--implementation", "py", "--python-version", PYTHONS[0], "--no-compile"]
    pip("install", "--requirement", EXTENSION / "requirements.txt", "--target", libs, *portable)
    for package in (EXTENSION.parent / "merge_core", EXTENSION.parent / "server" / "merge_ls"):
        shutil.copytree(package, libs / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    for launcher in ("launcher.py", "pyodide_launcher.py"):
        shutil.copy(EXTENSION / launcher, BUNDLED)
    targets = [(platform, python) for platform in PLATFORMS for python in PYTHONS]
    with ThreadPoolExecutor(4) as pool:
        for (platform, _), path in zip(targets, pool.map(download, targets), strict=True):
            with zipfile.ZipFile(path) as wheel:
                wanted = [name for name in wheel.namelist() if name.endswith((".so", ".pyd")) or "LICENSE" in name]
                wheel.extractall(BUNDLED / "native" / PLATFORMS[platform], wanted)
    for library in BUNDLED.glob("native/*/*-linux-*.so"):
        library.write_bytes(stripped(library.read_bytes()))


if __name__ == "__main__":
    main()
