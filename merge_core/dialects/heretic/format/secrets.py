"""Finds the credentials of a profile that only their place gives away. Nothing here resolves or runs a secret.

It reads a file as it is written, so that it also sees what stands under repeated and misspelt keys.
"""

import re
from dataclasses import dataclass
from typing import Literal

from merge_core.base.words import nearest
from merge_core.dialects.heretic.format import fields
from merge_core.model.secrecy import Secrecy
from merge_core.model.shapes import Shape
from merge_core.secrets.names import could_be_credential, names_credential
from merge_core.syntax.nodes import Mapping, Node, Scalar, Sequence, entry_of, is_null, scalar_at

Path = tuple[str, ...]

_VARIABLE = re.compile(r"\$\{?[A-Za-z_][A-Za-z0-9_]*\}?")
_SCRIPT_ENDINGS = (".sh", ".cmd", ".ps1", ".bat")
_FUSED = re.compile(r"([\w.-]+)[:= ](?=.)")  # a key that has swallowed its value, as in `{token:x}`
# The keys of these maps name things, not values: a service may well be called `auth`.
_MAPS_OF_THINGS = {"services", "networks", "volumes", "depends_on", "mcpServers", "servers", "enabledPlugins"}


def kind_of(secret: str) -> Literal["variable", "script", "literal"]:
    """What heretic takes an entry of `secrets` for."""
    if _VARIABLE.fullmatch(secret.strip()):
        return "variable"
    words = secret.split()
    return "script" if words and words[0].lower().endswith(_SCRIPT_ENDINGS) else "literal"


@dataclass(frozen=True)
class SecretFinder:
    secrecy: Secrecy
    parses: bool

    def search(self, node: Node, shape: Shape, path: Path = ()) -> None:
        if isinstance(node, Mapping):
            self._search_map(node, shape, path)
        elif isinstance(node, Sequence):
            self.secrecy.hide_arguments(node.items)
            for item in node.items:
                self.search(item, shape.under(None), path)
        elif isinstance(node, Scalar):
            self._search_scalar(node, path)

    def _search_map(self, node: Mapping, shape: Shape, path: Path) -> None:
        known = (shape.option("record") or shape).fields
        follows_empty_secrets = False
        for key, value in node.written():
            if key.label == "<<":
                self.search(value, shape, path)
                continue
            name = _name_of(key, node)
            if key.label in known:
                follows_empty_secrets = key.label == "secrets" and is_null(value)
            elif follows_empty_secrets:  # it may only lack its indentation
                self.search(value, shape.under(None), ("secrets", name))
            elif not self.parses and isinstance(value, Scalar):  # it may have lost the parent that made it a secret
                self.secrecy.hide(value)
            elif _names_secret_value(path, name, value):
                self.secrecy.hide_likely(value)
            if isinstance(key, Scalar) and is_null(value):
                self._search_fused_key(key, path)
            self.search(value, shape.under(key.label), (*path, name))

    def _search_fused_key(self, key: Scalar, path: Path) -> None:
        fused = _FUSED.match(key.text)
        if fused is None:
            return
        name, value = fused[1], key.text[fused.end() :]
        if _is_secret_by_place((*path, name), value) or (names_credential(name) and could_be_credential(value)):
            self.secrecy.hide_part(key, (fused.end(), len(key.text)))

    def _search_scalar(self, node: Scalar, path: Path) -> None:
        if _is_secret_by_place(path, node.text):
            self.secrecy.hide(node)
        self.secrecy.hide_random_words(node)


def _name_of(key: Node, parent: Mapping) -> str:
    """In `{name: API_KEY, value: x}` the value goes by that name."""
    name = scalar_at(parent, "name") if key.label == "value" else None
    return (name or key).label


def _is_in_secrets(path: Path) -> bool:
    """Also where `secrets` is misspelt or misplaced. Compose's only name secrets that are kept elsewhere."""
    if not path or path[0] == "compose":
        return False
    if path[0] == "secrets" or "secrets" in path[:-1]:
        return True
    return path[0] not in fields.GLOBAL.fields and nearest(path[0], ["secrets"]) is not None


def _is_secret_by_place(path: Path, text: str) -> bool:
    if _is_in_secrets(path):
        return kind_of(text) == "literal"
    return path[:1] == ("git",) and not path[-1].startswith("author_")


def _names_secret_value(path: Path, name: str, value: Node) -> bool:
    if not names_credential(name) or _is_in_secrets((*path, name)):
        return False
    if path[:1] == ("compose",) and name == "secrets":
        return False
    if path:
        return path[-1] not in _MAPS_OF_THINGS
    # An MCP file may be a bare map of servers.
    return not (entry_of(value, "command") or entry_of(value, "url"))
