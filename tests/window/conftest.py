from dataclasses import dataclass, field

import nibabel
import pytest
from PyQt6.QtCore import QEvent

from atlas_core.storage.atlas_file import save_atlas
from tests.images import create_asymmetric_map
from tests.mock_services import serve_mock_services
from tests.window.corpus_harness import CorpusHarness
from tests.window.driver import Driver
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState
from voxicon.gui.widgets import dialogs


@pytest.fixture
def session(qapp):
    yield Session()
    JobRunner.stop_all_jobs()


@pytest.fixture
def view(session):
    return ViewState(session)


@dataclass
class DialogResponder:
    """Returns queued answers to confirmation dialogs. None selects Cancel."""

    answers: list = field(default_factory=list)
    questions: list = field(default_factory=list)

    def select_answer(self, parent, question, answers):
        self.questions.append(question)
        assert self.answers, f"an unexpected question: {question}"
        assert self.answers[0] in (*answers, None)
        return self.answers.pop(0)


@pytest.fixture
def user(monkeypatch):
    user = DialogResponder()
    monkeypatch.setattr(dialogs, "ask_choice", user.select_answer)
    return user


@pytest.fixture
def set_dialog_path(monkeypatch):
    """Set the path that every file dialog returns."""

    def set_path(path):
        monkeypatch.setattr(dialogs.QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(dialogs.QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(dialogs.QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
        monkeypatch.setattr(dialogs.QFileDialog, "getExistingDirectory", lambda *_: str(path))
        monkeypatch.setattr(dialogs.OutputDirectoryDialog, "exec", lambda _: True)
        monkeypatch.setattr(dialogs.OutputDirectoryDialog, "selectedFiles", lambda _: [str(path)])

    return set_path


@pytest.fixture
def synthetic_atlas_file(synthetic_atlas, tmp_path):
    path = tmp_path / "мой atlas 脳.voxicon"
    save_atlas(synthetic_atlas, path)
    return path


@pytest.fixture
def open_window(qapp, user, monkeypatch):
    """Open main windows. Teardown closes them and restores the application's palette and style sheet."""
    drivers, palette = [], qapp.palette()

    def open_window(*paths, **options):
        drivers.append(Driver(paths, **options))
        return drivers[-1]

    yield open_window
    monkeypatch.setattr(dialogs, "ask_choice", lambda parent, question, answers: answers[-1])
    for driver in drivers:
        assert driver.window.isHidden() or driver.window.close()
        driver.window.deleteLater()
    JobRunner.stop_all_jobs()  # a timer may have started one after its window closed
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qapp.setStyleSheet("")
    qapp.setPalette(palette)


@pytest.fixture
def services(monkeypatch):
    with serve_mock_services(monkeypatch) as server:
        yield server


@pytest.fixture
def corpus_harness(session, view, user, services):
    harness = CorpusHarness(session, view)
    yield harness
    harness.close_harness()


@pytest.fixture
def map_file(tmp_path):
    nibabel.save(create_asymmetric_map().to_nifti(), tmp_path / "<b>z.nii")
    return tmp_path / "<b>z.nii"


@pytest.fixture
def foci_file(tmp_path):
    (tmp_path / "foci.txt").write_text(
        "// Reference=MNI\n// Study: task\n// Subjects=12\n-48 24 24\n52 -56 24\n"
    )
    return tmp_path / "foci.txt"
