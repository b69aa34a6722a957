"""The top-level window. It imports only Qt, and installs the workspace after a background import."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QByteArray, QSize, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QMainWindow

from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.state.preferences import open_preferences
from voxicon.gui.widgets.drops import accept_copy, list_dropped_paths
from voxicon.gui.widgets.opengl import prepare_opengl
from voxicon.gui.window.loading_placeholder import LoadingPlaceholder
from voxicon.gui.window.preload import (
    import_resource_modules,
    import_workspace,
    preload_modules,
    preload_resources,
)
from voxicon.gui.window.theme import Theme
lazy from voxicon.gui.window.workspace import Workspace

MAX_INITIAL_SIZE = QSize(1600, 960)


class MainWindow(QMainWindow):
    ready = pyqtSignal()  # the workspace is installed
    started = pyqtSignal()  # the first atlas is drawn
    closed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.theme = Theme(self)
        self.workspace: Workspace | None = None
        self._pending_paths: list[Path] = []
        self.setWindowTitle("Voxicon")
        self.setAcceptDrops(True)
        self.setCentralWidget(LoadingPlaceholder("Starting Voxicon…"))
        prepare_opengl(self)
        self._restore_geometry()
        self._import_jobs, self._resource_jobs = JobRunner(self), JobRunner(self)
        self.started.connect(lambda: self._import_jobs.start(preload_modules, lambda _: None))
        self._import_jobs.start(import_resource_modules, self._load_workspace)

    def open_paths(self, paths: Sequence[Path]) -> None:
        if self.workspace is None:
            self._pending_paths += paths
        else:
            self.workspace.open_paths(paths)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event is not None and list_dropped_paths(event):
            event.accept()

    def dropEvent(self, event: QDropEvent | None) -> None:
        assert event is not None
        accept_copy(event)
        self.open_paths(list_dropped_paths(event))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event is not None
        workspace = self.workspace
        if workspace and not (workspace.simulator_page.confirm_quit() and workspace.unsaved.confirm_quit()):
            event.ignore()
            return
        open_preferences().setValue("window/geometry", self.saveGeometry())
        self.hide()  # joining the job threads can block
        JobRunner.stop_all_jobs()
        if self.workspace is not None:
            self.workspace.shut_down()
        event.accept()
        self.closed.emit()

    def _load_workspace(self, _: object) -> None:
        self._resource_jobs.start(preload_resources, lambda _: None)
        self._import_jobs.start(import_workspace, self._install_workspace)

    def _install_workspace(self, _: object) -> None:
        self.workspace = Workspace(self, self.theme)
        self.setCentralWidget(self.workspace)
        self.workspace.view.first_frame_rendered.connect(self.started)
        self.workspace.start_session(self._pending_paths)
        self.ready.emit()

    def _restore_geometry(self) -> None:
        saved, screen = open_preferences().value("window/geometry"), self.screen()
        if not (isinstance(saved, QByteArray) and self.restoreGeometry(saved)) and screen is not None:
            title_bar = QSize(8, 40)
            self.resize((screen.availableSize() - title_bar).boundedTo(MAX_INITIAL_SIZE))
