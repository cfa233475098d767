"""Finds the credentials inside a text, so that they can be masked and the rest stays readable.

The patterns are compiled when they are first used, as most runs need few of them.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain

from merge_core.base.words import HIDDEN
from merge_core.secrets.assignments import assigned
from merge_core.secrets.commands import in_commands, printed_by
from merge_core.secrets.names import names_credential
from merge_core.secrets.tokens import ANY_SHAPE, random_words
from merge_core.secrets.values import ARGUMENT, NAME, Range, captured_by, is_literal

# In each of these, the group that matches is a credential.
_IN_ADDRESSES = (
    r"""://[^\s/:"']*+:(?!\d+[/?])((?:[^\s"']|(?<=\w)'(?=\w)){1,300}?)@(?![^\s/"']{0,300}@)""",  # scheme://user:password@host
    r"://((?=[\w.~%-]{0,200}\d)[\w.~%-]{6,}+|[\w.~%-]{20,}+)(?::x-oauth-basic|:)?@",  # scheme://token@host
    r"(?<![^\s=])(?!mailto:|sip:|npm:)[\w.-]++:([^\s:@/]++)@(?:tcp\(|unix\(|[\w.-]++(?::\d|/|$))",  # with no scheme
    r"\bjdbc:oracle:\w+:\w+/([^\s@]++)@",
)
_IN_OTHER_TEXT = (
    r"[?&]code=([\w%+/=-]{8,}+)",
    r"\b[Bb]earer[ \t]+(?!tokens?\b|auth)([\w.~+/=-]++)",
    r"\bBasic[ \t]+((?=[A-Za-z]{0,200}[0-9=])[A-Za-z0-9+/]{8,}+=*)",
    rf"(?:(?i:\bidentified by|\b(?:with|encrypted) password)[ \t]+|\bPASSWORD[ \t]+(?=')){ARGUMENT}",  # SQL
    rf"\blogin[ \t]+\S++\s+password[ \t]+{ARGUMENT}",  # .netrc
    rf"(?m:^)[ \t]*(?:requirepass|masterauth)[ \t]+{ARGUMENT}",  # redis.conf
    r"(?m:^)[\w.*-]++:(?:\d{2,5}|\*):[\w*-]++:[\w*-]++:(\S++)",  # .pgpass
)
_PASSWORD_FLAG = r"-[pP]"
_LIKE_A_PASSWORD = r"(?=.*[A-Za-z])(?=.*\d)[^\s./:@]{7,}"

# Most texts are plain words or paths, and need none of the patterns.
_TOO_PLAIN = re.compile(r"[\w./-]{0,10}|(?:[a-z]{0,15}(?:[A-Z][a-z]{2,15}){0,5}+\d{0,3}(?:[./\[\]]|$))++")
_SEPARATOR = re.compile(r"[\s:=<@]")
_LONGEST_VALUE = 200
_LONGEST_SCRIPT = 20_000


def ranges_in(text: str) -> Sequence[Range]:
    """Where the credentials are, in order and apart from each other."""
    if _TOO_PLAIN.fullmatch(text):
        return ()
    # A hover shows the same values again after each edit. The longer they are, the fewer are kept.
    if len(text) <= _LONGEST_VALUE:
        return _search_value(text)
    return _search_script(text) if len(text) <= _LONGEST_SCRIPT else _search_giant(text)


@lru_cache(maxsize=4096)
def generated_words_in(text: str) -> Sequence[Range]:
    """Return the words that look like tokens. In a text of several lines, they are more likely a certificate's."""
    return () if "\n" in text.strip() else tuple(random_words(text))


def recognised_in(text: str) -> Sequence[Range]:
    """Return all that a value gives away by itself, in order and apart from each other."""
    return _recognise_value(text) if len(text) <= _LONGEST_VALUE else _recognise(text)


def _recognise(text: str) -> Sequence[Range]:
    return tuple(united([*ranges_in(text), *generated_words_in(text)]))


_recognise_value = lru_cache(maxsize=4096)(_recognise)


def is_one_word(text: str) -> bool:
    """Whether a text has none of the signs that set a name apart from its value."""
    return _SEPARATOR.search(text) is None


def mentions_credential(text: str) -> bool:
    """Whether a text holds a credential, or any word that could be the name of one."""
    words = re.findall(r"[\w./-]+", text)
    return bool(ranges_in(text)) or any(names_credential(word) or re.match(_PASSWORD_FLAG, word) for word in words)


@lru_cache(maxsize=4096)
def ranges_in_arguments(command: str, arguments: tuple[str, ...]) -> Sequence[tuple[int, Range]]:
    """Return the credentials that a command's other words give away, each with the index of its argument."""
    # Each argument must stay one word. One that is a whole command line is searched by itself.
    line = " ".join([command, *(re.sub(r"""[\s"'|;&]""", "~", argument) for argument in arguments)])
    starts = list(accumulate([len(command) + 1, *(len(argument) + 1 for argument in arguments)]))
    found = [(index, part) for index, argument in enumerate(arguments) for part in ranges_in_item(argument)]
    for start, _ in in_commands(line):
        index = bisect_right(starts, start) - 1
        if 0 <= index < len(arguments) and is_literal(arguments[index][start - starts[index] :]):
            found.append((index, (start - starts[index], len(arguments[index]))))
    return found


def ranges_after(program: str, arguments: str) -> Iterator[Range]:
    """Yield the credentials in a string of arguments that their program gives away."""
    offset = len(program) + 1
    return ((start - offset, end - offset) for start, end in ranges_in(f"{program} {arguments}") if start >= offset)


def split_fused_key(key: str) -> tuple[str, str]:
    """Return the name and the value of a key that has swallowed its value, as in `{token:x}`. Others have no value."""
    fused = re.fullmatch(r"(?s)([\w.-]+)[:= ](.+)", key)
    return (fused[1], fused[2]) if fused else (key, "")


def ranges_in_item(text: str) -> Sequence[Range]:
    """Return the credential of a list item such as `NAME=value` or `--flag=value`, which goes on to the item's end."""
    name, sign, value = text.partition("=")
    is_credential = sign and "\n" not in value and re.fullmatch(NAME, name) and names_credential(name)
    return [(len(name) + 1, len(text))] if is_credential and is_literal(value) else ()


def ranges_under_doubtful_name(text: str) -> Sequence[Range]:
    """Return the credentials in a value whose name may stand for a credential, its owner or a command to print it."""
    if re.fullmatch(_LIKE_A_PASSWORD, text) and is_literal(text):
        return [(0, len(text))]
    return list(printed_by(text))


def masked(text: str, ranges: Iterable[Range] | None = None) -> str:
    """The text with stars for its credentials, or for the given ranges. Its lines keep their numbers."""
    parts, position = [], 0
    for start, end in ranges_in(text) if ranges is None else ranges:
        parts += [text[position:start], re.sub(r"[^\r\n]+", HIDDEN, text[start:end])]
        position = end
    return "".join([*parts, text[position:]])


def united(ranges: Iterable[Range]) -> list[Range]:
    result: list[Range] = []
    for start, end in sorted(ranges):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def compile_patterns() -> None:
    """Ahead of their first use, by searching a text that all kinds of them could match."""
    _search("user@host -p")


def _search(text: str) -> Sequence[Range]:
    found = list(captured_by([ANY_SHAPE], text))
    if "@" in text:
        found += _literal(text, captured_by(_IN_ADDRESSES, text))
    if re.search(r"[\s:=<]|-p", text):
        found += _literal(text, chain(assigned(text), in_commands(text), captured_by(_IN_OTHER_TEXT, text)))
    return tuple(united(found))


_search_value = lru_cache(maxsize=4096)(_search)
_search_script = lru_cache(maxsize=128)(_search)
_search_giant = lru_cache(maxsize=4)(_search)  # one long param can fill a whole list


def _literal(text: str, ranges: Iterable[Range]) -> Iterator[Range]:
    return ((start, end) for start, end in ranges if is_literal(text[start:end]))
