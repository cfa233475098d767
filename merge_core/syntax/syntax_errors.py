"""Describes the errors that stop a YAML file from being read."""

import re

from ruamel.yaml.error import MarkedYAMLError

from merge_core.base import limits
from merge_core.base.codes import Code, Severity
from merge_core.base.edits import Fix, Replace
from merge_core.base.findings import Finding, Related
from merge_core.base.text import Document, Span
from merge_core.base.words import quoted
from merge_core.syntax.nodes import Node

# The codes of the errors that stop a file from being read.
STOPPING_CODES = (Code.YAML_SYNTAX, Code.ENV_SYNTAX, Code.UNREADABLE_FILE, Code.LIMIT_EXCEEDED)
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7})( [^\r\n]*|(?=\r?$))", re.MULTILINE)
_WORD = re.compile(r"[^\s]{1,40}")
# The parser has given up, so the rest of the line is split by pattern: into quoted text, a comment, a dash, an anchor
# or tag, and plain text that may hold variables.
_FLOW_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"|'[^']*+'|#.*|- |[&!]\S+"""
    r"|(?P<plain>(?=[^\s:])(?:\$\{[^{}]*+\}|:(?=[^\s,\[\]{}])|[ \t](?!#)|[^\s:,\[\]{}])++)"
)
_CAUSES = {
    "mapping values are not allowed": (
        "A key with its value cannot start here",
        "Check the indentation, or quote a value that holds `: `.",
    ),
    "could not find expected ':'": ("This key has no `:` after it", ""),
    "expected key|expected <block end>|expected '-' indicator": (
        "This does not line up with the entries above it",
        "Check its indentation, and the quotes before it.",
    ),
    "cannot start any token": ("A value cannot start with this character", "Put it in quotes."),
    "unknown escape|hexdecimal|hexadecimal|invalid Unicode": (
        "This is not a valid escape in double quotes",
        "Double the backslash, or use single quotes.",
    ),
}


def from_parser(document: Document, error: MarkedYAMLError) -> Finding:
    """Translate a parser's exception into a finding that names the likely cause."""
    text, problem, context = document.text, str(error.problem), str(error.context)
    if marker := _CONFLICT_MARKER.search(text):
        return syntax_error(
            Span(document, *marker.span()), "The file holds git conflict markers", "Resolve the conflict."
        )
    index = min(error.problem_mark.index, len(text))
    opened = error.context_mark.index if error.context_mark else index
    if text[index : index + 1] == "\t":
        return syntax_error(Span(document, index, index + 1), "YAML does not allow a tab as indentation", "Use spaces.")
    if text.startswith("```", index):
        return syntax_error(_word_at(document, index), "This Markdown code fence is not YAML", "Remove the line.")
    if "quoted scalar" in context and "escape" not in problem and "number" not in problem:
        return syntax_error(_word_at(document, opened), "This quote is never closed")
    if "flow" in context and index and text[index - 1 : index + 1] == "${":
        return _unquoted_variable(document, index - 1)
    if "flow" in context and "expected ','" in problem:
        closer = "]" if "sequence" in context else "}"
        opening = Span(document, opened, opened + 1)
        if not text[index:].strip():
            return syntax_error(opening, f"This bracket has no closing `{closer}`")
        finding = syntax_error(_word_at(document, index), f"A `,` or `{closer}` is missing before this")
        finding.related.append(Related(opening, "the bracket opens here"))
        return finding
    span = _word_at(document, opened if "simple key" in context else index)
    for pattern, (cause, advice) in _CAUSES.items():
        if re.search(pattern, problem):
            return syntax_error(span, cause, advice)
    # The pure parser quotes the text that it found, which may be a secret.
    return syntax_error(span, f"This is not valid YAML: {problem.split(', but')[0]}")


def _unquoted_variable(document: Document, dollar: int) -> Finding:
    """Offer to quote each such value up to the end of the line. The message omits them, as one may be a secret."""
    finding = syntax_error(_word_at(document, dollar), "Inside `[...]` or `{...}`, a value with `${` needs quotes")
    line = document.line_at(dollar)
    edits = []
    for found in _FLOW_TOKEN.finditer(document.text, line.start, line.end):
        text = (found["plain"] or "").rstrip()
        if "${" not in text or found.end() <= dollar:
            continue
        quote = "'" if '"' in text or "\\" in text else '"'
        if quote in text:
            return finding
        for offset in (found.start(), found.start() + len(text)):
            edits.append(Replace(Span(document, offset, offset), quote))
    if edits:
        finding.fixes = [Fix("Put it in quotes", edits)]
    return finding


def _word_at(document: Document, index: int) -> Span:
    index = min(index, max(len(document.text.rstrip()) - 1, 0))
    found = _WORD.match(document.text, index)
    return Span(document, index, found.end() if found else index)


def syntax_error(span: Span, cause: str, advice: str = "") -> Finding:
    return Finding(Code.YAML_SYNTAX, span, cause, advice)


def too_deep(span: Span) -> Finding:
    return Finding(Code.LIMIT_EXCEEDED, span, f"Nesting goes past the limit of {limits.NESTING} levels")


def too_many_nodes(span: Span) -> Finding:
    cause = f"With aliases and includes expanded, this goes past the limit of {limits.NODES:,} nodes"
    return Finding(Code.LIMIT_EXCEEDED, span, cause)


def not_utf8(document: Document, tool: str) -> Finding:
    if "\0" in document.text:
        span, cause = Span(document, 0, 0), f"The file is saved as UTF-16 or is binary, and {tool} reads only UTF-8"
    else:
        index = document.text.find("\ufffd")
        span = Span(document, max(index, 0), index + 1)
        cause = f"This is not UTF-8, the only encoding that {tool} reads"
    return Finding(Code.UNREADABLE_FILE, span, cause, "Save the file as UTF-8.")


def repeated(key: Node, first: Node, refused: bool) -> Finding:
    """Report a duplicate key, as an error if the tool refuses it and otherwise as a warning."""
    cause = f"{quoted(key.label)} is in this map twice" + ("" if refused else ", and only this one counts")
    related = [Related(first.span, "it is first here")]
    severity: Severity | None = None if refused else "warning"
    return Finding(Code.DUPLICATE_KEY, key.span, cause, "Keep one of them.", related=related, severity=severity)
