import gc
import random
from dataclasses import replace

import nibabel
import numpy as np
import psutil
import pytest
from PyQt6.QtCore import QObject
from PyQt6.QtGui import QImage

from atlas_core.corpus.filter import CorpusFilter
from atlas_core.mask import region_mask
from atlas_core.model.atlas import Atlas
from atlas_core.model.build import build_atlas
from atlas_core.query.factor_peak import find_factor_peak
from atlas_core.query.lookup import read_place
from atlas_core.storage.atlas_file import save_atlas
from tests.synthetic import create_synthetic_corpus
from tests.window.driver import process_events_for, wait_until
from voxicon.gui.panels.export.directory_dialog import DirectoryDialog
from voxicon.gui.widgets import dialogs


def get_first_word(driver):
    return driver.tab.voxel.words.model().index(0, 0).data()


@pytest.mark.parametrize("corpus", ["brede", "sample"])
def test_load_run_click_export(corpus, open_window, set_dialog_path, tmp_path, request):
    path = request.getfixturevalue("real_data") / "brede/brede_layout_185.xml" if corpus == "brede" else None
    driver = open_window()
    if path:
        set_dialog_path(path)
        driver.workspace.corpus_actions.open_files.trigger()
        wait_until(lambda: len(driver.session.corpus.articles) == 185)
    driver.build_atlas()
    atlas = driver.session.atlas
    assert (
        atlas.corpus is driver.session.corpus
        and "not the loaded" not in driver.workspace.atlas_bar.caption.text()
    )

    driver.view.set_visible_factors(frozenset({2}))
    driver.wait_for_cube()
    driver.click_cube(find_factor_peak(atlas, 2))
    result = read_place(atlas, driver.view.cursor)
    assert result.factor == 2 and get_first_word(driver) == result.words[0].word

    directory = tmp_path / "карта 脳 export"
    set_dialog_path(directory)
    driver.workspace.export_actions.export_nifti.trigger()
    dialog = driver.window.findChild(DirectoryDialog)
    dialog.with_figure.setChecked(corpus == "sample")
    driver.click_button(dialog.export)
    driver.wait_for_jobs()
    assert driver.get_messages() == []
    labels = nibabel.load(directory / "labels.nii.gz")
    clicked = np.rint(nibabel.affines.apply_affine(np.linalg.inv(labels.affine), result.mni)).astype(int)
    assert labels.dataobj[tuple(clicked)] == 2
    assert atlas.corpus.fingerprint in (directory / "provenance.json").read_text(encoding="utf-8")
    if corpus == "sample":
        assert QImage(str(directory / "cube.png")).width() >= 3000


def test_masked_atlas_shows_mask_caption_and_moves_cursor_inside(open_window):
    driver = open_window()
    extent, settings = driver.tab.viewport.toolbar.extent, driver.session.update_settings
    settings(factors=2, restarts=1, mask=region_mask(["Insula_L", "Insula_R"]), filter=CorpusFilter("memory"))
    driver.build_atlas()
    assert "memory · within insula" in driver.workspace.atlas_bar.caption.text()
    assert (
        driver.view.cursor_result.region.startswith("Insula")
        and get_first_word(driver)
        and extent.value() == 100
    )
    extent.setValue(60)
    driver.build_atlas()
    assert extent.value() == 60
    driver.session.show_atlas("overview")
    assert extent.value() == 20


def measure_resource_usage(driver):
    driver.wait_for_jobs()
    process_events_for(10)
    gc.collect()
    atlas_count = sum(type(instance) is Atlas for instance in gc.get_objects())
    return psutil.Process().memory_info().rss, len(driver.window.findChildren(QObject)), atlas_count


def test_200_random_operations_leave_no_stale_state_or_leak(
    open_window, synthetic_atlas, synthetic_atlas_file, monkeypatch
):
    monkeypatch.setattr("voxicon.gui.state.run_state.list_missing_steps", lambda atlas: ())  # for speed
    other = replace(create_synthetic_corpus(12, seed=1), name="other")
    other_file = synthetic_atlas_file.with_name("other.voxicon")
    save_atlas(
        build_atlas(other, replace(synthetic_atlas.settings, factors=2, restarts=1), term_model=False),
        other_file,
    )
    driver = open_window(synthetic_atlas_file)
    session, rng = driver.session, random.Random(0)
    monkeypatch.setattr(dialogs, "ask_choice", lambda parent, question, answers: answers[-1])
    expected_results = []  # the pending result: a path, or a build's corpus and settings
    shown_atlases = [session.atlas]

    def check_new_atlas():
        user_document = session.documents["own"]
        if user_document.atlas is not shown_atlases[0]:
            assert expected_results == [
                user_document.path or (user_document.atlas.corpus, user_document.atlas.settings)
            ]
            shown_atlases[0] = user_document.atlas
            loaded_from_file.append(expected_results.pop() in (synthetic_atlas_file, other_file))

    def start_build():
        session.update_settings(seed=rng.randrange(99), factors=rng.randint(2, 4), restarts=1)
        expected_results[:] = [(session.corpus, session.settings)]
        session.start_build()

    def cancel_job():
        expected_results.clear()
        session.jobs.cancel()

    def open_file():
        expected_results[:] = [rng.choice([synthetic_atlas_file, other_file])]
        driver.drop_paths(*expected_results)

    def click_random_point():
        driver.click_cube([rng.uniform(-60, 60) for _ in range(3)])

    def switch_tab():
        driver.workspace.tabs.setCurrentIndex(1 - driver.workspace.tabs.currentIndex())

    def switch_atlas():
        session.show_atlas(rng.choice(["overview", "own", "own"]))

    loaded_from_file, operations = (
        [],
        [start_build, start_build, cancel_job, open_file, click_random_point, switch_tab, switch_atlas],
    )
    session.atlas_changed.connect(check_new_atlas)
    driver.wait_for_cube()
    for round_number in range(200):
        rng.choice(operations)()
        process_events_for(rng.choice([0, 2, 10]))
        if round_number % 10 == 9:
            driver.wait_for_jobs()
            assert expected_results == []
        result = read_place(session.atlas, driver.view.cursor)
        assert get_first_word(driver) == (result.words[0].word if result.words else None)
        if round_number == 79:
            baseline = measure_resource_usage(driver)

    memory, object_count, atlas_count = np.subtract(measure_resource_usage(driver), baseline)
    assert set(loaded_from_file) == {True, False} and driver.get_messages() == []
    assert memory < 60e6 and object_count < 20 and atlas_count <= 3
