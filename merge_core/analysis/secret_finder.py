"""Finds the credentials of any analysis, so that no dialect has to.

A value is judged by its schema, by the keys above it, and by the fields beside it. The same rules run over each file as
it is written, which covers what is never merged, and over the merged tree, where the fields beside a value may come
from other layers, includes and params. Whatever a text gives away by itself is found later, when it is shown.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from merge_core.analysis.secret_texts import TextSearch, Words, hide_params, shown_node
from merge_core.base.cells import CellSpace
from merge_core.base.text import Document
from merge_core.base.words import nearest
from merge_core.model.analysis import Analysis, Directive
from merge_core.model.schema import ANY, Schema
from merge_core.model.secrecy import Secrecy
from merge_core.model.tree import Slot
from merge_core.model.variables import Variables
from merge_core.secrets import search
from merge_core.secrets.names import could_be_credential, may_name_credential, names_credential, names_credential_file
from merge_core.syntax.nodes import Mapping, Node, Scalar, is_null, items_of

# The fields that say what the value beside them is: `{name: API_KEY, value: x}`, `{dest: /etc/token, content: x}`.
_NAME_FIELDS = ("name", "key", "param", "flag", "option", "variable", "header")
_VALUE_FIELDS = ("value", "values", "default")
_FILE_FIELDS = ("destination", "dest", "target", "path", "file")
_CONTENT_FIELDS = ("content", "contents", "data")
# The fields that make up a command line, in its order.
_COMMAND_FIELDS = ("interpreter", "path", "entrypoint", "cmd", "command", "args", "arguments", "extraParams")
# The keys of these maps name things, not values: a service may well be called `auth`.
_MAPS_OF_THINGS = {"services", "networks", "volumes", "depends_on", "mcpServers", "servers", "enabledPlugins"}
_MAPS_OF_THINGS |= {"matrix", "cell"}
_FIELDS_OF_THINGS = {"command", "image"}
_SECRET = Schema("any", secret=True)
_ANCHOR = re.compile(r"&(?<![^\s\[{,:]&)[^\s&]")
_MAX_HARMLESS_PARTS = 20_000
_harmless_parts: set[int] = set()  # The fingerprints of the lists and maps in which a search has found nothing.


class _Suspicion(IntEnum):
    """How strongly its place suggests that a value is a credential."""

    NONE = 0
    POSSIBLE = 1  # it is one if it looks like a password, or prints one
    LIKELY = 2  # it is one unless it is a switch, a path or a variable
    CERTAIN = 3


class _Values(NamedTuple):
    """What is written for one key: a node of a file, or the nodes that all layers give a slot."""

    nodes: Sequence[Node]
    slot: Slot | None = None

    def scalars(self) -> Words:
        """Return the scalar values, each with the cells that it applies to."""
        cells = [write.cells for write in self.slot.writes] if self.slot else [1] * len(self.nodes)
        return [(node, own) for node, own in zip(self.nodes, cells, strict=True) if isinstance(node, Scalar)]


def _values_of(slot: Slot) -> _Values:
    return _Values([write.value if write.template is None else shown_node(write) for write in slot.writes], slot)


def find_secrets(analysis: Analysis, show_secrets: bool) -> Secrecy:
    """Return what must be masked in an analysis whose files are read and whose tree is merged."""
    secrecy = Secrecy(show_secrets, as_written=analysis.secrecy.as_written)
    secrecy.update(analysis.secrecy)  # A dialect may have marked values that it made out of a credential.
    documents = [root.document for root in analysis.documents.values()]
    secrecy.unparsed = {document for document in documents if not analysis.suppressions.may_report(document)}
    directives = tuple(analysis.directives)
    schema_roots = [
        (node, schema) for node, schema, _ in analysis.schema_roots if node.document not in secrecy.as_written
    ]
    schema_roots += secrecy.as_written.values()
    for node, schema in schema_roots:
        own = secrets_in_file(node, schema, directives, parses=node.document not in secrecy.unparsed)
        if own.mark_count:
            secrecy.update(own)

    finder = _Finder(secrecy, directives, analysis.variables)
    finder.searched_files = described = {node.document for node, _ in schema_roots}
    finder.search(_values_of(analysis.tree), analysis.schema)
    item_schema = cache(lambda slot: analysis.schema_at(slot).under(None))
    for removal in analysis.item_removals:
        finder.search(finder.unwrapped(removal.value), item_schema(removal.slot))
    included = [root for root in analysis.documents.values() if root.document not in described]
    if unmerged := [root for root in included if not _is_merged_whole(root, analysis)]:
        # Such a file has no schema. Its parts that are merged have just been judged by the place that they go to.
        finder.skipped = {write.value.span for write in analysis.writes if write.value.document not in described}
        for root in unmerged:
            finder.search(finder.unwrapped(root), ANY)
    finder.texts.search_templates(write for write in analysis.writes if write.template is not None)
    hide_params(secrecy, analysis.variables)
    return secrecy


def _is_merged_whole(root: Node, analysis: Analysis) -> bool:
    """Whether an include puts all of a file's list or map into the tree, as it is written."""
    values = (write.value for write in analysis.writes_in(root.document.path))
    return bool(root.height) and not root.special_syntax and any(one.via and one.span == root.span for one in values)


def secrets_in_file(node: Node, schema: Schema, directives: tuple[Directive, ...] = (), *, parses: bool) -> Secrecy:
    """Return the credentials that a file, or a part of one, shows by itself. An unchanged file is searched once."""
    known = node.document.derive(_searched_parts)
    key = (node.start, node.end, schema, directives, parses)
    if key not in known:
        finder = _Finder(Secrecy(), directives, Variables(CellSpace()), parses)
        finder.search(finder.unwrapped(node), schema)
        known[key] = finder.secrecy
    return known[key]


def _searched_parts() -> dict[object, Secrecy]:
    """Return a document's empty cache. A node is no key for it, as a dialect may build its nodes anew each time."""
    return {}


class _Finder:
    def __init__(
        self, secrecy: Secrecy, directives: Sequence[Directive], variables: Variables, parses: bool = True
    ) -> None:
        self.secrecy = secrecy
        self.variables = variables
        self.texts = TextSearch(secrecy, variables)
        self.parses = parses
        self.searched_files: set[Document] = set()
        self.skipped: set[object] = set()  # the spans of values that need no search
        self._includes = {directive.name for directive in directives if directive.includes}
        self._wrappers = {directive.name for directive in directives} | {"<<"}

    def search(
        self, values: _Values, schema: Schema, path: tuple[str, ...] = (), suspicion: _Suspicion = _Suspicion.NONE
    ) -> None:
        if schema.secret:
            suspicion = _Suspicion.CERTAIN
        elif not suspicion and _is_one_scalar(values) and not _has_secret_member(schema):
            return
        fingerprint = _fingerprint(values, schema, path, suspicion, self.parses) if not self.skipped else None
        if fingerprint in _harmless_parts:
            return
        marks = self.secrecy.mark_count
        self._search_values(values, schema, path, suspicion)
        if fingerprint is not None and marks == self.secrecy.mark_count:
            if len(_harmless_parts) >= _MAX_HARMLESS_PARTS:
                _harmless_parts.clear()
            _harmless_parts.add(fingerprint)

    def _search_values(self, values: _Values, schema: Schema, path: tuple[str, ...], suspicion: _Suspicion) -> None:
        rewritten = [write.value for write in values.slot.writes if write.template] if suspicion and values.slot else ()
        for node in (*values.nodes, *rewritten):
            if isinstance(node, Scalar):
                # A scalar in the place of a password's record is most likely the password itself.
                self._judge(node, schema, _Suspicion.CERTAIN if _has_secret_member(schema) else suspicion)
        if entries := self._entries(values):
            self._search_map(entries, schema, path, suspicion)
        if any(node.kind == "list" for node in values.nodes) or (values.slot and values.slot.items):
            self._search_list(values, schema, path, suspicion)

    def unwrapped(self, node: Node) -> _Values:
        """Return the node together with the values of the directives and merge keys in it."""
        nodes = [node]
        for outer in nodes if node.special_syntax else ():
            for key, value in outer.written() if outer.special_syntax and isinstance(outer, Mapping) else ():
                if key.label in self._wrappers and key.label not in self._includes:
                    nodes += (key.label == "<<" and items_of(value)) or [value]
        return _Values(nodes)

    def _entries(self, values: _Values) -> list[tuple[Node, _Values]]:
        if values.slot:
            return [(child.key, _values_of(child)) for child in values.slot.keyed() if child.key]
        return [
            (key, self.unwrapped(value))
            for node in values.nodes
            if isinstance(node, Mapping) and node.span not in self.skipped
            for key, value in node.written()
            # An included word keeps the meaning of its key. An included script is only named by it.
            if key.label not in self._wrappers and not (self.skipped and _is_script(value))
        ]

    def _items(self, values: _Values) -> list[_Values]:
        if values.slot:
            return [_values_of(item) for item in values.slot.items or ()]
        items = (item for node in values.nodes for item in items_of(node))
        return [self.unwrapped(item) for item in items if not self.skipped or item.span not in self.skipped]

    def _judge(self, scalar: Scalar, schema: Schema, suspicion: _Suspicion) -> None:
        if not suspicion or scalar.text in self._wrappers:
            return
        if schema.is_secret_reference and schema.is_secret_reference(scalar.text):
            return
        if suspicion == _Suspicion.POSSIBLE:
            self.texts.hide_parts(scalar, search.ranges_under_doubtful_name)
        elif suspicion == _Suspicion.LIKELY:
            self.secrecy.hide_likely(scalar)
        else:
            self.secrecy.hide(scalar)

    def _search_list(self, values: _Values, schema: Schema, path: tuple[str, ...], suspicion: _Suspicion) -> None:
        item_schema = _SECRET if _has_secret_member(schema) and not schema.option("list") else schema.under(None)
        if values.slot and not suspicion:
            items = [_values_of(item) for item in self._items_unlike_their_files(values.slot)]
        else:
            items = self._items(values)
        is_plain = _is_plain_field("", item_schema)
        for item in items:
            for node in item.nodes:
                if isinstance(node, Scalar) and "=" in node.text:
                    self.texts.hide_parts(node, search.ranges_in_item)
            if suspicion or not is_plain or not all(isinstance(node, Scalar) for node in item.nodes):
                self.search(item, item_schema, path, suspicion)
        # Any list that has a flag in it may be a command line. The known ones are searched with their programs.
        if not (path and path[-1] in _COMMAND_FIELDS):
            words = [word for node in values.nodes for word in items_of(node) if not word.height]
            if [word for word in words if word.label[:1] == "-"]:
                self.texts.search_command([], self._words(self._items(values)))

    def _items_unlike_their_files(self, holder: Slot) -> list[Slot]:
        """Return the items that are not just as a searched file has them. Most are, which keeps a hover quick."""
        items = []
        for item in holder.items or ():
            node = item.writes[0].value if len(item.writes) == 1 else None
            if node is None or node.via or node.special_syntax or node.document not in self.searched_files:
                is_unlike: object = True
            elif node.height:
                text = node.span.text
                is_unlike = "$" in text or "*" in text  # There may be a param, an include or an alias.
            else:
                is_unlike = "$" in node.label or node.origin
            if is_unlike:
                items.append(item)
        return items

    def _search_map(
        self, entries: list[tuple[Node, _Values]], schema: Schema, path: tuple[str, ...], inherited: _Suspicion
    ) -> None:
        holder = schema.option("record", "map") or ANY
        siblings = {key.label: values for key, values in entries}
        empty_holder = None  # the schema of a field for secrets, if its members may only lack their indentation
        for key, values in entries:
            name, is_known = key.label, key.label in holder.fields
            inner = _schema_under(empty_holder if empty_holder and not is_known else holder, name)
            is_plain = not (inherited or empty_holder) and self.parses and _is_plain_field(name, inner)
            if is_plain and all(isinstance(node, Scalar) and node.value is not None for node in values.nodes):
                continue  # Most entries are like this, so the shortcut shows in the time of an edit.
            if is_known:
                empty_holder = inner if _has_secret_member(inner) and all(map(is_null, values.nodes)) else None
            suspicion = self._suspicion(name, values, inner, siblings, path)
            if not (is_known or (name == "type" and inherited < _Suspicion.CERTAIN)):
                suspicion = max(suspicion, inherited)
            if not self.parses and holder.fields and not is_known:
                suspicion = max(suspicion, _Suspicion.LIKELY)  # it may have lost the parent that made it a secret
            if isinstance(key, Scalar) and all(map(is_null, values.nodes)):
                self._search_fused_key(key, holder)
            if not self._names_file(values, inner, siblings):
                self.search(values, inner, (*path, name), suspicion)
        self._search_commands(siblings)

    def _suspicion(
        self, name: str, values: _Values, schema: Schema, siblings: dict[str, _Values], path: tuple[str, ...]
    ) -> _Suspicion:
        """Return what a key, and the fields beside it, say of its value."""
        if schema.names or schema.choices or schema.fields or (path and path[-1] in _MAPS_OF_THINGS):
            return _Suspicion.NONE
        names = [name, *self._texts(siblings, _NAME_FIELDS)] if name in _VALUE_FIELDS else [name]
        if name == "key" and not siblings.keys().isdisjoint(_VALUE_FIELDS):
            return _Suspicion.NONE  # it only names the value beside it
        if any(map(names_credential, names)):
            # Compose's `secrets` only refers to secrets that are kept elsewhere.
            is_reference = name == "secrets" and not {"services", "compose"}.isdisjoint(path)
            is_thing = any(key.label in _FIELDS_OF_THINGS for key, _ in self._entries(values))
            return _Suspicion.NONE if is_reference or is_thing else _Suspicion.LIKELY
        if name in _CONTENT_FIELDS and any(map(names_credential_file, self._texts(siblings, _FILE_FIELDS))):
            is_program = all(scalar.text.startswith("#!") for scalar, _ in values.scalars())
            return _Suspicion.NONE if is_program and values.scalars() else _Suspicion.LIKELY
        return _Suspicion.POSSIBLE if any(map(may_name_credential, names)) else _Suspicion.NONE

    def _texts(self, siblings: dict[str, _Values], fields: Sequence[str]) -> Iterator[str]:
        """Yield what the fields say in any cell."""
        for values in filter(None, map(siblings.get, fields)):
            for scalar, cells in values.scalars():
                yield scalar.text
                if self.variables.syntax.is_template(scalar.text):
                    yield from (scope.expand(scalar.text) for scope, _ in self.texts.variants([(scalar, cells)]))

    def _names_file(self, values: _Values, schema: Schema, siblings: dict[str, _Values]) -> bool:
        """Whether these are paths, and a field beside them says so, as in `{type: hashed-file, value: files/hash}`."""
        if schema.file.only_if is None:
            return False
        field, file_types = schema.file.only_if
        types = {text for text in self._texts(siblings, [field]) if not self.variables.syntax.is_template(text)}
        are_paths = all("/" in path.text or not could_be_credential(path.text) for path, _ in values.scalars())
        return bool(types) and types <= set(file_types) and are_paths

    def _search_fused_key(self, key: Scalar, holder: Schema) -> None:
        """Hide the value that a key has swallowed for want of a blank, as in `{token:x}`."""
        name, value = search.split_fused_key(key.text)
        if not value:
            return
        schema = _schema_under(holder, name)
        is_secret = schema.secret and not (schema.is_secret_reference and schema.is_secret_reference(value))
        if is_secret or (names_credential(name) and could_be_credential(value)):
            self.secrecy.hide_part(key, (len(name) + 1, len(key.text)))

    def _words(self, items: Iterable[_Values]) -> Words:
        """Return the words of a command line. An item may be a word, or a flag with its value."""
        words = []
        for item in items:
            words += item.scalars()
            fields = {key.label: values for key, values in self._entries(item)}
            words += [word for name in ("param", "value") if name in fields for word in fields[name].scalars()]
        return words

    def _search_commands(self, siblings: dict[str, _Values]) -> None:
        if siblings.keys().isdisjoint(_COMMAND_FIELDS):
            return
        programs: Words = []
        words: Words = []
        for values in filter(None, map(siblings.get, _COMMAND_FIELDS)):
            own = self._words(self._items(values))
            if values.slot and (programs or words):
                # A list that a later layer replaces has no place in the line of any cell.
                for node in values.nodes:
                    self.texts.search_command(programs, self._words(self._items(self.unwrapped(node))))
            words += own
            # A string is the program before a list of arguments, and the arguments after a program.
            for scalar, cells in values.scalars():
                if programs or words:
                    self.texts.search_line([*programs, *words], scalar, cells)
            programs += values.scalars()
        self.texts.search_command(programs, words)


def _fingerprint(values: _Values, *context: Hashable) -> int | None:
    """Return a number that stands for a list or map in its place, if its text alone tells all that is in it."""
    node, slot = values.nodes[0] if values.nodes else None, values.slot
    if node is None or node.kind == "scalar":
        return None
    # In the merged tree, other layers can add to any map or list but a list's item.
    if slot and (slot.name is not None or len(slot.writes) > 1 or node.special_syntax):
        return None
    document, text = node.document, node.span.text
    if (slot and "$" in text) or ("*" in text and document.derive(_ANCHOR.search, document.text)):
        return None
    return hash((text, document.position(node.start)[1], node.size, slot is None, *context))


def _is_one_scalar(values: _Values) -> bool:
    has_contents = values.slot and (values.slot.children or values.slot.items)
    return not has_contents and len(values.nodes) == 1 and values.nodes[0].kind == "scalar"


def _is_script(node: Node) -> bool:
    return isinstance(node, Scalar) and node.style in ("|", ">") and " " in node.text


@lru_cache(maxsize=4096)
def _is_plain_field(name: str, schema: Schema) -> bool:
    """Whether neither a key's name nor its schema casts any suspicion on a scalar, whatever stands beside it."""
    is_suspect = name in (*_VALUE_FIELDS, *_CONTENT_FIELDS) or names_credential(name) or may_name_credential(name)
    return not (is_suspect or schema.secret or _has_secret_member(schema))


@cache
def _has_secret_member(schema: Schema) -> bool:
    members = [schema.item, *(known.schema for known in schema.fields.values())]
    return any(member and member.secret for member in members)


@cache
def _leads_to_secret(schema: Schema, depth: int = 8) -> bool:
    """Whether there is a secret at or below the schema. The depth is limited, as a schema may refer to itself."""
    inner = [*schema.options, *(known.schema for known in schema.fields.values()), *filter(None, [schema.item])]
    return schema.secret or (depth > 0 and any(_leads_to_secret(member, depth - 1) for member in inner))


@lru_cache(maxsize=4096)
def _schema_under(holder: Schema, name: str) -> Schema:
    """Return the schema of a key's value. A misspelt key does not make its value public."""
    if not holder.fields or name in holder.fields:
        return holder.under(name)
    meant = nearest(name, holder.fields) if _leads_to_secret(holder) else None
    if meant and _leads_to_secret(holder.under(meant)):
        return holder.under(meant)
    return _SECRET if _has_secret_member(holder) and not meant else holder.under(name)
