"""Typical mistakes in a valid image, and what comes of taking the preferred fix for each."""

import os
import re
import string
from collections import Counter
from typing import NamedTuple

from merge_core.base.text import Span
from merge_core.dialects.tailor.format import fields
from merge_core.editing.members import members_of, parse_as_written
from merge_core.editing.splice import indent_lines
from merge_core.ide.actions import actions, verified_edits
from merge_core.query.comparison import differences

ID_FIELDS = ("deviceId", "dataDeviceId", "hashDeviceId")
MAX_FIXES = 5


class Mistake(NamedTuple):
    kind: str
    span: Span
    text: str

    def __str__(self):
        place = f"{os.path.basename(self.span.path)}:{self.span.line}"
        return f"{self.kind} at {place}: {self.span.text[:40]!r} -> {self.text[:40]!r}"


def vocabulary(schema, keys, choices, seen):
    """Collect the names of all fields, and each field's choices."""
    if schema not in seen:
        seen.add(schema)
        for name, field in schema.fields.items():
            keys.add(name)
            choices.update((name, choice) for choice in (field.schema.item or field.schema).choices)
        for inner in (*(field.schema for field in schema.fields.values()), *schema.options, schema.item):
            if inner:
                vocabulary(inner, keys, choices, seen)
    return keys, choices


KEYS, CHOICES = vocabulary(fields.IMAGE, set(), set(), set())


def typo(rng, word):
    """Drop, double, replace or swap a letter, or get the case wrong."""
    at = rng.choice([index for index, char in enumerate(word) if char.isalnum()])
    head, char, tail = word[:at], word[at], word[at + 1 :]
    typos = [head + tail, head + char * 2 + tail, head + rng.choice(string.ascii_lowercase) + tail]
    typos += [head + tail[:1] + char + tail[1:], word.lower(), word.capitalize()]
    return rng.choice([found for found in typos if found and found != word])


def wrong_path(rng, path):
    folder, name = os.path.split(path)
    stem, extension = os.path.splitext(name)
    paths = [name, f"files/{name}", f"../{path}", path.replace(name, typo(rng, stem) + extension)]
    paths += [path.removesuffix(extension), path.replace(".yaml", ".yml")]
    if folder.strip("./"):
        paths.append(f"{typo(rng, folder)}/{name}")
    return rng.choice([found for found in paths if found != path])


def walk(members):
    for member in members:
        yield member
        yield from walk(member.members())


def keys_above(member):
    keys = keys_above(member.parent) if member.parent else []
    return [*keys, member.key.label] if member.key else keys


def shifted(first, last, width):
    """Return the lines of some members, and those lines indented by a width."""
    document = first.document
    span = Span(document, document.line_at(first.start).start, document.line_at(last.end).end)
    return span, "\n".join(indent_lines(span.text.split("\n"), width))


def misplacements(member):
    """Indent an entry too much or too little, or forget the key above some entries."""
    if member.flow or not member.layout.starts_line(member.start):
        return
    previous, parent, inner = member.sibling(-1), member.parent, member.members()
    if previous and previous.value.kind == "map" and not previous.value.flow and previous.members():
        yield shifted(member, member, previous.members()[0].column - member.column)
    if previous and parent and parent.key and member.sibling(1) is None:
        yield shifted(member, member, parent.column - member.column)
    if inner and not inner[0].flow and all(child.key and child.key.label in KEYS for child in inner):
        span, text = shifted(inner[0], inner[-1], member.column - inner[0].column)
        yield span._replace(start=member.document.line_at(member.start).start), text


def mistakes_in(rng, image, document):
    links = {link.span.start for link in image.links if link.span.path == document.path and os.path.isfile(link.path)}
    for member in walk(members_of(parse_as_written(document))):
        key, value, above = member.key, member.value, keys_above(member)
        is_declaration = len(above) > 1 and above[0] in ("params", "matrix")
        if key and not is_declaration and (key.label in KEYS or key.label.startswith("$")):
            yield Mistake("misspelt", key.content, typo(rng, key.label))
            if key.label.startswith("$"):
                yield Mistake("missing $", key.content, key.label[1:])
            else:
                yield from (Mistake("misplaced", span, text) for span, text in misplacements(member))
        if value.kind != "scalar" or value.content.text != value.label or not value.label or is_declaration:
            continue
        field = next((name for name in reversed(above) if not name.startswith("$")), "")
        if value.label == "$unset":
            yield Mistake("missing $", value.content, "unset")
        elif field in ID_FIELDS:
            yield Mistake("wrong id", value.content, rng.choice([typo(rng, value.label), "system", "main"]))
        elif value.content.start in links and "${" not in value.label:
            path, mark, pointer = value.label.partition("#")
            yield Mistake("wrong path", value.content, wrong_path(rng, path) + mark + pointer)
        elif (field, value.label) in CHOICES or "match" in above or above[-1:] == ["$remove"]:
            yield Mistake("misspelt", value.content, typo(rng, value.label))
        for found in re.finditer(r"\$\{(\w+)\}", value.label):
            span = Span(document, value.content.start + found.start(), value.content.start + found.end())
            yield Mistake("misspelt", span, f"${{{typo(rng, found[1])}}}")
            yield Mistake("missing $", span, found[0][1:])


def draw(rng, images, count):
    """Return that many mistakes, with as many of each kind as the images allow."""
    by_kind = {}
    for image in images:
        for path, root in image.documents.items():
            if image.layers and not path.endswith("tailor.yaml"):
                for mistake in mistakes_in(rng, image, root.document):
                    by_kind.setdefault(mistake.kind, {})[mistake] = None
    share = count // len(by_kind)
    return [mistake for own in by_kind.values() for mistake in rng.sample(list(own), min(share, len(own)))]


def new_problems(images, originals):
    known = Counter((found.code, found.cause) for image in originals for found in image.diagnostics)
    problems = []
    for found in (found for image in images for found in image.diagnostics):
        known[found.code, found.cause] -= 1
        if known[found.code, found.cause] < 0 and (found.severity in ("error", "warning") or found.fixes):
            problems.append(found)
    return problems


def outcome(project, originals, mistake):
    """Make the mistake, take preferred fixes as a user would, and say how it ends. The files are restored."""
    texts = {path: root.document.text for image in originals for path, root in image.documents.items()}
    document, start, end = mistake.span
    project.put(document.path, document.text[:start] + mistake.text + document.text[end:])
    created, taken = [], 0
    try:
        while True:
            session = project.session()
            images = session.everything()
            problems = new_problems(images, originals)
            # A user starts where they typed.
            problems.sort(key=lambda found: (found.span.path != document.path, abs(found.span.start - start)))
            offered = (
                action
                for found in problems
                for action in actions(session, found.span.path, found.span.start, found.span.start)
                if action.preferred and (action.diagnostic.code, action.diagnostic.span) == (found.code, found.span)
            )
            action = next(offered, None)
            if action is None or taken == MAX_FIXES:
                break
            edits = verified_edits(session, action)
            created += [edit.path for edit in edits if hasattr(edit, "path")]
            project.apply(edits)
            taken += 1
        if problems:
            return f"left: {problems[0].message}"
        if len(images) == len(originals) and all(map(is_same, originals, images)):
            return "fixed" if taken == 1 else "fixed in several steps" if taken else "harmless"
        return "another value" if taken else "not noticed"
    finally:
        for path in created:
            os.unlink(path)
        for path, text in texts.items():
            project.put(path, text)


def is_same(before, after):
    cells = [(image.name, image.space.axes, image.space.selected) for image in (before, after)]
    return cells[0] == cells[1] and not any(differences(before, after))
