"""What is offered, before it is written out for the place where it lands."""

from typing import Literal, NamedTuple

from merge_core.model.shapes import Shape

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


class Source(NamedTuple):
    """YAML that is written as it is: a value that is no string, or none at all."""

    yaml: str


class Offer(NamedTuple):
    label: str
    kind: Kind
    content: Key | Text | Source
    detail: str = ""
    help: str = ""  # Markdown
    goes_on: bool = False  # there is more to offer once it is accepted
    starts_list: bool = False  # it brings the dash or the brackets of a list's first item
    directive: str = ""  # it brings this, as it would conflict without


def has_offers(shape: Shape) -> bool:
    """Whether a value of this shape is more than free text."""
    if shape.options:
        return any(map(has_offers, shape.options))
    return bool(shape.choices or shape.names) or shape.kind in ("record", "map", "list", "boolean")
