"""A format's fields as data. Checks, completion and hover help all read the same description."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

# "text" takes any scalar as it is written; "string" takes only what YAML types as a string.
# A "record" has fixed keys and a "map" has free ones.
Kind = Literal["any", "text", "string", "integer", "number", "boolean", "null", "list", "map", "record", "either"]


@dataclass(frozen=True)
class FileField:
    """How the tool uses the file or folder that a field names."""

    only_if: tuple[str, tuple[str, ...]] | None = None  # it is a path only if this sibling key has one of these values
    kind: Literal["file", "folder"] | None = None  # the tool refuses the other of the two
    is_inherited: bool = False  # the tool reads the file as it validates, and its content is in the effective config
    is_config: bool = False  # the file is a config, and the files that it names are inputs too
    is_layer: bool = False  # the file is merged into the result, so its content is compared there
    only_forces_rebuild: bool = False  # the build does not read the file
    report_missing: bool = True  # False for what is downloaded or optional, or has a check of its own
    follows_moves: bool = True  # the path can be rewritten when files move


@dataclass(frozen=True, eq=False)
class Schema:
    kind: Kind
    choices: tuple[str, ...] = ()  # beside a pattern, only suggestions
    fields: Mapping[str, Field] = field(default_factory=dict)
    item: Schema | None = None  # of a list, or the values of a map
    options: tuple[Schema, ...] = ()
    minimum: int | None = None
    maximum: int | None = None
    pattern: str = ""  # a regular expression for the whole text
    expects: str = ""  # the pattern in words, such as "a size such as 512M"
    names: str = ""  # the kind of symbol that the value names, such as "file"; for a map, that its keys name
    open: bool = False  # the tool drops a record's unknown keys instead of refusing them
    named_by: tuple[str, ...] = ()  # of a list of maps: an item's name is the first of these fields that it has
    unordered: bool = False  # of a list: the order of its items means nothing to the tool
    secret: bool = False  # the value is a credential, whatever it looks like
    is_secret_reference: Callable[[str], bool] | None = None  # for a secret: whether a text only says where it is kept
    file: FileField = FileField()  # for a value that names a file

    @property
    def may_name_a_file(self) -> bool:
        """This is the mark from which the index of inputs is built."""
        return self.names == "file" or self.file.only_if is not None

    def option(self, *kinds: Kind) -> Schema | None:
        """This schema, or the first of its alternatives, that has one of the kinds."""
        for schema in self.options or (self,):
            if schema.kind in kinds:
                return schema
        return None

    def under(self, key: str | None) -> Schema:
        """The schema of the value at a key, or of a list item when the key is None."""
        holder = self.option("list") if key is None else self.option("record", "map")
        if holder is None:
            return ANY
        known = holder.fields.get(key or "")
        return known.schema if known else holder.item or ANY


@dataclass(frozen=True, eq=False)
class Field:
    schema: Schema
    help: str
    required: bool = False
    nullable: bool = True  # null stands for leaving an optional field out
    link: str = ""  # the page that documents it
    directives: bool = False  # merge directives work in its value, at any depth
    includes: bool = False  # so do includes
    variables: bool = False  # and `${name}` in its strings


ANY = Schema("any")
TEXT = Schema("text")
STRING = Schema("string")
INTEGER = Schema("integer")
NUMBER = Schema("number")
BOOLEAN = Schema("boolean")


def choice(*values: str) -> Schema:
    return Schema("text", choices=values)


def list_of(item: Schema, *, named_by: tuple[str, ...] = (), unordered: bool = False) -> Schema:
    return Schema("list", item=item, named_by=named_by, unordered=unordered)


def map_of(value: Schema) -> Schema:
    return Schema("map", item=value)


def record(**fields: Field) -> Schema:
    return Schema("record", fields=fields)


def open_record(**fields: Field) -> Schema:
    return Schema("record", fields=fields, open=True)


def either(*options: Schema) -> Schema:
    return Schema("either", options=options)
