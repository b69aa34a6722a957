import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from atlas_core.directories import get_user_directory
from tests.window.driver import add_atlas_run, wait_until
from voxicon.gui.state.saved_settings import read_settings
from voxicon.gui.window.recovery import acquire_orphaned_files

OTHER_INSTANCE = """
import sys
from pathlib import Path
from PyQt6.QtCore import QCoreApplication
from voxicon.gui.state.session import Session
from voxicon.gui.window.recovery import Autosaver
from voxicon.gui.window.unsaved_changes import UnsavedChangesGuard

app, session = QCoreApplication([]), Session()
autosaver, unsaved = Autosaver(session), UnsavedChangesGuard(session, None, None)
autosaver.jobs.busy_changed.connect(lambda busy: busy or print("copied", flush=True))
session.atlas_changed.connect(lambda: (session.rename_factor(1, "mine"), session.add_stop_word("gaze")))
session.open_atlas(Path(sys.argv[1]))
app.exec()
"""


def list_recovery_files():
    return list((get_user_directory("state") / "recovery").glob("*.voxicon"))


@pytest.fixture
def other_instance(synthetic_atlas_file):
    with subprocess.Popen(
        [sys.executable, "-c", OTHER_INSTANCE, synthetic_atlas_file], stdout=subprocess.PIPE
    ) as other:
        try:
            assert other.stdout.readline().strip() == b"copied"
            yield other
        finally:
            other.kill()


def test_recovery_is_offered_only_after_owner_process_crashes(
    other_instance, open_window, set_dialog_path, tmp_path
):
    assert len(list_recovery_files()) == 1 and not acquire_orphaned_files()
    other_instance.kill()
    other_instance.wait()
    assert [entry.lists.added for entry in read_settings().stop_words.values()] == [{"gaze"}]

    first_driver = open_window()
    assert first_driver.workspace.recovery.isVisible() and not acquire_orphaned_files()
    first_driver.window.close()

    driver = open_window()
    driver.click_button(driver.workspace.recovery.recover)
    wait_until(lambda: driver.session.active_slot == "own")
    assert driver.session.atlas.factor_names[0] == "mine" and driver.session.corpus.name == "planted"
    assert driver.window.isWindowModified() and not driver.workspace.recovery.isVisible()
    assert len(list_recovery_files()) == 1

    set_dialog_path(tmp_path / "kept")
    driver.workspace.files.save.trigger()
    wait_until(lambda: not list_recovery_files())
    assert (tmp_path / "kept.voxicon").exists()


def test_every_unsaved_run_is_recovered_in_order(open_window, synthetic_atlas, tmp_path):
    driver, directory = open_window(), get_user_directory("state") / "recovery"
    for name in ("first", "second", "third"):
        add_atlas_run(driver.session, replace(synthetic_atlas, custom_names={1: name}))
    wait_until(lambda: len(list_recovery_files()) == 3)
    # Copies without lock files are what a crash leaves.
    shutil.copytree(directory, tmp_path / "crash", ignore=shutil.ignore_patterns("*.lock", ".*"))
    driver.session.confirm_discard_atlas = lambda _: True
    for document in driver.session.runs.documents:
        driver.session.remove_run(document)
    wait_until(lambda: not list_recovery_files())
    shutil.copytree(tmp_path / "crash", directory, dirs_exist_ok=True)

    driver = open_window()
    assert "3 unsaved atlases" in driver.workspace.recovery.label.text()
    driver.click_button(driver.workspace.recovery.recover)
    wait_until(lambda: not driver.workspace.recovery.isVisible())
    documents = driver.session.runs.documents
    assert [document.atlas.factor_names[0] for document in documents] == ["first", "second", "third"]
    assert len(driver.session.list_unsaved_documents()) == len(list_recovery_files()) == 3
