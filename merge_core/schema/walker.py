"""The traversal that pairs each value with its schema."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

from merge_core.model.schema import Field, Schema

Value = TypeVar("Value")


class SchemaWalker(ABC, Generic[Value]):
    """Walks a value and its schema together. A subclass says what a value contains and what is wrong with it."""

    def walk(self, value: Value, schema: Schema, field: Field | None = None) -> None:
        """Check a value and all that it contains. `field` is given if the value is a field of a record."""
        if self.check_value(value, schema, field is not None and field.nullable and not field.required):
            self.walk_contents(value, schema)

    def walk_contents(self, value: Value, schema: Schema) -> None:
        if (list_schema := schema.option("list")) and list_schema.item:
            self.walk_items(value, list_schema.item)
        if (map_schema := schema.option("record", "map")) and (entries := self.entries(value, map_schema)) is not None:
            if map_schema.item is None:
                self.check_keys(value, map_schema, [child for name, child in entries if name not in map_schema.fields])
            for name, child in entries:
                if field := map_schema.fields.get(name):
                    self.walk(child, field.schema, field)
                elif map_schema.item:
                    self.walk(child, map_schema.item)

    def walk_items(self, value: Value, item_schema: Schema) -> None:
        for item in self.items(value):
            self.walk(item, item_schema)

    @abstractmethod
    def items(self, value: Value) -> Iterable[Value]:
        """Return the items of a list, or nothing if the value is no list."""

    @abstractmethod
    def entries(self, value: Value, schema: Schema) -> list[tuple[str, Value]] | None:
        """Return the names and values of a map, or None if the value is no map."""

    @abstractmethod
    def check_value(self, value: Value, schema: Schema, nullable: bool) -> bool:
        """Report the problems of the value itself, and say whether its contents should be checked."""

    @abstractmethod
    def check_keys(self, record: Value, schema: Schema, unknown: list[Value]) -> None:
        """Report a record's unknown and missing keys."""
