"""Counts nodes without building them, so that input past the limit is refused at once."""

import re
import time

from ruamel.yaml.error import YAMLError

from merge_core.base import cancellation, limits
from merge_core.base.text import Document
from merge_core.syntax import yaml_events

# The stream and its one document each have a start event and an end event.
_FRAMING_EVENTS = 4
# These patterns find where a block collection can start. They may overcount, but must never undercount.
_BELOW_AN_INDICATOR = re.compile(r"[-:?](?:[ \t]+[&!]\S*+)*+[ \t]*+(?:#|\r|\n)")
_LIST_IN_A_LIST = re.compile(r"-\s++[#&!-]")
_BEHIND_A_DASH = re.compile(r"-[ \t]++(?=[-?]\s|[^\r\n\[{:]{0,200}+[:\[{](?<![ \t][\[{]))")
_LIST_WITH_A_PAIR = re.compile(r"\[[^\[\]{}:]*+:\s")
_CHUNK_BYTES = 4 * 1024
MAX_SECONDS_PER_CHUNK = 0.04


class Tally:
    """Adds up the nodes that are written in several files."""

    def __init__(self) -> None:
        self._length = 0
        self._nodes = 0
        self._uncounted: list[tuple[Document, int, int]] = []

    def goes_past_the_limit_with(self, document: Document, times: int = 1, vanishing: int = 0) -> bool:
        """Add a file that is read `times` times and has `vanishing` nodes that are not in the result."""
        self._length += times * len(document.text)
        self._uncounted.append((document, times, vanishing))
        # Counting reads every text a second time, so it is kept for input that is long enough to need it.
        if self._length <= limits.NODES or not yaml_events.HAS_C_PARSER:
            return False
        while self._uncounted:
            document, times, vanishing = self._uncounted.pop()
            self._nodes += times * max(document.derive(_min_node_count, document.text) - vanishing, 0)
        return self._nodes > limits.NODES


def _min_node_count(text: str) -> int:
    """Return a lower bound of the node count. It is 0 for invalid text, whose error the parser will explain."""
    try:
        events = yaml_events.count_c_events(_ChunkedStream(text))
    except (YAMLError, UnicodeError, TimeoutError):
        return 0
    # libyaml's own loop is seven times as fast as ours, but it counts the end of each collection too.
    events -= _FRAMING_EVENTS
    return max(events - _max_collection_count(text, events), events // 2)


def _max_collection_count(text: str, events: int) -> int:
    # An explicit key, and the value after it, can each start one on their line.
    count = 1 + text.count("[") + text.count("{") + 2 * text.count("?")
    colons = text.count(":")
    if colons < events // 1000:
        # A key can start a map, and its value a list. With so few, that is close enough, and much quicker to compute.
        return count + 2 * colons + 2 * len(_LIST_IN_A_LIST.findall(text))
    if _LIST_WITH_A_PAIR.search(text):
        count += colons
    return count + len(_BELOW_AN_INDICATOR.findall(text)) + len(_BEHIND_A_DASH.findall(text))


class _ChunkedStream:
    """Feeds libyaml the text in chunks, which is the only way to interrupt its loop."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        self._position = 0
        self._fed_at = time.process_time()

    def read(self, size: int) -> bytes:
        # Its time grows with the square of the depth of brackets. The parser refuses such depth at once.
        if time.process_time() - self._fed_at > MAX_SECONDS_PER_CHUNK:
            raise TimeoutError
        cancellation.checkpoint()
        chunk = self._bytes[self._position : self._position + min(size, _CHUNK_BYTES)]
        self._position += len(chunk)
        self._fed_at = time.process_time()
        return chunk
