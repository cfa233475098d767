"""Faults in work that tailor skips. It refuses them only when asked for that work by name, so they are warnings."""

from dataclasses import replace

from merge_core.base.cells import without
from merge_core.base.findings import Finding


def softened_in_skipped_cells(fault: Finding, skipped: int) -> Finding:
    """For an error that tailor meets only after it has merged all cells and dropped the skipped ones."""
    if fault.cells is None or not fault.cells & skipped:
        return fault
    if built := without(fault.cells, skipped):
        return replace(fault, cells=built)
    advice = f"{fault.advice} tailor skips these cells, and refuses this only when they are asked for."
    return replace(fault, advice=advice.strip(), severity="warning")
