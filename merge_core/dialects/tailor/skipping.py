"""Problems in work that tailor skips. It refuses them only when asked for that work by name, so they are warnings."""

from dataclasses import replace

from merge_core.base.cells import without
from merge_core.base.findings import Finding


def softened_in_skipped_cells(problem: Finding, skipped: int) -> Finding:
    """For an error that tailor meets only after it has merged all cells and dropped the skipped ones."""
    if problem.cells is None or not problem.cells & skipped:
        return problem
    if built := without(problem.cells, skipped):
        return replace(problem, cells=built)
    advice = f"{problem.advice} tailor skips these cells, and refuses this only when they are asked for."
    return replace(problem, advice=advice.strip(), severity="warning")
