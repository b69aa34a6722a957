"""The QApplication: process-wide setup and application-level events."""

import gc
import locale
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import QEvent, QMessageLogContext, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PyQt6.QtGui import QFileOpenEvent, QIcon
from PyQt6.QtWidgets import QApplication

from atlas_core import __version__
from voxicon.gui.window.errors import ErrorReporter
from voxicon.gui.window.main_window import MainWindow
from voxicon_resources import resource_path

# Each call from Qt into Python waits up to this long for a worker thread to release the GIL.
GIL_SWITCH_INTERVAL_SECONDS = 0.0001
STARTUP_TIMEOUT_MS = 10_000


def freeze_startup_objects() -> None:
    """Exclude long-lived library objects from garbage collection, which would block the GUI for 0.1 s."""
    gc.freeze()
    gc.enable()


class Application(QApplication):
    window: MainWindow | None = None

    def __init__(self, on_fatal_error: Callable[[str], None]) -> None:
        """`cannot_start` receives Qt's message before Qt aborts, e.g. on an unreachable display."""
        warnings: list[str] = []

        def handle_message(message_type: QtMsgType, context: QMessageLogContext, message: str | None) -> None:
            if message_type == QtMsgType.QtFatalMsg:
                on_fatal_error((warnings[0] if warnings else message or "").strip(". \n"))
            elif message_type != QtMsgType.QtDebugMsg and message:
                warnings.append(message)

        QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
        qInstallMessageHandler(handle_message)
        super().__init__(sys.argv)  # on macOS, Qt needs argv to distinguish it from file-open events
        qInstallMessageHandler(None)
        locale.setlocale(locale.LC_NUMERIC, "C")  # Qt sets the user's locale; C libraries expect "."
        sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
        self.setApplicationName("Voxicon")
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("voxicon")
        self.setWindowIcon(QIcon(str(resource_path("icon.svg"))))

    def run_event_loop(self, paths: Sequence[Path]) -> int:
        gc.disable()  # startup allocates many objects and little garbage
        QTimer.singleShot(STARTUP_TIMEOUT_MS, gc.enable)
        self.window = MainWindow()
        self.window.started.connect(freeze_startup_objects)
        ErrorReporter(self.window).install_hook()
        self.window.closed.connect(self.exit)
        self.window.open_paths(paths)
        self.window.show()
        return self.exec()

    def event(self, event: QEvent | None) -> bool:
        # macOS delivers a double-clicked file as an event, not in argv.
        if isinstance(event, QFileOpenEvent) and self.window is not None:
            self.window.open_paths([Path(event.file())])
            return True
        return super().event(event)
