"""Counts how often an analysis reads each piece of text, as a layer, through an include or through an alias."""

from collections import Counter
from collections.abc import Iterable, Sequence

from merge_core.base.text import Document, Span
from merge_core.model.analysis import Link
from merge_core.model.tree import Layer


class FileUses:
    def __init__(self, layers: Sequence[Layer], links: Iterable[Link]) -> None:
        # Through symbolic links, one file can be several layers. A layer nested in another's file is no further use.
        self._layer_counts = Counter(layer.node.document for layer in layers if layer.condition or layer is layers[0])
        self._includes: dict[Document, list[Link]] = {}
        for link in links:
            if link.target:
                self._includes.setdefault(link.target.document, []).append(link)
        self._is_read_once: dict[Document, bool] = {}

    def is_read_once(self, document: Document) -> bool:
        """Return whether nothing in a file can be read twice. This is cheap, and may be false though nothing is."""
        if document not in self._is_read_once:
            self._is_read_once[document] = False  # ends the recursion if includes form a cycle
            includes = self._includes.get(document, ())
            self._is_read_once[document] = (
                self._layer_counts[document] + len(includes) <= 1
                and "*" not in document.text
                and all(self.is_read_once(link.span.document) for link in includes)
            )
        return self._is_read_once[document]

    def included_parts(self, document: Document) -> list[Span]:
        """Return the part of a file that each include of it selects."""
        return [link.target for link in self._includes.get(document, ()) if link.target]

    def direct_uses(self, span: Span) -> int:
        """Count the layers and includes that read a piece of text."""
        return self._layer_counts[span.document] + sum(map(span.is_within, self.included_parts(span.document)))
