"""Measures the latency from a click on a slice until the words, legend and slices are painted."""

import time

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QGridLayout, QWidget

from atlas_core.storage.atlas_file import builtin_path, load_atlas
from tests.window.driver import add_atlas_run
from voxicon.gui.panels.legend.panel import LegendPanel
from voxicon.gui.panels.slices.panel import SlicesPanel
from voxicon.gui.panels.voxel.panel import VoxelPanel
from voxicon.gui.state.session import Session
from voxicon.gui.state.view_state import ViewState

CLICK_COUNT = 60


def main():
    app, session = QApplication([]), Session()
    view, window = ViewState(session), QWidget()
    slices, layout = SlicesPanel(session, view), QGridLayout(window)
    layout.addWidget(slices, 1, 0)
    layout.addWidget(LegendPanel(session, view), 0, 1)
    layout.addWidget(VoxelPanel(session, view), 1, 1)
    layout.setColumnStretch(0, 1)
    window.resize(1100, 680)
    window.show()
    QTest.qWaitForWindowExposed(window)
    for name in ("overview", "detailed"):
        add_atlas_run(session, load_atlas(builtin_path(name)))
        app.processEvents()
        times = []
        for click, point in enumerate(
            np.random.default_rng(0).choice(session.atlas.grid.centres, CLICK_COUNT)
        ):
            slice_view = slices.tiles[click % 3]
            start = time.perf_counter()
            QTest.mouseClick(
                slice_view, Qt.MouseButton.LeftButton, pos=slice_view.map_to_widget(point).toPoint()
            )
            app.processEvents()
            times.append(1000 * (time.perf_counter() - start))
        print(f"{name}: click to words, median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
