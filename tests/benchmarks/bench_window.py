"""Measures the window's start-up time and latency. On Linux it starts Xvfb if there is no display."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer

from atlas_core.query.factor_peak import find_factor_peak
from tests.real_data import REAL_DATA
from tests.window.driver import Driver, process_events_for, wait_until
from voxicon.gui.panels.export.figure_dialog import FigureDialog
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.widgets import dialogs
from voxicon.gui.window.application import Application, freeze_startup_objects

# Runs the real entry point, and prints timestamps at the first paint and at the first atlas.
STARTUP = """
import sys, time
from voxicon.cli.main import main
from voxicon.gui.window.main_window import MainWindow

def print_time(): print(time.time(), flush=True)

def handle_paint(window, event):
    if not hasattr(window, "painted"):
        window.painted = print_time()

def show(window):
    window.started.connect(lambda: (print_time(), window.close()))
    super(MainWindow, window).show()

MainWindow.paintEvent, MainWindow.show = handle_paint, show
sys.exit(main())
"""


def report_value(label, value, unit, target=""):
    print(f"{label:<58}{value:>8.{2 if unit == 's' else 0}f} {unit:<4}{target}", flush=True)


def benchmark_startup():
    runs = []
    for _ in range(3):
        started = time.time()
        times = subprocess.check_output([sys.executable, "-c", STARTUP]).split()
        runs.append([float(timestamp) - started for timestamp in times])
    visible, drawn = map(statistics.median, zip(*runs, strict=True))
    report_value("window visible", visible, "s", "(under 1)")
    report_value("first atlas drawn", drawn, "s", "(under 1.2)")


@contextmanager
def time_block(label):
    """Print the block's duration, and the maximum interval between event-loop iterations in it."""

    timestamps, timer = [time.perf_counter()], QTimer()
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: timestamps.append(time.perf_counter()))
    timer.start(5)
    yield
    timer.stop()
    timestamps.append(time.perf_counter())
    report_value(label, timestamps[-1] - timestamps[0], "s")
    longest = max(end_time - start_time for start_time, end_time in itertools.pairwise(timestamps))
    report_value("  longest stall", 1000 * longest, "ms", "(under 100)")


def benchmark_navigation(driver):

    atlas, delays = driver.session.atlas, []
    for factor in range(1, atlas.factors + 1):
        peak = find_factor_peak(atlas, factor)
        process_events_for(100)
        started = time.perf_counter()
        driver.click_cube(peak)
        driver.tab.voxel.words.viewport().repaint()
        delays.append(1000 * (time.perf_counter() - started))
    report_value("click to words painted, median", statistics.median(delays), "ms", "(under 50)")


def benchmark_figure_preview(driver):
    with time_block("the figure dialog's first preview of the cube"):
        driver.workspace.export_actions.export_figure.trigger()
        dialog = driver.window.findChild(FigureDialog)
        wait_until(lambda: dialog.preview.is_current)
    with time_block("its next preview"):
        dialog.title.setText("A title")
        wait_until(lambda: dialog.preview.is_current)
    dialog.reject()


def benchmark_builds(driver, directory):

    session, drawn = driver.session, []
    driver.tab.viewport.frame_rendered.connect(lambda: drawn.append(session.atlas.word_weights))

    def time_until_drawn(label, start):
        process_events_for(500)
        driver.wait_for_jobs()
        with time_block(label):
            start()
            wait_until(lambda: not session.jobs.busy and not session.switching.busy)
            wait_until(lambda: drawn and drawn.pop() is session.atlas.word_weights)

    time_until_drawn("show the detailed atlas", lambda: session.show_atlas("detailed"))
    time_until_drawn("run the sample", session.start_build)
    if not REAL_DATA.is_dir():
        return
    driver.wait_for_jobs()  # the statistics of the sample

    def load_neuroquery():
        driver.drop_paths(REAL_DATA / "neuroquery")
        wait_until(lambda: not session.jobs.busy)
        process_events_for(400)

    with time_block("load NeuroQuery"):
        load_neuroquery()
        driver.wait_for_jobs()
    session.confirm_discard_atlas = lambda document: True
    session.update_settings(factors=20, restarts=5)
    time_until_drawn("run NeuroQuery at K = 20, 5 restarts, until drawn", session.start_build)
    time_until_drawn(
        "rerun after stopping a word", lambda: (session.add_stop_word("pain"), session.start_build())
    )
    time_until_drawn(
        "rerun after changing K to 21", lambda: (session.update_settings(factors=21), session.start_build())
    )
    with time_block("load NeuroQuery again, during that run's statistics"):
        load_neuroquery()
    time_until_drawn("run it again", session.start_build)
    with time_block("save it"):
        session.save_atlas(session.document, directory / "bench.voxicon")
        driver.wait_for_jobs()
    time_until_drawn("open it", lambda: session.open_atlas(directory / "bench.voxicon"))

    delays = []
    for milliseconds in (100, 400, 900, 1500, 2500):
        session.update_settings(factors=None, sigma=9 + milliseconds / 1e4)
        session.start_build()
        process_events_for(milliseconds)
        started = time.perf_counter()
        session.jobs.cancel()
        JobRunner.stop_all_jobs()
        delays.append(time.perf_counter() - started)
    report_value("Cancel at K = 82 until the worker has stopped, worst of 5", max(delays), "s", "(under 0.5)")


def restart_under_xvfb(module_name):
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        screen = ["xvfb-run", "-a", "-s", "-screen 0 1920x1080x24"]
        sys.exit(subprocess.call([*screen, sys.executable, "-m", module_name]))


def main():
    restart_under_xvfb(__spec__.name)
    with tempfile.TemporaryDirectory() as home:
        os.environ["VOXICON_HOME"] = home
        benchmark_startup()

        app = Application(on_fatal_error=sys.exit)
        driver = Driver()
        driver.window.resize(1366, 768)
        driver.wait_for_cube()
        freeze_startup_objects()
        benchmark_navigation(driver)
        benchmark_figure_preview(driver)
        benchmark_builds(driver, Path(home))
        dialogs.ask_choice = lambda parent, question, answers: answers[-1]  # discards the unsaved runs
        driver.window.close()
        app.processEvents()


if __name__ == "__main__":
    main()
