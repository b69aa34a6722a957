from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QColor, QFontMetrics, QTextDocument
from PyQt6.QtWidgets import QColorDialog, QLineEdit

from atlas_core.query.lookup import read_place
from tests.synthetic import SYSTEMS
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.legend.model import STABILITY
from voxicon.gui.panels.legend.panel import LegendPanel
from voxicon.gui.widgets.text import elide_list

LEFT = Qt.MouseButton.LeftButton
FACE = SYSTEMS["face"][0]


@pytest.fixture
def legend(qtbot, session, view, synthetic_atlas):
    legend = LegendPanel(session, view)
    qtbot.addWidget(legend)
    legend.resize(330, 290)
    legend.show()
    add_atlas_run(session, synthetic_atlas)
    return legend


@pytest.fixture
def face(synthetic_atlas):
    return read_place(synthetic_atlas, FACE).factor


def get_row_rect(legend, factor):
    return legend.list.visualRect(legend.list.rows.find_index(factor))


def test_click_selects_and_check_box_only_toggles_visibility(legend, view, qtbot):
    check_box = QPoint(8, get_row_rect(legend, 2).center().y())
    qtbot.mouseClick(legend.list.viewport(), LEFT, pos=check_box)
    assert (view.visible_factors, view.selected_factor) == ({1, 3}, None)
    qtbot.mouseClick(legend.list.viewport(), LEFT, pos=get_row_rect(legend, 3).center())
    qtbot.mouseClick(legend.list.viewport(), LEFT, pos=check_box)
    assert (view.visible_factors, view.selected_factor) == ({1, 2, 3}, 3)


def test_the_keyboard_hides_goes_to_the_peak_and_deselects(legend, view, qtbot, face):
    view.select_factor(face)
    qtbot.keyClick(legend.list, Qt.Key.Key_Space)
    assert face not in view.visible_factors
    qtbot.keyClick(legend.list, Qt.Key.Key_Return)
    assert face in view.visible_factors
    assert np.linalg.norm(np.subtract(view.cursor, FACE)) <= 8
    qtbot.keyClick(legend.list, Qt.Key.Key_Escape)
    assert view.selected_factor is None


def test_ending_solo_restores_visibility(legend, view):
    view.set_visible_factors(frozenset({1, 3}))
    for factor in (2, 1):
        view.select_factor(factor)
        legend.solo_button.click()
        assert view.visible_factors == {factor}
    legend.solo_button.click()
    assert view.visible_factors == {1, 3}


def test_search_covers_words_and_names_and_keeps_the_selection(legend, session, view, face):
    other = face % 3 + 1
    view.select_factor(other)
    session.rename_factor(other, "My (C++) system")
    for text, found in (("SMIL", [face]), ("mile", []), ("(c++", [other]), ("gaze, face", [face])):
        legend.search.setText(text)
        assert legend.list.rows.list_factors() == found
        assert view.selected_factor == other
    legend.hide_all_button.click()
    assert view.visible_factors == {1, 2, 3} - {face}
    legend.search.clear()
    assert legend.list.rows.list_factors() == [1, 2, 3]
    assert legend.list.rows.get_factor(legend.list.selectedIndexes()[0]) == other


def test_custom_name_is_escaped(legend, session, view, qtbot):
    view.select_factor(2)
    cursor = view.cursor
    legend.rename_button.click()
    editor = legend.list.findChild(QLineEdit)
    qtbot.keyClicks(editor, "<b>mine</b>")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: session.atlas.factor_names[1] == "<b>mine</b>")
    tooltip = QTextDocument()
    tooltip.setHtml(legend.list.rows.find_index(2).data(Qt.ItemDataRole.ToolTipRole))
    assert "<b>mine</b>" in tooltip.toPlainText()
    assert view.cursor == cursor


def test_recolouring_and_evidence_act_on_the_selected_factor(legend, session, view, qtbot, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#123456"))
    view.select_factor(3)
    legend.color_button.click()
    assert session.atlas.colors[2] == "#123456"
    with qtbot.waitSignal(view.evidence_requested) as request:
        legend.articles_button.click()
    assert request.args == [3, None]


def test_a_factors_words_can_be_stopped_from_its_menu(legend, session, face):
    menu = legend.create_factor_menu(face)
    next(action for action in menu.actions() if action.text() == "gaze").menu().actions()[0].trigger()
    assert session.settings.stop_words.stops("gaze")


def test_factor_menu_closes_on_atlas_change(legend, session):
    menu = legend.create_factor_menu(3)
    menu.popup(QPoint())
    add_atlas_run(session, replace(session.atlas))
    assert not menu.isVisible()


def test_fading_requires_stability(legend, session, view):
    legend.fade.click()
    assert view.fade_unstable
    add_atlas_run(session, replace(session.atlas, voxel_stability=None))
    assert not legend.fade.isEnabled()
    assert not legend.fade.isChecked()
    assert "not been measured" in legend.fade.toolTip()
    assert legend.list.isColumnHidden(STABILITY)


def test_tentative_names_and_restart_agreement_are_marked(legend, session, synthetic_atlas):
    word_p = np.where(np.arange(3) == 1, 0.4, synthetic_atlas.word_p)
    add_atlas_run(session, replace(synthetic_atlas, word_p=word_p, split_count=0))
    rows = legend.list.rows
    tested, tentative = rows.find_index(1), rows.find_index(2)
    assert tentative.data().startswith("tentative: ") and tentative.data(Qt.ItemDataRole.FontRole).italic()
    assert "No word is significant (name p = 0.40)" in tentative.data(Qt.ItemDataRole.ToolTipRole)
    assert "Significant words" in tested.data(Qt.ItemDataRole.ToolTipRole)
    assert rows.headerData(STABILITY, Qt.Orientation.Horizontal) == "Restarts"


def test_clicking_a_word_of_the_selected_factor_requests_its_map(legend, session, view, qtbot):
    assert legend.word_links.isHidden()
    view.select_factor(2)
    qtbot.wait(10)
    with qtbot.waitSignal(view.term_map_requested) as request:
        qtbot.mouseClick(legend.word_links, LEFT, pos=QPoint(8, legend.word_links.height() // 2))
    assert request.args == [session.atlas.factor_words[1][0]]


def test_among_200_factors_the_list_follows_the_cursor_without_selecting(legend, session, view):
    rng, atlas = np.random.default_rng(0), session.atlas
    weights = rng.random((200, atlas.grid.size))
    weights[149, read_place(atlas, FACE).voxel] = 100
    words = rng.random((len(atlas.words), 200))
    add_atlas_run(
        session,
        replace(atlas, word_p=None, word_weights=words, voxel_weights=weights, colors=("#808080",) * 200),
    )
    view.move_cursor(FACE)
    assert legend.list.viewport().rect().contains(get_row_rect(legend, 150))
    assert legend.list.rows.find_index(150).data(Qt.ItemDataRole.FontRole).bold()
    assert view.selected_factor is None
    assert legend.count_label.text() == "200 of 200 shown"
    legend.show_all_button.click()
    assert len(view.visible_factors) == 200


def test_long_name_is_elided_at_word_boundary(qapp):
    metrics, name = QFontMetrics(qapp.font()), "working memory, attention, numerical"
    available_width = metrics.horizontalAdvance(name)
    assert elide_list(metrics, name, available_width) == name
    assert elide_list(metrics, name, available_width - 1) == "working memory, attention, …"
    assert elide_list(metrics, name, available_width // 4).startswith("work")
