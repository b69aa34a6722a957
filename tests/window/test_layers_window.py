import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QRect, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QLineEdit, QSplitter
from scipy.stats import norm

from atlas_core.fetch.catalog import PUBLIC_CORPORA, get_cache_directory
from tests.figures import create_asymmetric_image
from tests.images import LEFT_PEAK, RIGHT_TROUGH
from tests.window.driver import LEFT, process_events_for, wait_until
from voxicon.gui.panels.layers.loading import MAX_LAYER_COUNT
from voxicon.gui.state.literature import create_literature_loader
from voxicon.gui.state.preferences import open_preferences
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets import dialogs
from voxicon.rendering.layers.values import ATLAS_KEY, AtlasLayer, FociLayer


def test_first_launch_describes_one_corpus_and_fits_a_laptop_screen(open_window):
    driver = open_window(with_sample=False)
    tab, source = driver.tab, driver.session.atlas.provenance
    assert driver.session.corpus is None and source.corpus_name in tab.corpus.name.text()
    assert f"{source.articles:,} articles" in tab.corpus.counts.text()

    driver.window.resize(1366, 728)  # a title bar takes the rest of 768 px
    for key in tab.dock.panel_keys:
        tab.dock.show_panel(key)
        process_events_for(20)
        assert driver.window.size().height() == 728 and tab.views.height() > 300
        panels = (tab.corpus, tab.views, tab.dock, tab.side_tabs, tab.voxel)
        boxes = [QRect(panel.mapTo(tab, QPoint()), panel.size()) for panel in panels]
        assert all(tab.rect().contains(box) and sum(map(box.intersects, boxes)) == 1 for box in boxes)
        area = tab.dock.pages.currentWidget()
        assert not (area.verticalScrollBar().maximum() or area.horizontalScrollBar().maximum()), key


def test_dropped_map_becomes_an_editable_layer_with_clusters(
    open_window, synthetic_atlas_file, map_file, set_dialog_path
):
    driver = open_window(synthetic_atlas_file)
    view, tab, atlas = driver.view, driver.tab, driver.session.atlas
    driver.drop_paths(map_file)
    driver.wait_for_jobs()
    assert driver.session.atlas.voxel_weights is atlas.voxel_weights
    assert [layer.name for layer in view.layers] == ["Atlas", "<b>z.nii"] and tab.layers.isVisible()

    editor = tab.layers.editor
    editor.threshold.selectAll()
    QTest.keyClicks(editor.threshold, "3,5\r")
    assert view.current_layer.scale.threshold == view.current_layer.scale.minimum == 3.5
    assert tab.views.caption.description.text() == "<b>z.nii, threshold 3.5"

    driver.click_button(tab.layers.clusters_button)
    panel = tab.dock.get_panel("clusters")
    wait_until(lambda: len(panel.table.records) == 2)
    for row, peak in enumerate((LEFT_PEAK, RIGHT_TROUGH)):
        cell = panel.table.visualRect(panel.table.model().index(row, 1))
        QTest.mouseClick(panel.table.viewport(), LEFT, pos=cell.center())
        assert view.cursor == peak
    assert tab.views.caption.value.text() == "−6 at the cursor"
    set_dialog_path(table_path := map_file.with_name("clusters.csv"))
    driver.click_button(panel.save_button)
    driver.wait_for_jobs()
    rows = list(csv.DictReader(table_path.read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["x"], float(row["peak_value"])) for row in rows] == [("-48", 8), ("52", -6)]

    editor.threshold.setValue(7)
    wait_until(lambda: len(panel.clusters) == 1)
    driver.session.show_atlas("overview")
    driver.wait_for_jobs()
    assert view.layers[-1].scale.threshold == 7
    driver.click_button(tab.layers.remove_button)
    assert [layer.key for layer in view.layers] == [ATLAS_KEY] and driver.get_messages() == []


def test_atlas_foci_and_corrupt_files_as_layers(open_window, synthetic_atlas_file, foci_file, tmp_path):
    driver = open_window()
    view, atlas, corpus = driver.view, driver.session.atlas, driver.session.corpus
    (corrupt := tmp_path / "corrupt.nii").write_bytes(b"not an image")
    driver.drop_paths(synthetic_atlas_file, target=driver.tab.views)
    driver.drop_paths(corrupt, foci_file, target=driver.tab.layers)
    driver.wait_for_jobs()
    assert driver.session.atlas is atlas and driver.session.corpus is corpus
    assert [type(layer) for layer in view.layers] == [AtlasLayer, AtlasLayer, FociLayer]
    assert view.layers[-1].visible_points.tolist() == [list(LEFT_PEAK), list(RIGHT_TROUGH)]
    (message,) = driver.get_messages()
    assert "corrupt.nii" in message

    driver.drop_paths(
        *(tmp_path / f"{index}.nii" for index in range(MAX_LAYER_COUNT)), target=driver.tab.layers
    )
    assert f"at most {MAX_LAYER_COUNT} layers" in driver.get_messages()[-1] and len(view.layers) == 3

    driver.drop_paths(foci_file)
    wait_until(lambda: view.get_layer("corpus"))
    assert driver.session.atlas is atlas and len(driver.session.corpus.foci) == 2


def test_ambiguous_image_becomes_a_layer_only_after_its_kind_is_given(
    open_window, synthetic_atlas_file, tmp_path, monkeypatch
):
    driver, template = open_window(synthetic_atlas_file), create_asymmetric_image()
    p_values = np.random.default_rng(0).uniform(1e-4, 1, template.shape)
    nib.save(nib.Nifti1Image(p_values, template.affine, template.header), path := tmp_path / "a.nii")
    answers = [None, "p-values"]
    monkeypatch.setattr(dialogs, "ask_choice", lambda parent, question, choices: answers.pop(0))
    driver.drop_paths(path)
    wait_until(driver.workspace.query_actions.decode_panel.question.isVisible)
    driver.wait_for_jobs()
    assert len(answers) == 2  # Decode asks, so no dialog does

    driver.drop_paths(path, target=driver.tab.layers)
    wait_until(lambda: len(answers) == 1)
    driver.wait_for_jobs()
    assert len(driver.view.layers) == 1

    driver.drop_paths(path, target=driver.tab.layers)
    wait_until(lambda: len(driver.view.layers) == 2)
    np.testing.assert_allclose(driver.view.current_layer.volume.data, norm.isf(p_values / 2), atol=1e-4)


def test_layout_is_restored_and_version_1_preferences_open(open_window):
    columns = QSplitter()  # version 1.0.0 saved only splitter states
    for _ in range(3):
        columns.addWidget(QLineEdit())
    columns.resize(1280, 100)
    columns.setSizes([330, 550, 400])
    open_preferences().setValue("layout/columns", columns.saveState())
    driver = open_window(with_sample=False)
    assert driver.tab.sizes()[2] == pytest.approx(400, abs=12) and driver.view.view_name == "cube"

    driver.workspace.query_actions.search.trigger()
    assert driver.window.focusWidget() is driver.workspace.query_actions.search_panel.text
    driver.tab.side_tabs.select_tab("layers")
    driver.click_button(driver.tab.views.buttons["slices"])
    sizes = driver.tab.sizes(), driver.tab.dock.height()
    driver.tab.maximise_action.trigger()
    process_events_for(20)
    assert driver.tab.views.size() == driver.tab.size()
    driver.tab.maximise_action.trigger()
    process_events_for(20)
    driver.window.close()

    driver = open_window(with_sample=False)
    tab = driver.tab
    assert (driver.view.view_name, tab.dock.current_key, tab.side_tabs.current_key) == (
        "slices",
        "search",
        "layers",
    )
    assert (tab.sizes(), tab.dock.height()) == (
        pytest.approx(sizes[0], abs=2),
        pytest.approx(sizes[1], abs=2),
    )


@pytest.mark.parametrize("name", ["new directory", "existing"])
def test_output_directory_dialog_accepts_typed_name(qapp, tmp_path, monkeypatch, name):
    (tmp_path / "existing").mkdir()
    monkeypatch.chdir(tmp_path)

    def type_name():
        dialog = QApplication.activeModalWidget()
        QTimer.singleShot(3000, dialog.reject)
        QTest.keyClicks(dialog.findChild(QLineEdit, "fileNameEdit"), name + "\r")

    QTimer.singleShot(0, type_name)
    assert dialogs.ask_output_directory(None, "Export", "export") == tmp_path / name


def test_dismissed_layer_stays_dismissed_after_an_atlas_switch(open_window, map_file):
    driver = open_window(map_file)
    view, queries = driver.view, driver.workspace.query_actions
    driver.wait_for_jobs()
    view.request_search("pain")
    driver.wait_for_jobs()
    _, file_layer, search_layer = view.layers
    view.update_layer(file_layer.key, visible=False)
    view.remove_layer(search_layer.key)
    for slot in ("detailed", "overview"):
        driver.session.show_atlas(slot)
        driver.wait_for_jobs()
        assert [layer.key for layer in view.layers if layer.visible] == [ATLAS_KEY]

    queries.decode_panel.show_link.click()
    view.request_search("pain")
    driver.wait_for_jobs()
    assert [layer.visible for layer in view.layers] == [True] * 3


def test_optional_jobs_wait_for_the_first_frame(open_window, monkeypatch):
    pending_states = []
    monkeypatch.setattr("voxicon.gui.panels.voxel.top_articles.ATLAS_DELAY_MS", 0)
    monkeypatch.setattr(
        "voxicon.gui.panels.voxel.top_articles.create_literature_loader",
        lambda session: (
            pending_states.append(session.findChild(ViewState).is_first_frame_pending)
            or create_literature_loader(session)
        ),
    )
    open_window(with_sample=False)
    wait_until(lambda: pending_states)
    assert pending_states == [False]


def test_run_opens_the_downloaded_corpus_of_a_builtin_atlas(open_window, synthetic_corpus, monkeypatch):
    driver = open_window(with_sample=False)
    session, tab = driver.session, driver.tab
    assert not tab.run.run_button.isEnabled() and tab.corpus.neuroquery_link.text() == "Download NeuroQuery"

    directory = get_cache_directory("neuroquery")
    directory.mkdir(parents=True)
    for file in PUBLIC_CORPORA["neuroquery"].files:
        (directory / file.name).touch()
    corpus = replace(synthetic_corpus, name="NeuroQuery")
    monkeypatch.setattr("voxicon.gui.panels.corpus.loading.download_corpus", lambda *_, **__: directory)
    monkeypatch.setattr("voxicon.gui.panels.corpus.loading.load_corpus", lambda *_, **__: corpus)
    monkeypatch.setattr("voxicon.gui.state.run_state.list_missing_steps", lambda atlas: ())
    session.update_settings(factors=2, restarts=1)
    session.show_atlas("detailed")
    driver.wait_for_jobs()
    assert tab.corpus.neuroquery_link.text() == "Open NeuroQuery"
    driver.click_button(tab.run.run_button)
    wait_until(lambda: session.active_slot == "own")
    assert session.atlas.corpus is corpus and session.atlas.factors == 2


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_real_clicks_in_the_whole_window(map_file, pytestconfig):
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"]
    stdout = subprocess.check_output(
        [*screen, sys.executable, "-m", "tests.window.real_window_clicks", map_file],
        env=os.environ | {"QT_QPA_PLATFORM": "xcb"},
        cwd=pytestconfig.rootpath,
        timeout=120,
    )
    report = json.loads(stdout.splitlines()[-1])
    assert report["threshold"] == pytest.approx(4, abs=0.4)
    for name, tolerance in (("surface", 12), ("slices", 2)):
        assert np.abs(np.subtract(report[name], [LEFT_PEAK, RIGHT_TROUGH])).max() <= tolerance
