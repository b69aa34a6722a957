from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QContextMenuEvent, QKeySequence
from PyQt6.QtWidgets import QApplication

from atlas_core.query.word_ranking import format_q_value
from atlas_core.storage.atlas_file import load_atlas
from tests.synthetic import SYSTEMS
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.voxel.panel import VoxelPanel
from voxicon.gui.panels.word_menu import WordMenu

FACE, FACE_WORDS = SYSTEMS["face"]
TALAIRACH, EXPECTED_MNI = "-42, 20, 14", (-43.77, 23.25, 10.10)


@pytest.fixture
def panel(qtbot, session, view, synthetic_atlas):
    panel = VoxelPanel(session, view)
    qtbot.addWidget(panel)
    panel.resize(330, 360)
    panel.show()
    add_atlas_run(session, synthetic_atlas)
    view.move_cursor(FACE)
    return panel


@pytest.fixture
def enter_coordinates(qtbot, panel):
    def enter_coordinates(text):
        panel.focus_coordinates()
        qtbot.keyClicks(panel.coordinate_field.edit, text)
        qtbot.keyClick(panel.coordinate_field.edit, Qt.Key.Key_Return)

    return enter_coordinates


def test_panel_shows_synthetic_system(panel, view):
    assert panel.region.text() == "Right fusiform gyrus"
    assert {bar.word for bar in panel.words.bars[:4]} == set(FACE_WORDS)
    assert panel.factors.bars[0].note == "100%"
    assert panel.stability.text() == f"Stability {view.cursor_result.stability:.0%}"


@pytest.mark.parametrize("text", ["-42, 20, 14", "-42\t20\t14\r\n", "[−42 20 14]"])
def test_paste_moves_cursor_immediately(panel, view, qtbot, text):
    QApplication.clipboard().setText(text)
    panel.focus_coordinates()
    qtbot.keySequence(panel.coordinate_field.edit, QKeySequence(QKeySequence.StandardKey.Paste))
    assert view.cursor == (-42, 20, 14)


def test_talairach_can_be_selected_before_or_after_typing(panel, view, enter_coordinates):
    enter_coordinates(TALAIRACH)
    panel.coordinate_field.space.setCurrentText("Talairach")
    assert view.cursor == pytest.approx(EXPECTED_MNI, abs=0.01)
    view.move_cursor(FACE)
    enter_coordinates(TALAIRACH)
    assert view.cursor == pytest.approx(EXPECTED_MNI, abs=0.01)
    assert f"Talairach {TALAIRACH}" in panel.coordinates.text()


def test_space_change_without_edit_preserves_cursor(panel, view, qtbot):
    view.move_cursor(EXPECTED_MNI)
    panel.coordinate_field.space.setCurrentText("Talairach")
    qtbot.keyClick(panel.coordinate_field.edit, Qt.Key.Key_Return)
    assert panel.coordinate_field.edit.text() == TALAIRACH
    assert view.cursor == EXPECTED_MNI


@pytest.mark.parametrize("text", ["1, 2", "<b>x</b>", "1, 2, 99999", "nan, 0, 0"])
def test_invalid_text_shows_error_and_hides_words(panel, view, enter_coordinates, qtbot, text):
    enter_coordinates(text)
    assert view.cursor == FACE
    assert panel.message.isVisible()
    assert not panel.words.isVisible()
    qtbot.keyClick(panel.coordinate_field.edit, Qt.Key.Key_Escape)
    assert panel.words.isVisible()
    assert panel.coordinate_field.edit.text() == "42, -50, -20"


@pytest.mark.parametrize(("point", "reason"), [((0, 90, 90), "Outside the mask"), ((30, 56, 8), "No focus")])
def test_unlabelled_coordinate_shows_reason(panel, session, view, point, reason):
    add_atlas_run(session, replace(session.atlas, term_model=None, corpus=None))
    assert "no term model" in panel.word_note.text()
    view.move_cursor(point)
    assert panel.message.text().startswith(reason)
    assert not panel.words.isVisible()
    panel.nearest_button.click()
    atlas = session.atlas
    distances = np.linalg.norm(atlas.grid.centres[atlas.reached] - point, axis=1)
    assert np.linalg.norm(np.subtract(view.cursor, point)) == pytest.approx(distances.min())
    assert panel.words.isVisible()
    assert not panel.nearest_button.isVisible()


def test_brainstem_has_tested_words_and_offers_the_download(panel, session, view, qtbot):
    add_atlas_run(session, load_atlas())
    view.move_cursor((0, -30, -10))
    assert view.cursor_factor is None and panel.words.isVisible() and not panel.word_note.isVisible()
    entry = view.cursor_result.words[0]
    assert panel.words.bars[0].cells == (
        f"{entry.z:.1f}",
        format_q_value(entry.q),
        f"{entry.article_count:,}",
    )
    assert [bar.word for bar in panel.disorders.bars] == [
        entry.word for entry in view.cursor_result.disorders
    ]
    qtbot.waitUntil(panel.articles.download.link.isVisible)
    with qtbot.waitSignal(session.download_requested) as request:
        panel.articles.download.link.click()
    assert request.args == ["neuroquery"]


def test_words_that_are_not_significant_are_marked(panel, view):
    assert not panel.words.bars[0].is_muted
    view.move_cursor((-38, -22, 36))
    assert panel.word_note.text() == "No word is significant here."
    assert panel.words.bars and all(
        bar.is_muted and bar.cells[1].endswith("n.s.") for bar in panel.words.bars
    )


def test_top_articles_follow_the_cursor(panel, session, view, qtbot):
    for point, words in (SYSTEMS["face"], SYSTEMS["sound"]):
        view.move_cursor(point)
        qtbot.waitUntil(lambda: bool(panel.articles.entries))
        assert all(words[0] in entry.article.abstract for entry in panel.articles.entries)
        assert panel.articles.titles.item(0).text() == panel.articles.entries[0].article.title


def test_click_on_a_word_requests_its_map(panel, view, qtbot):
    position = panel.words.visualItemRect(panel.words.item(1)).center()
    with qtbot.waitSignal(view.term_map_requested) as request:
        qtbot.mouseClick(panel.words.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert request.args == [panel.words.bars[1].word]


def test_low_article_count_is_marked_uncertain(panel, session):
    assert "Uncertain" not in panel.nearby.text()
    add_atlas_run(session, replace(session.atlas, voxel_articles=np.ones(session.atlas.grid.size, int)))
    assert panel.nearby.text().startswith("Uncertain")


def test_copy_preserves_numbers_and_escapes_formulas(panel, session, view):
    session.rename_factor(view.cursor_factor, "=1+1")
    panel.copy_button.click()
    rows = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert rows[0] == ["MNI", "42", "-50", "-20"]
    assert rows[2] == ["Region", "Right fusiform gyrus", "Fusiform_R"]
    assert rows[3][:2] == ["Factor", "'=1+1"]
    assert [row[1] for row in rows if row[0] == "Word"] == [bar.word for bar in panel.words.bars]


def test_copy_includes_only_selected_words(panel, view, qtbot):
    panel.words.setCurrentRow(1)
    qtbot.keySequence(panel.words, QKeySequence(QKeySequence.StandardKey.Copy))
    word, z, _, article_count = QApplication.clipboard().text().strip().split("\t")
    entry = view.cursor_result.words[1]
    assert (word, float(z), int(article_count)) == (entry.word, round(entry.z, 1), entry.article_count)


def test_word_context_menu_has_search_evidence_and_stop_actions(panel, session, view, qtbot):
    word, viewport = panel.words.bars[1].word, panel.words.viewport()
    position = panel.words.visualItemRect(panel.words.item(1)).center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, viewport.mapToGlobal(position))
    QApplication.sendEvent(viewport, event)
    menu = panel.findChild(WordMenu)
    stop, search, evidence, _ = menu.actions()
    with (
        qtbot.waitSignal(view.search_requested) as search_signal,
        qtbot.waitSignal(view.evidence_requested) as evidence_signal,
    ):
        search.trigger()
        evidence.trigger()
    assert (search_signal.args, evidence_signal.args) == ([word], [None, word])
    stop.trigger()
    menu.close()
    assert session.settings.stop_words.stops(word)
    assert np.flatnonzero(panel.words.stopped_flags).tolist() == [1]
    assert not WordMenu(session, view, word, panel).actions()[0].isEnabled()


def test_a_click_on_a_factor_selects_and_shows_it(panel, view, qtbot):
    view.set_visible_factors(frozenset())
    position = panel.factors.visualItemRect(panel.factors.item(0)).center()
    qtbot.mouseClick(panel.factors.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert view.selected_factor == view.cursor_factor is not None
    assert view.visible_factors == {view.cursor_factor}
