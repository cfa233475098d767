"""How a value is written in a text, and whether it is there letter for letter."""

import re
from collections.abc import Iterable, Iterator

from merge_core.secrets.names import could_be_credential, is_reference

Range = tuple[int, int]  # from one offset in a text up to another

NAME = r"(?<![\w.-])[\w.-]{1,100}+"
QUOTE = r"""\\{0,7}["']"""  # each string around it adds backslashes
# A value in quotes, which may be escaped themselves or never closed.
QUOTED = r"""\\{1,7}"(.*?)(?:\\{1,7}"|$)|"((?:[^"\\\n]|\\.)*+)|'((?:[^'\n]|''|'\\'')*+)"""
ARGUMENT = rf"""(?m:{QUOTED}|((?!-)(?:\\ |[^\s"']|(?<=\w)["'](?=\w))++))"""
BLANK = r"(?:[ \t]|\\\r?\n)"  # between a command's arguments, which may go on in the next line

# What a shell, a template or a program puts there only when it runs.
_COMPUTED = (
    r"""\$\(|`|\{\{|[\[{(]\s*$|[\[{]\s*\\?["']"""  # a command's output, a template, the start of a collection
    r"|(?:\$\{?\w+\}?|<[\w -]+>|%\w+%)$"  # a variable or a placeholder
    r"|[\w.]+[(\[](?:$|(?!\d+\))[\w.]*[)\]]$)"  # a call or a lookup
    r"|(?:id|type)=\w+,|op://"  # where Docker or a password manager keeps it
)


def captured(match: re.Match[str]) -> Range:
    """The last group that took part, or else the whole match."""
    return match.span(match.lastindex or 0)


def is_computed(value: str) -> bool:
    return is_reference(value) or re.match(_COMPUTED, value) is not None


def is_literal(value: str) -> bool:
    return could_be_credential(value) and not is_computed(value)


def captured_by(patterns: Iterable[str], text: str) -> Iterator[Range]:
    for pattern in patterns:
        yield from map(captured, re.finditer(pattern, text))
