"""Runs on Pyodide when the extension is built. Compiling what it imports would take most of each start."""

import compileall
import importlib
import importlib.util
import marshal
import pkgutil
import py_compile
import sys
import zipfile

LIBS = "/bundled/libs"
STANDARD_LIBRARY = next(path for path in sys.path if path.endswith(".zip"))
# The largest parts of it that the server has no use for.
UNUSED = (
    *("_pyrepl/", "doctest", "email/", "ftplib", "http/", "imaplib", "mailbox", "multiprocessing/", "optparse", "pdb"),
    *("pickletools", "pydoc", "smtplib", "sqlite3/", "tarfile", "unittest/", "wsgiref/", "xml/", "xmlrpc/"),
    *("bdb", "configparser", "html/", "plistlib", "pstats", "socketserver", "statistics", "trace.py"),
    # These are legacy code pages. cp437 stays, because zip files use it for their names.
    *(f"encodings/{start}" for start in ("cp0", "cp1", "cp42", "cp5", "cp7", "cp8", "cp9", "iso", "koi", "mac_")),
)
# Bytecode with this header and no source beside it is used without any check.
HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)

sys.dont_write_bytecode = True
sys.path.insert(0, LIBS)
for package in ("merge_core", "merge_ls"):
    for found in pkgutil.walk_packages([f"{LIBS}/{package}"], f"{package}."):
        if not found.name.endswith("__main__"):
            importlib.import_module(found.name)
imported = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
assert not any(path.removeprefix(f"{STANDARD_LIBRARY}/").startswith(UNUSED) for path in imported)

for path in imported:
    if path.startswith(LIBS):
        # A .vsix does not keep the times of its files, so the bytecode is checked by a hash.
        compileall.compile_file(path, quiet=1, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)

with (
    zipfile.ZipFile(STANDARD_LIBRARY) as original,
    zipfile.ZipFile("/bundled/pyodide/python_stdlib.zip", "w") as compiled,
):
    for name in original.namelist():
        if name.startswith(UNUSED):
            continue
        content = original.read(name)
        if f"{STANDARD_LIBRARY}/{name}" in imported:
            # Pyodide reads its own docstrings. The others are left out.
            code = compile(content, name, "exec", dont_inherit=True, optimize=0 if "pyodide" in name else 2)
            name, content = f"{name}c", HEADER + marshal.dumps(code)
        compiled.writestr(name, content, zipfile.ZIP_DEFLATED)
