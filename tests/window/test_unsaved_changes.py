import threading
import time
from dataclasses import replace

import pytest
from PyQt6.QtGui import QAction

from atlas_core.storage.atlas_file import load_atlas, save_atlas
from tests.window.driver import add_atlas_run, wait_until
from voxicon.gui.state import run_state
from voxicon.gui.window import errors
from voxicon.gui.window.unsaved_changes import UnsavedChangesGuard


@pytest.fixture
def guard(session, user):
    return UnsavedChangesGuard(session, QAction(), None)


def wait_for_jobs(session):
    wait_until(lambda: not (session.jobs.busy or session.saving.busy))


@pytest.mark.parametrize(
    ("answer", "expected"), [(None, "other"), ("Save As…", "other"), ("Replace", "user")]
)
def test_save_asks_if_file_changed_on_disk(
    session, guard, user, synthetic_atlas_file, set_dialog_path, tmp_path, answer, expected
):
    session.open_atlas(synthetic_atlas_file)
    wait_for_jobs(session)
    for name in ("first", "user"):  # the window's own saves need no confirmation
        session.rename_factor(1, name)
        guard.save_document(session.document)
        wait_for_jobs(session)
    save_atlas(replace(session.atlas, custom_names={1: "other"}), synthetic_atlas_file, overwrite=True)
    set_dialog_path(tmp_path / "copy.voxicon")
    user.answers.append(answer)
    guard.save_document(session.document)
    wait_for_jobs(session)
    assert "changed on disk" in user.questions[0]
    assert load_atlas(synthetic_atlas_file).custom_names == {1: expected}
    assert (tmp_path / "copy.voxicon").exists() == (answer == "Save As…")


def test_save_reports_that_file_holds_corpus(session, synthetic_atlas, tmp_path):
    messages = []
    session.status_message_posted.connect(messages.append)
    add_atlas_run(session, synthetic_atlas)
    session.save_atlas(session.document, tmp_path / "a.voxicon")
    wait_for_jobs(session)
    assert "60 articles with 60 abstracts" in messages[-1]


def test_quit_asks_only_while_fit_is_running(session, guard, user, synthetic_corpus, monkeypatch):
    release = threading.Event()

    def block_until_released(corpus, settings, progress, **options):
        release.wait(10)
        progress("Fitting", 0)

    monkeypatch.setattr(run_state, "build_atlas", block_until_released)
    session.set_corpus(synthetic_corpus)
    session.start_build()
    user.answers += [None, "Quit"]
    assert not guard.confirm_quit() and session.jobs.busy
    assert guard.confirm_quit() and "still being fitted" in user.questions[1]
    session.jobs.cancel()
    release.set()
    assert guard.confirm_quit()


def test_dropped_atlas_keeps_an_unsaved_run_of_the_same_corpus(
    open_window, user, synthetic_atlas, synthetic_atlas_file
):
    driver = open_window(with_sample=False)
    add_atlas_run(driver.session, synthetic_atlas)
    run = driver.session.document
    for _ in range(2):
        driver.drop_paths(synthetic_atlas_file)
        wait_for_jobs(driver.session)
    assert driver.session.document.path == synthetic_atlas_file
    assert driver.session.list_unsaved_documents() == [run]
    user.answers.append(None)
    assert not driver.window.close() and "not saved" in user.questions[0]


def test_opening_asks_before_it_cancels_a_build(open_window, user, synthetic_atlas_file, monkeypatch):
    def run_until_cancelled(corpus, settings, progress, **options):
        while True:
            progress("Fitting", 0)
            time.sleep(0.01)

    monkeypatch.setattr(run_state, "build_atlas", run_until_cancelled)
    driver = open_window()
    driver.session.start_build()
    user.answers += [None, None, None, "Open"]
    driver.drop_paths(synthetic_atlas_file)
    driver.workspace.corpus_actions.open_sample.trigger()
    driver.workspace.recovery.recover.click()
    assert (
        driver.session.is_building and ["still being fitted" in text for text in user.questions] == [True] * 3
    )
    driver.drop_paths(synthetic_atlas_file)
    wait_for_jobs(driver.session)
    assert driver.session.document.path == synthetic_atlas_file


def test_error_log_is_rotated(monkeypatch):
    monkeypatch.setattr(errors, "MAX_LOG_BYTES", 30)
    assert all(errors._append_to_log(text) for text in ("first 100%s" * 2, "second" * 4))
    path = errors.get_log_path()
    assert path.read_text() == "second" * 4 + "\n"
    assert path.with_name("errors.log.1").read_text().startswith("first 100%s")
