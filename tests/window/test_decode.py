import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication
from scipy import stats

from tests.decoding import create_label_image, replace_data
from tests.maps import HAND, HESCHL, create_blob, create_noise, save_volume
from tests.synthetic import create_corpus
from tests.window.driver import add_atlas_run, click_table_text
from voxicon.gui.panels.queries.decode.panel import DecodePanel
from voxicon.gui.widgets import dialogs


@pytest.fixture
def panel(qtbot, session, view, synthetic_atlas):
    add_atlas_run(session, synthetic_atlas)
    qtbot.addWidget(panel := DecodePanel(session, view))
    panel.resize(740, 225)
    panel.show()
    return panel


def wait_for_results(qtbot, panel):
    qtbot.waitUntil(lambda: bool(panel.results) and not panel.table.jobs.busy, timeout=30_000)
    return panel.results


def test_cluster_row_moves_cursor_and_word_click_requests_map(qtbot, panel, view, tmp_path):
    image = replace_data(
        create_blob(HAND, 2), 6 * create_blob(HAND, 2, 6).data + 5 * create_blob(HESCHL, 2, 5).data
    )
    panel.open_path(save_volume(image, tmp_path / "z.nii"))
    panel.options.clusters.click()
    assert len(wait_for_results(qtbot, panel)) == 2 and view.cursor == HAND
    assert panel.minimumSizeHint().width() <= 740 and panel.minimumSizeHint().height() <= 225
    panel.table.select_record(1)
    assert view.cursor == HESCHL
    words = panel.matches.words
    with qtbot.waitSignal(view.term_map_requested) as request:
        qtbot.mouseClick(
            words.viewport(), Qt.MouseButton.LeftButton, pos=words.visualItemRect(words.item(0)).center()
        )
    assert request.args == ["sound"]
    panel.methods_button.click()
    assert "26-connectivity" in QApplication.clipboard().text()

    qtbot.keyClicks(panel.options.threshold, "5.5")
    qtbot.waitUntil(lambda: len(panel.results) == 1, timeout=30_000)
    qtbot.keyClicks(panel.options.threshold, "x")
    qtbot.waitUntil(lambda: "must be a number" in panel.banner.label.text())


def test_click_on_a_word_in_the_table_requests_its_map(qtbot, panel, view, tmp_path):
    view.term_map_requested.connect((requests := []).append)
    panel.resize(1200, 225)
    panel.open_paths(
        [save_volume(create_blob(point), tmp_path / f"{point[0]}.nii") for point in (HAND, HESCHL)]
    )
    expected = [entry.word for entry in wait_for_results(qtbot, panel)[0].words[:2]]
    for word in expected:
        click_table_text(panel.table, panel.table.model().columnCount() - 1, word)
    click_table_text(panel.table, 0, "nii")
    assert requests == expected


def test_ambiguous_kind_is_resolved_by_link(qtbot, panel, view, tmp_path):
    noise = create_noise(np.random.default_rng(0), 8)
    with qtbot.waitSignal(panel.jobs.failed, timeout=30_000):
        panel.open_path(save_volume(replace_data(noise, stats.norm.sf(noise.data)), tmp_path / "a.nii"))
    assert panel.question.isVisible() and not panel.answer_links["mni"].isVisible()
    panel.answer_links["p"].click()
    assert wait_for_results(qtbot, panel)[0].kind == "p"
    assert not panel.question.isVisible() and view.layers[-1].unit == "z"


def test_foci_without_space_are_resolved_by_link_and_shown_as_density(qtbot, panel, view, tmp_path):
    (path := tmp_path / "foci.txt").write_text("// Study 1: tapping\n// Subjects=12\n-38\t-22\t56\n")
    with qtbot.waitSignal(panel.jobs.failed, timeout=30_000):
        panel.open_path(path)
    panel.answer_links["mni"].click()
    assert wait_for_results(qtbot, panel)[0].words[0].word == "hand"
    assert view.layers[-1].volume.sample_points([HAND]) > 0.7 and "not ALE" in panel.conclusion_label.text()


def test_label_names_are_loaded_from_selected_table(qtbot, panel, tmp_path, monkeypatch):
    panel.open_path(save_volume(create_label_image({1: HAND, 5: HESCHL}), tmp_path / "parcels.nii"))
    wait_for_results(qtbot, panel)
    (table := tmp_path / "names.tsv").write_text("index\tname\n1\t<b>M1</b>\n5\tA1\n")
    monkeypatch.setattr(dialogs, "ask_open_file", lambda *_: table)
    assert panel.options.names_button.isVisible()
    panel.options.names_button.click()
    wait_for_results(qtbot, panel)
    assert panel.table.model().index(0, 1).data() == "<b>M1</b>"


def test_many_files_share_one_table_and_one_layer(qtbot, panel, view, tmp_path):
    panel.open_paths(
        [
            save_volume(create_blob(centre, 4), tmp_path / f"{name}.nii")
            for name, centre in (("a", HAND), ("b", HESCHL))
        ]
    )
    assert [result.words[0].word for result in wait_for_results(qtbot, panel)] == ["hand", "sound"]
    panel.table.select_record(1)
    qtbot.waitUntil(lambda: [layer.name for layer in view.layers] == ["Atlas", "b.nii"])


def test_corpus_density_is_removed_with_its_corpus(qtbot, panel, session, view, synthetic_corpus):
    session.set_corpus(corpus := create_corpus([("", [[HAND]])]))
    panel.open_corpus(corpus)
    assert wait_for_results(qtbot, panel)[0].words[0].word == "hand" and view.layers[-1].unit == "density"
    session.set_corpus(synthetic_corpus)
    assert panel.results == [] and len(view.layers) == 1
