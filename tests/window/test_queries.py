import csv
from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QWidget

from atlas_core.model.build import build_atlas
from atlas_core.query.search import predict_map
from atlas_core.storage.atlas_file import save_atlas
from tests.maps import HAND, HESCHL, create_blob, create_empty_map, save_volume, stack_volumes
from tests.window.driver import add_atlas_run, click_table_text
from voxicon.gui.panels.queries import query_panel
from voxicon.gui.panels.queries.actions import QueryActions


@pytest.fixture
def query_actions(qtbot, session, view, synthetic_atlas):
    parent = QWidget()
    qtbot.addWidget(parent)
    add_atlas_run(session, synthetic_atlas)
    actions = QueryActions(session, view, parent)
    parent.show()
    yield actions
    for window in parent.findChildren(query_panel.QueryPanel):
        window.close()


@pytest.fixture
def atlas_option(synthetic_atlas, tmp_path):
    save_atlas(synthetic_atlas, tmp_path / "a.voxicon")
    return "--atlas", tmp_path / "a.voxicon"


@pytest.fixture
def save_result(qtbot, monkeypatch, tmp_path):
    """Click a window's Save button, and return the saved path."""

    def click_save_button(window, name):
        monkeypatch.setattr(query_panel, "ask_save_file", lambda *_: tmp_path / name)
        with qtbot.waitSignal(window.session.status_message_posted):
            window.save_button.click()
        return tmp_path / name

    return click_save_button


@pytest.fixture(scope="module")
def other_atlas(synthetic_corpus, synthetic_atlas):
    return build_atlas(synthetic_corpus, replace(synthetic_atlas.settings, factors=2, restarts=1))


def wait_for_result(qtbot, window):
    qtbot.waitUntil(lambda: window.save_button.isEnabled() and not window.jobs.busy, timeout=30_000)
    if hasattr(window, "table"):
        qtbot.waitUntil(lambda: not window.table.jobs.busy)
    return window


def test_actions_are_disabled_until_inputs_are_loaded(
    qtbot, session, view, synthetic_corpus, synthetic_atlas
):
    qtbot.addWidget(parent := QWidget())
    actions = QueryActions(session, view, parent)
    assert not actions.search.isEnabled() and not actions.choose_k.isEnabled()
    add_atlas_run(session, synthetic_atlas)
    session.set_corpus(synthetic_corpus)
    assert actions.search.isEnabled() and actions.choose_k.isEnabled()


def test_action_selects_its_tab(query_actions):
    query_actions.search.trigger()
    query_actions.decode.trigger()
    assert query_actions.decode_panel.isVisible() and not query_actions.search_panel.isVisible()


def test_pasted_peaks_are_marked_and_match_cli(
    qtbot, query_actions, view, save_result, cli_json, atlas_option, tmp_path
):
    text = "label\tx\ty\tz\n<b>M1</b>\t−38\t-22\t56\nbad\t1\t2\t\nA1\t-50\t-20\t8\n"
    query_actions.peaks.trigger()
    query_actions.peaks_panel.text.setPlainText(text)
    window = wait_for_result(qtbot, query_actions.peaks_panel)
    assert view.points["peaks"].tolist() == [list(HAND), list(HESCHL)]
    assert "line 3" in window.banner.label.text()
    assert window.table.model().index(0, 0).data() == "<b>M1</b>"
    window.table.select_record(1)
    assert view.cursor == HESCHL

    (tmp_path / "peaks.tsv").write_text(text, encoding="utf-8")
    cli_json("words", *atlas_option, "--peaks", tmp_path / "peaks.tsv", "-o", tmp_path / "command.csv")
    assert save_result(window, "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    window.close()
    assert "peaks" not in view.points


def test_peak_file_uses_selected_space(qtbot, query_actions, view, tmp_path):
    (path := tmp_path / "peaks.txt").write_text("-42 20 14\n")
    query_actions.peaks_panel.open_path(path)
    wait_for_result(qtbot, query_actions.peaks_panel).space.setCurrentText("Talairach")
    wait_for_result(qtbot, query_actions.peaks_panel)
    assert view.points["peaks"][0] == pytest.approx((-43.77, 23.25, 10.1), abs=0.01)


def test_decoded_map_is_shown_and_matches_cli(
    qtbot, query_actions, view, save_result, cli_json, atlas_option, tmp_path
):
    path = save_volume(stack_volumes(create_blob(HAND), create_blob(HESCHL)), tmp_path / "two.nii")
    query_actions.decode_path(path)
    window = wait_for_result(qtbot, query_actions.decode_panel)
    assert window.matches.words.bars[0].word == "hand" and view.layers[-1].volume.sample_points([HAND]) > 0.9
    window.table.select_record(1)
    qtbot.waitUntil(lambda: view.layers[-1].name == "two.nii, volume 2")
    assert (
        window.matches.words.bars[0].word == "sound" and view.layers[-1].volume.sample_points([HESCHL]) > 0.9
    )
    cli_json("decode", path, *atlas_option, "-o", tmp_path / "command.csv")
    assert save_result(window, "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()

    with qtbot.waitSignal(window.jobs.failed):
        window.options.sign.setCurrentText("Negative")
    assert "no negative value" in window.banner.label.text() and window.matches.words.bars == ()


def test_map_is_shown_when_decoding_fails(qtbot, query_actions, view, tmp_path):
    with qtbot.waitSignal(query_actions.decode_panel.jobs.failed):
        query_actions.decode_path(save_volume(create_empty_map(4), tmp_path / "blank.nii"))
    assert (
        "is empty" in query_actions.decode_panel.banner.label.text() and view.layers[-1].name == "blank.nii"
    )
    assert not query_actions.decode_panel.save_button.isEnabled()


def test_search_matches_cli(qtbot, query_actions, view, save_result, cli_json, atlas_option, tmp_path):
    view.request_search("pitch xyzzy")
    window = wait_for_result(qtbot, query_actions.search_panel)
    assert [bar.word for bar in window.used.bars] == ["pitch"]
    assert window.ignored_word_labels["Unknown"].text() == "Unknown: xyzzy"
    assert np.linalg.norm(np.subtract(view.cursor, HESCHL)) < 9
    cli_json("search", "pitch xyzzy", "--fdr", 0.05, *atlas_option, "-o", tmp_path / "command.nii")
    assert save_result(window, "window.nii").read_bytes() == (tmp_path / "command.nii").read_bytes()

    with qtbot.waitSignal(window.jobs.failed):
        window.text.setText("xyzzy")
    assert view.get_layer("search") is None and not window.save_button.isEnabled()


def test_search_completes_terms_and_contrasts_two_texts(qtbot, query_actions, view):
    query_actions.search.trigger()
    window = query_actions.search_panel
    qtbot.keyClicks(window.text, "hand fin")
    assert window.text.completions.stringList()[0] == "finger"
    popup = window.text.term_completer.popup()
    qtbot.keyClick(popup, Qt.Key.Key_Down)
    qtbot.keyClick(popup, Qt.Key.Key_Return)
    window.versus.setText("sound")
    wait_for_result(qtbot, window)
    assert view.get_layer("search").name == "hand, finger versus sound (FDR 0.05)"
    hand_z, heschl_z = window.grid_map.volume.sample_points([HAND, HESCHL])
    assert hand_z > 3 and heschl_z < -3


def test_clicked_word_shows_its_z_map_and_retains_cursor(qtbot, query_actions, view, synthetic_atlas):
    view.request_term_map("sound")
    qtbot.waitUntil(lambda: view.get_layer("term") is not None)
    layer = view.get_layer("term")
    assert layer.scale.threshold == predict_map(synthetic_atlas, "sound", fdr=0.05).threshold
    assert layer.volume.sample_points([HESCHL]) > layer.scale.threshold and view.cursor == HAND


def test_coactivation_matches_cli(qtbot, query_actions, view, save_result, cli_json, atlas_option, tmp_path):
    view.request_coactivation()
    window = wait_for_result(qtbot, query_actions.coactivation_panel)
    view.move_cursor(HESCHL)
    assert window.grid_map.mni == HAND and view.get_layer("coactivation").volume.sample_points([HAND]) > 3
    cli_json("coactivation", "--at", *HAND, "--fdr", 0.05, *atlas_option, "-o", tmp_path / "command.nii")
    assert save_result(window, "window.nii").read_bytes() == (tmp_path / "command.nii").read_bytes()


def test_peak_evidence_matches_cli(qtbot, query_actions, save_result, cli_json, atlas_option, tmp_path):
    (path := tmp_path / "peaks.txt").write_text("-38 -22 56\n-50 -20 8\n")
    query_actions.peaks_panel.open_path(path)
    wait_for_result(qtbot, query_actions.peaks_panel)
    query_actions.evidence.trigger()
    window = wait_for_result(qtbot, query_actions.evidence_panel)
    qtbot.keyClick(window.target_combo, Qt.Key.Key_Down)
    wait_for_result(qtbot, window)
    for suffix in (".csv", ".bib"):
        document = cli_json("evidence", "--peaks", path, *atlas_option, "-o", tmp_path / f"command{suffix}")
        assert (
            save_result(window, f"window{suffix}").read_bytes()
            == (tmp_path / f"command{suffix}").read_bytes()
        )
    assert [tuple(entry["mni"]) for entry in document] == [HAND, HESCHL]


def test_switching_tabs_retains_results_and_layers(qtbot, query_actions, view, tmp_path):
    view.request_search("pitch")
    prediction = wait_for_result(qtbot, query_actions.search_panel).grid_map
    query_actions.decode_path(save_volume(create_blob(HAND), tmp_path / "hand.nii"))
    wait_for_result(qtbot, query_actions.decode_panel)
    query_actions.search.trigger()
    assert query_actions.search_panel.grid_map is prediction
    assert [layer.name for layer in view.layers] == ["Atlas", "pitch (FDR 0.05)", "hand.nii"]


def test_evidence_tracks_cursor_and_matches_cli(
    qtbot, query_actions, view, save_result, cli_json, atlas_option, monkeypatch
):
    view.request_evidence(None, None)
    window = wait_for_result(qtbot, query_actions.evidence_panel)
    view.move_cursor(HESCHL)
    wait_for_result(qtbot, window)
    expected = cli_json("evidence", *atlas_option, "--at", *HESCHL)["articles"]
    rows = list(csv.DictReader(save_result(window, "evidence.csv").read_text().splitlines()))
    assert [(row["pmid"], float(row["share"])) for row in rows[:20]] == [
        (e["pmid"], e["share"]) for e in expected
    ]

    opened_urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened_urls.append(url.toString()))
    window.table.select_record(0)
    window.pubmed_button.click()
    assert opened_urls == [expected[0]["url"]]
    assert opened_urls[0] in window.banner.label.text()  # since no browser reported success
    assert np.array_equal(view.points["evidence"], window.evidence.articles[0].foci)


def test_evidence_shows_download_link_until_corpus_is_loaded(
    qtbot, query_actions, session, synthetic_corpus, synthetic_atlas
):
    provenance = replace(synthetic_atlas.provenance, corpus_name="NeuroQuery")
    add_atlas_run(session, replace(synthetic_atlas, corpus=None, provenance=provenance))
    window = query_actions.evidence_panel
    with qtbot.waitSignal(window.jobs.failed):
        query_actions.evidence.trigger()
    with qtbot.waitSignal(session.download_requested) as request:  # nothing here is connected to it
        window.download.link.click()
    assert request.args == ["neuroquery"]
    session.set_corpus(synthetic_corpus)
    assert wait_for_result(qtbot, window).evidence.articles and not window.banner.isVisible()


def test_atlas_change_invalidates_results(qtbot, query_actions, session, view, other_atlas, tmp_path):
    (path := tmp_path / "peaks.txt").write_text("-38 -22 56\n")
    query_actions.peaks_panel.open_path(path)
    query_actions.decode_path(save_volume(create_blob(HAND), tmp_path / "hand.nii"))
    view.request_search("hand")
    view.request_evidence(3, None)
    windows = peaks, decode, search, evidence = (
        query_actions.peaks_panel,
        query_actions.decode_panel,
        query_actions.search_panel,
        query_actions.evidence_panel,
    )
    for window in windows:
        wait_for_result(qtbot, window)
    previous_map = search.grid_map

    add_atlas_run(session, other_atlas)
    assert not any(
        (peaks.result_table, decode.results, search.grid_map, evidence.evidence, view.get_layer("search"))
    )
    for window in windows:
        wait_for_result(qtbot, window)
    assert peaks.result_table.factor_names == other_atlas.factor_names
    assert {match.name for match in decode.results[0].factors} <= set(other_atlas.factor_names)
    assert search.grid_map is not previous_map
    assert "factor" not in evidence.evidence.subject  # the new atlas has no factor 3


def test_selected_k_updates_build_settings(qtbot, query_actions, session, synthetic_corpus):
    session.set_corpus(synthetic_corpus)
    session.update_settings(grid=12, restarts=1)
    session.request_choose_k()
    window = query_actions.choose_k_window
    window.factor_counts_edit.setText("two")
    window.run_button.click()
    assert "whole numbers" in window.banner.label.text()
    window.factor_counts_edit.setText("3, 1")
    window.run_button.click()
    wait_for_result(qtbot, window)
    assert [[score.factor_count for score in curve.scores] for curve in window.curves] == [[1, 3], [1, 3]]
    assert not window.grab().isNull()
    window.use_button.click()
    assert session.settings.factors == 3

    query_actions.choose_k.trigger()
    assert window.results
    session.update_settings(sigma=8)
    assert window.results == [] and not window.use_button.isEnabled()


def test_click_on_a_word_in_a_table_requests_its_map(qtbot, query_actions, view, synthetic_atlas):
    view.term_map_requested.connect((requests := []).append)
    query_actions.peaks.trigger()
    query_actions.peaks_panel.text.setPlainText("-38 -22 56")
    panel = wait_for_result(qtbot, query_actions.peaks_panel)
    panel.resize(1200, 260)
    expected = [entry.word for entry in panel.result_table.results[0].words[:2]]
    for word in expected:
        click_table_text(panel.table, 2, word)
    click_table_text(panel.table, 3, "Left")
    assert requests == expected


def test_search_replaces_the_map_of_a_clicked_word(qtbot, query_actions, view):
    view.request_term_map("sound")
    qtbot.waitUntil(lambda: view.get_layer("term") is not None)
    view.request_search("hand")
    wait_for_result(qtbot, query_actions.search_panel)
    assert view.get_layer("term") is None and view.get_layer("search") is not None
