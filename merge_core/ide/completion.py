"""Completion. The half-typed text is repaired and analysed, so what may stand at the cursor is known exactly."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from merge_core.base.findings import Replace
from merge_core.base.text import Document, Span
from merge_core.base.words import printable, shorten
from merge_core.ide import explain
from merge_core.ide.cursor import Context, Site
from merge_core.ide.key_hover import field_help
from merge_core.ide.repair import MARKER, STRUCTURE, repaired
from merge_core.model import emit
from merge_core.model.analysis import Analysis, Directive
from merge_core.model.projection import literal
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Mapping, Node, at, entries_of, items_of
from merge_core.syntax.parse import parse
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import Workspace

Kind = Literal["directive", "key", "value", "variable", "file", "folder"]
_WORD_BEFORE = re.compile(r"""[^\s\[\]{},:"']*$""")
_WORD_AFTER = re.compile(r"""[^\s\[\]{},:"']*""")
_VARIABLE = re.compile(r"\$\{([^\s{}]*)$")
_MOST = 500


class Item(NamedTuple):
    label: str
    kind: Kind
    text: str
    detail: str = ""
    help: str = ""  # Markdown
    snippet: bool = False
    skip: int = 0  # characters at the start of the word that stay, such as a path's folders


class Completions(NamedTuple):
    word: Span
    items: list[Item]
    cut_short: bool  # typing on may bring up others


def complete(session: Session, path: str, offset: int) -> Completions | None:
    readers = session.readers(path)
    if not readers or path.endswith(".json"):
        return None
    document = readers[0].documents[path].document
    text, line = document.text, document.line_at(offset)
    before = text[max(line.start, offset - 500) : offset]
    variable = _VARIABLE.search(before)
    typed = variable[1] if variable else _WORD_BEFORE.search(before)[0]  # type: ignore[index]
    word = Span(document, offset - len(typed), _WORD_AFTER.match(text, offset, line.end).end())  # type: ignore[union-attr]
    if variable and not text.startswith("}", word.end):
        word = word._replace(end=offset)
    closed = text.startswith("}", word.end)
    start, end = (word.start - 2, word.end + closed) if variable else (word.start, word.end)
    attempt = repaired(document, start, end, may_be_key=not variable)
    if attempt is None:
        return None
    trial = session.workspace.with_edits([Replace(Span(document, 0, len(text)), attempt)])
    items: dict[str, Item] = {}
    for analysis in trial.analyses(reader.root for reader in readers[:3]):
        site = Site(analysis, path, start + 1) if path in analysis.documents else None
        if site is None or site.subject is None or MARKER not in site.subject.label:
            continue
        if variable:
            found = _variables(site, "" if closed else "}")
        elif site.subject.label == MARKER:
            found = _Spot(site, trial, word, typed).items()
        else:
            continue
        for item in found:
            items.setdefault(item.label, item)
    if len(items) <= _MOST:
        return Completions(word, list(items.values()), False)
    fitting = (item for item in items.values() if typed[item.skip :].casefold() in item.label.casefold())
    return Completions(word, list(islice(fitting, _MOST)), True)


def _variables(site: Site, closer: str) -> Iterator[Item]:
    analysis = site.analysis
    if site.on_key or not site.contexts[-1].variables:
        return
    for axis in analysis.space.axes:
        yield Item(axis.name, "variable", axis.name + closer, f"axis: {shorten(', '.join(axis.values[:20]))}")
    for name, bindings in analysis.variables.params.items():
        if not any(MARKER in binding.text for binding in bindings):
            yield Item(name, "variable", name + closer, f"param: {shorten(', '.join(b.text for b in bindings[:20]))}")
    for name in (m.symbol.name for m in analysis.mentions if m.defines and m.symbol.kind == "input"):
        yield Item(f"inputs.{name}", "variable", f"inputs.{name}{closer}", "input")


class _Spot:
    """A whole key or value that is being typed."""

    def __init__(self, site: Site, workspace: Workspace, word: Span, typed: str) -> None:
        self.site = site
        self.analysis: Analysis = site.analysis
        self.workspace = workspace
        self.typed = typed
        text = word.document.text
        self.quoted = text[word.start - 1 : word.start] in ("'", '"')
        self.has_colon = (
            re.compile(r"[\"']?\s*:").match(text, word.end, word.document.line_at(word.end).end) is not None
        )
        self.steps, self.contexts = site.steps, site.contexts
        self.in_flow = bool(site.subject and site.subject.in_flow)
        writes = [write for step in self.steps for write in site.writes_at(step)]
        self.own: Write | None = writes[-1] if writes else None

    def items(self) -> Iterator[Item]:
        if not self.site.on_key:
            yield from self._values(len(self.steps) - 1)
            if not self.quoted:
                yield from self._directives(len(self.steps) - 1, [], as_value=True)
            return
        depth = len(self.steps) - 2
        siblings = [key.label for key, _ in entries_of(self.steps[depth].node) if key.label != MARKER]
        # Alone on its line, the word may as well become a value.
        if not siblings and not self.has_colon and not self.in_flow:
            yield from self._values(depth)
        if not any(name.startswith("$") for name in siblings):
            yield from self._keys(depth, siblings)
        yield from self._directives(depth, siblings, as_value=False)

    def _others(self, context: Context) -> list[Write]:
        """What other layers write here."""
        writes = context.slot.writes if context.slot else []
        return [w for w in writes if w.kind and w.verb != "default" and not (self.own and w.layer is self.own.layer)]

    def _spelt(self, text: str) -> str:
        return text if self.quoted else emit.scalar(text, flow=self.in_flow)

    def _keys(self, depth: int, present: list[str]) -> Iterator[Item]:
        context = self.contexts[depth]
        holder = context.shape.option("record", "map")
        if (context.directive and context.directive.on_lists) or (depth and self._under_remove(depth)):
            return
        known = holder.fields if holder else {}
        found: dict[str, str] = {}
        for child in context.slot.keyed() if context.slot else ():
            if others := self._others(Context(slot=child)):
                found[child.name or ""] = f"in {printable(self.analysis.label(others[-1].span.path))}"
        if holder and holder.names:
            found |= {symbol.name: symbol.kind for symbol in self.analysis.symbols(holder.names, self.workspace.files)}
        for name in {**found, **known}:
            field = known.get(name)
            nests = field is not None and field.shape.kind in ("record", "map", "list") and not self.in_flow
            colon = "" if self.has_colon or self.quoted else ":" if nests else ": "
            if name not in present and MARKER not in name:
                yield Item(name, "key", self._spelt(name) + colon, found.get(name, ""), field_help(field))

    def _under_remove(self, depth: int) -> bool:
        directive = self.contexts[depth - 1].directive
        return self.steps[depth].key is None and directive is not None and directive.names_inherited

    def _directives(self, depth: int, siblings: list[str], as_value: bool) -> Iterator[Item]:
        context, key = self.contexts[depth], self.steps[depth].key
        if not context.directives or (context.directive and context.directive.includes):
            return
        by_name = {directive.name: directive for directive in self.analysis.directives}
        combining = all(name in by_name and by_name[name].combines for name in siblings)
        inherited = {write.kind for write in self._others(context) if self.own is None or write.cells & self.own.cells}
        is_list = inherited <= {"list"} and (bool(inherited) or context.shape.option("list", "any") is not None)
        # An item has nothing to inherit, a directive's value has been told what to do, and `config` itself is fixed.
        only_includes = (
            (key is None and depth > 0)
            or context.directive is not None
            or bool(context.field and context.field.includes)
        )
        for directive in by_name.values():
            if siblings and not (combining and directive.combines and directive.name not in siblings):
                continue
            if directive.includes and not context.includes:
                continue
            if not directive.includes and (only_includes or (directive.on_lists and not is_list)):
                continue
            if not (directive.as_value and context.field and context.field.directives):
                text = self._snippet(directive, as_value, key is not None)
                yield Item(directive.name, "directive", text, "directive", directive.help, snippet=True)

    def _snippet(self, directive: Directive, as_value: bool, after_key: bool) -> str:
        if self.has_colon and not as_value:
            return f"\\{directive.name}"
        if directive.as_value:
            return directive.snippet if as_value or not self.in_flow else f"{directive.snippet}: true"
        flow = directive.snippet.replace("\n  - $0", " [$0]")
        if as_value:
            return f"{{{flow}}}" if self.in_flow or after_key else directive.snippet
        return flow if self.in_flow else directive.snippet

    def _values(self, depth: int) -> Iterator[Item]:
        context, analysis = self.contexts[depth], self.analysis
        if (context.directive and context.directive.includes) or context.shape.names == "file":
            yield from self._paths(bool(context.directive and context.directive.includes))
            return
        if depth and self._under_remove(depth):
            yield from self._inherited_items(self.contexts[depth - 1], self.steps[depth - 1].node, "")
            return
        if context.directive and context.directive.names_inherited and self.site.on_key:
            yield from self._inherited_items(context, self.steps[depth].node, "- ")
            return
        for shape in context.shape.options or (context.shape,):
            yield from (Item(choice, "value", self._spelt(choice)) for choice in shape.choices if choice)
            if shape.kind == "boolean":
                yield from (Item(word, "value", word) for word in ("true", "false"))
            if shape.names and shape.kind in ("text", "string"):
                axis = next((step.key.label for step in reversed(self.steps[: depth + 1]) if step.key), "")
                for symbol in analysis.symbols(shape.names, self.workspace.files):
                    if symbol.name and symbol.axis in ("", axis) and MARKER not in symbol.name:
                        yield Item(symbol.name, "value", self._spelt(symbol.name), symbol.kind)
        for write in self._others(context):
            if write.kind == "scalar" and not write.secret and write.value.label:
                text = write.value.label if self.quoted else explain.as_written(analysis, write)
                yield Item(
                    shorten(write.value.label), "value", text, f"in {printable(analysis.label(write.span.path))}"
                )

    def _inherited_items(self, context: Context, listed: Node, lead: str) -> Iterator[Item]:
        taken = {item.identity for item in items_of(listed)}
        for slot in (context.slot.items if context.slot else None) or ():
            item = slot.writes[0]
            cells = (
                item.cells & self.own.cells
                if self.own and item.order < self.own.order and item.layer is not self.own.layer
                else 0
            )
            if cells and item.value.identity not in taken:
                text = item.value.label if self.quoted else emit.inline(literal(item, item.value), flow=self.in_flow)
                label = item.value.label if item.kind == "scalar" else text
                yield Item(
                    shorten(label, 100), "value", lead + text, f"from {printable(self.analysis.place(item.span))}"
                )

    def _paths(self, is_include: bool) -> Iterator[Item]:
        files = self.workspace.files
        name, mark, pointer = self.typed.partition("#/")
        skip = self.typed.rfind("/") + 1
        if mark and is_include:
            read = files.read(os.path.join(self.analysis.folder, name))
            node = at(parse(read, STRUCTURE).root, *pointer.split("/")[:-1]) if isinstance(read, Document) else None
            for key, _ in node.entries if isinstance(node, Mapping) else ():
                yield Item(key.label, "key", key.label.replace("~", "~0").replace("/", "~1"), skip=skip)
            return
        folder = os.path.join(self.analysis.folder, os.path.expanduser(self.typed[:skip]))
        for entry, kind in files.entries(folder).items():
            if entry.startswith(".") or files.real(os.path.join(folder, entry)) == self.site.path:
                continue
            if kind != "file":
                yield Item(f"{entry}/", "folder", f"{entry}/", skip=skip)
            elif not is_include or entry.endswith((".yaml", ".yml", ".json")):
                yield Item(entry, "file", entry, skip=skip)
