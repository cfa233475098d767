"""The states that a YAML file goes through while somebody types in it."""

import re

_ENTRY = re.compile(r"( +)[\w$.-]+: +[^\s|>&#]")
_ITEM = re.compile(r"( *)- +[\w\"']")
_PLAIN_ITEM = re.compile(r"( *)- +[^\s:{\[]+\s*$")
_BLOCK_SCALAR = re.compile(r"[ -]*[\w$]*:? *[|>][-+]?\s*$")


def keystrokes(text):
    """Return the text after each keystroke of a fixed session, which ends with the text that it started from.

    At the file's start, middle and end, the session types a new key letter by letter, through states that don't parse,
    and deletes its line. It then types a list item, removes another, pastes a copy of a block, and undoes each.
    """
    lines = text.splitlines(keepends=True)
    structure = list(_outside_block_scalars(lines))
    states = []

    def replace(start, end, new):
        states.append("".join([*lines[:start], new, *lines[end:]]))

    def type_line(after, indentation, typed):
        for length in range(len(typed) + 1):
            replace(after + 1, after + 1, f"{indentation}{typed[:length]}\n")
        states.append(text)

    for number in _three_of([number for number in structure if _ENTRY.match(lines[number])]):
        type_line(number, _ENTRY.match(lines[number])[1], "description: new")
    for number in _three_of([number for number in structure if _PLAIN_ITEM.match(lines[number])]):
        type_line(number, _PLAIN_ITEM.match(lines[number])[1], "- new-item")
    for number in _three_of([number for number in structure if _ITEM.match(lines[number])]):
        end = _end_of_block(lines, number)
        replace(number, end, "")
        states.append(text)
        replace(end, end, "".join(lines[number:end]) * 3)
        states.append(text)
    return states


def _three_of(numbers):
    return [numbers[len(numbers) * sixths // 6] for sixths in (1, 3, 5)] if numbers else []


def _outside_block_scalars(lines):
    end = 0
    for number, line in enumerate(lines):
        if number >= end:
            yield number
            if _BLOCK_SCALAR.match(line):
                end = _end_of_block(lines, number)


def _end_of_block(lines, start):
    """Return the number of the first line after this one that is not indented further."""
    margin = " " * (len(lines[start]) - len(lines[start].lstrip(" ")) + 1)
    following = range(start + 1, len(lines))
    return next(
        (number for number in following if lines[number].strip() and not lines[number].startswith(margin)), len(lines)
    )
