"""Takes credentials out of diagnostics, so that no check has to think of them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import HIDDEN, printable
from merge_core.model.analysis import Analysis
from merge_core.model.secrecy import LINE, DeferredSecrecy
from merge_core.secrets.search import masked, ranges_in, recognised_in
from merge_core.syntax.nodes import Node, Scalar

T = TypeVar("T")

# Users' text comes into a message between backticks, and is cut off there if it is long.
_QUOTATION = re.compile(r"`([^`]+)`")
_ESCAPE_OR_ALIAS = re.compile(r"[\\*]|''")
_NEXT_INDENTATION = re.compile(r"\s*[\r\n]([ \t]*)\S")
_CUT = "…"
_SHORTEST_PART = 4  # a shorter secret is masked only where it is quoted alone, as it may be part of any word
_CONTEXT = 400  # how much of the text at a problem is searched for what a message has cut off


def masked_diagnostics(analysis: Analysis, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    masker = _MessageMasker(analysis)
    return [diagnostic if analysis.secrecy.is_shown else masker.masked(diagnostic) for diagnostic in diagnostics]


class _MessageMasker:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._secrecy = analysis.secrecy
        self._variables = analysis.variables

    def masked(self, diagnostic: Diagnostic) -> Diagnostic:
        texts = [diagnostic.cause, diagnostic.advice, *(other.message for other in diagnostic.related)]
        if "`" not in "".join(texts):
            return diagnostic
        spans = [diagnostic.span, *(other.span for other in diagnostic.related)]
        secrets = list(_recognised_at(spans, is_cut=_CUT in diagnostic.message))
        quotations = [quotation for text in texts for quotation in _QUOTATION.findall(text)]
        # Most messages quote only keys and words of their own. They need not wait for the search of the whole config.
        if not isinstance(self._secrecy, DeferredSecrecy) or self._may_quote_a_value(quotations, spans):
            secrets += self._marked_at(spans)
        return _masked(diagnostic, secrets) if secrets or any(map(ranges_in, quotations)) else diagnostic

    def _marked_at(self, spans: list[Span]) -> list[str]:
        """Return only the secrets that a message can quote. A password `docker` must not hide that word elsewhere."""
        secrecy = self._secrecy
        scalars: list[Scalar] = []
        for span in spans:
            is_alias = span.document.text.startswith("*", span.start)
            scalars += secrecy.marked if is_alias else self._marked_by_line.get((span.path, span.line), ())
        if secrecy.params:
            texts = [text for span in spans for text in (span.text, span.document.line_at(span.start).text)]
            used_here = self._params_behind([*texts, *(scalar.text for scalar in scalars)])
            scalars += [value for value in secrecy.params if value in used_here or value in self._params_in_the_open]
        return [scalar.text[start:end] for scalar in scalars for start, end in secrecy.ranges(scalar)]

    def _params_behind(self, texts: list[str]) -> set[Node]:
        """Return the values of the params that go into these texts, directly or through others."""
        pending, names, values = texts.copy(), set[str](), set[Node]()
        while pending:
            for name in set(self._variables.syntax.names_in(pending.pop())) - names:
                names.add(name)
                for binding in self._variables.params.get(name, ()):
                    pending.append(binding.text)
                    values.update(write.value for write in binding.write.slot.writes)
        return values

    @cached_property
    def _params_in_the_open(self) -> set[Node]:
        """The values of the params that go into anything but a credential. Any message may quote such a text."""
        places = _by_line((place, place) for place in self._secrecy.places_of_credentials())
        references = [
            self._variables.syntax.reference_to(symbol.name)
            for symbol, span, defines in self._analysis.occurrences
            if symbol.kind == self._variables.kind and not defines
            if not any(map(span.is_within, places.get((span.path, span.line), ())))
        ]
        return self._params_behind(references)

    @cached_property
    def _marked_by_line(self) -> dict[tuple[str, int], list[Scalar]]:
        return _by_line(((scalar.origin or scalar).span, scalar) for scalar in self._secrecy.marked)

    def _may_quote_a_value(self, quotations: list[str], spans: list[Span]) -> bool:
        """Return whether the message would change if any part of a param, or of a value on its lines, were secret."""
        values = [_value_on_the_line_of(span) for span in spans]
        if None in values:
            return True
        text = "\n".join([*filter(None, values), self._text_of_params])
        return "`" in text or any(_shares_a_part(quotation, text) for quotation in quotations)

    @cached_property
    def _text_of_params(self) -> str:
        params = self._variables.params.values()
        return "\n".join([bound.write.value.label for bindings in params for bound in bindings])


def _by_line(placed: Iterable[tuple[Span, T]]) -> dict[tuple[str, int], list[T]]:
    grouped: dict[tuple[str, int], list[T]] = {}
    for place, thing in placed:
        grouped.setdefault((place.path, place.line), []).append(thing)
    return grouped


def _value_on_the_line_of(span: Span) -> str | None:
    """Return what follows the key on a line, or None if a value that starts there may read otherwise than that."""
    text = span.document.text
    line = LINE.match(text, text.rfind("\n", 0, span.start) + 1)
    if line is None or line.end() < span.start:  # A carriage return alone has ended the line.
        return None
    value, following = line[2], _NEXT_INDENTATION.match(text, line.end())
    may_go_on = value and following and len(following[1]) > len(line[0]) - len(line[0].lstrip(" -"))
    is_open = value.count("'") % 2 or value.count('"') % 2
    return None if may_go_on or is_open or _ESCAPE_OR_ALIAS.search(value) else value


def _shares_a_part(quotation: str, text: str) -> bool:
    if quotation.endswith(_CUT) or "\\" in quotation:
        return True
    word = quotation.strip("\"'")
    if len(word) < _SHORTEST_PART:
        # A sign that a message names, such as `#`, tells nothing of a longer value that happens to have it.
        return word in (text if any(map(str.isalnum, word)) else re.split(r"[\s\"']", text))
    starts = range(len(quotation) - _SHORTEST_PART + 1)
    return any(quotation[start : start + _SHORTEST_PART] in text for start in starts)


def _recognised_at(spans: list[Span], is_cut: bool) -> Iterator[str]:
    """A message may quote a part of a text, in which a credential no longer looks like one."""
    for span in spans:
        text = span.document.text[span.start : span.start + _CONTEXT] if is_cut else span.text[:_CONTEXT]
        yield from (text[start:end] for start, end in recognised_in(text))


def _masked(diagnostic: Diagnostic, secrets: list[str]) -> Diagnostic:
    escaped = [secret.replace("\\", "\\\\").replace('"', '\\"') for secret in secrets]
    spellings = sorted({printable(secret) for secret in (*secrets, *escaped)}, key=len, reverse=True)
    return replace(
        diagnostic,
        cause=_without(spellings, diagnostic.cause),
        advice=_without(spellings, diagnostic.advice),
        related=tuple(other._replace(message=_without(spellings, other.message)) for other in diagnostic.related),
    )


def _without(secrets: list[str], message: str) -> str:
    for secret in secrets:
        if "`" in secret and len(secret) >= _SHORTEST_PART:
            message = message.replace(secret, HIDDEN)
    return _QUOTATION.sub(lambda quotation: f"`{_quotation_without(secrets, quotation[1])}`", message)


def _quotation_without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        if text.strip("\"'") == secret:
            return HIDDEN
        if len(secret) >= _SHORTEST_PART:
            text = text.replace(secret, HIDDEN)
        if text.endswith(_CUT):
            text = _without_start_of(secret, text)
    return masked(text)


def _without_start_of(secret: str, cut_text: str) -> str:
    kept = cut_text.removesuffix(_CUT)
    for start in range(len(kept)):
        if secret.startswith(kept[start:]):
            return kept[:start] + HIDDEN
    return cut_text
