"""Parses YAML text into nodes. The dialect decides the types of scalars."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import events as ev
from ruamel.yaml.error import MarkedYAMLError

from merge_core.base import cancellation, limits
from merge_core.base.codes import Code
from merge_core.base.findings import Finding
from merge_core.base.text import LINE_BREAK, Document, Span, start_of
from merge_core.db.database import Database
from merge_core.db.sources import Unreadable
from merge_core.syntax import measure, syntax_errors, yaml_events
from merge_core.syntax.nodes import (
    DOLLAR,
    INCLUDE_KEY,
    IRREGULAR,
    Mapping,
    Node,
    Primitive,
    Refused,
    Scalar,
    Sequence,
    collection,
    nothing,
)
from merge_core.syntax.reparse import Copies, Reparse
from merge_core.syntax.syntax_errors import syntax_error

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_UNQUOTABLE = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f]")
_LATER_VERSION = re.compile(r"^%YAML 1\.[3-9]", re.MULTILINE)
# YAML 1.2 also accepts a tab on a line with no content, and between a list's dash and a scalar.
_SEPARATING_TABS = re.compile(r"^[ \t]+(?=#|\r?$)|^ *-[ \t]++(?!.*:(\s|$))", re.MULTILINE)
MAX_RETRIES = 50
MAX_RECOVERIES = 3
MAX_RECOVERABLE_LENGTH = 50_000
MAX_REPARSED_LENGTH = 200_000
_MAX_LATEST_VALID = 4
# The last valid text and root of the files that were parsed most recently. One of them is usually being edited.
_latest_valid: dict[tuple[str, ParserOptions], tuple[str, Node]] = {}


@dataclass(frozen=True, eq=False)
class ParserOptions:
    """The ways in which one tool's YAML library differs from the others."""

    typed: Callable[[str, bool, str], Primitive]  # It receives a scalar's text, whether it is plain, and its tag.
    yaml_1_2: bool = False  # The tool accepts syntax that libyaml refuses.
    reads_one_document: bool = False  # The tool ignores a second document instead of refusing the file.
    reads_all_documents: bool = False  # The root of a file with several documents is then a list of them.
    include_key: str = ""  # The directive that includes a file. It starts with `$`.


@dataclass(frozen=True)
class ParsedFile:
    """A file's root node. After an error, it holds as much as could be read."""

    root: Node
    problem: Finding | None = None

    @property
    def documents(self) -> list[Node]:
        """The root of each document. A file that has only comments has none."""
        return self.root.items if isinstance(self.root, _Documents) else [self.root] if self.root.end else []


class _Documents(Sequence):
    """The root of a file that has several documents."""

    __slots__ = ()


class _CannotReparse(Exception):
    """An edit has changed the meaning of text that it did not touch."""


class _ParseError(Exception):
    def __init__(self, error: Finding) -> None:
        self.error = error


def parse(document: Document, options: ParserOptions) -> ParsedFile:
    return document.derive(_parse_with_recovery, document, options)


def parse_file(db: Database, path: str, options: ParserOptions) -> ParsedFile:
    read = db.read(path)
    return unread(db.real(path), read) if isinstance(read, Unreadable) else parse(read, options)


def unread(path: str, read: Unreadable) -> ParsedFile:
    span = start_of(path)
    return ParsedFile(nothing(span.document), Finding(read.code, span, f"This file {read.reason}"))


def _parse_with_recovery(document: Document, options: ParserOptions) -> ParsedFile:
    """Blank out lines that do not parse, so that features still work in the rest of a half-typed file."""
    if measure.Tally().goes_past_the_limit_with(document):
        return ParsedFile(nothing(document), syntax_errors.too_many_nodes(document.line(0)))
    text = document.text
    copies: Copies = {}
    first = latest = _parse_text(document, text, options, copies)
    if len(text) >= MAX_RECOVERABLE_LENGTH:
        return first
    for _ in range(MAX_RECOVERIES):
        if latest.problem is None or latest.problem.code != Code.YAML_SYNTAX:
            break
        opening = [other.span for other in latest.problem.related if other.span.text in "[{"]
        line = document.line_at((opening[0] if opening else latest.problem.span).start)
        text = text[: line.start] + " " * (line.end - line.start) + text[line.end :]
        latest = _parse_text(document, text, options, copies)
    return ParsedFile(max(first.root, latest.root, key=lambda root: root.size), first.problem)


def _parse_text(document: Document, text: str, options: ParserOptions, copies: Copies) -> ParsedFile:
    earlier = _latest_valid.get((document.path, options))
    can_reparse = len(text) <= MAX_REPARSED_LENGTH and yaml_events.HAS_C_PARSER
    reparse = Reparse(*earlier, text, copies) if earlier and can_reparse else None
    if found := _UNPRINTABLE.search(text, *(reparse.changed_range if reparse else (0, len(text)))):
        if options.yaml_1_2 and "\0" not in text:
            lenient = _parse_text(document, _UNPRINTABLE.sub("\ufffd", text), options, copies)
            if not (found := _refused_character(lenient.root, text)):
                return lenient
        before = LINE_BREAK.split(text[: found.start()])[-1]
        cause = f"YAML does not allow the character U+{ord(found[0]):04X}"
        readable = _parse_text(document, text[: found.start() - len(before)], options, copies)
        return ParsedFile(readable.root, syntax_error(Span(document, *found.span()), cause, "Remove it."))
    events = yaml_events.c_events if yaml_events.HAS_C_PARSER else yaml_events.pure_events
    parsed = (reparse and _read_changes(document, options, reparse)) or _read(document, text, options, events)
    if not parsed.problem and len(text) <= MAX_REPARSED_LENGTH:
        _latest_valid.pop((document.path, options), None)
        _latest_valid[document.path, options] = text, parsed.root
        if len(_latest_valid) > _MAX_LATEST_VALID:
            del _latest_valid[next(iter(_latest_valid))]
    if parsed.problem and parsed.problem.code == Code.YAML_SYNTAX and options.yaml_1_2:
        spaced = _SEPARATING_TABS.sub(lambda found: found[0].replace("\t", " "), text)
        retried = _read(document, _LATER_VERSION.sub("%YAML 1.2", spaced), options, yaml_events.pure_events)
        return parsed if retried.problem else retried
    return parsed


def _refused_character(root: Node, text: str) -> re.Match[str] | None:
    """Find a character that js-yaml refuses. It checks only scalars, and applies JSON's rule inside quotes."""
    left = [root]
    while left:
        node = left.pop()
        if isinstance(node, Scalar):
            pattern = _UNQUOTABLE if node.style in ("'", '"') else _UNPRINTABLE
            if found := pattern.search(text, node.start, node.end):
                return found
        elif not node.origin:
            left.extend(reversed(list(node.children())))
    return None


def _read_changes(document: Document, options: ParserOptions, reparse: Reparse) -> ParsedFile | None:
    """Parse only what differs from the file's last valid text, or return None if that is not possible."""
    try:
        parsed = _read(document, reparse.skeleton(), options, yaml_events.c_events, reparse)
    except _CannotReparse:
        return None
    # The parser counts only what it reads, and a limit is reported at the very node that passes it.
    is_near_a_limit = parsed.root.height >= limits.NESTING or parsed.root.size > MAX_REPARSED_LENGTH
    return None if is_near_a_limit or (parsed.problem and parsed.problem.code != Code.YAML_SYNTAX) else parsed


def _read(
    document: Document,
    text: str,
    options: ParserOptions,
    events: Callable[[str], Iterator[Any]],
    reparse: Reparse | None = None,
) -> ParsedFile:
    retries = 0
    while True:
        builder = _NodeBuilder(document, options, retries > 0, reparse)
        try:
            builder.consume(events(text))
        except _ParseError as stop:
            root = builder.finish(builder.reached)
            return ParsedFile(_without_aliases(root) if stop.error.code == Code.LIMIT_EXCEEDED else root, stop.error)
        except MarkedYAMLError as error:
            # The parser looks ahead to the end of the line, so it may not have reported an open bracket yet.
            unreported = text[builder.reached : error.problem_mark.index]
            may_be_in_flow = any(event.flow_style for event, _ in builder.open) or not set("[{").isdisjoint(unreported)
            root = builder.finish(error.problem_mark.index)
            hidden = yaml_events.hide_flow_indicators(text, error) if may_be_in_flow else None
            if hidden is not None and retries == MAX_RETRIES and events is yaml_events.c_events:
                return _read(document, text.translate(yaml_events.RESTORE), options, yaml_events.pure_events, reparse)
            if hidden is None or retries == MAX_RETRIES:
                return ParsedFile(root, syntax_errors.from_parser(document, error))
            text, retries = hidden, retries + 1
        except (ValueError, OverflowError, AssertionError):
            # The pure parser fails this way on an escape beyond Unicode or a version it doesn't know.
            line, advice = document.line_at(builder.reached), "Check its escapes and any `%YAML` line."
            return ParsedFile(builder.finish(builder.reached), syntax_error(line, "This is not valid YAML", advice))
        else:
            return ParsedFile(builder.finish(None))


def _without_aliases(node: Node) -> Node:
    """Replace each alias with an empty value, so that no reader of a refused file pays for expanding them."""
    if node.origin:
        return Scalar(node.document, node.start, node.end, "", None)
    children = [_without_aliases(child) for child in node.children()]
    return collection(node.kind, node.span, children, node.flow) if isinstance(node, Mapping | Sequence) else node


class _NodeBuilder:
    """Builds nodes from events. It counts them and does not recurse, so no input can exhaust the stack or memory."""

    def __init__(self, document: Document, options: ParserOptions, restore: bool, reparse: Reparse | None) -> None:
        self.document = document
        self.typed = options.typed
        self.include_key = options.include_key
        self.reads_one_document = options.reads_one_document
        self.reads_all_documents = options.reads_all_documents
        self.restore = restore
        self.reparse = reparse
        self.anchors: dict[str, Node | None] = {}  # The value is None while the anchored collection is open.
        self.open: list[tuple[Any, list[Node]]] = []  # Each open collection's start event and earlier siblings.
        self.text_lengths: dict[Node, int] = {}  # A cache for the nodes that aliases refer to.
        self.aliased_text_length = 0
        self.siblings: list[Node] = []
        self.count = 0
        self.reached = 0

    def consume(self, events: Iterator[Any]) -> None:
        for event in events:
            kind = type(event)
            self.reached = event.start_mark.index
            if kind is ev.ScalarEvent:
                self._scalar(event)
            elif kind is ev.MappingStartEvent or kind is ev.SequenceStartEvent:
                self._start(event)
            elif kind is ev.MappingEndEvent or kind is ev.SequenceEndEvent:
                self._end(event.end_mark.index)
            elif kind is ev.AliasEvent:
                self._alias(event)
            elif kind is ev.DocumentStartEvent and self.siblings and not self.reads_all_documents:
                if self.reads_one_document:
                    return
                cause = "A second YAML document starts here, and the file may hold only one"
                raise _ParseError(syntax_error(self.document.line_at(self.reached), cause))
            if self.count > limits.NODES:
                raise _ParseError(syntax_errors.too_many_nodes(self._span(event)))
            if not self.count % cancellation.STRIDE:
                cancellation.checkpoint()

    def finish(self, error_offset: int | None) -> Node:
        while self.open:
            self._end(None)
        if self.reparse and not self.reparse.is_faithful(error_offset):
            raise _CannotReparse
        if len(self.siblings) > 1:
            return _Documents(self.document, 0, self.siblings[-1].end, self.siblings)
        return self.siblings[0] if self.siblings else nothing(self.document)

    def _span(self, event: Any) -> Span:
        start = event.start_mark.index
        return Span(self.document, start, max(event.end_mark.index, start + 1))

    def _scalar(self, event: Any) -> None:
        text, style, tag = event.value, event.style or "", event.tag or ""
        start, end = event.start_mark.index, event.end_mark.index
        if self.restore:
            text = text.translate(yaml_events.RESTORE)
        if style == "|" or style == ">":
            end = start + len(self.document.text[start:end].rstrip())
        elif not (text or style or tag or event.anchor):
            start = end = self._after_indicator(start)
        value = self.typed(text, not style, tag)
        node = Scalar(self.document, start, end, text, value, style)
        if text[:1] == "$":
            node.special_syntax = DOLLAR | INCLUDE_KEY if text == self.include_key else DOLLAR
        if tag or text == "<<" or type(value) is Refused:
            node.set_tag(tag)
            node.special_syntax |= IRREGULAR
        if event.anchor:
            self.anchors[event.anchor] = node
        self.siblings.append(node)
        self.count += 1

    def _after_indicator(self, reported: int) -> int:
        """Return the offset of an empty value, for which the pure parser reports that of the next token."""
        if self.open and type(self.open[-1][0]) is ev.MappingStartEvent and len(self.siblings) % 2:
            key_end = self.siblings[-1].end
            found = re.compile(r"[ \t]*:").match(self.document.text, key_end)
            return found.end() if found else key_end
        return reported

    def _start(self, event: Any) -> None:
        if len(self.open) >= limits.NESTING:
            raise _ParseError(syntax_errors.too_deep(self._span(event)))
        if event.anchor:
            self.anchors[event.anchor] = None
        self.open.append((event, self.siblings))
        self.siblings = []
        self.count += 1

    def _end(self, closed_at: int | None) -> None:
        children = self.siblings
        event, self.siblings = self.open.pop()
        start, flow = event.start_mark.index, bool(event.flow_style)
        kind = "list" if type(event) is ev.SequenceStartEvent else "map"
        if self.reparse and not flow:
            start, children = self.reparse.restore(kind, len(self.open), start, children, closed_at, self.document)
        # A block collection's own end overshoots into the comments that follow it.
        end = children[-1].end if children else start
        if flow and closed_at and self.document.text[closed_at - 1] in "]}":
            end = closed_at
        if flow:
            for child in children:
                child.in_flow = True
        node = collection(kind, Span(self.document, start, end), children, flow)
        if event.tag:
            node.tag = event.tag
            node.special_syntax |= IRREGULAR
        if event.anchor and self.anchors[event.anchor] is None:
            self.anchors[event.anchor] = node
        self.siblings.append(node)

    def _alias(self, event: Any) -> None:
        span = self._span(event)
        anchored = self.anchors.get(event.anchor)
        if anchored is None:
            if event.anchor in self.anchors:
                raise _ParseError(syntax_error(span, "This alias is inside the value that it refers to"))
            advice = "If it is text, put it in quotes."
            raise _ParseError(syntax_error(span, "This alias has no anchor earlier in the file", advice))
        if len(self.open) + anchored.height > limits.NESTING:
            raise _ParseError(syntax_errors.too_deep(span))
        self.aliased_text_length += self._text_length(anchored)
        if self.aliased_text_length > limits.CELL_TEXT_LENGTH:
            cause = f"With aliases expanded, this goes past the limit of {limits.CELL_TEXT_LENGTH >> 20} MiB of text"
            raise _ParseError(Finding(Code.LIMIT_EXCEEDED, span, cause))
        node = copy(anchored)
        node.start, node.end, node.origin, node.in_flow = span.start, span.end, anchored, False
        self.siblings.append(node)
        self.count += node.size

    def _text_length(self, node: Node) -> int:
        """Return the length of all scalars in a node, with its aliases expanded."""
        node = node.origin or node
        if isinstance(node, Scalar):
            return len(node.text)
        if node not in self.text_lengths:
            self.text_lengths[node] = sum(map(self._text_length, node.children()))
        return self.text_lengths[node]
