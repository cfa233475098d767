"""What is offered, before it is written out for the place where it lands."""

from typing import Literal, NamedTuple

from merge_core.model.schema import Schema

Kind = Literal["directive", "key", "value", "variable", "file", "folder"]
# What the cursor is led to after a key. "block" is an indented line that may become a map or a list.
Opening = Literal["value", "map", "list", "block"]


class Key(NamedTuple):
    name: str
    opens: Opening


class Text(NamedTuple):
    """A string, or a part of one such as a variable's name or the last step of a path."""

    text: str
    typed: str  # what it replaces before the cursor
    rest: str  # and after it
    unfinished: bool = False  # the cursor stays inside the quotes


class RawYaml(NamedTuple):
    """YAML that is written as it is: a value that is no string, or none at all."""

    yaml: str


class Offer(NamedTuple):
    label: str
    kind: Kind
    content: Key | Text | RawYaml
    detail: str = ""
    help: str = ""  # Markdown
    goes_on: bool = False  # there is more to offer once it is accepted
    starts_list: bool = False  # it brings the dash or the brackets of a list's first item
    directive: str = ""  # it brings this, as it would conflict without


def has_offers(schema: Schema) -> bool:
    """Whether a value of this schema is more than free text."""
    if schema.options:
        return any(map(has_offers, schema.options))
    return bool(schema.choices or schema.names) or schema.kind in ("record", "map", "list", "boolean")
