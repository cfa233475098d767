"""Imports lsprotocol so that each of its 550 classes is built when it is first used.

Building them all takes half of the server's start-up time, and a session uses about a hundred. This sets a private
flag of lsprotocol, whose version is pinned.
"""

import importlib
import sys
from typing import Any

import attrs

_define = attrs.define


def import_protocol_types() -> None:
    if "lsprotocol.types" in sys.modules:
        return
    attrs.define = _define_later  # type: ignore[assignment]
    try:
        importlib.import_module("lsprotocol.types")
    finally:
        attrs.define = _define
    from lsprotocol import _hooks

    # Its converter would otherwise start by resolving the annotations of every class.
    _hooks._resolved_forward_references = True


def _define_later(cls: Any) -> Any:
    """Defer `attrs.define` until an instance is created or a converter asks for the class's fields."""

    def build_and_initialize(self: Any, *arguments: Any, **keywords: Any) -> None:
        _build(cls)
        cls.__init__(self, *arguments, **keywords)

    cls.__init__ = build_and_initialize
    cls.__attrs_attrs__ = _FieldsOnDemand()
    return cls


class _FieldsOnDemand:
    def __get__(self, instance: object, cls: Any) -> Any:
        _build(cls)
        return cls.__attrs_attrs__


def _build(cls: Any) -> None:
    from lsprotocol.types import ALL_TYPES_MAP

    del cls.__init__, cls.__attrs_attrs__
    _define(cls, slots=False)  # With slots, attrs would create a second class.
    attrs.resolve_types(cls, dict(ALL_TYPES_MAP), {})
