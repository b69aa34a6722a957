from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt

from tests.window.driver import add_atlas_run, click_table_text, wait_until
from voxicon.gui.panels.queries.compare import LAYER_KEY, ComparePanel
from voxicon.gui.window.runs_panel import RunsPanel


@pytest.fixture
def merged_atlas(synthetic_atlas):
    """The synthetic atlas, with factors 2 and 3 merged."""
    words, voxels = synthetic_atlas.word_weights, synthetic_atlas.voxel_weights
    return replace(
        synthetic_atlas,
        word_weights=np.column_stack([words[:, 0], words[:, 1:].mean(axis=1)]),
        voxel_weights=np.array([voxels[0], voxels[1:].sum(axis=0)]),
        colors=synthetic_atlas.colors[:2],
        word_p=None,
    )


def test_clicking_a_run_shows_it_and_removing_it_needs_confirmation(
    session, synthetic_atlas, merged_atlas, qtbot
):
    panel = RunsPanel(session)
    qtbot.addWidget(panel)
    assert panel.isHidden()
    add_atlas_run(session, synthetic_atlas)
    add_atlas_run(session, merged_atlas)
    assert [panel.list.item(row).text()[:11] for row in (0, 1)] == ["Run 2 · K 2", "Run 1 · K 3"]
    position = panel.list.visualItemRect(panel.list.item(1)).center()
    qtbot.mouseClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert session.atlas is synthetic_atlas

    use_settings, remove = panel.create_run_menu(session.document).actions()
    use_settings.trigger()
    assert session.settings == synthetic_atlas.settings
    for is_confirmed, expected in ((False, synthetic_atlas), (True, merged_atlas)):
        session.confirm_discard_atlas = lambda document, answer=is_confirmed: answer
        remove.trigger()
        assert session.atlas is expected
    assert panel.list.count() == 1
    session.remove_run(session.document)
    wait_until(lambda: session.atlas)
    assert session.active_slot == "overview" and panel.isHidden()


def test_click_on_a_word_in_a_compare_table_requests_its_map(
    session, view, synthetic_atlas, merged_atlas, qtbot
):
    view.term_map_requested.connect((requests := []).append)
    add_atlas_run(session, merged_atlas)
    add_atlas_run(session, synthetic_atlas)
    qtbot.addWidget(panel := ComparePanel(session, view))
    panel.resize(900, 300)
    panel.show()
    for title, table in (("Matched factors", panel.match_table), ("Splits and merges", panel.division_table)):
        panel.table_box.setCurrentText(title)
        wait_until(lambda table=table: len(table.records))
        for column in (0, 1):
            number, first_word, *_ = table.model().index(0, column).data().replace(",", "").split()
            click_table_text(table, column, first_word)
            assert requests.pop() == first_word and number not in requests


def test_compare_panel_uses_the_previous_run_and_maps_the_changes(
    session, view, synthetic_atlas, merged_atlas, qtbot, tmp_path
):
    add_atlas_run(session, merged_atlas)
    add_atlas_run(session, synthetic_atlas)
    panel = ComparePanel(session, view)
    qtbot.addWidget(panel)
    panel.show()
    wait_until(lambda: len(panel.division_table.records))
    assert panel.source_box.currentText() == "Run 1, K = 2"
    assert [{part.factor for part in merge.parts} for merge in panel.comparison.merges] == [{2, 3}]
    assert panel.match_table.isVisible() and not panel.division_table.isVisible()
    panel.table_box.setCurrentText("Splits and merges")
    assert panel.division_table.isVisible() and not panel.match_table.isVisible()
    panel.show_changes.click()
    assert view.get_layer(LAYER_KEY).volume.data.sum() == panel.comparison.changed.data.sum() > 0

    panel.open_path(tmp_path / "missing.nii.gz")
    wait_until(lambda: "missing.nii.gz" in panel.banner.label.text())
    assert panel.comparison is None and view.get_layer(LAYER_KEY) is None
