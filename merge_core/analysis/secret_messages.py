"""Takes credentials out of diagnostics, so that no check has to think of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from merge_core.base.findings import Diagnostic
from merge_core.base.text import Span
from merge_core.base.words import HIDDEN, printable
from merge_core.model.secrecy import Secrecy
from merge_core.secrets.search import generated_words_in, masked, ranges_in
from merge_core.syntax.nodes import Scalar

# Users' text comes into a message between backticks, and is cut off there if it is long.
_QUOTATION = re.compile(r"`([^`]+)`")
_CUT = "…"
_SHORTEST_PART = 4  # a shorter secret is masked only where it is quoted alone, as it may be part of any word
_CONTEXT = 400  # how much of the text at a problem is searched for what a message has cut off


def masked_diagnostics(secrecy: Secrecy, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    if secrecy.is_shown:
        return list(diagnostics)
    by_line: dict[tuple[str, int], list[Scalar]] = defaultdict(list)
    for scalar in secrecy.marked:
        place = (scalar.origin or scalar).span
        by_line[place.path, place.line].append(scalar)
    result = []
    for diagnostic in diagnostics:
        texts = [diagnostic.cause, diagnostic.advice, *(other.message for other in diagnostic.related)]
        if "`" not in "".join(texts):
            result.append(diagnostic)
            continue
        spans = [diagnostic.span, *(other.span for other in diagnostic.related)]
        # Only the secrets that a message can quote are looked for: a password `docker` must not hide that word.
        scalars = list(secrecy.params)
        for span in spans:
            is_alias = span.document.text.startswith("*", span.start)
            scalars += secrecy.marked if is_alias else by_line.get((span.path, span.line), ())
        secrets = [scalar.text[start:end] for scalar in scalars for start, end in secrecy.ranges(scalar)]
        secrets += _recognised_at(spans, is_cut=_CUT in diagnostic.message)
        result.append(_masked(diagnostic, secrets))
    return result


def _recognised_at(spans: list[Span], is_cut: bool) -> Iterator[str]:
    """A message may quote a part of a text, in which a credential no longer looks like one."""
    for span in spans:
        text = span.document.text[span.start : span.start + _CONTEXT] if is_cut else span.text[:_CONTEXT]
        yield from (text[start:end] for start, end in (*ranges_in(text), *generated_words_in(text)))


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
