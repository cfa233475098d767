"""Values that a text gives a credential's name: `name=value`, `name: value`, JSON, XML and the like."""

import re
from collections.abc import Iterator

from merge_core.secrets.names import names_credential
from merge_core.secrets.values import NAME, QUOTE, QUOTED, Range, captured, is_computed, is_literal

_SIGN = r"[ \t]*+(?:=>|:=|:-?)[ \t]*+|[ \t]++=[ \t]*+|=[ \t]++(?=[^\s=]++\r?(?m:$))|="
_ASSIGNMENT = rf"""(?P<name>{NAME})(?P<quote>{QUOTE})?\]?(?P<sign>{_SIGN})(?!=)"""
# Without quotes a value ends at a blank, or where the next field of a query or a connection string starts.
_BARE = r"""(?:\\ |[^\s"'&;,\\]|(?<=\w)["'](?=\w)|[&;,](?![\w .-]{1,40}[=:]|[\s"'&]|$)|\\(?![n"]))++"""
_VALUE = rf"(?m:{QUOTED}|({_BARE}))"
_BRACED = r"\{(?:[^}\n]|\}\})*+\}(?=;|$)"  # ODBC's quotes
_BLOCK = r"[|>][-+]?\r?\n([ \t]++)([^\r\n]*+(?:\r?\n\1[^\r\n]*+)*+)"  # YAML's, as far as it is indented
_UP_TO_BRACKET = r"[^\r\n,\]}]*[^\s,\]}]"
_REST_OF_LINE = r"""[^\r\n"']*[^\s"']"""
# Where a value may have blanks, it goes on until something else clearly starts: the next field, an operator of the
# shell, or the program that the variable is set for.
_PROGRAMS = (
    "ansible[\\w-]* apt[\\w-]* aws az bash bundle cargo curl dnf docker env exec gh git gpg helm java kubectl make "
    "mariadb mysql\\w* node np[mx] openssl pg_\\w+ pip3? psql python3? redis-cli restic ruby sh ssh\\w* sudo tdnf "
    "terraform uvx? wget yarn"
).replace(" ", "|")
_NEXT_FIELD = r"[ \t]?[&;,][ \t]{0,9}[A-Za-z][\w .-]{0,40}=|[ \t][A-Za-z][\w.-]{0,40}=(?!=|$)"
_END_OF_VALUE = rf"{_NEXT_FIELD}|[ \t](?:&&|\|\|?|\d?>>?|\\)(?!\S)|;?[ \t]{{0,9}}\r?$|\\n[\w.-]{{1,40}} ?[=:]"
_BEFORE_PROGRAM = rf"""\S++(?=[ \t]++(?:(?:{_PROGRAMS})(?!\S)|\./|/\w++/|"?\$[{{(@A-Z]))"""
_BEFORE_NEXT_FIELD = r"""[^;\r\n"']{1,200}+(?=;[A-Za-z][\w ]{0,40}=)"""  # of a connection string
# Quoted and bare pieces that a shell joins into one word, which may have several lines.
_SHELL_WORD = r"""(?s:"(?:[^"\\]|\\.){0,4000}+"|'[^']{0,4000}+'|\\'|\w)++"""
_PROSE = r"(?<=\w )(?i:keys?|auth|signature): [A-Za-z][a-z]*+(?![^\s\"'.,])"  # "Generating keys: please wait"
_SCHEME = r"(?i:bearer|basic|token|digest|bot|apikey)[ \t]+"
# After a name and a bare colon these are an image's tag, a host's port, a rule's wildcard or the rest of a URL.
_TAG = r"(?:latest|stable|main|dev|\*\)?|\d{1,5}(?:/.*)?|v?\d+(?:\.\d+)+(?:-[\w.]+)?)$|//"

_BEFORE_VALUE_FIELD = rf"""\S{{1,100}}\s+(?:{QUOTE})?(?i:value)\b"""
_OPENS_COLLECTION = r"""[\[{]\s*\\*["'\[{]"""
# A bracket, or a string with the colon after it if it is a key.
_JSON_TOKEN = rf"""[\[\]{{}}]|(?P<quote>{QUOTE})(?P<string>.*?)(?<!\\)(?P=quote)(?P<colon>\s*:)?"""
_ANY_QUOTE = f"(?:{QUOTE})?"
_IS = rf"{_ANY_QUOTE}[ \t]*[:=][ \t]*"
# In each of these the first group is a name, and the last one its value.
_PAIRS = (
    r"<([\w.:-]{1,100})>(?:<!\[CDATA\[(.{1,4000}?)\]\]>|([^<\n]++)</)",
    rf"(?m:^[ \t]*+({NAME})[ \t]++((?=\S*[A-Za-z])(?=\S*\d)[^\s/=:]++)\r?$)",  # a line of a settings file
    rf"(?m:^[ \t]*+({NAME}):\r?\n[ \t]++([^\s:#{{$-][^:\r\n]*+)\r?$)",  # YAML, with the value in the next line
    rf"(?i:\b(?:name|key)){_IS}{_ANY_QUOTE}({NAME}){_ANY_QUOTE},?\s++{_ANY_QUOTE}(?i:value){_IS}{_VALUE}",
    rf"""\b(\w{{1,100}})["'],\s*+(?=["']){_VALUE}["']\)""",  # getenv("TOKEN", "x")
)
_LONGEST_LINE = 400  # how far back the start of a line is looked for
_LONGEST_COLLECTION = 4000  # characters, so that brackets that never close do not cost the whole text each


def assigned(text: str) -> Iterator[Range]:
    done = 0  # where the last credential ended
    for assignment in re.finditer(_ASSIGNMENT, text):
        if assignment.start() < done or not names_credential(assignment["name"]) or _is_no_assignment(assignment):
            continue
        for start, end in _values(assignment):
            if is_literal(text[start:end]):
                done = end
                yield start, end
    for pattern in _PAIRS:
        for pair in re.finditer(pattern, text):
            if names_credential(pair[1]):
                yield captured(pair)


def _is_no_assignment(assignment: re.Match[str]) -> bool:
    text = assignment.string
    # The key of a pair only names its value: <add key="Theme" value="dark"/>.
    if assignment["name"].lower() == "key" and re.compile(_BEFORE_VALUE_FIELD).match(text, assignment.end()):
        return True
    # A prompt's text ends here: read -p "Password: " answer
    quote = _open_quote(assignment)
    if quote and re.compile(rf"{quote}(?:\s|\)|$)").match(text, assignment.end()):
        return True
    if re.compile(_PROSE).match(text, assignment.start()):
        return True
    if assignment["sign"] != ":" or assignment["quote"]:
        return False
    # After a slash it is an image's name or a URL's user, and in Amazon's names it is a service.
    before = text[max(assignment.start() - 80, 0) : assignment.start()]
    return bool(re.search(r"(?:/|\barn:\S*)\Z", before) or re.compile(_TAG).match(text, assignment.end()))


def _values(assignment: re.Match[str]) -> Iterator[Range]:
    text, position = assignment.string, assignment.end()
    if re.compile(_OPENS_COLLECTION).match(text, position):
        yield from _strings_in_brackets(text, position)
        return
    value = re.compile(_BLOCK).match(text, position) or re.compile(_VALUE).match(text, position)
    if value is None:
        return
    start, end = captured(value)
    has_quotes = start > position
    if scheme := re.compile(_SCHEME).match(text, start):
        value = re.compile(_VALUE).match(text, scheme.end())
        if value is None:
            return
        start, end = captured(value)
        has_quotes = has_quotes or start > scheme.end()
    if not has_quotes and not is_computed(text[start:end]):
        value = re.compile(_extent_without_quotes(assignment), re.MULTILINE).match(text, start)
    elif has_quotes and not scheme and assignment["sign"] == "=" and not _open_quote(assignment):
        word = re.compile(_SHELL_WORD).match(text, position)
        if word and word.end() > end + 1:
            yield start, word.end() - word[0].endswith(text[position])
    if value:
        yield captured(value)


def _line_before(assignment: re.Match[str]) -> str:
    return assignment.string[max(assignment.start() - _LONGEST_LINE, 0) : assignment.start()].rpartition("\n")[2]


def _open_quote(assignment: re.Match[str]) -> str:
    """Return the quote of the string that the assignment stands in, or "" if it stands in none."""
    unclosed = re.sub(r""""[^"]*"|'[^']*'|(?<=\w)'(?=\w)""", "", _line_before(assignment) + (assignment["quote"] or ""))
    return next((char for char in unclosed if char in "\"'"), "")


def _extent_without_quotes(assignment: re.Match[str]) -> str:
    """Return the pattern that matches all of a value which has no quotes of its own."""
    before, quote = _line_before(assignment), _open_quote(assignment)
    is_flow_entry = ":" in assignment["sign"] and before.rstrip().endswith(("{", ",")) and "{" in before
    if assignment["quote"] or before.endswith("${") or is_flow_entry:  # in JSON or YAML, or a shell's default
        return _UP_TO_BRACKET
    if assignment["name"].lower().endswith("cookie"):
        return _REST_OF_LINE
    starts_line = not before.strip(" \t-#")
    if starts_line and " " in assignment["sign"]:  # a header, or a line of a settings file
        return r"[^\r\n]*\S"
    # Among a command's arguments, a blank ends the value. Elsewhere it may be a part of it.
    is_field = re.search(r"(?:[;,]|\w=\S++[ \t]|\bexport|\bENV|\\n)[ \t]*$", before) is not None
    if not (starts_line or is_field or quote):
        return f"{_BEFORE_NEXT_FIELD}|{_BARE}"
    closing = rf"|\\*{quote}" if quote else ""
    flag = r"|[ \t]--?[A-Za-z]" if assignment["name"].startswith("-") or not starts_line else ""
    return rf"{_BRACED}|(?!\S*[;&'\"])(?:{_BEFORE_PROGRAM})|.(?:(?!{_END_OF_VALUE}{flag}{closing}).)*+"


def _strings_in_brackets(text: str, opening: int) -> Iterator[Range]:
    """The values, but not the keys, of the JSON collection that opens here."""
    depth = 0
    for token in re.compile(_JSON_TOKEN).finditer(text, opening, opening + _LONGEST_COLLECTION):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif not token["colon"]:
            yield token.span("string")
        if depth == 0:
            return
