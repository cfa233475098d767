import subprocess
import sys


def test_the_installed_bundle_loads_its_own_libraries_and_the_c_parser(installed):
    script = (
        "import runpy, sys\n"
        "try: runpy.run_path(sys.argv.pop(1), run_name='__main__')\n"
        "except SystemExit: print(sys.modules['_ruamel_yaml'].__file__, sys.modules['merge_core'].__file__, sep='\\n')"
    )
    command = [sys.executable, "-I", "-S", "-c", script, installed / "bundled" / "launcher.py", "check", installed]
    loaded = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert [path.startswith(str(installed)) for path in loaded] == [True, True]


def test_the_bundle_has_the_notices_of_what_it_carries(installed):
    notices = (installed / "ThirdPartyNotices.txt").read_text(encoding="utf-8")
    for name in ("vscode-languageclient", "vscode-jsonrpc", "pygls", "ruamel_yaml_clib", "Pyodide", "CPython"):
        assert name in notices
    assert "Mozilla Public License Version 2.0" in notices
