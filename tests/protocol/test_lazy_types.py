import subprocess
import sys

DESCRIBE = """
import attrs
from lsprotocol import converters, types

converter = converters.get_converter()
hover = converter.structure({"textDocument": {"uri": "u"}, "position": {"line": 1, "character": 2}}, types.HoverParams)
print(hover, hover.position < types.Position(2, 0), converter.unstructure(hover))
for name, cls in sorted(types.ALL_TYPES_MAP.items()):
    if isinstance(cls, type) and attrs.has(cls):
        print(name, [(field.name, field.type, field.default) for field in attrs.fields(cls)])
"""
LAZILY = """
from merge_ls.lsp.lazy_types import import_protocol_types
import_protocol_types()
from lsprotocol import types
assert not isinstance(vars(types.HoverParams)["__attrs_attrs__"], tuple)
"""


def test_classes_that_are_built_late_are_as_lsprotocol_builds_them():
    eager, lazy = (subprocess.check_output([sys.executable, "-c", first + DESCRIBE]) for first in ("", LAZILY))
    assert lazy.splitlines() == eager.splitlines()
    assert len(lazy.splitlines()) > 500
