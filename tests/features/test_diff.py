import json

from hypothesis import given, settings
from hypothesis import strategies as st

from merge_core.base.cells import each
from merge_core.ide.diff import changes
from merge_core.workspace.reports import cell_json
from merge_core.workspace.selection import CellChoice
from tests.support.images import ROOT, images, workspace_of


@settings(max_examples=80)
@given(images(faulty=False), images(faulty=False), st.data())
def test_changes_reach_exactly_the_cells_that_render_differently(layers, other, data):
    name = data.draw(st.sampled_from([name for name in layers if name in other]))
    field = data.draw(st.sampled_from(["config", "params"]))
    old, new = workspace_of(layers), workspace_of({**layers, name: {**layers[name], field: other[name][field]}})
    reached = 0
    for change in changes(old, new, [ROOT], CellChoice({})):
        reached |= change.difference.cells
    for cell in each(old.analysis(ROOT).space.selected):
        before, after = (
            json.dumps(cell_json(side.analysis(ROOT), cell, False)["config"], sort_keys=True) for side in (old, new)
        )
        assert (before != after) == bool(reached >> cell & 1)
