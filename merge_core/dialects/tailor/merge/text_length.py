"""Checks the length of each string and of all strings in a cell after interpolation, without building any."""

from collections import Counter
from typing import NamedTuple

from merge_core.base import cancellation, limits
from merge_core.base.cell_sums import CellSums
from merge_core.base.cells import lowest, without
from merge_core.base.codes import Code
from merge_core.dialects.tailor.image import Image
from merge_core.model.template_syntax import TemplateSyntax
from merge_core.model.tree import Write
from merge_core.syntax.nodes import Scalar


def cells_past_a_limit(image: Image) -> int:
    """Report each limit that is exceeded, and return the cells in which one is."""
    if _is_surely_within_limits(image):
        return 0
    lengths = _Lengths(image)
    for name in image.variables.in_order:
        lengths.add_param(name)
    params = [binding.write for bindings in image.variables.params.values() for binding in bindings]
    lengths.check_total(params, "all params of one cell")
    for write in image.log.templates:
        lengths.of_string(write, write.effective_cells)
    strings = [write for write in image.log.writes if write.effective_cells and isinstance(write.value, Scalar)]
    is_param = set(params)
    lengths.check_total([write for write in strings if write not in is_param], "the text of one cell")
    return lengths.refused


def _written_length(image: Image) -> int:
    """Return an upper bound for the length of all strings as they are written."""
    # No string is longer than its file, and that is enough to know of all but very large images.
    longest_file = max(len(root.document.text) for root in image.documents.values())
    if len(image.log.writes) * longest_file <= limits.CELL_TEXT_LENGTH // 2:
        return len(image.log.writes) * longest_file
    return sum(len(write.value.text) for write in image.log.writes if type(write.value) is Scalar)


def _is_surely_within_limits(image: Image) -> bool:
    """Test a bound in which every name has its longest value and every layer applies. All usual images pass it."""
    longest = {name: max(map(len, values), default=0) for name, values in image.axes.items()}

    def bound(template: str) -> int:
        return len(template) + sum(longest.get(name, 0) for name in image.variables.syntax.names_in(template))

    total = _written_length(image)
    for name in image.variables.in_order:
        longest[name] = max(bound(binding.text) for binding in image.variables.params[name])
        if longest[name] > limits.STRING_LENGTH:
            return False
        total += longest[name]
    for write in image.log.templates:
        length = bound(write.template or "")
        if length > limits.STRING_LENGTH:
            return False
        total += length
    return total <= limits.CELL_TEXT_LENGTH


class _LengthTerms(NamedTuple):
    """What the length of one or more strings is the sum of."""

    fixed: int  # The number of characters outside references.
    uses: Counter[str]  # How often each name is used.


def _terms_of(syntax: TemplateSyntax, writes: list[Write]) -> _LengthTerms:
    fixed = 0
    uses: Counter[str] = Counter()
    for write in writes:
        if write.template is None:
            fixed += len(write.value.label)
            continue
        fixed += len(syntax.literal_text(write.template))
        uses.update(syntax.names_in(write.template))
    return _LengthTerms(fixed, uses)


class _Lengths:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.variables = image.variables
        self.refused = 0  # The cells that exceed a limit. Nothing more is measured in them.
        self._of_name: dict[str, CellSums] = {}
        self._measured: dict[tuple[str, int], CellSums] = {}  # The key is a template and its cells.
        for axis, values in image.axes.items():
            lengths = CellSums()
            for length in {len(value) for value in values}:
                cells = image.space.where(axis, *(value for value in values if len(value) == length))
                lengths = lengths.plus(CellSums.of(length, cells))
            self._of_name[axis] = lengths

    def add_param(self, name: str) -> None:
        """Measure a param. The params that it uses must have been added before."""
        lengths = CellSums()
        seen = 0  # The cells of the bindings so far. A later binding has the same text there.
        for binding in self.variables.params[name]:
            lengths = lengths.plus(self.of_string(binding.write, without(binding.cells, seen)))
            seen |= binding.cells
        self._of_name[name] = lengths

    def of_string(self, write: Write, cells: int) -> CellSums:
        """Return a string's length in each of the cells, and report it where it is too long."""
        cancellation.checkpoint()
        key = (write.template or "", cells)
        if key in self._measured:
            return self._measured[key]
        cells = without(cells, self.refused)
        lengths = self._measure(_terms_of(self.variables.syntax, [write]), cells)
        if too_long := lengths.above(limits.STRING_LENGTH, cells):
            cause = f"Interpolated, this goes past the limit of {limits.STRING_LENGTH >> 20} MiB for a string"
            self._refuse(write, cause, too_long)
            lengths = lengths.within(without(cells, too_long))
        self._measured[key] = lengths
        return lengths

    def check_total(self, writes: list[Write], subject: str) -> None:
        # Most writes share their mask with a whole layer, so they are added up as plain numbers first.
        by_mask: dict[int, list[Write]] = {}
        for write in writes:
            by_mask.setdefault(id(write.effective_cells), []).append(write)
        total = CellSums()
        for group in by_mask.values():
            cancellation.checkpoint()
            total = total.plus(self._measure(_terms_of(self.variables.syntax, group), group[0].effective_cells))
        cells = without(self.variables.space.selected, self.refused)
        if too_long := total.above(limits.CELL_TEXT_LENGTH, cells):
            cause = f"This takes {subject} past the limit of {limits.CELL_TEXT_LENGTH >> 20} MiB, once interpolated"
            self._refuse(self._first_write_past_limit(writes, lowest(too_long)), cause, too_long)

    def _measure(self, text: _LengthTerms, cells: int) -> CellSums:
        lengths = CellSums.of(text.fixed, cells)
        for name, count in text.uses.items():
            if name in self._of_name:
                lengths = lengths.plus(self._of_name[name].within(cells), times=count)
        return lengths

    def _first_write_past_limit(self, writes: list[Write], cell: int) -> Write:
        """Return the string with which this cell exceeds the limit."""
        of_name = {name: lengths.at(cell) for name, lengths in self._of_name.items()}
        own = 1 << cell
        total = 0
        for write in writes:
            if write.effective_cells & own:
                fixed, uses = _terms_of(self.variables.syntax, [write])
                total += fixed + sum(of_name.get(name, 0) * count for name, count in uses.items())
                if total > limits.CELL_TEXT_LENGTH:
                    return write
        return writes[-1]

    def _refuse(self, write: Write, cause: str, cells: int) -> None:
        self.image.findings.add(Code.LIMIT_EXCEEDED, write.value_span, cause, cells=cells)
        self.refused |= cells
