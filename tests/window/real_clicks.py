"""Run under Xvfb with an atlas file: finds each blob in a screenshot, clicks it with xdotool, and reports."""

import json
import subprocess
import sys

from PyQt6.QtCore import QEventLoop, QTimer
from PyQt6.QtWidgets import QApplication

from atlas_core.storage.atlas_file import load_atlas
from tests.images import CHANNELS, convert_to_array, find_system_centre
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.viewport.panel import Viewport
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState


def wait_for_signal(signal):
    loop = QEventLoop()
    signal.connect(loop.quit)
    QTimer.singleShot(20_000, loop.quit)
    loop.exec()


def run_xdotool(*argv):
    subprocess.run(["xdotool", *map(str, argv)], check=True)


def find_screen_position(system):
    return [
        round(value)
        for value in find_system_centre(system, convert_to_array(app.primaryScreen().grabWindow(0).toImage()))
    ]


app = QApplication([])
session = Session()
view = ViewState(session)
viewport = Viewport(session, view)
add_atlas_run(session, load_atlas(sys.argv[1]))
view.move_cursor((0, 0, -60))
viewport.setGeometry(37, 23, 601, 451)
viewport.show()
wait_for_signal(viewport.first_frame_rendered)
wait_for_signal(viewport.frame_rendered)  # the sharper frame, once all is at rest
moves = []
view.cursor_moved.connect(lambda: moves.append(view.cursor))

x, y = find_screen_position("hand")
run_xdotool("mousemove", x, y, "mousedown", 1, "mousemove", x - 60, y + 20, "mouseup", 1)
wait_for_signal(viewport.overlay.rotation_requested)
wait_for_signal(viewport.frame_rendered)
wait_for_signal(viewport.frame_rendered)
for position in [find_screen_position(system) for system in CHANNELS]:
    run_xdotool("mousemove", *position, "click", 1)
    wait_for_signal(view.cursor_moved)
angles = viewport.look.orbit.azimuth, viewport.look.orbit.elevation
print(json.dumps({"moves": moves, "angles": angles, "scale": viewport.devicePixelRatioF()}))
viewport.shutdown()
