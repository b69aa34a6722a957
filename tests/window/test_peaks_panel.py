"""The Peaks panel's sheet, column and space selection."""

import pytest
from PyQt6.QtCore import QPoint
from PyQt6.QtWidgets import QApplication

from atlas_core.spaces import convert_to_mni
from tests.corpus.samples import create_workbook, write_content
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.queries.peaks import PeaksPanel
from voxicon.gui.widgets.import_dialogs import ColumnsDialog, SpaceDialog

SEED, TARGET = [10, 12, -6], [-40, 18, 26]
TWO_SETS = [[f"{name} {axis}" for name in ("Seed", "Target") for axis in "xyz"], SEED + TARGET]


@pytest.fixture
def panel(qtbot, session, view, synthetic_atlas):
    add_atlas_run(session, synthetic_atlas)
    qtbot.addWidget(peaks_panel := PeaksPanel(session, view))
    peaks_panel.show()
    return peaks_panel


def wait_for_points(qtbot, panel):
    qtbot.waitUntil(lambda: panel.save_button.isEnabled() and not panel.table.jobs.busy, timeout=30_000)
    return panel.result_table.peaks.mni.tolist()


def wait_for_dialog(qtbot, panel, dialog_class):
    qtbot.waitUntil(lambda: panel.findChild(dialog_class) is not None, timeout=30_000)
    return panel.findChild(dialog_class)


def test_table_fits_the_dock_of_a_1366_pixel_window(qtbot, panel):
    panel.resize(675, 260)
    panel.text.setPlainText("hand -38 -22 56\n" * 30)
    assert len(wait_for_points(qtbot, panel)) == 30
    assert panel.table.horizontalHeader().length() <= panel.table.viewport().width()
    assert panel.table.columnWidth(2) > 140, "the words are cut off"
    panel.resize(1200, 260)
    assert not any(map(panel.table.isColumnHidden, range(6)))


def test_ambiguous_workbook_asks_for_columns_and_offers_its_sheets(qtbot, panel, tmp_path):
    content = create_workbook(First=[[*"xyz"], [-1, 2, 3]], Second=TWO_SETS)
    panel.open_path(write_content(tmp_path / "peaks.xlsx", content))
    dialog = wait_for_dialog(qtbot, panel, ColumnsDialog)
    for axis in "xyz":
        dialog.pickers[axis].setCurrentText(f"Target {axis}")
    dialog.accept_button.click()
    assert wait_for_points(qtbot, panel) == [[-1, 2, 3], TARGET]
    panel.sheet.setCurrentText("First")
    panel.sheet.activated.emit(1)
    assert wait_for_points(qtbot, panel) == [[-1, 2, 3]]


def test_pasted_text_asks_only_on_request_and_can_read_all_sets(qtbot, panel):
    panel.text.setPlainText("\n".join("\t".join(map(str, row)) for row in TWO_SETS))
    qtbot.waitUntil(panel.choose_button.isVisible, timeout=30_000)
    assert panel.findChild(ColumnsDialog) is None
    panel.choose_button.click()
    dialog = wait_for_dialog(qtbot, panel, ColumnsDialog)
    dialog.all_sets.click()
    dialog.accept_button.click()
    assert wait_for_points(qtbot, panel) == [SEED, TARGET]


def test_talairach_footnote_asks_for_the_space(qtbot, panel, tmp_path):
    panel.open_path(
        write_content(tmp_path / "peaks.csv", "x,y,z\n-40,18,26\nAs reported in Talairach space\n")
    )
    dialog = wait_for_dialog(qtbot, panel, SpaceDialog)
    dialog.talairach.click()
    dialog.accept_button.click()
    assert wait_for_points(qtbot, panel) == [pytest.approx(convert_to_mni(TARGET, "talairach").tolist())]
    assert panel.space.currentData() == "talairach"


def test_context_menu_lists_the_words_of_the_selected_peak(qtbot, panel):
    panel.text.setPlainText("-38 -22 56")
    wait_for_points(qtbot, panel)
    panel.table.select_record(0)
    panel.table.menu_requested.emit(QPoint())
    menu = QApplication.activePopupWidget()
    expected = [entry.word for entry in panel.result_table.results[0].words]
    assert [action.text() for action in menu.actions()] == expected != []
    menu.close()
