"""The hover's account of what later layers took away."""

from collections.abc import Iterator
from typing import NamedTuple

from merge_core.base.cells import union, without
from merge_core.ide import explain, gist
from merge_core.ide import markdown as md
from merge_core.ide.explain import Fate
from merge_core.ide.page import Page
from merge_core.ide.preview import origin
from merge_core.model.projection import written
from merge_core.model.tree import Write
from merge_core.query.keys import MergedKey

_MOST_ROWS = 3
_MOST_LINKS = 2
# Only among so many losses are those sought that can share a row.
_MOST_JOINED = 6


class Loss(NamedTuple):
    write: Write
    fates: list[Fate]


def of_place(place: MergedKey, hovered: Write) -> list[Loss]:
    """Items that went with their whole list are not told one by one, nor is another line's value that came back."""
    writes = place.writes()
    restated: dict[object, int] = {}  # by plain value, the cells that end up with it
    for write in writes:
        if write.kind == "scalar" and write.survives:
            restated[write.value.identity] = restated.get(write.value.identity, 0) | write.survives
    losses = []
    for write in writes:
        fates = explain.fates(write)
        if write is not hovered and write.kind == "scalar" and write.value.identity in restated:
            fates = [fate for fate in fates if without(fate.cells, restated[write.value.identity])]
        losses.append(Loss(write, fates))
    return losses + [Loss(item, explain.removals(item)) for item in explain.displaced_items(place)]


def paragraphs(page: Page, losses: list[Loss], hovered: Write) -> Iterator[str]:
    """What the hovered layer suffered comes first, then what it did. Cells out of focus are left to `explain`."""
    in_focus = page.focus.chosen | page.focus.own

    def rank(loss: Loss) -> tuple[bool, bool]:
        is_own_doing = any(fate.culprit.layer is hovered.layer for fate in loss.fates)
        return (loss.write.layer is not hovered.layer, not is_own_doing)

    def focused(loss: Loss) -> Loss:
        return Loss(loss.write, [fate for fate in loss.fates if fate.cells & in_focus])

    told = sorted((loss for loss in losses if any(fate.cells & in_focus for fate in loss.fates)), key=rank)
    rows: dict[object, list[Loss]] = {}
    for loss in map(focused, told[:_MOST_JOINED]):
        culprits = frozenset(fate.culprit for fate in loss.fates)
        rows.setdefault((_lost_value(page, loss.write), culprits), []).append(loss)
    texts = [_row(page, group) for group in list(rows.values())[:_MOST_ROWS]]
    if rest := len(told) - sum(map(len, list(rows.values())[:_MOST_ROWS])):
        texts.append(f"… and {rest:,} more")
    if texts:
        yield f"Displaced\n{md.bullets(texts)}"


def _lost_value(page: Page, write: Write) -> str:
    if write.kind == "scalar":
        return md.code(gist.of_value(written(page.analysis, write)))
    text = explain.summary(page.analysis, write)
    return md.code(text) if text.startswith(("[", "{")) else text


def _row(page: Page, losses: list[Loss]) -> str:
    by_verb: dict[str, list[Fate]] = {}
    for fate in page.focus.ranked((fate for loss in losses for fate in loss.fates), lambda fate: fate.cells):
        by_verb.setdefault(fate.verb, []).append(fate)
    told = []
    for verb, fates in by_verb.items():
        culprits = page.links([fate.culprit.span for fate in fates], _MOST_LINKS)
        told.append(f"{verb} by {culprits}{page.within(union(fate.cells for fate in fates))}")
    sources = page.links([origin(loss.write) for loss in losses], _MOST_LINKS)
    return f"{_lost_value(page, losses[0].write)} from {sources}: {'; '.join(told)}"
