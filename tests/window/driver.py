"""Drives the main window with simulated input events, for the tests and the benchmark."""

import time

from PyQt6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QMessageBox

from atlas_core.corpus.archive import sample_corpus
from voxicon.gui.state.documents import Document
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.window.main_window import MainWindow

LEFT = Qt.MouseButton.LeftButton


def process_events_for(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, Qt.TimerType.PreciseTimer, loop.quit)
    loop.exec()


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out waiting for the condition"
        process_events_for(2)


def add_atlas_run(session, atlas, path=None):
    """Add `atlas` to the runs and show it. With `path`, it counts as saved there."""
    session.add_run(Document(atlas, path, atlas if path else None))


def click_table_text(table, column, text):
    """Click the middle of `text` in the first row."""
    wait_until(lambda: len(table.records) and not table.jobs.busy)
    index = table.model().index(0, column)
    table.setColumnWidth(column, 400)
    prefix = index.data()[: index.data().index(text) + len(text) // 2]
    position = table.visualRect(index).center()
    position.setX(table.visualRect(index).left() + 4 + table.fontMetrics().horizontalAdvance(prefix))
    QTest.mouseClick(table.viewport(), LEFT, pos=position)


class Driver:
    def __init__(self, paths=(), *, with_sample=True):
        """`with_sample` opens the sample corpus, unless `paths` supply a corpus."""
        self.window = MainWindow()
        self.window.open_paths(paths)
        self.window.resize(1280, 720)
        self.window.show()
        wait_until(lambda: self.window.workspace)
        self.workspace = self.window.workspace
        self.session, self.view, self.tab = (
            self.workspace.session,
            self.workspace.view,
            self.workspace.atlas_tab,
        )
        wait_until(lambda: self.session.atlas and not self.session.jobs.busy)
        if with_sample and self.session.corpus is None:
            self.session.set_corpus(sample_corpus())

    def wait_for_jobs(self):
        """Wait for every job, and for those that they start."""
        wait_until(lambda: not any(jobs.busy for jobs in self.window.findChildren(JobRunner)))

    def wait_for_cube(self):
        wait_until(lambda: self.tab.viewport.canvas)
        self.wait_for_jobs()

    def click_button(self, button):
        assert button.isVisible() and button.isEnabled()
        QTest.mouseClick(button, LEFT)

    def build_atlas(self):
        self.click_button(self.tab.run.run_button)
        self.wait_for_jobs()

    def click_cube(self, mni):
        pane = self.tab.viewport.overlay
        x, y = self.tab.viewport.projection.project_to_screen(mni)
        QTest.mouseClick(pane, LEFT, pos=QPoint(round(x), round(y)))

    def drop_paths(self, *paths, target=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        event_arguments = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
        enter = QDragEnterEvent(QPoint(5, 5), *event_arguments)
        QApplication.sendEvent(target or self.window, enter)
        assert enter.isAccepted()
        QApplication.sendEvent(target or self.window, QDropEvent(QPointF(5, 5), *event_arguments))

    def get_messages(self):
        return [box.text() for box in self.window.findChildren(QMessageBox) if box.isVisible()]
