"""Keys at the top of a file that were meant to stand under `config:`."""

from merge_core.base.findings import Edit, Fix, Replace
from merge_core.base.text import Span
from merge_core.base.words import nearest
from merge_core.editing import edits
from merge_core.model.shapes import Shape
from merge_core.syntax.nodes import Entry, Mapping, Node, Scalar
from merge_core.tailor.customizer.schema import CONFIG
from merge_core.tailor.format import fields

_MOST_KEYS = 50


def is_config_key(key: Node) -> bool:
    return key.label in CONFIG.fields or key.label == "$include"


def advice(holder: Mapping, key: Node, shape: Shape, otherwise: str) -> tuple[str, list[Fix]]:
    if key.label in fields.IMAGE.fields:
        return "It counts only in image.yaml.", []
    if len(holder.entries) > _MOST_KEYS:
        return otherwise, []
    strays = [entry for entry in holder.entries if _is_stray(entry, shape)]
    if not any(name is key for name, _ in strays):
        return otherwise, []
    moves = _wrapped_in_flow(holder, strays) if holder.flow else _moved(holder, strays)
    return "Put it under `config:`.", [Fix("Move under `config:`", moves)] if moves else []


def _is_stray(entry: Entry, shape: Shape) -> bool:
    key, value = entry
    if is_config_key(key):
        return True
    # In image.yaml other unknown keys are more likely old or misplaced fields. An anchored one is there to be shared.
    known = key.label in shape.fields or key.label in fields.IMAGE.fields or nearest(key.label, shape.fields)
    return shape.open and not known and not value.span.text.startswith("&")


def _wrapped_in_flow(holder: Mapping, strays: list[Entry]) -> list[Edit]:
    first = holder.entries.index(strays[0])
    if holder.entry("config") or holder.entries[first : first + len(strays)] != strays:
        return []
    document = holder.document
    return [edits.insert(document, strays[0][0].start, "config: {"), edits.insert(document, strays[-1][1].end, "}")]


def _moved(holder: Mapping, strays: list[Entry]) -> list[Edit]:
    document, margin = holder.document, edits.column(holder.entries[0][0])
    config = holder.entry("config")
    result: list[Edit] = []
    if config is None:
        first = holder.entries.index(strays[0])
        run = 1
        while run < len(strays) and holder.entries[first + run] is strays[run]:
            run += 1
        end, width = strays[run - 1][1].end, 2
        result.append(edits.insert(document, strays[0][0].start, f"config:\n{' ' * (margin + width)}"))
        result += edits.indented(document, strays[0][0].span.line, document.position(end)[0], width)
        strays = strays[run:]
    elif isinstance(config[1], Mapping) and not config[1].flow and not config[1].origin:
        if any(config[1].entry(name) for name in ("$include", *(key.label for key, _ in strays))):
            return []
        end, width = config[1].end, edits.column(config[1].entries[0][0]) - margin
    elif isinstance(config[1], Scalar) and config[1].blank:
        end, width = config[1].end, 2
    else:
        return []
    moved = ""
    for key, value in strays:
        top, bottom = key.span.line - 1, document.position(value.end)[0]
        if document.text[document.line(top).start : key.start].strip():  # it shares its line with a list's dash
            return []
        lines = [document.line(number).text for number in range(top, bottom + 1)]
        moved += "".join(f"\n{' ' * width}{line}" if line else "\n" for line in lines)
        # Taking the break before the lines, not after, also works at the end of a file that has none.
        start, stop = (document.line(top - 1).end, document.line(bottom).end) if top else (0, document.line(bottom).end)
        result.append(Replace(Span(document, start, stop), ""))
    return [edits.insert(document, document.line_at(end).end, moved), *result] if moved else result
