"""Formats users' text and lists of names for messages."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

HIDDEN = "********"
# Completion analyses a file with this word in the place of the one that is being typed. A dialect that recognises its
# files by their content must keep a file that holds it.
CURSOR_MARKER = "mergelscursor"


def with_folder(name: str, folder: str) -> str:
    """Return a name with its folder in brackets, unless that would only repeat it."""
    return name if folder == name else f"{name} ({folder})"


def printable(text: str) -> str:
    """Return the text on one line, escaping every character that could control a terminal or reorder a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def shorten(text: str, width: int = 60) -> str:
    return printable(text if len(text) <= width else text[: width - 1] + "…")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def shared_start(one: str, other: str) -> int:
    """Return the length of the common prefix of two texts."""
    # A binary search leaves the comparing to C, which matters for the text of a whole file.
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: not one.startswith(other[:length]))


def shared_end(one: str, other: str, start: int) -> int:
    """Return the length of the common suffix of two texts, as far as it lies after an offset in both."""
    lengths = range(1, min(len(one), len(other)) - start + 1)
    return bisect_left(lengths, True, key=lambda length: not one.endswith(other[-length:]))


def quoted(text: str) -> str:
    return f"`{shorten(text)}`"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(parts: Sequence[str], last: str = "and", most: int = 12) -> str:
    if len(parts) > most:
        return f"{', '.join(parts[:most])} {last} {len(parts) - most:,} more"
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def listed(names: Iterable[str], last: str = "or") -> str:
    return joined([quoted(name) for name in names], last)


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that the word is most likely a misspelling of."""
    # Comparing is slow, and a suggestion is worth no stall.
    by_folded = {name.casefold(): name for name in islice(candidates, 500) if name != word and len(name) < 200}
    folded = word[:200].casefold()
    # Two swapped letters are a large part of a short word.
    letters = sorted(folded)
    close = [name for name in by_folded if len(name) == len(folded) and sorted(name) == letters]
    close = get_close_matches(folded, close or by_folded, n=1, cutoff=0 if close else 0.72)
    if not close:
        # So is a single wrong letter, which tells only if no other candidate is as near.
        close = [name for name in by_folded if _differ_in_one_letter(name, folded)]
        close = close if len(close) == 1 else []
    return by_folded[close[0]] if close else None


def _differ_in_one_letter(one: str, other: str) -> bool:
    if one[:1] != other[:1] and one[-1:] != other[-1:]:  # Most words are told apart by this alone.
        return False
    start = shared_start(one, other)
    rests = {one[start:], one[start + 1 :]} & {other[start:], other[start + 1 :]}
    return bool(rests) and bool(start or any(rests))
