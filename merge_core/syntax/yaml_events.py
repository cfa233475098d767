"""Produces YAML events with ruamel.yaml, adapted to accept what the real tools' parsers accept.

The pure parser, which serves where the C parser is missing, still differs on a few rare forms. It accepts `{b:}`,
`[b:]`, `: a`, `&x.y` and unknown `%` directives. It refuses a comment that touches a block indicator (`|#`), an anchor
that touches a colon (`&a:`), and a tab in a `%YAML` line.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.main import CParser  # type: ignore[attr-defined]
from ruamel.yaml.scanner import Scanner

HAS_C_PARSER = CParser is not None

# ruamel's C parser is libyaml 0.1.7, which ends a plain scalar in a flow collection at any `:` or `?`.
# tailor's libyaml 0.2.5 reads on, so those characters are hidden behind private-use ones while parsing.
_STAND_INS = {":": "\U0010fffc", "?": "\U0010fffd"}
RESTORE = str.maketrans({stand_in: char for char, stand_in in _STAND_INS.items()})
_INSIDE_A_WORD = re.compile(r"""(?<![^\s\[{,])[!%&*][^\s,\[\]{}]*|(?<=[^\s"'\[\]{},])(\?|:(?=[^\s,?\[\]{}]))""")
_HIDEABLE = re.compile(r"\?|:[^\s,?\[\]{}]")


def c_events(text: str) -> Iterator[Any]:
    # That version also refuses this directive, which changes nothing in how it reads.
    return iter(CParser(text.replace("%YAML 1.2", "%YAML 1.1", 1) if _declares_version(text) else text).get_event, None)


def count_c_events(stream: object) -> int:
    count: int = CParser(stream).raw_parse()
    return count


def _declares_version(text: str) -> bool:
    return "%YAML" in text and re.match(r"(\s*#[^\n]*\n)*\s*%YAML 1\.2", text) is not None


def hide_flow_indicators(text: str, error: MarkedYAMLError) -> str | None:
    """Return the text to retry with, if the C parser stopped at a character that newer parsers accept."""
    # Hide all the clear cases whatever the error is, because after a `?` it may point at the next character.
    hidden = _INSIDE_A_WORD.sub(lambda found: _STAND_INS.get(found[1], found[0]), text)
    index = error.problem_mark.index
    at_indicator = "unexpected ':'" in str(error.problem) or (
        "flow" in str(error.context) and text[index : index + 1] == "?"
    )
    if at_indicator and _HIDEABLE.match(text, index) and text[index + 1 : index + 2] != _STAND_INS["?"]:
        hidden = hidden[:index] + _STAND_INS[text[index]] + hidden[index + 1 :]
    return hidden if hidden != text else None


class _TabScanner(Scanner):
    """Accepts a tab wherever libyaml does: between tokens, but not as indentation."""

    def _with_tabs_as_spaces(self, scan: Callable[..., Any], *arguments: Any) -> Any:
        reader = self.reader
        peek = reader.peek
        reader.peek = lambda index=0: " " if (char := peek(index)) == "\t" else char
        try:
            return scan(*arguments)
        finally:
            del reader.peek

    def scan_to_next_token(self) -> Any:
        found = super().scan_to_next_token()
        while self.reader.peek() == "\t" and (self.flow_level or not self.allow_simple_key):
            self.reader.forward()
            found = super().scan_to_next_token()
        return found

    def scan_plain_spaces(self, indent: Any, start_mark: Any) -> Any:
        length = 0
        while self.reader.peek(length) in " \t":
            length += 1
        if self.reader.peek(length) not in "\r\n\x85\u2028\u2029":
            return self._with_tabs_as_spaces(super().scan_plain_spaces, indent, start_mark)
        self.reader.forward(length)
        breaks = super().scan_plain_spaces(indent, start_mark)
        while self.reader.peek() in " \t" and self.reader.column >= indent:
            self.reader.forward()
            if self.reader.peek() in "\r\n":
                breaks = [*(part for part in breaks if part != " "), "\n"]
                breaks += [part for part in super().scan_plain_spaces(indent, start_mark) or () if part != " "]
        return breaks

    def scan_block_scalar_indicators(self, start_mark: Any) -> Any:
        return self._with_tabs_as_spaces(super().scan_block_scalar_indicators, start_mark)

    def scan_block_scalar_indentation(self) -> Any:
        """Accept a blank first line that is shorter than the text after it, which ruamel refuses."""
        breaks, indent, end = [], 0, self.reader.get_mark()
        while (char := self.reader.peek()) in " \r\n\x85\u2028\u2029":
            if char == " ":
                self.reader.forward()
                indent = max(indent, self.reader.column)
            else:
                breaks.append(self.scan_line_break())
                end = self.reader.get_mark()
        return breaks, indent, end

    def scan_block_scalar_ignored_line(self, start_mark: Any) -> Any:
        return self._with_tabs_as_spaces(super().scan_block_scalar_ignored_line, start_mark)

    def scan_tag(self) -> Any:
        return self._with_tabs_as_spaces(super().scan_tag)


def pure_events(text: str) -> Iterator[Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _TabScanner
    events: Iterator[Any] = yaml.parse(text)
    return events
