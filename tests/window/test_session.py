import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from atlas_core.storage.atlas_file import load_atlas
from tests.synthetic import create_synthetic_corpus
from tests.window.driver import add_atlas_run, wait_until
from voxicon.gui.state.documents import MAX_RUN_COUNT
from voxicon.gui.state.jobs import JobRunner


def wait_for_jobs(session):
    wait_until(
        lambda: (
            not (
                session.jobs.busy
                or session.saving.busy
                or session.switching.busy
                or session.statistics_jobs.busy
            )
        )
    )


@pytest.fixture
def fitted_session(session, synthetic_corpus, monkeypatch):
    monkeypatch.setattr("voxicon.gui.state.run_state.list_missing_steps", lambda atlas: ())  # for speed
    session.set_corpus(synthetic_corpus)
    session.update_settings(factors=3, restarts=2)
    session.start_build()
    wait_for_jobs(session)
    return session


def test_cancelled_job_result_is_discarded_after_completion(qtbot):
    jobs, results = JobRunner(), []
    jobs.start(lambda progress: "old", results.append)
    for thread in threading.enumerate():
        if thread.name == "voxicon-job":
            thread.join()
    jobs.start(lambda progress: "new", results.append)
    wait_until(lambda: not jobs.busy)
    assert results == ["new"]


def test_changes_are_detected_by_value(fitted_session):
    atlas = fitted_session.atlas
    fitted_session.update_settings(sigma=8.0)
    fitted_session.add_stop_word("gaze")
    assert fitted_session.list_changes_since(atlas) == ["sigma", "stop_words"]
    fitted_session.update_settings(sigma=10.0, stop_words=atlas.settings.stop_words)
    fitted_session.set_corpus(create_synthetic_corpus())
    assert fitted_session.list_changes_since(atlas) == []
    fitted_session.set_corpus(create_synthetic_corpus(seed=1))
    assert fitted_session.list_changes_since(atlas) == ["corpus"]


def test_atlas_records_settings_at_build_start(fitted_session):
    fitted_session.start_build()
    fitted_session.update_settings(seed=5)
    wait_for_jobs(fitted_session)
    assert fitted_session.atlas.settings.seed == 0
    assert fitted_session.list_changes_since(fitted_session.atlas) == ["seed"]


def test_factor_colors_persist_across_refit(fitted_session):
    def get_grasping_factor():
        return fitted_session.atlas.word_labels[fitted_session.atlas.words.index("grasping")]

    fitted_session.recolor_factor(int(get_grasping_factor()), "#123456")
    fitted_session.update_settings(seed=3, grid=10.0)
    fitted_session.start_build()
    wait_for_jobs(fitted_session)
    assert fitted_session.atlas.grid.spacing == 10
    assert fitted_session.atlas.colors[get_grasping_factor() - 1] == "#123456"


def test_failed_build_or_open_preserves_atlas(fitted_session, qtbot, tmp_path):
    atlas, corrupt = fitted_session.atlas, tmp_path / "cut.voxicon"
    corrupt.write_bytes(b"PK")
    fitted_session.update_settings(factors=150)
    for start, cause in (
        (fitted_session.start_build, "K is 150"),
        (lambda: fitted_session.open_atlas(corrupt), "cut.voxicon"),
    ):
        with qtbot.waitSignal(fitted_session.jobs.failed) as failure:
            start()
        assert cause in str(failure.args[0])
    assert fitted_session.atlas is atlas


def test_showing_builtin_atlas_preserves_user_atlas_and_build(fitted_session):
    user_atlas = fitted_session.atlas
    fitted_session.show_atlas("overview")
    wait_for_jobs(fitted_session)
    assert not fitted_session.matches_corpus(fitted_session.atlas)
    fitted_session.show_atlas("own")
    assert fitted_session.atlas is user_atlas
    fitted_session.start_build()
    fitted_session.show_atlas("overview")
    wait_for_jobs(fitted_session)
    assert fitted_session.active_slot == "own" and fitted_session.atlas is not user_atlas


@pytest.mark.parametrize(("name", "expected"), [("corrected", {1: "corrected"}), ("", {})])
def test_rename_during_run_replaces_the_earlier_custom_name(fitted_session, name, expected):
    first = fitted_session.document
    fitted_session.rename_factor(1, "misspelt")
    fitted_session.start_build()
    fitted_session.rename_factor(1, name)
    wait_for_jobs(fitted_session)
    assert fitted_session.document is not first
    assert fitted_session.atlas.custom_names == expected


def test_new_run_keeps_the_previous_one_and_names_typed_during_it(fitted_session):
    first = fitted_session.document
    fitted_session.start_build()
    fitted_session.rename_factor(1, "typed during the run")
    wait_for_jobs(fitted_session)
    second = fitted_session.document
    assert fitted_session.runs.documents == [first, second]
    assert second.atlas.factor_names[0] == "typed during the run"
    assert fitted_session.list_unsaved_documents() == [second]
    fitted_session.show_run(first)
    assert fitted_session.atlas is first.atlas
    fitted_session.rename_factor(2, "only in the first")
    fitted_session.show_run(second)
    assert fitted_session.list_unsaved_documents() == [second, first]


def test_run_limit_drops_only_runs_without_unsaved_work(session, synthetic_atlas):
    add_atlas_run(session, replace(synthetic_atlas, custom_names={1: "mine"}))
    for _ in range(MAX_RUN_COUNT + 2):
        add_atlas_run(session, synthetic_atlas)
    assert [run.number for run in session.runs.documents] == [1, *range(5, MAX_RUN_COUNT + 4)]


def test_statistics_follow_the_atlas_and_equal_a_full_build(
    session, synthetic_corpus, synthetic_atlas, qtbot
):
    session.set_corpus(synthetic_corpus)
    session.apply_settings(synthetic_atlas.settings)
    completed = []

    def edit_new_atlas():
        assert session.atlas.name_p is None and session.atlas.term_model is None
        session.rename_factor(1, "mine")
        session.call_after_statistics(lambda: completed.append(session.atlas))

    session.atlas_changed.connect(edit_new_atlas)
    session.start_build()
    wait_for_jobs(session)
    (atlas,) = completed
    assert atlas is session.atlas and atlas.custom_names == {1: "mine"} and atlas.term_model is not None
    np.testing.assert_array_equal(atlas.word_p, synthetic_atlas.word_p)
    np.testing.assert_array_equal(atlas.voxel_stability, synthetic_atlas.voxel_stability)


def test_saving_completes_pending_statistics(session, synthetic_corpus, tmp_path):
    session.set_corpus(synthetic_corpus)
    session.update_settings(factors=3, restarts=1, grid=12)
    session.atlas_changed.connect(lambda: session.save_atlas(session.document, tmp_path / "a.voxicon"))
    session.start_build()
    wait_for_jobs(session)
    assert not session.document.unsaved and session.atlas.name_p is not None
    assert load_atlas(tmp_path / "a.voxicon").stability_kind == "resampling"


def test_format_1_file_gains_a_term_model_and_stays_saved(session):
    session.open_atlas(Path(__file__).parents[1] / "storage" / "version-1.voxicon")
    wait_for_jobs(session)
    assert session.atlas.term_model is not None and not session.document.unsaved
    assert session.atlas.stability_kind == "restarts"


def test_an_edit_during_a_save_stays_unsaved(fitted_session, tmp_path):
    fitted_session.save_atlas(fitted_session.document, tmp_path / "a.voxicon")
    fitted_session.rename_factor(1, "later")
    wait_for_jobs(fitted_session)
    assert fitted_session.document.unsaved
    fitted_session.save_atlas(fitted_session.document, fitted_session.document.path)
    wait_for_jobs(fitted_session)
    assert not fitted_session.document.unsaved
    assert load_atlas(tmp_path / "a.voxicon").custom_names == {1: "later"}


def test_opening_asks_before_replacing_an_edited_corpus(session, synthetic_corpus, synthetic_atlas_file):
    session.set_corpus(synthetic_corpus, edited=True)
    session.confirm_discard_corpus = lambda: False
    session.open_atlas(synthetic_atlas_file)
    wait_for_jobs(session)
    assert session.corpus is synthetic_corpus and session.atlas is None
