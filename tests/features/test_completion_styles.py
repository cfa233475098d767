"""Every completion that is offered, on images in random styles."""

import random
from collections import Counter

import pytest

from merge_core.base.text import Document
from merge_core.dialects.tailor.format.reading import load
from merge_core.editing.layout import layout_of
from merge_core.syntax.nodes import Scalar
from tests.support import styled
from tests.support.completing import accepted, items_at
from tests.support.seeds import seeds

PLACES_PER_IMAGE = 16


def scalars(node, depth=0):
    """Each key and scalar that is written, with how deep it stands."""
    if node.origin:
        return
    if isinstance(node, Scalar) and not node.blank:
        yield depth, node
    for child in node.children():
        yield from scalars(child, depth + 1)


def words(root, without=None):
    return Counter((depth, node.text) for depth, node in scalars(root) if node.end != without)


def half_typed(document):
    """Texts on the way to this one, each with the cursor, and the word that is being typed over if there is one."""
    text, layout = document.text, layout_of(document)
    for token in layout.tokens:
        quote = len(token.style)
        if token.kind == "scalar" and not token.is_block_scalar:
            start, end = token.start + quote, token.end - quote
            if text[start:end] == token.value and len(token.value) > 2:
                yield text[: start + 2] + text[end:], start + 2, token
                if "${" in token.value:
                    cursor = text.index("${", start) + 2
                    yield text[:cursor] + text[text.index("}", cursor) :], cursor, token
        if token.kind in ("scalar", "-") and not token.in_flow and layout.starts_line(token.start):
            line = document.line_at(token.start)
            if token.is_block_scalar or layout.keeps_blank_lines(layout.before(token.start)):
                continue
            lead = text[line.start : token.start] + ("- " if token.kind == "-" else "")
            yield text[: line.start] + lead + document.newline + text[line.start :], line.start + len(lead), None
        if token.kind in ("[", "{") and layout.after(token.end).kind not in ("]", "}"):
            yield f"{text[: token.end]}, {text[token.end :]}", token.end, None


@pytest.mark.parametrize("seed", seeds(3, of=12))
def test_each_leaves_valid_yaml_and_changes_only_its_own_word(project, seed):
    rng = random.Random(seed)
    files = styled.random_image(rng)
    session = styled.write_image(project, files, rng).session()
    documents = [Document(str(project.path(name)), project.text(name)) for name in files]
    places = [(document, *place) for document in documents for place in half_typed(document)]
    served = 0
    for document, text, cursor, token in rng.sample(places, PLACES_PER_IMAGE):
        path = document.path
        others = words(load(path, document).root, without=token and token.end)
        session.workspace.set_text(path, text)
        items = items_at(session, path, cursor)
        served += bool(items)
        for label, item in items.items():
            result, _ = accepted(item)
            parsed = load(path, Document(path, result))
            story = f"{label} at {text[:cursor]}|{text[cursor:]}\ngives\n{result}"
            assert parsed.problem is None, story
            assert styled.comments_in(result) == styled.comments_in(text), story
            assert not others - words(parsed.root), story
            if item.offer.kind in ("key", "directive"):
                assert label in [word for _, word in words(parsed.root) - others], story
            if item.offer.kind in ("value", "variable") and not item.offer.goes_on:
                session.workspace.set_text(path, result)
                assert not any(image.has_errors for image in session.everything()), story
            if document.newline == "\r\n":
                assert "\n" not in result.replace("\r\n", ""), story
        session.workspace.set_text(path, None)
    assert served >= PLACES_PER_IMAGE // 2
